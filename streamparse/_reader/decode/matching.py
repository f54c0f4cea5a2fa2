"""The exact route: the rest of the paths, applied to one valid value that is whole in memory."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from streamparse._reader.decode.codec import Codec, codec_for
from streamparse._reader.decode.compiled import Run, compiled_for
from streamparse._reader.decode.compiler import can_look_into
from streamparse._reader.decode.matches import End, Match
from streamparse._reader.path.following import Trail, filtered, follow, location_of
from streamparse._reader.path.plan import UNKNOWN_LENGTH, Goal, Plan, Shape, State
from streamparse._reader.path.steps import NOTHING
from streamparse._reader.scan import grammar, messages
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, Bytes
from streamparse.errors import Location, ParseError, ValidationError

Value = tuple[State, Location, Bytes, int]
"""A value's state, its path, its bytes, and their offset in the stream."""

_FAILED = object()


class Matcher(Struct):
    """The matches of one run or value, in document order, and the faults that fall between them."""

    plan: Plan
    found: list[Any] = []
    faults: list[tuple[int, Exception]] = []  # each after so many of `found`

    def match(self, state: State, path: Location, data: Bytes, offset: int) -> None:
        """Match one value: as a run of one if that works, and else exactly."""
        if not self._match_fast(state, path, data, offset):
            self.match_exactly(state, path, data, offset)

    def _match_fast(self, state: State, path: Location, data: Bytes, offset: int) -> bool:
        if not state.goes_on or data[0] not in (OPEN_ARRAY, OPEN_OBJECT):
            return False
        is_decodable = state.is_plain and not self.plan.repeats
        if not (is_decodable or can_look_into(state)):
            return False  # The loop would only hand it back.
        inner = Matcher(self.plan)
        if compiled_for(state, None).match(Run(bytes(data), offset, path), inner) is None:
            return bool(self.match_loaded(state, b"".join((b"[", data, b"]")), (path,)))
        self.faults += [(len(self.found) + place, fault) for place, fault in inner.faults]
        self.found += inner.found
        return True

    def match_loaded(self, state: State, array: bytes, paths: Iterable[Location]) -> int:
        """Match values that msgspec refuses, such as NaN, as the standard library decodes them.

        Gives their number, or 0 if that cannot be done.
        """
        if not state.is_plain or (self.plan.repeats and state.goes_on):
            return 0
        try:
            values = self.plan.plain.load(array)
        except Exception:  # Such as a vast integer, which is a fault only if it is selected.
            return 0
        if state.sole_goal and self.plan.shape is Shape.VALUES:
            self.found += values
            return len(values)
        inner = Matcher(self.plan)
        try:
            for value, path in zip(values, paths, strict=False):
                inner.match_decoded(state, path, value)
        except RecursionError:
            return 0
        self.found += inner.found
        return len(values)

    def match_decoded(self, state: State, path: Location, value: Any) -> None:
        follow(state, value, [path], self._arrive)

    def _arrive(self, state: State, value: Any, trail: Trail) -> None:
        path = () if self.plan.shape is Shape.VALUES else location_of(trail)
        for goal in state.watched if value is NOTHING else state.selected:
            self._deliver(goal, path, value)

    def match_exactly(self, state: State, path: Location, data: Bytes, offset: int) -> None:
        """Take a value apart, a level at a time. It needs no recursion, so any depth works."""
        pending: list[Value | End] = []
        self._take_apart((state, path, data, offset), pending)
        while pending:
            if isinstance(entry := pending.pop(), End):
                self.found.append(entry)
            elif not self._match_fast(*entry):
                self._take_apart(entry, pending)

    def _take_apart(self, value: Value, pending: list[Value | End]) -> None:
        state, path, data, offset = value
        self.select(*value)
        pending += [End(goal.name, path, data[0], offset, len(data)) for goal in state.watched]
        if not state.goes_on or data[0] not in (OPEN_ARRAY, OPEN_OBJECT):
            return
        data = bytes(data)
        if not (state.sought and grammar.lacks_name(data, state.sought)):
            members = grammar.members_of(data)
            if data[0] == OPEN_OBJECT and not self.plan.repeats:
                members = list(dict(members).items())
            run, length = Run(data, offset, path), len(members)
            if state.sought:  # Of the others, only a container can hold that name.
                members = [m for m in members if m[0] == state.sought or data[m[1][0]] in b"[{"]
            inner = [self.member(state, run, *member, length) for member in members]
            pending += [each for each in reversed(inner) if each[0].cursors]

    def member(
        self, state: State, run: Run, key: Any, span: tuple[int, int], length: int = UNKNOWN_LENGTH
    ) -> Value:
        start, size = span
        data, path = memoryview(run.data)[start : start + size], (*run.path, key)
        return self.filtered(state, (state.child(key, length), path, data, run.offset + start))

    def filtered(self, container: State, member: Value) -> Value:
        """A member, once the filters of its container have seen it as `json.load` would give it."""
        child, path, data, offset = member
        if container.filters:
            value = self._decode(codec_for(Any), path, data, offset)
            child = child if value is _FAILED else filtered(container, child, value)
        return child, path, data, offset

    def select(self, state: State, path: Location, data: Bytes, offset: int) -> None:
        """Deliver a value to each path that ends at it."""
        for goal in state.selected:
            value = self._decode(goal.codec, path, data, offset)
            if value is not _FAILED:
                self._deliver(goal, path, value, offset if goal.has_offsets else None)

    def _deliver(self, goal: Goal, path: Location, value: Any, offset: int | None = None) -> None:
        if self.plan.shape is Shape.VALUES:
            self.found.append(value)
        elif self.plan.shape is Shape.PAIRS:
            self.found.append((path[-1], value))
        else:
            self.found.append(Match(goal.name, path, value, offset))

    def _decode(self, codec: Codec, path: Location, data: Bytes, offset: int) -> Any:
        fault: Exception
        try:
            return codec.decode(data)
        except msgspec.ValidationError as error:
            reason, field = messages.split_misfit(error)
            where = f" for its field {field}" if field else ""
            fault = ValidationError(f"{reason}{where}: the item does not fit", offset, path)
            fault.data = bytes(data)
        except Exception as error:  # The user's own, raised in its turn.
            fault = error
            if isinstance(error, ValueError) and "integer string conversion" in str(error):
                fault = ParseError("an integer has more digits than Python converts", offset, path)
                fault.data = bytes(data)
        self.faults.append((len(self.found), fault))
        return _FAILED
