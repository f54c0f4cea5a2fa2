"""What each Python type stands for in JSON. Conversions are shallow: members stay as they are."""

import dataclasses
import math
from collections.abc import (
    AsyncIterable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    MappingView,
    Sequence,
    Set,
)
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec
from msgspec import UNSET, Raw, Struct

from streamparse._writer.floats import SpeltFloat
from streamparse._writer.foreign import (
    foreign_converter,
    is_pydantic_dataclass,
    is_table,
    table_error,
)
from streamparse._writer.lazy import Object
from streamparse.errors import EncodeError

Converter: TypeAlias = Callable[[Any], Any]

ARRAYS = (list, tuple, set, frozenset)
"""Arrays whose items are all in memory already."""

_WRITTEN_AS_THEY_ARE = (dict, *ARRAYS, bool, type(None), Raw, Object, Iterator)
_MOST_LEADING_ZEROS = 32
NEEDS_AITERENCODE = "only aiterencode can write an async iterable"


def _find_converter(kind: type) -> Converter | None:
    """The function that makes a JSON value of a `kind`, or None if there is no obvious one."""
    if issubclass(kind, Enum):
        return lambda member: member.value
    if issubclass(kind, Struct):
        return _struct_converter(kind)
    if issubclass(kind, _WRITTEN_AS_THEY_ARE):
        return lambda value: value
    if is_pydantic_dataclass(kind):
        return None
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
        return lambda record: {
            name: value for name in names if (value := getattr(record, name)) is not UNSET
        }
    if issubclass(kind, bytes | bytearray | memoryview):
        return None
    return next((convert for base, convert in _BY_BASE if issubclass(kind, base)), None)


converter: Callable[[type], Converter | None] = lru_cache(maxsize=512)(_find_converter)


def other_converter(kind: type, default: Converter | None) -> Converter:
    """For a type that has no `converter`: `default`, or else as the same type reads it back."""
    if issubclass(kind, AsyncIterable) and not issubclass(kind, Iterable):
        raise EncodeError(NEEDS_AITERENCODE)
    if default is None or is_pydantic_dataclass(kind):  # No dataclass is offered to `default`.
        return foreign_converter(kind) or convert_refused

    def convert(value: Any) -> Any:
        try:
            return default(value)
        except TypeError as refusal:
            return convert_refused(value, refusal)

    return convert


def convert_refused(value: Any, refusal: TypeError | None = None) -> Any:
    """Convert a value that `default` has refused, or that there was no `default` for."""
    if foreign := foreign_converter(type(value)):
        return foreign(value)
    try:
        return msgspec.to_builtins(value, builtin_types=(Decimal,))
    except TypeError:
        raise _unwritable(type(value), refusal) from refusal


def convert_other(value: Any, default: Converter | None) -> Any:
    return other_converter(type(value), default)(value)


def _unwritable(kind: type, refusal: TypeError | None) -> EncodeError:
    if refusal:
        return EncodeError(f"default= refused a value of type {kind.__qualname__} ({refusal})")
    if is_table(kind):
        return EncodeError(table_error(kind))
    return EncodeError(f"cannot write a value of type {kind.__qualname__} without default=")


def decimal_text(number: Decimal) -> str:
    """A decimal's own digits, with no exponent where `str` would make 0.00000010 into 1.0E-7."""
    text = str(number)
    if "E-" in text and -_MOST_LEADING_ZEROS <= number.adjusted() < 0:
        return format(number, "f")
    return text


def _convert_decimal(number: Decimal) -> Raw | float:
    if number.is_finite():
        return Raw(decimal_text(number))
    return math.nan if number.is_nan() else float(number)


def _struct_converter(kind: type[Struct]) -> Converter:
    """Follow the Struct's configuration, so that the same type reads the result back."""
    config = kind.__struct_config__
    values = msgspec.structs.astuple
    if config.array_like:
        return values if config.tag is None else lambda record: (config.tag, *values(record))

    names = kind.__struct_encode_fields__
    tag = {} if config.tag is None else {config.tag_field: config.tag}
    defaults = kind.__struct_defaults__ if config.omit_defaults else ()
    omitted = (UNSET,) * (len(names) - len(defaults)) + defaults
    # msgspec also leaves out an empty collection where one is the default.
    factories = [getattr(default, "factory", None) for default in omitted]

    def convert(record: Struct) -> dict[Any, Any]:
        members = tag.copy()
        for name, value, default, factory in zip(
            names, values(record), omitted, factories, strict=True
        ):
            if not (value is UNSET or value is default or (type(value) is factory and not value)):
                members[name] = value
        return members

    return convert


_BY_BASE: list[tuple[type, Converter]] = [
    (str, str.__str__),
    (int, int.__int__),
    (SpeltFloat, lambda number: Raw(number.text)),
    (float, float.__float__),
    (Decimal, _convert_decimal),
    (Mapping, Object),
    (Sequence, iter),
    (Set, iter),
    (MappingView, iter),
]
