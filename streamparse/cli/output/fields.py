"""The fields of a row, and picking those that `--columns` names."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from streamparse._writer.convert import convert_other, converter

_ABSENT: Any = object()
_INDEX = re.compile(r"\[?(-?[0-9]{1,18})\]?")


class Picker:
    """Cuts rows down to the chosen columns, and remembers the columns that no row had."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._unseen = dict.fromkeys(columns)
        self._any_rows = False

    def pick(self, rows: Sequence[Any]) -> list[dict[str, Any]]:
        """Each row with exactly the chosen columns. A field that it lacks is None."""
        records = [row if type(row) is dict else as_record(row) for row in rows]
        self._any_rows |= bool(records)
        for column in list(self._unseen):
            if any(_find(record, column) is not _ABSENT for record in records):
                del self._unseen[column]
        return [
            {
                column: record[column] if column in record else field_at(record, column)
                for column in self._columns
            }
            for record in records
        ]

    def unseen(self) -> list[str]:
        return list(self._unseen) if self._any_rows else []


def as_record(row: Any) -> dict[str, Any]:
    """A row by column: an object's members, an array's indexes, or else `value`."""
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
    found = _find(value, path)
    return None if found is _ABSENT else found


def _find(value: Any, path: str) -> Any:
    for step, rest in _first_steps(path):
        if isinstance(value, dict) and step in value:
            child = value[step]
        elif isinstance(value, list) and (index := _INDEX.fullmatch(step)):
            child = value[int(index[1])] if -len(value) <= int(index[1]) < len(value) else _ABSENT
        else:
            continue
        if (found := child if rest is None else _find(child, rest)) is not _ABSENT:
            return found
    return _ABSENT


@lru_cache(maxsize=1024)
def _first_steps(path: str) -> list[tuple[str, str | None]]:
    """Each way to split `path` into a first step and the rest, the longest step first."""
    cuts = reversed(list(re.finditer(r"\.|(?<=[^.])(?=\[)", path)))
    return [(path, None), *((path[: cut.start()], path[cut.end() :]) for cut in cuts)]
