"""A small document that came in one chunk, read without the cost of starting a walk."""

from typing import Any

from streamparse._reader.decode.matching import Matcher
from streamparse._reader.decode.runs import Run, Unsuited, reader_for
from streamparse._reader.path.plan import Plan, State
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, SPACES
from streamparse.errors import Location

# Too short to nest deeply enough to overflow a stack, whatever the recursion limit.
SMALL_SIZE = 16 << 10


def match_small(plan: Plan, data: bytes) -> list[Any] | None:
    """Every match, if `data` is a valid document in which each path finds something.

    In every other case it gives None, and the walk has the last word.
    """
    if not plan.suits_small or not data.rstrip(SPACES).endswith((b"]", b"}")):
        return None
    matcher = Matcher(plan)
    try:
        if not data.isascii():
            data.decode()
        found = _match_container(plan.root, data, (), matcher)
    except Exception:  # A user's type can raise anything.
        return None
    if len(plan.routes) == 1:
        return found or None
    matched = {route for state in matcher.reached for route in state.selected}
    return found if len(matched) == len(plan.routes) else None


def _match_container(state: State, data: bytes, path: Location, matcher: Matcher) -> list[Any]:
    """A whole container is a run, so the fast tier reads it as it stands."""
    if data[0] not in (OPEN_ARRAY, OPEN_OBJECT) or state.delivers or state.needs_length:
        raise Unsuited
    reader, run = reader_for(state, data[0]), Run(data, 0, path, 0)
    if not state.has_head_members:
        if reader.read(run, matcher) is None:
            raise Unsuited
        return matcher.take()
    found = []
    for key, raw in zip(*reader.skim(run), strict=True):
        child = state.child(key)
        if child.is_entered:
            found += _match_container(child, bytes(raw), (*path, key), matcher)
        elif child.threads:
            matcher.match_bytes(child, bytes(raw), 0, (*path, key))
            found += matcher.take()
    if matcher.faults or state.filters:
        raise Unsuited
    return found
