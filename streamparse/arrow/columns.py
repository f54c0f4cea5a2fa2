"""Columns: each turns a list of Python values into an Arrow array, without changing any."""

import decimal
import keyword
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, repeat
from typing import Any, TypeAlias

import msgspec
import pyarrow as pa

import streamparse as sp
from streamparse.arrow.errors import UnfitValue

Values: TypeAlias = list[Any]
Split: TypeAlias = Callable[[Values], Iterable[Values]]
"""Takes objects, any of which may be None, and gives a list of values for each member."""

# DuckDB reads a wider decimal as a float, and polars does not read it.
DECIMAL_DIGITS = 38

# pyarrow's usual allocator keeps about 60 MiB more than it is using.
MEMORY = pa.system_memory_pool()


class Column:
    """Leaves the conversion to pyarrow, so it is only for values of the right kind.

    pyarrow itself would truncate 2.5 into an integer column.
    """

    def __init__(self, type: pa.DataType, stored_type: pa.DataType | None = None) -> None:
        self.type = type
        self.stored_type = type if stored_type is None else stored_type
        """The type to tell Parquet. See `JsonColumn`."""

    def build(self, values: Values) -> pa.Array:
        return pa.array(values, self.type, memory_pool=MEMORY)


_FLAGS = Column(pa.bool_())
_OFFSETS = Column(pa.int32())
_STRINGS = Column(pa.string())


class CheckedColumn(Column):
    """For values that only ought to be of the right kind: a default or a validator can differ."""

    def __init__(
        self,
        type: pa.DataType,
        kinds: tuple[type, ...],
        prepare: Callable[[Any], Any] | None = None,
    ) -> None:
        super().__init__(type)
        self._kinds = kinds
        self._prepare = prepare

    def build(self, values: Values) -> pa.Array:
        if not self._prepare:
            with suppress(struct.error, ValueError, TypeError, OverflowError):
                if self.type == pa.int64():  # Quicker than pyarrow, and it refuses 2.5.
                    packed = pa.py_buffer(struct.pack(f"{len(values)}q", *values))
                    return pa.Array.from_buffers(self.type, len(values), [None, packed])
                if self.type in (pa.float64(), pa.string()):  # pyarrow refuses what would change.
                    return super().build(values)
        for kind in set(map(type, values)) - {type(None)}:
            if not issubclass(kind, self._kinds):
                raise UnfitValue(f"expected {self._kinds[0].__name__}, found {kind.__name__}")
        if prepare := self._prepare:
            values = [None if value is None else prepare(value) for value in values]
        try:
            return super().build(values)
        except UnicodeEncodeError:
            raise UnfitValue(_use_any("a lone surrogate", self.type)) from None
        except (OverflowError, pa.ArrowInvalid, pa.ArrowTypeError):
            raise UnfitValue(_use_any("this value", self.type)) from None


def _use_any(what: str, type: pa.DataType) -> str:
    return f"{type} cannot hold {what} exactly; a field typed Any becomes JSON text, which can"


def decimal_column(places: int) -> Column:
    exact = decimal.Context(DECIMAL_DIGITS, traps=[decimal.Inexact, decimal.InvalidOperation])
    unit = decimal.Decimal(f"1e-{places}")

    def rescale(value: decimal.Decimal | int) -> decimal.Decimal:
        try:
            if (rescaled := exact.quantize(value, unit)).is_finite():
                return rescaled
        except decimal.DecimalException:
            pass
        raise UnfitValue(
            f"{value} does not fit in {DECIMAL_DIGITS - places} digits and {places} places; "
            "choose the places with Annotated[Decimal, arrow.Places(n)]"
        )

    return CheckedColumn(pa.decimal128(DECIMAL_DIGITS, places), (decimal.Decimal, int), rescale)


class JsonColumn(Column):
    """Any values, as JSON text.

    DuckDB refuses a Parquet file if a column that is marked as JSON holds a lone surrogate. A
    column that may hold one is marked as text, and only the file's Arrow schema calls it JSON.
    """

    def __init__(self, *, may_hold_surrogates: bool) -> None:
        super().__init__(pa.json_(), pa.string() if may_hold_surrogates else None)

    def build(self, values: Values) -> pa.Array:
        encoded = self._encode([value for value in values if value is not None])
        texts = [
            None if value is None or (text := next(encoded)) == b"null" else text
            for value in values
        ]
        return pa.ExtensionArray.from_storage(self.type, _STRINGS.build(texts))

    def _encode(self, values: Values) -> Iterator[bytes]:
        try:
            lines = b"".join(sp.iterencode(values, lines=True, allow_nan=True))
        except sp.EncodeError as error:
            raise UnfitValue(error.reason) from None
        if not lines.isascii():  # A Raw can hold a lone surrogate that is not escaped.
            lines = lines.decode(errors="surrogatepass").encode(errors="backslashreplace")
        return iter(lines.split(b"\n"))


