"""A CRD's schema as the server keeps it: checked, without unknown keywords or empty values.

A *node* is the root, or what `properties`, `items` or `additionalProperties` lead to. Schemas
under `allOf`, `anyOf`, `oneOf` and `not` only constrain values, and are not nodes.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from streamparse.openapi.crd.fields import FieldError, field, texts, wrong_kind
from streamparse.openapi.yaml.scalars import through_float

Schema: TypeAlias = dict[str, Any]

EMBEDDED = "x-kubernetes-embedded-resource"
INT_OR_STRING = "x-kubernetes-int-or-string"
LIST_TYPE = "x-kubernetes-list-type"
PRESERVE = "x-kubernetes-preserve-unknown-fields"
JUNCTORS = ("allOf", "anyOf", "oneOf", "not")

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_TEXTS = ("type", "format", "title", "description", "pattern", LIST_TYPE, "x-kubernetes-map-type")
_FLAGS = ("nullable", "exclusiveMinimum", "exclusiveMaximum", EMBEDDED, INT_OR_STRING, PRESERVE)
_PLAIN_KEYWORDS: dict[str, type] = dict.fromkeys(_TEXTS, str) | dict.fromkeys(_FLAGS, bool)
_RULE_TEXTS = ("rule", "message", "messageExpression", "reason", "fieldPath")


def structural(root: Any) -> Schema:
    """An `openAPIV3Schema`, cleaned. What needs no cleaning is shared with `root`, not copied.

    Raises FieldError for a schema that the server refuses.
    """
    schema = _clean(root, True)
    if schema.get("type", "object") != "object":
        raise FieldError("must be object at the root", "type")
    for keyword in ("nullable", "additionalProperties"):
        if keyword in schema:
            raise FieldError("is not allowed at the root", keyword)
    return schema


def map_children(node: Schema, convert: Callable[[Schema], Schema]) -> None:
    """Replace each node directly below `node`, which must be the caller's own copy."""
    if "properties" in node:
        node["properties"] = {name: convert(child) for name, child in node["properties"].items()}
    if "items" in node:
        node["items"] = convert(node["items"])
    if type(node.get("additionalProperties")) is dict:
        node["additionalProperties"] = convert(node["additionalProperties"])


def _clean(schema: Any, is_node: bool) -> Schema:
    if not isinstance(schema, dict):
        raise wrong_kind(schema, dict)
    kept: Schema = schema
    for keyword, value in schema.items():
        if type(value) is _PLAIN_KEYWORDS.get(keyword):
            if value:
                continue
            cleaned = None
        elif value is not None and keyword in _PLAIN_KEYWORDS:
            raise wrong_kind(value, _PLAIN_KEYWORDS[keyword], keyword)
        elif value is not None and keyword in _CLEANERS:
            try:
                if (cleaned := _CLEANERS[keyword](value, is_node)) is value:
                    continue
            except FieldError as error:
                raise error.inside(keyword) from None
        else:
            cleaned = None
        kept = schema.copy() if kept is schema else kept
        if cleaned is None:
            del kept[keyword]
        else:
            kept[keyword] = cleaned
    if is_node:
        _check_node(kept)
    return kept


def _check_node(node: Schema) -> None:
    kind = node.get("type")
    if kind is None:
        if INT_OR_STRING not in node and PRESERVE not in node:
            raise FieldError(f"is required, unless {INT_OR_STRING} or {PRESERVE} is true", "type")
    elif kind not in _TYPES:
        raise FieldError(f"must be one of {', '.join(_TYPES)}, not {kind}", "type")
    elif kind == "array" and "items" not in node:
        raise FieldError("is required for an array", "items")
    if EMBEDDED in node and kind != "object":
        raise FieldError("must be object for an embedded resource", "type")
    if "properties" in node and node.get("additionalProperties", True) is not True:
        raise FieldError("cannot stand beside properties", "additionalProperties")


def _properties(properties: Any, is_node: bool) -> dict[str, Schema] | None:
    if not isinstance(properties, dict):
        raise wrong_kind(properties, dict)
    changed = {}
    for name, child in properties.items():
        try:
            if (cleaned := _clean({} if child is None else child, is_node)) is not child:
                changed[name] = cleaned
        except FieldError as error:
            raise error.inside(name) from None
    return properties | changed if changed else properties or None


def _each(values: Any, clean: Callable[[Any], Any]) -> list[Any] | None:
    if not isinstance(values, list):
        raise wrong_kind(values, list)
    kept = []
    for index, value in enumerate(values):
        try:
            kept.append(clean(value))
        except FieldError as error:
            raise error.inside(index) from None
    return (values or None) if all(map(operator.is_, kept, values)) else kept


def _bound(number: Any) -> float:
    if type(number) not in (int, float):
        raise wrong_kind(number, float)
    try:
        return through_float(number)
    except (OverflowError, ValueError):
        raise FieldError("must be a finite number") from None


def _count(number: Any) -> int:
    if type(number) is not int:
        raise wrong_kind(number, int)
    return number


def _data(value: Any) -> Any:
    """A default or an enum's value, whose integers stay exact while they fit 64 bits."""
    if isinstance(value, dict):
        return {name: _data(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_data(element) for element in value]
    if type(value) is float or (type(value) is int and not -(2**63) <= value < 2**63):
        return _bound(value)
    if value is None or isinstance(value, str | int):
        return value
    raise FieldError(f"holds a {type(value).__name__}, which is not JSON")


def _rule(rule: Any) -> dict[str, Any]:
    field(rule, "rule", kind=str)
    kept: dict[str, Any] = {
        name: text for name in _RULE_TEXTS if (text := field(rule, name, kind=str, default=""))
    }
    if rule.get("optionalOldSelf") is not None:
        kept["optionalOldSelf"] = field(rule, "optionalOldSelf", kind=bool)
    return kept


def _forbidden(value: Any, is_node: bool) -> None:
    if value:
        raise FieldError("is not allowed in a CRD")


# Each takes a keyword's value and whether it stands in a node, and returns None to drop it.
_CLEANERS: dict[str, Callable[[Any, bool], Any]] = {
    "properties": _properties,
    "items": _clean,
    "additionalProperties": lambda value, is_node: (
        value if type(value) is bool else _clean(value, is_node)
    ),
    "not": lambda value, _: _clean(value, False),
    "default": lambda value, _: _data(value),
    "enum": lambda values, _: _each(values, _data),
    "x-kubernetes-validations": lambda rules, _: _each(rules, _rule),
    **dict.fromkeys(
        ("allOf", "anyOf", "oneOf"),
        lambda schemas, _: _each(schemas, lambda schema: _clean(schema, False)),
    ),
    **dict.fromkeys(
        ("required", "x-kubernetes-list-map-keys"), lambda names, _: texts(names) or None
    ),
    **dict.fromkeys(("minimum", "maximum", "multipleOf"), lambda number, _: _bound(number)),
    **dict.fromkeys(
        (end + what for end in ("min", "max") for what in ("Length", "Items", "Properties")),
        lambda number, _: _count(number),
    ),
    **dict.fromkeys(
        ("$ref", "$schema", "id", "definitions", "dependencies", "patternProperties"), _forbidden
    ),
    **dict.fromkeys(("additionalItems", "uniqueItems"), _forbidden),
}
