"""Asking a cluster which resources it serves."""

import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import streamparse as sp
from streamparse.kube.client.forks import after_fork
from streamparse.kube.client.transport import Transport
from streamparse.kube.errors import ApiError, UnknownResource
from streamparse.kube.resources import Resource, has_full_name, is_pattern, names_group, select
from streamparse.kube.retry import retrying
from streamparse.kube.stop import Stop, holding

_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_ACTION = "discover the cluster's resources"
_CORE, _GROUPS = "/api", "/apis"


class Catalog(NamedTuple):
    resources: list[Resource]
    """In the server's order of preference, the core group first."""
    down: dict[str, str]
    """The groups whose resources are unknown at present, each with the reason."""

    def group_failure(self, text: str) -> ApiError | None:
        """The error for a name or a pattern that points into a group that is down."""
        down = [
            f"the API group {group} is down: {reason}"
            for group, reason in self.down.items()
            if names_group(text, group)
        ]
        return ApiError(f"cannot look for {text!r}: {'; '.join(down)}", 503) if down else None

    def unknown(self, text: str) -> UnknownResource:
        from difflib import get_close_matches

        if is_pattern(text):
            return UnknownResource(
                f"no kind in the cluster matches {text!r}; a pattern is group/Kind, "
                "such as cert-manager.io/Certificate, *.azure.com/* or Pod"
            )
        close = get_close_matches(text.lower(), set(map(str, self.resources)), n=1, cutoff=0.7)
        down = f", unless in an API group that is down ({', '.join(self.down)})"
        return UnknownResource(
            f"the cluster has no resource {text!r}{down if self.down else ''}"
            + (f"; did you mean {close[0]}?" if close else "")
        )


class _Answer(NamedTuple):
    catalog: Catalog
    asked_at: float
    etag: str | None


class Discovery:
    """Asks the server once, and again for a name that it does not know: a CRD may be new."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._answers: dict[str, _Answer] = {}
        self._make_lock()
        after_fork(self._make_lock)

    def find(self, text: str, stop: Stop | None = None) -> Resource:
        """The one resource that a name or a pattern stands for."""
        began = time.monotonic()
        # The core group wins every tie, so Pods never wait for another group.
        for root in (_CORE, _GROUPS):
            if found := self._find_known(text):
                return found
            self._refresh(root, began, stop)
        catalog = self._catalog()
        found = self._find_known(text)
        if found is None:
            raise catalog.group_failure(text) or catalog.unknown(text)
        return found

    def fresh(self, stop: Stop | None) -> Catalog:
        """What the server says now."""
        began = time.monotonic()
        for root in (_CORE, _GROUPS):
            self._refresh(root, began, stop)
        return self._catalog()

    def _make_lock(self) -> None:
        self._lock = threading.Lock()

    def _catalog(self) -> Catalog:
        parts = [self._answers[root].catalog for root in (_CORE, _GROUPS) if root in self._answers]
        return Catalog(
            [resource for part in parts for resource in part.resources],
            {group: reason for part in parts for group, reason in part.down.items()},
        )

    def _find_known(self, text: str) -> Resource | None:
        complete = _GROUPS in self._answers
        found = select(self._catalog().resources, text)
        if not found or not (complete or has_full_name(found[0], text.lower())):
            return None
        if len(found) > 1:
            kinds = ", ".join(resource.group_kind for resource in found[:3])
            raise UnknownResource(
                f"{text!r} matches {len(found)} kinds ({kinds}{', ...' if found[3:] else ''}); "
                "name one, or use informers for them all"
            )
        return found[0]

    def _refresh(self, root: str, since: float, stop: Stop | None) -> None:
        with holding(self._lock, stop):
            # Of many threads that waited here, only the first needs to ask.
            if root not in self._answers or self._answers[root].asked_at <= since:
                retries = self._transport.retries
                self._answers[root] = retrying(lambda: self._ask(root, stop), retries, stop)

    def _ask(self, root: str, stop: Stop | None) -> _Answer:
        asked_at, before = time.monotonic(), self._answers.get(root)
        headers = {"Accept": f"{_AGGREGATED},application/json", "Accept-Encoding": "gzip"}
        if before and before.etag:
            headers["If-None-Match"] = before.etag
        try:
            with self._transport.get(_ACTION, root, headers=headers, stop=stop) as response:
                if "APIGroupDiscoveryList" in response.headers.get("Content-Type", ""):
                    return _Answer(_aggregated(response), asked_at, response.headers.get("ETag"))
                index = sp.first(response, "$")
        except ApiError as error:
            if before and error.status == 304:
                return before._replace(asked_at=asked_at)
            raise
        return _Answer(self._ask_each_group(root, index, stop), asked_at, None)

    def _ask_each_group(self, root: str, index: Any, stop: Stop | None) -> Catalog:
        """Before Kubernetes 1.30, each version of each group takes a request of its own."""
        versions = index.get("versions") or [
            version["groupVersion"] for group in index["groups"] for version in group["versions"]
        ]
        catalog = Catalog([], {})
        for version in versions:
            path = f"{root}/{version}"
            try:
                with self._transport.get(f"get {path}", path, stop=stop) as response:
                    catalog.resources.extend(list(_legacy_resources(version, response)))
            except (ApiError, OSError, sp.ParseError, sp.PathNotFound) as error:
                if root == _CORE or (isinstance(error, ApiError) and error.status == 429):
                    raise
                catalog.down[version.partition("/")[0]] = str(error)
        return catalog


def _aggregated(response: Any) -> Catalog:
    catalog = Catalog([], {})
    for group in sp.items(response, "$.items[*]"):
        name = group.get("metadata", {}).get("name", "")
        for version in group.get("versions", ()):
            if version.get("freshness") == "Stale":
                catalog.down[name] = f"the server cannot reach {name}/{version['version']}"
                continue
            catalog.resources.extend(
                Resource(
                    group=name,
                    version=version["version"],
                    kind=kind,
                    plural=entry["resource"],
                    singular=entry.get("singularResource", ""),
                    short_names=tuple(entry.get("shortNames", ())),
                    namespaced=entry["scope"] == "Namespaced",
                    verbs=tuple(entry.get("verbs") or ()),
                )
                for entry in version.get("resources", ())
                if (kind := (entry.get("responseKind") or {}).get("kind"))
            )
    return catalog


def _legacy_resources(api_version: str, response: Any) -> Iterator[Resource]:
    group, _, version = api_version.rpartition("/")
    for entry in sp.items(response, "$.resources[*]"):
        if "/" not in entry["name"]:
            yield Resource(
                group=group,
                version=version,
                kind=entry["kind"],
                plural=entry["name"],
                singular=entry.get("singularName", ""),
                short_names=tuple(entry.get("shortNames", ())),
                namespaced=entry["namespaced"],
                verbs=tuple(entry.get("verbs") or ()),
            )
