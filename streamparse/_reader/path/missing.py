"""Tells a mistyped path from an empty result."""

import sys
import warnings
from collections.abc import Collection, Iterable
from typing import Any

from msgspec import Struct

from streamparse._reader.path.plan import Plan, Route, State, Take
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, QUOTE
from streamparse.errors import Location, PathNotFound, PathWarning, format_path

_NAMES_KEPT = 200
_NAMES_SHOWN = 12

_NULL = ord("n")
_KINDS = {OPEN_ARRAY: "an array", OPEN_OBJECT: "an object", QUOTE: "a string", _NULL: "null"}
_KINDS |= dict.fromkeys(b"tf", "a boolean")


class Sighting(Struct):
    """A value on the way to a streamed container."""

    state: State
    first_byte: int
    path: Location
    names: list[str] = []
    length: int = 0

    def note_names(self, names: Iterable[str]) -> None:
        if len(self.names) < _NAMES_KEPT:
            self.names += [name[:100] for name in names]


def check_paths(
    plan: Plan,
    sightings: Collection[Sighting],
    reached: set[State],
    missing_ok: bool | Collection[Any],
    is_strict: bool,
) -> None:
    """Raise PathNotFound, or warn, for each path that the whole document did not have."""
    if missing_ok is True:
        return
    progress = {thread for state in reached for thread in state.threads}
    for number, route in enumerate(plan.routes):
        if route.take is Take.END or (missing_ok and route.name in missing_ok):
            continue
        furthest = max((taken for n, taken in progress if n == number), default=0)
        if furthest == len(route.steps):
            continue
        if not plan.multiple:
            _check_head(route, number, sightings)
        step = route.steps[furthest]
        if furthest >= route.head and step.names and (step.descendants or not step.streams):
            names = " or ".join(map(repr, step.names))
            message = f"{route.path} matched nothing: no member has {names}"
            if is_strict:
                raise PathNotFound(message)
            _warn(message)


def _warn(message: str) -> None:
    """Warn at the caller's own line, however many of our frames lie between."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("streamparse."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PathWarning, level)


def _check_head(route: Route, number: int, sightings: Collection[Sighting]) -> None:
    on_the_way = [
        (taken, sighting)
        for sighting in sightings
        for n, taken in sighting.state.threads
        if n == number and taken <= route.head
    ]
    taken, last = max(on_the_way, key=lambda pair: pair[0])
    if taken == len(route.steps):
        return
    step = route.steps[taken]
    takes_object = bool(step.names or step.streams_objects)
    takes_array = bool(step.ranges or step.every_element or step.filters or step.descendants)
    fits = {OPEN_OBJECT: takes_object, OPEN_ARRAY: takes_array, _NULL: taken == route.head}
    if taken == route.head and any(fits.get(s.first_byte) for t, s in on_the_way if t == taken):
        return
    if not fits.get(last.first_byte):
        wanted = " or ".join(_KINDS[kind] for kind in (OPEN_ARRAY, OPEN_OBJECT) if fits[kind])
        found = f"is {_KINDS.get(last.first_byte, 'a number')}, not {wanted}"
    elif last.first_byte == OPEN_ARRAY:
        found = f"has {last.length} element{'s' * (last.length != 1)}"
    else:
        found = _describe_names(step.names[0], last.names)
    raise PathNotFound(f"{route.path} leads nowhere: {format_path(last.path)} {found}")


def _describe_names(wanted: str, names: list[str]) -> str:
    from difflib import get_close_matches

    if not names:
        return "is an empty object"
    shown = ", ".join(map(repr, names[:_NAMES_SHOWN])) + " and more" * (len(names) > _NAMES_SHOWN)
    near = get_close_matches(wanted, names[:_NAMES_KEPT], n=1)
    return f"has no {wanted!r}; it has {shown}" + (f"; did you mean {near[0]!r}?" if near else "")
