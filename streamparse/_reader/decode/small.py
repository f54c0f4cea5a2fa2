"""A small document that came in one chunk, read without the cost of starting a walk."""

import sys
from typing import Any

from streamparse._reader.decode.compiled import REFUSALS, Run
from streamparse._reader.decode.fields import SKIM
from streamparse._reader.decode.matching import Matcher
from streamparse._reader.decode.runs import Read, reader_for
from streamparse._reader.path.plan import Plan, State
from streamparse._reader.scan.encoding import end_of_utf8
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, SPACES
from streamparse._reader.sizes import MAX_DEPTH
from streamparse.errors import Location


def match_small(plan: Plan, data: bytes) -> list[Any] | None:
    """Every match, if `data` is a whole, valid document with nothing unusual in it.

    In every other case it gives None, and the walk has the last word.
    """
    if not plan.suits_small or not data.rstrip(SPACES).endswith((b"]", b"}")):
        return None
    if len(data) > MAX_DEPTH < sys.getrecursionlimit():
        return None  # It could overflow the stack, which only the window guards against.
    if not data.isascii() and end_of_utf8(data, 0, len(data)) < len(data):
        return None
    try:
        return _match_container(plan.root, (), data)
    except REFUSALS:
        return None


def _match_container(state: State, path: Location, data: bytes) -> list[Any] | None:
    """A whole container is a run. Above the streamed one, each member is taken in turn."""
    if data[0] not in (OPEN_ARRAY, OPEN_OBJECT) or state.selected or state.needs_length:
        return None
    if not state.has_head_members:
        read = reader_for(state, data[0]).read_fast(Run(data, 0, path))
        return read.matcher.found if isinstance(read, Read) and not read.matcher.faults else None
    matcher = Matcher(state.plan)
    for key, raw in zip(*SKIM[data[0]](data, 0), strict=True):
        child = state.child(key)
        if child.is_entered:
            if (found := _match_container(child, (*path, key), bytes(raw))) is None:
                return None
            matcher.found += found
        elif child.cursors:
            matcher.match(child, (*path, key), bytes(raw), 0)
    return None if matcher.faults or state.filters else matcher.found
