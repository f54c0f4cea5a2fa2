"""The definitions that kube-apiserver publishes for one version of a CRD."""

from collections.abc import Container
from typing import Any, NamedTuple

from streamparse.openapi.crd.model import Version
from streamparse.openapi.crd.structural import (
    EMBEDDED,
    INT_OR_STRING,
    JUNCTORS,
    PRESERVE,
    Schema,
    map_children,
)
from streamparse.openapi.generate.dialects import GROUP_VERSION_KIND, Dialect
from streamparse.openapi.generate.standard_types import META, TYPE_FIELDS, resource_fields
from streamparse.openapi.yaml.scalars import through_float

_INTEGER_OR_STRING = [{"type": "integer"}, {"type": "string"}]
_NOT_IN_V2 = frozenset((*JUNCTORS, "default", "nullable"))
# Most nodes are leaves with none of these, and are published as they are.
_V3_CHANGES = frozenset(("properties", "items", "additionalProperties", EMBEDDED, INT_OR_STRING))
_V2_CHANGES = _V3_CHANGES | _NOT_IN_V2 | {PRESERVE, "enum"}


class Names(NamedTuple):
    """What a version's two definitions are called in one document."""

    kind: str
    list_kind: str


def definition_name(group: str, version: str, kind: str) -> str:
    return ".".join([*reversed(group.split(".")), version, kind])


def choose_names(version: Version, taken: Container[str]) -> Names:
    """The usual names, or with the aggregator's suffix where another type has them."""

    def free_name(kind: str) -> str:
        name = stem = definition_name(version.resource.group, version.name, kind)
        number = 1
        while name in taken:
            number += 1
            name = f"{stem}_v{number}"
        return name

    return Names(free_name(version.resource.kind), free_name(version.resource.list_kind))


def definitions(version: Version, names: Names, dialect: Dialect) -> dict[str, Schema]:
    """The definitions of the kind and of its list."""
    resource = version.resource
    if dialect is Dialect.V2 and PRESERVE in version.schema:
        root: Schema = {"type": "object"}
    else:
        root = dict((_v2_node if dialect is Dialect.V2 else _v3_node)(version.schema))
        root["properties"] = root.get("properties", {}) | resource_fields(dialect)
    listing = {
        "description": f"A page of {resource.kind} objects.",
        "type": "object",
        "required": ["items"],
        "properties": {
            **TYPE_FIELDS,
            "items": {
                "description": f"The {resource.plural} on this page.",
                "type": "array",
                "items": dialect.reference(names.kind),
            },
            "metadata": dialect.reference(
                META + "ListMeta", description="The list's version, and the next page's token."
            ),
        },
    }
    return {
        names.kind: root | _extensions(version, resource.kind),
        names.list_kind: listing | _extensions(version, resource.list_kind),
    }


def require_type_fields(node: Schema) -> None:
    required = node.get("required", [])
    node["required"] = required + [name for name in ("kind", "apiVersion") if name not in required]


def _extensions(version: Version, kind: str) -> Schema:
    extensions = {GROUP_VERSION_KIND: [version.group_version_kind(kind)]}
    if version.selectable_fields:
        extensions["x-kubernetes-selectable-fields"] = [
            {"fieldPath": path} for path in version.selectable_fields
        ]
    return extensions


def _embed_resource(node: Schema, dialect: Dialect) -> None:
    node["properties"] = node.get("properties", {}) | resource_fields(dialect)
    require_type_fields(node)


def _v3_node(node: Schema) -> Schema:
    if _V3_CHANGES.isdisjoint(node):
        return node
    node = node.copy()
    map_children(node, _v3_node)
    if INT_OR_STRING in node:
        _spell_out_int_or_string(node)
    if EMBEDDED in node:
        _embed_resource(node, Dialect.V3)
    return node


def _spell_out_int_or_string(node: Schema) -> None:
    all_of = node.get("allOf", [])
    if any(schema.get("anyOf") == _INTEGER_OR_STRING for schema in (node, *all_of[:1])):
        return
    if "anyOf" in node:
        node["allOf"] = [{"anyOf": _INTEGER_OR_STRING}, *all_of]
    else:
        node["anyOf"] = _INTEGER_OR_STRING


def _v2_node(source: Schema) -> Schema:
    """v2 cannot say nullable or preserve-unknown, so it says nothing that would refuse them."""
    if _V2_CHANGES.isdisjoint(source):
        return source
    node = source.copy()
    for keyword in _NOT_IN_V2.intersection(source):
        del node[keyword]
    if "nullable" in source or PRESERVE in source:
        node.pop("items", None)
        node.pop("properties", None)
        if "nullable" in source or node.get("type") in ("object", "array"):
            node.pop("type", None)
    if "enum" in node:
        node["enum"] = _rounded(node["enum"])
    if "required" in node:
        _excuse_nullable_fields(node)
    map_children(node, _v2_node)
    if EMBEDDED in node and PRESERVE not in node:
        _embed_resource(node, Dialect.V2)
    return node


def _rounded(value: Any) -> Any:
    """On its way through the aggregator, v2 is decoded again with every number as a float."""
    if isinstance(value, dict):
        return {name: _rounded(member) for name, member in value.items()}
    if isinstance(value, list):
        return [*map(_rounded, value)]
    return through_float(value) if type(value) is int else value


def _excuse_nullable_fields(node: Schema) -> None:
    properties = node.get("properties", {})
    required = [name for name in node.pop("required") if "nullable" not in properties.get(name, ())]
    others = node.get("additionalProperties")
    if required and not (type(others) is dict and "nullable" in others):
        node["required"] = required
