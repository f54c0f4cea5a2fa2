"""The parts of a CustomResourceDefinition that show in OpenAPI, checked as the server would."""

import re
from dataclasses import dataclass
from typing import Any

from streamparse.openapi.crd.fields import FieldError, field, texts
from streamparse.openapi.crd.structural import PRESERVE, Schema, structural
from streamparse.openapi.errors import CRDError, NameConflict

API_VERSION = "apiextensions.k8s.io/v1"
KIND = "CustomResourceDefinition"

# Names go into URLs and file names, and these rules are what keeps them from leaving a folder.
_LABEL = re.compile(r"[a-z]([-a-z0-9]{,61}[a-z0-9])?")
_KIND = re.compile(_LABEL.pattern, re.IGNORECASE | re.ASCII)
_GROUP = re.compile(r"(?=.{,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+")
_RULES = {
    _LABEL: "up to 63 lower-case letters, digits and inner hyphens, starting with a letter",
    _KIND: "up to 63 letters, digits and inner hyphens, starting with a letter",
    _GROUP: "a lower-case domain name with at least one dot",
}


@dataclass(frozen=True, slots=True)
class Resource:
    """What a CRD is called, in every version."""

    group: str
    kind: str
    list_kind: str
    plural: str
    singular: str
    short_names: tuple[str, ...]
    namespaced: bool

    @property
    def name(self) -> str:
        return f"{self.plural}.{self.group}"

    def claims(self) -> list[tuple[str, str, str]]:
        """The names that no other CRD may have, each as (group, sort of name, name)."""
        names = (self.plural, self.singular, *self.short_names)
        return [(self.group, "kind", kind) for kind in (self.kind, self.list_kind)] + [
            (self.group, "resource name", name) for name in names
        ]


class Claims:
    """Which CRD holds each kind and resource name."""

    def __init__(self) -> None:
        self._holders: dict[tuple[str, str, str], str] = {}
        self._resources: dict[str, Resource] = {}

    def __contains__(self, claim: object) -> bool:
        return claim in self._holders

    def copy(self) -> "Claims":
        twin = Claims()
        twin._holders, twin._resources = self._holders.copy(), self._resources.copy()
        return twin

    def grant(self, resource: Resource) -> None:
        """Give a CRD its names in place of any that it had, or raise NameConflict."""
        name = resource.name
        for claim in resource.claims():
            if (holder := self._holders.get(claim, name)) != name:
                raise NameConflict(f"{name}: the {claim[1]} {claim[2]} already belongs to {holder}")
        self.release(name)
        self._resources[name] = resource
        self._holders.update(dict.fromkeys(resource.claims(), name))

    def release(self, name: str) -> None:
        if resource := self._resources.pop(name, None):
            for claim in resource.claims():
                self._holders.pop(claim, None)


@dataclass(frozen=True, slots=True)
class Version:
    """One served version of a CRD."""

    resource: Resource
    name: str
    schema: Schema
    has_status: bool
    has_scale: bool
    selectable_fields: list[str]

    @property
    def group_version(self) -> str:
        return f"{self.resource.group}/{self.name}"

    def group_version_kind(self, kind: str) -> dict[str, str]:
        return {"group": self.resource.group, "kind": kind, "version": self.name}


def parse_crd(manifest: Any) -> tuple[Resource, list[Version]]:
    """Check a manifest, which is left as it is. Raises CRDError with the CRD's name and field."""
    name = KIND
    try:
        name = field(manifest, "metadata", "name", kind=str)
        _check_type(manifest)
        resource = _resource(manifest)
        if name != resource.name:
            raise FieldError(f"must be {resource.name}, its plural and group", "metadata", "name")
        return resource, _served_versions(manifest, resource)
    except FieldError as error:
        raise CRDError(f"{name}: {error}") from None
    except RecursionError:
        raise CRDError(f"{name}: the schema is nested too deeply") from None


def condition(manifest: dict[str, Any], name: str) -> bool | None:
    """One of the conditions that a server has put on a stored CRD, or None if it has not."""
    status = manifest.get("status")
    conditions = status.get("conditions") if isinstance(status, dict) else None
    for entry in conditions if isinstance(conditions, list) else ():
        if isinstance(entry, dict) and entry.get("type") == name:
            return entry.get("status") == "True"
    return None


