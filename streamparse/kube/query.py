"""A choice of objects, and the requests that ask the server for them."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from urllib.parse import quote

import requests

from streamparse.kube.client.transport import Transport
from streamparse.kube.discovery import Resource
from streamparse.kube.stop import Stop

_Pending = AbstractContextManager[requests.Response]


@dataclass(frozen=True)
class Query:
    """An empty `namespace` means all of them."""

    transport: Transport
    resource: Resource
    namespace: str
    labels: str = ""
    fields: str = ""
    metadata_only: bool = False

    def __post_init__(self) -> None:
        if self.namespace:
            _segment(self.namespace)

    def __str__(self) -> str:
        place = f" in namespace {self.namespace}" if self.namespace else ""
        return f"{self.resource}{place}"

    def get(self, name: str) -> _Pending:
        path = f"{self._path}/{_segment(name)}"
        return self.transport.get(f"get {name} of {self}", path, None, self._accept(""))

    def list(self, params: dict[str, str | int], stop: Stop | None) -> _Pending:
        # Most objects shrink tenfold. Keys and certificates barely do, at a high price in CPU.
        encoding = "identity" if self.resource.is_secret else "gzip"
        headers = self._accept("List") | {"Accept-Encoding": encoding}
        return self.transport.get(f"list {self}", self._path, self._select(params), headers, stop)

    def watch(self, params: dict[str, str | int], stop: Stop) -> _Pending:
        params = self._select({"watch": "true", **params})
        return self.transport.get(f"watch {self}", self._path, params, self._accept(""), stop)

    @property
    def _path(self) -> str:
        root = "/apis" if self.resource.group else "/api"
        namespace = f"/namespaces/{_segment(self.namespace)}" if self.namespace else ""
        return f"{root}/{self.resource.api_version}{namespace}/{self.resource.plural}"

    def _select(self, params: dict[str, str | int]) -> dict[str, str | int]:
        selectors = {"labelSelector": self.labels, "fieldSelector": self.fields}
        return params | {name: text for name, text in selectors.items() if text}

    def _accept(self, suffix: str) -> dict[str, str]:
        if not self.metadata_only:
            return {}
        partial = f"application/json;as=PartialObjectMetadata{suffix};g=meta.k8s.io;v=v1"
        return {"Accept": f"{partial},application/json"}


def _segment(name: str) -> str:
    # These would name another path, even when quoted.
    if name in ("", ".", "..") or "/" in name:
        raise ValueError(f"{name!r} cannot be the name of an object or a namespace")
    return quote(name, safe="")
