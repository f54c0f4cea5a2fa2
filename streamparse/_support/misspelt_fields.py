"""Noticing an optional field that is never filled, as the JSON spells its name another way.

A `node_name` with a default stays at that default beside a `nodeName`, and nothing fails.
"""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import inspect

from streamparse._support.models import is_pydantic_class
from streamparse._support.type_parts import (
    alternatives,
    class_of,
    describe,
    fields_of,
    member_types,
    parts_of,
)


class _Field(NamedTuple):
    name: str
    json_names: tuple[str, ...]
    is_optional: bool
    types: tuple[inspect.Type, ...]


@lru_cache(maxsize=256)
def can_be_misspelt(wanted: Any) -> bool:
    """Whether any class in the type has an optional field, or may have one further in."""
    return any(
        _is_pydantic(part) or any(not field.required for field in fields_of(part))
        for part in parts_of(wanted)
    )


def misspelt_field(wanted: Any, data: bytes) -> str | None:
    """A message with the fix, if `data`, the JSON of one `wanted`, shows the mistake."""
    if not can_be_misspelt(wanted):
        return None
    try:
        value = json.loads(data, parse_int=str, parse_float=str)
        objects = list(_objects(value, _describe(wanted)))
    except RecursionError:
        return None
    seen: dict[type | None, tuple[inspect.Type, dict[str, None]]] = {}
    for record, names in objects:
        seen.setdefault(class_of(record), (record, {}))[1].update(dict.fromkeys(names))
    return next((message for each in seen.values() for message in _messages(*each)), None)


def _objects(value: Any, types: tuple[inspect.Type, ...]) -> Iterator[tuple[inspect.Type, Any]]:
    """Each object in `value` that one known class is made from, with that class."""
    if isinstance(value, list) and types:
        for index, member in enumerate(value):
            yield from _objects(member, tuple(member_types(types, index)))
    elif isinstance(value, dict):
        records = [part for part in alternatives(types) if _fields(part)]
        if len(records) > 1:  # What one class of a union lacks, another may have.
            return
        yield from ((record, value) for record in records)
        known = {n: field.types for r in records for field in _fields(r) for n in field.json_names}
        for name, member in value.items():
            if isinstance(member, dict | list):
                inner = known.get(name) or tuple(member_types(types, name))
                yield from _objects(member, inner)


def _messages(record: inspect.Type, names: dict[str, None]) -> Iterator[str]:
    fields = _fields(record)
    taken = {name for field in fields for name in field.json_names}
    unused = {_letters(name): name for name in names if name not in taken}
    for field in fields:
        found = unused.get(_letters(field.name))
        if found and field.is_optional and names.keys().isdisjoint(field.json_names):
            yield (
                f"{getattr(class_of(record), '__name__', '')}.{field.name} is never filled: "
                f"the JSON has {found!r}, not {field.json_names[0]!r}. {_fix(record, field, found)}"
            )


def _fix(record: inspect.Type, field: _Field, found: str) -> str:
    spelt = json.dumps(found)
    if _is_pydantic(record):
        return f"Give the field Field(alias={spelt})"
    if not isinstance(record, inspect.StructType):
        return f"Name the field {found}, or use a msgspec.Struct, which can rename its fields"
    first, *rest = field.name.split("_")
    if found == first + "".join(map(str.title, rest)):
        return f'Write class {record.cls.__name__}(msgspec.Struct, rename="camel")'
    return f"Give the field msgspec.field(name={spelt})"


def _letters(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


def _fields(part: inspect.Type) -> list[_Field]:
    if _is_pydantic(part):
        return _pydantic_fields(class_of(part))
    return [
        _Field(field.name, (field.encode_name,), not field.required, (field.type,))
        for field in fields_of(part)
    ]


def _is_pydantic(part: inspect.Type) -> bool:
    cls = class_of(part)
    return cls is not None and is_pydantic_class(cls)


@lru_cache(maxsize=256)
def _pydantic_fields(cls: Any) -> list[_Field]:
    decorators = getattr(cls, "__pydantic_decorators__", None)
    if not decorators or any(v.info.mode != "after" for v in decorators.model_validators.values()):
        return []  # Such a validator may rename anything.
    config = getattr(cls, "model_config", None) or getattr(cls, "__pydantic_config__", {})
    by_name = config.get("populate_by_name") or config.get("validate_by_name")
    fields = []
    for name, field in cls.__pydantic_fields__.items():
        alias = field.validation_alias or name
        # An AliasChoices has choices, and an AliasPath a path.
        names = [getattr(each, "path", [each])[0] for each in getattr(alias, "choices", [alias])]
        names += [name] if by_name else []
        fields.append(
            _Field(name, tuple(names), not field.is_required(), _describe(field.annotation))
        )
    return fields


def _describe(wanted: Any) -> tuple[inspect.Type, ...]:
    """Nothing, for a type that only pydantic understands."""
    try:
        return (describe(wanted),)
    except (TypeError, NameError):
        return ()
