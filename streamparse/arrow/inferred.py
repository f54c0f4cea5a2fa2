"""A column whose type is found from its values.

JSON text has two routes. The fast one decodes it as a generated type that takes only what has been
seen already, so msgspec does all the checking. What that refuses is decoded as plain values, which
widen what has been seen.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import chain
from operator import call
from typing import Annotated, Any, TypeAlias

import msgspec
import pyarrow as pa

import streamparse as sp
from streamparse.arrow.columns import (
    Column,
    EmptyObjectColumn,
    JsonColumn,
    ListColumn,
    ObjectColumn,
    RawColumn,
    Values,
    by_attribute,
    by_key,
    decimal_column,
)
from streamparse.arrow.errors import UnfitValue
from streamparse.arrow.seen import Kind, Seen

_Add: TypeAlias = Callable[[Values], bool]

_ARROW_TYPES = {
    Kind.NULL: pa.null(),
    Kind.BOOL: pa.bool_(),
    Kind.INT: pa.int64(),
    Kind.UNSIGNED: pa.uint64(),
    Kind.FLOAT: pa.float64(),
    Kind.TEXT: pa.string(),
}
_NO_STRUCT_NAME = re.compile(r'["\\\x00-\x1f]').search
_NULL = msgspec.Raw(b"null")


class Inferred:
    """Takes batches, each a list of values or the text of a JSON array."""

    is_fixed = False

    def __init__(self, parse_float: Callable[[str], Any] | None = None) -> None:
        self._parse_float = None if parse_float is float else parse_float
        self._seen = Seen()
        self._routes = _Routes(self._seen)

    @property
    def column(self) -> Column:
        """The column that fits all so far. It is the same object until something changes."""
        return self._routes.plain

    @property
    def are_rows(self) -> bool:
        """Whether the values' members can be columns. A null would pass for an empty object."""
        return bool(self._seen.members) and not self._seen.has_null

    @property
    def is_empty(self) -> bool:
        return self._seen.kind is Kind.NULL and not self._seen.has_null

    def fit(self, batch: Values | bytes) -> tuple[Column, Values]:
        """Widen to hold `batch`. Returns its values, and a column that builds from them."""
        changed = False
        if isinstance(batch, bytes):
            if (values := self._decode_fast(batch)) is not None:
                changed = bool(self._routes.add_unchecked and self._routes.add_unchecked(values))
                if not changed:
                    return self._routes.fast, values
            batch = decode_plain(batch, self._parse_float)
        if self._seen.add(batch) or changed:
            self._seen.limit_width()
            self._routes = _Routes(self._seen)
        return self._routes.plain, batch

    def _decode_fast(self, text: bytes) -> Values | None:
        if not self._parse_float and self._seen.kind is not Kind.NULL and _is_utf8(text):
            with suppress(msgspec.DecodeError, RecursionError):
                return self._routes.decode(text)
        return None


def decode_plain(text: bytes, parse_float: Callable[[str], Any] | None = None) -> Any:
    try:
        return sp.loads(text, parse_float=parse_float)
    except (sp.ParseError, sp.LimitError) as error:  # Its offset is not one in the source.
        raise UnfitValue(error.reason) from None


def _is_utf8(text: bytes) -> bool:
    """The reader lets an encoded lone surrogate through, and msgspec does not look in a Raw."""
    if b"\xed" in text:
        try:
            text.decode()
        except UnicodeDecodeError:
            return False
    return True


class _Routes:
    """What is made from one state of `Seen`, each part when it is first needed."""

    def __init__(self, seen: Seen) -> None:
        self._seen = seen

    @cached_property
    def plain(self) -> Column:
        return _column(self._seen, fast=False)

    @cached_property
    def fast(self) -> Column:
        return _column(self._seen, fast=True)

    @cached_property
    def decode(self) -> Callable[[bytes], Values]:
        item = _decoded_type(self._seen, optional=self._seen.has_null)
        return msgspec.json.Decoder(list[item]).decode  # type: ignore[valid-type]

    @cached_property
    def add_unchecked(self) -> _Add | None:
        return _unchecked_adder(self._seen)


def _is_unchecked(seen: Seen) -> bool:
    """Whether the fast route must take this place as a plain value, and show it to `seen`."""
    return (
        # msgspec cannot bound an integer at 2^64, and takes a string for a Decimal.
        seen.kind in (Kind.UNSIGNED, Kind.DECIMAL)
        # A Struct costs time for each field that it lacks, and a dict does not.
        or len(seen.members) > max(64, 4 * seen.most_members)
        or any(map(_NO_STRUCT_NAME, seen.members))
    )


def _unchecked_adder(seen: Seen) -> _Add | None:
    """What finds the unchecked places in decoded values and adds them, if there are any."""
    if _is_unchecked(seen):
        return seen.add
    if seen.element and (add := _unchecked_adder(seen.element)):
        return lambda lists: add(list(chain.from_iterable(filter(None, lists))))
    members = zip(_attributes(seen), seen.members.values(), strict=True)
    adders = {name: adder for name, each in members if (adder := _unchecked_adder(each))}
    if not adders:
        return None
    split = by_attribute(list(adders))
    return lambda objects: any(map(call, adders.values(), split(objects)))


def _attributes(seen: Seen) -> list[str]:
    return [f"field{index}" for index in range(len(seen.members))]


def _decoded_type(seen: Seen, optional: bool = True) -> Any:
    if _is_unchecked(seen):
        return Any
    wanted: Any
    match seen.kind:
        case Kind.JSON:
            return msgspec.Raw
        case Kind.NULL:
            return None
        case Kind.INT | Kind.FLOAT:
            # msgspec's own `float` would take any integer, and round it.
            wanted = Annotated[int, msgspec.Meta(ge=seen.low, le=seen.high)]
            if seen.kind is Kind.FLOAT:
                wanted |= float
        case Kind.LIST:
            assert seen.element
            wanted = list[_decoded_type(seen.element)]  # type: ignore[misc]
        case Kind.OBJECT:
            members = zip(_attributes(seen), seen.members.values(), strict=True)
            wanted = msgspec.defstruct(
                "Item",
                [
                    (name, _decoded_type(each), _NULL if each.kind is Kind.JSON else None)
                    for name, each in members
                ],
                rename=dict(zip(_attributes(seen), seen.members, strict=True)),
                forbid_unknown_fields=True,
                gc=False,
            )
        case _:
            wanted = bool if seen.kind is Kind.BOOL else str
    return wanted | None if optional else wanted


def _column(seen: Seen, fast: bool) -> Column:
    fast = fast and not _is_unchecked(seen)
    match seen.kind:
        case Kind.DECIMAL:
            return decimal_column(seen.places)
        case Kind.LIST:
            assert seen.element
            return ListColumn(_column(seen.element, fast))
        case Kind.OBJECT if seen.members:
            members = {name: _column(each, fast) for name, each in seen.members.items()}
            split = by_attribute(_attributes(seen)) if fast else by_key(list(members))
            return ObjectColumn(members, split)
        case Kind.OBJECT:
            return EmptyObjectColumn(may_hold_surrogates=False)
        case Kind.JSON:
            return (RawColumn if fast else JsonColumn)(may_hold_surrogates=seen.has_surrogate)
    return Column(_ARROW_TYPES[seen.kind])
