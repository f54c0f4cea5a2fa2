"""Items in batches of a size that is quick to convert, from a source or from the caller's rows."""

import dataclasses
import gc
from collections.abc import Generator, Iterable, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import msgspec

import streamparse as sp
from streamparse.arrow.errors import ColumnError

# Enough to spread the cost of each column of a batch. With many more rows alive at once, the
# garbage collector takes a fifth of the time.
ENOUGH_ROWS = 256
ENOUGH_BYTES = 256 * 1024
MOST_ROWS = 512
_UNTRACKED_SCALE = 8  # for items that the collector ignores, such as a Struct of scalars
_ROWS_TO_WEIGH = 8
# So many lists of unknown size make a batch. What the reader gives at once is small, or one item.
_UNWEIGHED = 8

_SCALARS = {str, int, float, bool, type(None), Decimal}


class Batch(NamedTuple):
    items: list[Any] | bytes
    """Values, or the text of a JSON array."""
    carried: list[list[Any]]
    """For each carried field, its value in each row."""


Batches: TypeAlias = Generator[Batch, None, None]


def read_batches(found: sp.Results[Any], carried: Sequence[str], as_text: bool) -> Batches:
    """Gather what `items` gives, or `rows` if fields are carried. `as_text` is for Raw items."""
    with found:
        items: list[Any] = []
        columns: list[list[Any]] = [[] for _ in carried]
        count = weight = 0
        for read in found.batches():
            scale = 1 if as_text or any(map(gc.is_tracked, read[:1])) else _UNTRACKED_SCALE
            for start in range(0, len(read), MOST_ROWS * scale):
                part = read[start : start + MOST_ROWS * scale]
                for name, column in zip(carried, columns, strict=True):
                    column += [fields[name] for _, fields in part]
                if carried:
                    part = [item for item, _ in part]
                items += [b",".join(part)] if as_text else part
                count += len(part)
                weight += len(items[-1]) if as_text else ENOUGH_BYTES // _UNWEIGHED
                if count >= ENOUGH_ROWS * scale or weight >= ENOUGH_BYTES:
                    del part
                    yield Batch(_array(items) if as_text else items, columns)
                    items, columns, count, weight = [], [[] for _ in carried], 0, 0
            del read
        if count:
            yield Batch(_array(items) if as_text else items, columns)


def _array(texts: list[Any]) -> bytes:
    return b"[%b]" % b",".join(texts)


def _in_lists(rows: Iterable[Any]) -> Iterable[list[Any]]:
    rest, batch, weight = iter(rows), [], 0
    while some := list(islice(rest, min(_ROWS_TO_WEIGH, ENOUGH_ROWS))):
        batch += some
        try:
            weight += len(msgspec.json.encode(some))
        except (TypeError, ValueError):  # a pydantic model, or a lone surrogate
            weight += ENOUGH_BYTES // _UNWEIGHED
        if len(batch) >= ENOUGH_ROWS or weight >= ENOUGH_BYTES:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch


def typed_batches(rows: Iterable[Any]) -> Batches:
    return (Batch(batch, []) for batch in _in_lists(rows))


def plain_batches(rows: Iterable[Any], columns: Sequence[str] | None) -> Batches:
    """Rows as dicts, lists and scalars, or as text if they are all Raw."""
    # Each is copied as it comes, in case the caller then changes it.
    for batch in _in_lists(row if type(row) is sp.Raw else _plain(row) for row in rows):
        if set(map(type, batch)) == {sp.Raw} and not columns:
            yield Batch(_array(batch), [])
            continue
        values = [sp.loads(row) if type(row) is sp.Raw else row for row in batch]
        if columns:
            objects = [row if isinstance(row, dict) else {"value": row} for row in values]
            values = [{name: row.get(name) for name in columns} for row in objects]
        yield Batch(values, [])


def _plain(value: Any) -> Any:
    """As `msgspec.to_builtins`, which would leave out the defaults that a Struct omits."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, dict):
        if not set(map(type, value)) <= {str}:
            names = msgspec.to_builtins(dict.fromkeys(value), str_keys=True)
            if len(names) < len(value):
                raise ColumnError("two keys of a dict have the same name as text, as 1 and '1' do")
            value = dict(zip(names, value.values(), strict=True))
        if set(map(type, value.values())) <= _SCALARS:
            return dict(value)
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, msgspec.Struct):
        config = value.__struct_config__
        tag = {config.tag_field: config.tag} if config.tag_field else {}
        members = zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True)
        return _plain(tag | {name: each for name, each in members if each is not msgspec.UNSET})
    if dataclasses.is_dataclass(value):
        return _plain({each.name: getattr(value, each.name) for each in dataclasses.fields(value)})
    if isinstance(value, sp.Raw):
        return sp.loads(value)
    return msgspec.to_builtins(value, builtin_types=[Decimal], str_keys=True)
