"""A checked document as runs of members and the ends of large values, with nothing decoded."""

import json
from functools import lru_cache
from typing import Any

from msgspec import Raw

from streamparse._reader.decode.matches import Match, Members
from streamparse._reader.parser import Reader
from streamparse._reader.path.plan import Plan, Query, Shape, Take
from streamparse._reader.path.steps import WILDCARD
from streamparse._reader.walk.settings import Settings


def outline_reader(large: int, *, multiple: bool = False) -> Reader:
    """A reader that enters every container of over `large` bytes, and gives `Members` and `End`s.

    A lone document's root is always entered, and has an `End`.
    """
    return _OutlineReader(_plan(multiple), Settings(missing_ok=True, max_item_size=large))


@lru_cache
def _plan(multiple: bool) -> Plan:
    if multiple:
        return Plan(
            [Query(None, "$", (), Raw, Take.PARTS, is_decoded=True)], Shape.MEMBERS, multiple
        )
    queries = [
        Query(None, "$.*", (WILDCARD,), Raw, Take.PARTS, is_decoded=True),
        Query(None, "$", (), take=Take.END),
    ]
    return Plan(queries, Shape.MEMBERS)


class _OutlineReader(Reader):
    def next_batch(self) -> list[Any] | None:
        batch = super().next_batch()
        return batch and [_as_members(each) if type(each) is Match else each for each in batch]


def _as_members(match: Match) -> Members:
    """A member that was taken alone. Its name is spelt anew, but its value is in its true place."""
    key = match.path[-1]
    before, after = (b"{%b:" % json.dumps(key).encode(), b"}") if type(key) is str else (b"[", b"]")
    data, offset = b"".join((before, match.value, after)), (match.offset or 0) - len(before)
    return Members(None, match.path[:-1], [key], [match.value], data, offset)