class RawColumn(JsonColumn):
    """Values that are JSON text already, of the plain kind that msgspec takes."""

    def _encode(self, values: Values) -> Iterator[bytes]:
        joined = b"\0".join(values)  # JSON text never holds a NUL.
        if not any(space in joined for space in b" \n\r\t"):
            return iter(joined.split(b"\0"))
        minify: Any = msgspec.json.format
        return iter([minify(raw, indent=-1) for raw in values])


class EmptyObjectColumn(JsonColumn):
    """Parquet has no struct without fields."""

    def _encode(self, values: Values) -> Iterator[bytes]:
        return repeat(b"{}")


class ListColumn(Column):
    def __init__(self, element: Column) -> None:
        super().__init__(pa.list_(element.type), pa.list_(element.stored_type))
        self._element = element

    def build(self, values: Values) -> pa.Array:
        if type(self._element) is Column:
            return super().build(values)
        lists, offsets, nulls = _measure(values)
        elements = self._element.build(list(chain.from_iterable(lists)))
        return pa.ListArray.from_arrays(offsets, elements, self.type, mask=nulls)


class MapColumn(Column):
    def __init__(self, key: Column, value: Column) -> None:
        super().__init__(pa.map_(key.type, value.type), pa.map_(key.type, value.stored_type))
        self._key = key
        self._value = value

    def build(self, values: Values) -> pa.Array:
        dicts, offsets, nulls = _measure(values)
        keys = self._key.build(list(chain.from_iterable(dicts)))
        items = self._value.build([item for each in dicts for item in each.values()])
        return pa.MapArray.from_arrays(offsets, keys, items, self.type, mask=nulls)


def _measure(values: Values) -> tuple[Values, pa.Array, pa.Array | None]:
    """The containers that are not None, where each one starts, and which are None."""
    try:
        return values, _OFFSETS.build([0, *accumulate(map(len, values))]), None
    except TypeError:
        sizes = [0 if each is None else len(each) for each in values]
        present = [each for each in values if each is not None]
        return present, _OFFSETS.build([0, *accumulate(sizes)]), _nulls(values)


def _nulls(values: Values) -> pa.Array | None:
    if all(values):  # much the quickest way to tell that none is None
        return None
    flags = [value is None for value in values]
    return _FLAGS.build(flags) if True in flags else None


class ObjectColumn(Column):
    def __init__(self, members: dict[str, Column], split: Split) -> None:
        super().__init__(
            pa.struct({name: member.type for name, member in members.items()}),
            pa.struct({name: member.stored_type for name, member in members.items()}),
        )
        self.members = members
        self._split = split

    def build(self, values: Values) -> pa.Array:
        arrays = self.build_members(values)
        return pa.StructArray.from_arrays(arrays, fields=list(self.type), mask=_nulls(values))

    def build_members(self, values: Values) -> list[pa.Array]:
        return list(map(build_named, self.members, self.members.values(), self._split(values)))


def build_named(name: str, column: Column, values: Values) -> pa.Array:
    try:
        return column.build(values)
    except UnfitValue as error:
        error.names.insert(0, name)
        raise


class PreparedColumn(Column):
    """Another column, whose values first go through a function."""

    def __init__(self, inner: Column, prepare: Callable[[Any], Any]) -> None:
        super().__init__(inner.type, inner.stored_type)
        self._inner = inner
        self._prepare = prepare

    def build(self, values: Values) -> pa.Array:
        prepare = self._prepare
        return self._inner.build([None if value is None else prepare(value) for value in values])


def by_attribute(names: Sequence[str]) -> Split:
    getters = list(map(_getter, names))

    def split(objects: Values) -> Iterator[Values]:
        for name, get in zip(names, getters, strict=True):
            try:
                yield get(objects)
            except AttributeError:
                yield _get_unless_none(objects, name)

    return split


def _get_unless_none(objects: Values, name: str) -> Values:
    try:
        return [None if each is None else getattr(each, name) for each in objects]
    except AttributeError as error:
        unfit = UnfitValue(f"expected the declared type, found {type(error.obj).__name__}")
        unfit.names.append(name)
        raise unfit from None


def _getter(name: str) -> Callable[[Values], Values]:
    """Compiled, as the interpreter then reads a slot three times as fast as `attrgetter` does."""
    if name.isascii() and name.isidentifier() and not keyword.iskeyword(name):
        return eval(f"lambda objects: [each.{name} for each in objects]")  # type: ignore[no-any-return]
    return lambda objects: [getattr(each, name) for each in objects]


def by_key(names: Sequence[str]) -> Split:
    def split(objects: Values) -> Iterable[Values]:
        dicts = [each or {} for each in objects]
        if 3 * sum(map(len, dicts)) > len(dicts) * len(names):
            return ([each.get(name) for each in dicts] for name in names)
        # Most cells are empty, so visit only those that are not.
        columns: dict[str, Values] = defaultdict(lambda: [None] * len(dicts))
        for row, each in enumerate(dicts):
            for name, value in each.items():
                columns[name][row] = value
        return (columns[name] for name in names)

    return split
