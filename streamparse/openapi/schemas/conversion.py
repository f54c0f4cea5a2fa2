"""A CRD's schema as a JSON Schema, whose patterns and formats are still those of Go.

It aims at the server's verdict on creating a resource with strict field validation.
"""

from functools import cache

from streamparse.openapi.crd.model import Version
from streamparse.openapi.crd.structural import (
    EMBEDDED,
    INT_OR_STRING,
    JUNCTORS,
    LIST_TYPE,
    PRESERVE,
    Schema,
    map_children,
)
from streamparse.openapi.generate.definitions import require_type_fields
from streamparse.openapi.generate.dialects import Dialect
from streamparse.openapi.generate.standard_types import META, TYPE_FIELDS, standard_types

# In later drafts, exclusiveMinimum is a number. In this one it is a flag, as in a CRD.
_DRAFT = "http://json-schema.org/draft-04/schema#"
_INT64 = {"minimum": -(2**63), "maximum": 2**63 - 1}
# With `additionalProperties: true` any name will do, but the server knows no field below it.
_NO_FIELDS: Schema = {"additionalProperties": False}
_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_LABEL_TEXT = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_NAME = {"maxLength": 253, "pattern": rf"^({_LABEL}(\.{_LABEL})*)?$"}
_KEY = rf"^({_LABEL}(\.{_LABEL})*/)?{_LABEL_TEXT}$"
_ANNOTATION_KEY = _KEY.replace(_LABEL, _LABEL.replace("a-z", "A-Za-z"))


def json_schema(version: Version) -> Schema:
    root = _node(version.schema | {"type": "object", EMBEDDED: True})
    properties = root["properties"]
    properties["apiVersion"] = properties["apiVersion"] | {"enum": [version.group_version]}
    properties["kind"] = properties["kind"] | {"enum": [version.resource.kind]}
    named = [{"required": ["name"]}, {"required": ["generateName"]}]
    _constrain(properties, "metadata", {"anyOf": named, "properties": {"name": _NAME}})
    root["required"] = list(dict.fromkeys([*root["required"], "metadata"]))
    if version.has_status and "status" in properties:
        properties["status"] = _names_only(properties["status"])
    return {"$schema": _DRAFT, **root}


def _node(source: Schema, is_open: bool = False) -> Schema:
    """`is_open` is for the items of an array that preserves unknown fields, which do so too."""
    node = _constraints(source)
    is_open = is_open or PRESERVE in source
    node.pop("items", None)
    map_children(node, _node)
    if "items" in source:
        node["items"] = _node(source["items"], is_open)
    if node.get("type") == "object" and not is_open:
        node.setdefault("additionalProperties", False)
    if source.get("additionalProperties") is True:
        node["additionalProperties"] = _NO_FIELDS | {"items": _NO_FIELDS}
    if source.get(LIST_TYPE) in ("set", "map"):
        node["uniqueItems"] = True
    if node.get("type") == "integer":
        node = _INT64 | node
    if INT_OR_STRING in source:
        node["type"] = ["integer", "string"]
    _allow_omissions(node, source)
    if EMBEDDED in source:
        _embed_resource(node, source)
    if "nullable" in source:
        _allow_null(node)
    return node


def _allow_omissions(node: Schema, source: Schema) -> None:
    """Before it validates, the server drops stray nulls, and fills in what has a default."""
    declared = source.get("properties", {})
    required = [
        name for name in node.pop("required", ()) if "default" not in declared.get(name, ())
    ]
    if required:
        node["required"] = required
    # These would count a null as a field that is there.
    if source.keys() & {*JUNCTORS, "minProperties"}:
        return
    optional = [(declared[name], node["properties"][name]) for name in declared.keys() - required]
    if type(source.get("additionalProperties")) is dict:
        optional.append((source["additionalProperties"], node["additionalProperties"]))
    if "default" in source.get("items", ()):
        optional.append((source["items"], node["items"]))
    for child_source, child in optional:
        if "nullable" not in child_source:
            _allow_null(child)
            if "enum" in child and None not in child["enum"]:
                child["enum"] = [*child["enum"], None]


def _constraints(source: Schema) -> Schema:
    """A copy without what JSON Schema does not know, or would call invalid."""
    schema = {
        keyword: value
        for keyword, value in source.items()
        if keyword != "nullable" and not keyword.startswith("x-")
    }
    for bound in ("Minimum", "Maximum"):
        if bound.lower() not in schema:
            schema.pop("exclusive" + bound, None)
    for keyword in ("required", "enum"):
        if keyword in schema:
            schema[keyword] = list({repr(value): value for value in schema[keyword]}.values())
    for keyword in schema.keys() & JUNCTORS:
        branches = schema[keyword]
        schema[keyword] = _branch(branches) if keyword == "not" else [*map(_branch, branches)]
    return schema


def _branch(source: Schema) -> Schema:
    schema = _constraints(source)
    map_children(schema, _branch)
    return schema


def _allow_null(node: Schema) -> None:
    """The server checks a null against `type` and `enum` only."""
    if kinds := node.get("type"):
        node["type"] = [kinds, "null"] if isinstance(kinds, str) else [*kinds, "null"]
    if junctors := {keyword: node.pop(keyword) for keyword in JUNCTORS if keyword in node}:
        node["anyOf"] = [{"type": "null"}, junctors]


def _embed_resource(node: Schema, source: Schema) -> None:
    properties = node["properties"] = node.get("properties", {})
    type_fields = {name: schema | {"minLength": 1} for name, schema in TYPE_FIELDS.items()}
    for name, standard in (type_fields | {"metadata": _object_meta()}).items():
        properties[name] = standard
        if own := source.get("properties", {}).get(name):
            _constrain(properties, name, _branch(own))
    require_type_fields(node)


def _constrain(properties: dict[str, Schema], name: str, constraint: Schema) -> None:
    properties[name] = properties[name] | {
        "allOf": [*properties[name].get("allOf", ()), constraint]
    }


def _names_only(node: Schema) -> Schema:
    """The server checks the field names of a status in a new resource, and then discards it."""
    kept = ("description", "properties", "items", "additionalProperties")
    node = {keyword: node[keyword] for keyword in kept if keyword in node}
    map_children(node, _names_only)
    return node


@cache
def _object_meta() -> Schema:
    types = standard_types(Dialect.V2)

    def inlined(source: Schema) -> Schema:
        name = source.get("$ref", "").removeprefix(Dialect.V2.value)
        # Go writes a time that is not set as null, and reads a null anywhere here as not set.
        node = types.get(name, {}) | source | {"nullable": True}
        node.pop("$ref", None)
        node.pop(LIST_TYPE, None)
        map_children(node, inlined)
        return node | {PRESERVE: True} if name == META + "FieldsV1" else node

    schema = _node(inlined(types[META + "ObjectMeta"]))
    fields, text = schema["properties"], {"type": ["string", "null"]}
    fields["labels"] |= _keyed(_KEY, text | {"pattern": f"^({_LABEL_TEXT})?$"})
    fields["annotations"] |= _keyed(_ANNOTATION_KEY, text)
    return schema


def _keyed(key_pattern: str, value: Schema) -> Schema:
    return {"patternProperties": {key_pattern: value}, "additionalProperties": False}
