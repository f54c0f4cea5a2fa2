"""A choice of objects, and the requests that ask the server for them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import TypeAlias
from urllib.parse import quote

import requests

from streamparse.kube.client.transport import Transport
from streamparse.kube.errors import NotServed
from streamparse.kube.resources import Resource
from streamparse.kube.stop import Stop
from streamparse.kube.target import Target

Params: TypeAlias = dict[str, str | int]
_Pending = AbstractContextManager[requests.Response]


@dataclass(frozen=True)
class Query:
    """An empty `namespace` means all of them."""

    transport: Transport
    target: Target
    namespace: str
    labels: str = ""
    fields: str = ""
    metadata_only: bool = False

    @property
    def resource(self) -> Resource:
        return self.target.resolve()

    def __str__(self) -> str:
        return (
            f"{self.target} in namespace {self.namespace}" if self.namespace else str(self.target)
        )

    def get(self, name: str, stop: Stop | None) -> _Pending:
        # These would name another path, even when quoted.
        if name in ("", ".", "..") or "/" in name:
            raise ValueError(f"{name!r} cannot be the name of an object")
        return self._open(f"get {name} of", f"/{quote(name, safe='')}", {}, self._accept(""), stop)

    def list(self, params: Params, stop: Stop | None) -> _Pending:
        # Most objects shrink tenfold. Keys and certificates barely do, at a high price in CPU.
        encoding = "identity" if self.target.resolve(stop).is_secret else "gzip"
        headers = self._accept("List") | {"Accept-Encoding": encoding}
        return self._open("list", "", self._select(params), headers, stop)

    def watch(self, params: Params, stop: Stop, *, patient: bool) -> _Pending:
        """With `patient`, the body may be silent for any length of time."""
        params = self._select({"watch": "true", **params})
        return self._open("watch", "", params, self._accept(""), stop, patient)

    @contextmanager
    def _open(
        self,
        verb: str,
        tail: str,
        params: Params,
        headers: dict[str, str],
        stop: Stop | None,
        patient: bool = False,
    ) -> Iterator[requests.Response]:
        with ExitStack() as stack:
            while True:
                resource = self.target.resolve(stop)
                root = "/apis" if resource.group else "/api"
                namespace = self.namespace if resource.namespaced else ""
                within = f"/namespaces/{namespace}" if namespace else ""
                path = f"{root}/{resource.api_version}{within}/{resource.plural}{tail}"
                action = f"{verb} {self if namespace else resource}"
                request = self.transport.get(action, path, params, headers, stop, patient=patient)
                try:
                    response = stack.enter_context(request)
                    break
                except NotServed as refusal:
                    self.target.follow(resource, refusal, stop)
            yield response

    def _select(self, params: Params) -> Params:
        selectors = {"labelSelector": self.labels, "fieldSelector": self.fields}
        return params | {name: text for name, text in selectors.items() if text}

    def _accept(self, suffix: str) -> dict[str, str]:
        if not self.metadata_only:
            return {}
        partial = f"application/json;as=PartialObjectMetadata{suffix};g=meta.k8s.io;v=v1"
        return {"Accept": f"{partial},application/json"}
