"""Which resources a cluster serves, and the names that kubectl knows them by."""

import threading
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, TypeVar

import msgspec

import streamparse as sp
from streamparse.kube.client.transport import Transport
from streamparse.kube.errors import ApiError, UnknownResource
from streamparse.kube.retry import retrying

T = TypeVar("T")

_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_ACTION = "discover the cluster's resources"


class Resource(msgspec.Struct, frozen=True):
    """One version of one kind of object. `group` is empty for the core kinds, such as Pod."""

    group: str
    version: str
    kind: str
    plural: str
    singular: str
    short_names: tuple[str, ...]
    namespaced: bool
    verbs: tuple[str, ...]

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def group_kind(self) -> str:
        """Such as `cert-manager.io/Certificate`, or `Pod`."""
        return f"{self.group}/{self.kind}" if self.group else self.kind

    @property
    def is_secret(self) -> bool:
        return self.group_kind == "Secret"

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural


class Discovery:
    """Asks the server once, and again for a name that it does not know: a CRD may be new."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._lock = threading.Lock()
        self._resources: list[Resource] = []

    def find(self, name: str, *verbs: str) -> Resource:
        with self._lock:
            resource = _named(self._resources, name) or _named(self._refresh(), name)
        if resource is None:
            raise UnknownResource(f"the cluster has no resource {name!r}{self._suggest(name)}")
        for verb in verbs:
            if verb not in resource.verbs:
                allowed = ", ".join(resource.verbs)
                raise UnknownResource(f"cannot {verb} {resource}: it supports only {allowed}")
        return resource

    def matching(self, patterns: Sequence[str]) -> list[Resource]:
        """The preferred version of each kind that can be watched and that a pattern matches."""
        kinds: dict[str, Resource] = {}
        with self._lock:
            for resource in self._refresh():
                if "list" in resource.verbs and "watch" in resource.verbs:
                    kinds.setdefault(resource.group_kind, resource)
        chosen: dict[str, Resource] = {}
        for pattern in patterns:
            matches = {name: kind for name, kind in kinds.items() if _matches(kind, pattern)}
            if not matches:
                raise UnknownResource(
                    f"no kind in the cluster matches {pattern!r}; a pattern is group/Kind, "
                    "such as cert-manager.io/Certificate, *.azure.com/* or Pod"
                )
            chosen |= matches
        return list(chosen.values())

    def _suggest(self, name: str) -> str:
        from difflib import get_close_matches

        close = get_close_matches(name.lower(), set(map(str, self._resources)), n=1, cutoff=0.7)
        return f"; did you mean {close[0]}?" if close else ""

    def _refresh(self) -> list[Resource]:
        """In the server's order of preference, the core group first."""
        self._resources = [
            *self._fetch("/api", self._read_root),
            *self._fetch("/apis", self._read_root),
        ]
        return self._resources

    def _fetch(self, path: str, read: Callable[[str, Any], Iterator[T]]) -> list[T]:
        def attempt() -> list[T]:
            headers = {"Accept": f"{_AGGREGATED},application/json", "Accept-Encoding": "gzip"}
            with self._transport.get(_ACTION, path, headers=headers) as response:
                return list(read(path, response))

        return retrying(attempt, self._transport.retries)

    def _read_root(self, path: str, response: Any) -> Iterator[Resource]:
        if "APIGroupDiscoveryList" in response.headers.get("Content-Type", ""):
            for group in sp.items(response, "$.items[*]"):
                yield from _aggregated_resources(group)
            return
        # Before Kubernetes 1.30, each version of each group takes a request of its own.
        root = sp.first(response, "$")
        versions = root.get("versions") or [
            version["groupVersion"] for group in root["groups"] for version in group["versions"]
        ]
        for version in versions:
            try:
                with self._transport.get(_ACTION, f"{path}/{version}") as answer:
                    yield from _legacy_resources(version, answer)
            except ApiError as error:
                if error.status not in (404, 503):  # One extension that is down hides only itself.
                    raise


def _aggregated_resources(group: dict[str, Any]) -> Iterator[Resource]:
    for version in sorted(group.get("versions", ()), key=lambda v: v.get("freshness") == "Stale"):
        for entry in version.get("resources", ()):
            if kind := (entry.get("responseKind") or {}).get("kind"):
                yield Resource(
                    group=group.get("metadata", {}).get("name", ""),
                    version=version["version"],
                    kind=kind,
                    plural=entry["resource"],
                    singular=entry.get("singularResource", ""),
                    short_names=tuple(entry.get("shortNames", ())),
                    namespaced=entry["scope"] == "Namespaced",
                    verbs=tuple(entry.get("verbs") or ()),
                )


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


def _named(resources: Sequence[Resource], text: str) -> Resource | None:
    """Resolve `NAME`, `NAME.GROUP` or `NAME.VERSION.GROUP`. A full name beats a short one."""
    name, _, place = text.lower().partition(".")
    candidates = [
        resource
        for resource in resources
        if place in ("", resource.group, f"{resource.version}.{resource.group}")
    ]
    full = (r for r in candidates if name in (r.plural, r.singular or r.plural, r.kind.lower()))
    short = (r for r in candidates if name in r.short_names)
    return next(full, None) or next(short, None)


def _matches(resource: Resource, pattern: str) -> bool:
    names = (resource.group_kind, f"{resource.group or 'core'}/{resource.kind}")
    return any(fnmatchcase(name.lower(), pattern.lower()) for name in names)
