"""Items in batches of a size that is quick to convert, from a source or from the caller's rows."""

from collections.abc import Generator, Iterable, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import msgspec

import streamparse as sp

# Enough to spread the cost of each column of a batch. With many more rows alive at once, the
# garbage collector takes a fifth of the time.
ENOUGH_ROWS = 256
ENOUGH_BYTES = 256 * 1024
MOST_ROWS = 512
_ROWS_TO_WEIGH = 8
# So many lists of unknown size make a batch. What the reader gives at once is small, or one item.
_UNWEIGHED = 8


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
            for start in range(0, len(read), MOST_ROWS):
                part = read[start : start + MOST_ROWS]
                for name, column in zip(carried, columns, strict=True):
                    column += [fields[name] for _, fields in part]
                if carried:
                    part = [item for item, _ in part]
                items += [b",".join(part)] if as_text else part
                count += len(part)
                weight += len(items[-1]) if as_text else ENOUGH_BYTES // _UNWEIGHED
                if count >= ENOUGH_ROWS or weight >= ENOUGH_BYTES:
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
    for batch in _in_lists(rows):
        kinds = set(map(type, batch))
        if kinds == {sp.Raw} and not columns:
            yield Batch(_array(batch), [])
            continue
        if sp.Raw in kinds:
            batch = [sp.loads(row) if type(row) is sp.Raw else row for row in batch]
        values = msgspec.to_builtins(batch, builtin_types=[Decimal], str_keys=True)
        if columns:
            objects = [row if isinstance(row, dict) else {"value": row} for row in values]
            values = [{name: row.get(name) for name in columns} for row in objects]
        yield Batch(values, [])