def _check_type(manifest: Any) -> None:
    # The items of a list from the server have neither field.
    if (kind := field(manifest, "kind", kind=str, default=KIND)) != KIND:
        raise FieldError(f"must be {KIND}, not {kind}", "kind")
    if (version := field(manifest, "apiVersion", kind=str, default=API_VERSION)) != API_VERSION:
        hint = ", which Kubernetes 1.22 removed" if version == API_VERSION + "beta1" else ""
        raise FieldError(f"must be {API_VERSION}, not {version}{hint}", "apiVersion")


def _name(parent: Any, *path: str, rule: re.Pattern[str], default: str | None = None) -> str:
    name = field(parent, *path, kind=str, default=default)
    if not rule.fullmatch(name):
        raise FieldError(f"must be {_RULES[rule]}, not {name!r}", *path)
    return name


def _resource(manifest: Any) -> Resource:
    group = _name(manifest, "spec", "group", rule=_GROUP)
    # A published CRD that was edited to want another's name keeps the names that it had.
    outbid = condition(manifest, "Established") and condition(manifest, "NamesAccepted") is False
    names = ("status", "acceptedNames") if outbid else ("spec", "names")
    kind = _name(manifest, *names, "kind", rule=_KIND)
    list_kind = _name(manifest, *names, "listKind", rule=_KIND, default=kind + "List")
    if list_kind == kind:
        raise FieldError("must differ from the kind", *names, "listKind")
    scope = field(manifest, "spec", "scope", kind=str)
    if scope not in ("Namespaced", "Cluster"):
        raise FieldError(f"must be Namespaced or Cluster, not {scope}", "spec", "scope")
    short_names = field(manifest, *names, "shortNames", kind=list, default=[])
    return Resource(
        group=group,
        kind=kind,
        list_kind=list_kind,
        plural=_name(manifest, *names, "plural", rule=_LABEL),
        singular=_name(manifest, *names, "singular", rule=_LABEL, default=kind.lower()),
        short_names=tuple(texts(short_names, *names, "shortNames")),
        namespaced=scope == "Namespaced",
    )


def _served_versions(manifest: Any, resource: Resource) -> list[Version]:
    # No server takes this flag now, but an upgraded one still holds CRDs that have it.
    is_legacy = field(manifest, "spec", "preserveUnknownFields", kind=bool, default=False)
    if is_legacy and not condition(manifest, "Established"):
        problem = f"must be false; put {PRESERVE} in the schema instead"
        raise FieldError(problem, "spec", "preserveUnknownFields")
    served, names, stored = [], set(), 0
    for index, entry in enumerate(field(manifest, "spec", "versions", kind=list)):
        try:
            version = _version(entry, resource, is_legacy)
            if version.name in names:
                raise FieldError(f"repeats {version.name}", "name")
            names.add(version.name)
            stored += field(entry, "storage", kind=bool, default=False)
            if field(entry, "served", kind=bool, default=False):
                served.append(version)
        except FieldError as error:
            raise error.inside("spec", "versions", index) from None
    if stored != 1:
        raise FieldError("must have exactly one version with storage: true", "spec", "versions")
    return sorted(served, key=lambda version: version.name)


def _version(entry: Any, resource: Resource, is_legacy: bool) -> Version:
    name = _name(entry, "name", rule=_LABEL)
    subresources = field(entry, "subresources", kind=dict, default={})
    return Version(
        resource=resource,
        name=name,
        schema={"type": "object", PRESERVE: True} if is_legacy else _schema(entry),
        has_status=subresources.get("status") is not None,
        has_scale=subresources.get("scale") is not None,
        selectable_fields=_selectable_fields(entry),
    )


def _schema(entry: Any) -> Schema:
    root = field(entry, "schema", "openAPIV3Schema", kind=dict)
    try:
        return structural(root)
    except FieldError as error:
        raise error.inside("schema", "openAPIV3Schema") from None


def _selectable_fields(entry: Any) -> list[str]:
    paths = []
    for index, selectable in enumerate(field(entry, "selectableFields", kind=list, default=[])):
        try:
            paths.append(field(selectable, "jsonPath", kind=str).removeprefix("."))
        except FieldError as error:
            raise error.inside("selectableFields", index) from None
    return paths
