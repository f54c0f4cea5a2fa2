"""The fields of a row, and picking those that `--columns` names."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import repeat
from typing import Any

from streamparse._writer.convert import convert_other, converter

_ABSENT: Any = object()
_INDEX = re.compile(r"\[?(-?[0-9]{1,18})\]?")


class Picked(Sequence[dict[str, Any]]):
    """Rows that are held by column, which is how CSV takes them too."""

    def __init__(self, columns: dict[str, list[Any]], count: int) -> None:
        self.columns = columns
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(dict, map(zip, repeat(self.columns), zip(*self.columns.values(), strict=True)))

    def __getitem__(self, index: Any) -> Any:
        return {name: column[index] for name, column in self.columns.items()}


class Picker:
    """Cuts rows down to the chosen columns, and remembers the columns that no row had."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._unseen = dict.fromkeys(columns)
        self._any_rows = False

    def pick(self, rows: Sequence[Any]) -> Picked:
        """Each row with exactly the chosen columns. A field that it lacks is None."""
        records = as_records(rows)
        self._any_rows |= bool(records)
        columns = {}
        for name in self._columns:
            column = _find_in_each(records, name)
            if absent := column.count(_ABSENT):
                column = [None if value is _ABSENT else value for value in column]
            if absent < len(column):
                self._unseen.pop(name, None)
            columns[name] = column
        return Picked(columns, len(records))

    def unseen(self) -> list[str]:
        return list(self._unseen) if self._any_rows else []


def as_records(rows: Sequence[Any]) -> list[dict[str, Any]]:
    """Each row by column: an object's members, an array's indexes, or else `value`."""
    return [row if type(row) is dict else _as_record(row) for row in rows]


def _as_record(row: Any) -> dict[str, Any]:
    row = plain(row)
    if isinstance(row, list | tuple):
        return {str(index): value for index, value in enumerate(row)}
    return row if isinstance(row, dict) else {"value": row}


def plain(value: Any) -> Any:
    """A dataclass or a Struct as a dict, and a date or the like as text."""
    if type(value) in (dict, str, Decimal):
        return value
    convert = converter(type(value))
    return convert(value) if convert else convert_other(value, None)


def field_at(value: Any, path: str) -> Any:
    """The field at a path such as `address.city`, `tags.0` or `tags[-1]`, or else None.

    Names may hold dots themselves, as Kubernetes labels do. The longest name that fits wins.
    """
    (found,) = _find_in_each([value], path)
    return None if found is _ABSENT else found


def _find_in_each(values: list[Any], path: str) -> list[Any]:
    """It takes a whole column at a time, so that most loops run in C."""
    found = None
    for step, rest in _first_steps(path):
        children = _children(values, step)
        if children[:1] == [_ABSENT] and children.count(_ABSENT) == len(children):
            continue
        if rest is not None:
            children = _find_in_each(children, rest)
        if found is not None:
            pairs = zip(found, children, strict=True)
            children = [later if first is _ABSENT else first for first, later in pairs]
        found = children
    return found or [_ABSENT] * len(values)


def _children(values: list[Any], step: str) -> list[Any]:
    try:
        return list(map(dict.get, values, repeat(step), repeat(_ABSENT)))
    except TypeError:  # Not all are objects.
        number = _INDEX.fullmatch(step)
        return [_child(value, step, int(number[1]) if number else None) for value in values]


def _child(value: Any, name: str, index: int | None) -> Any:
    if isinstance(value, dict):
        return value.get(name, _ABSENT)
    if isinstance(value, list) and index is not None and -len(value) <= index < len(value):
        return value[index]
    return _ABSENT


@lru_cache(maxsize=1024)
def _first_steps(path: str) -> list[tuple[str, str | None]]:
    """Each way to split `path` into a first step and the rest, the longest step first."""
    cuts = reversed(list(re.finditer(r"\.|(?<=[^.])(?=\[)", path)))
    return [(path, None), *((path[: cut.start()], path[cut.end() :]) for cut in cuts)]
