"""The one walk through a stream: runs of members where it can, single tokens where it must.

A value is taken whole if it is valid and small enough. Any other is entered, so every fault is
found at the level of one token, with the same message and place however the bytes were split.
"""

from collections.abc import Callable, Collection, Generator
from typing import Any, TypeAlias

from msgspec import Struct

from streamparse._reader.decode.matching import Matcher
from streamparse._reader.decode.runs import DOCUMENTS
from streamparse._reader.path.missing import Sighting, check_paths
from streamparse._reader.path.plan import Plan, State
from streamparse._reader.scan import grammar
from streamparse._reader.scan.cuts import LineCutter
from streamparse._reader.scan.grammar import (
    COLON,
    COMMA,
    INCOMPLETE,
    MALFORMED,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
)
from streamparse._reader.scan.window import END, OVERSIZE, Waiting, Window
from streamparse._reader.walk import faults
from streamparse._reader.walk.frames import Frame
from streamparse.errors import (
    Location,
    ParseError,
    ValidationError,
)

Steps: TypeAlias = Generator[list[Any] | None, None, None]
"""Yields each batch of matches, and None each time that it needs another chunk."""

# A member up to this size is decoded whole, and the rest of a path is followed in memory.
ENTER_SIZE = 1 << 20
# Entering costs more than waiting a little, even for a value that will be skipped.
_SKIP_SIZE = 64 << 10
# Each frame holds its own path, so their memory grows with the square of their number.
_MAX_FRAMES = 2000

_BYTE_ORDER_MARK = "\ufeff".encode()


class Settings(Struct, frozen=True):
    missing_ok: bool | Collection[Any] = False
    strict_paths: bool = False
    stop_early: bool = False
    max_item_size: int = 256 << 20
    on_error: Callable[[ParseError | ValidationError], object] | None = None


class Walker:
    def __init__(self, plan: Plan, settings: Settings, window: Window) -> None:
        self._plan = plan
        self._settings = settings
        self._window = window
        self._matcher = Matcher(plan)
        self._frames: list[Frame] = []
        self._sightings: dict[tuple[State, int], Sighting] = {}
        self._enter_size = min(ENTER_SIZE, settings.max_item_size)

    def walk(self) -> Steps:
        """Read to the end of the input, or with `stop_early` until no path can match again."""
        try:
            if self._plan.multiple:
                self._frames.append(Frame(DOCUMENTS, self._plan.root, (), 0))
                if self._settings.on_error:
                    self._frames[0].cutter = LineCutter()
            elif (yield from self._window.await_byte()) == END:
                raise faults.unexpected(self._window, "a value", ())
            else:
                yield from self._value(None, self._plan.root, (), 0)
            yield from self._containers()
            if not (self._settings.stop_early and not self._plan.multiple):
                yield from self.end_of_input()
        except RecursionError:
            path = self._frames[-1].path if self._frames else ()
            raise faults.too_deep(self._window, path) from None
        reached = self._matcher.reached
        check_paths(
            self._plan,
            self._sightings.values(),
            reached,
            self._settings.missing_ok,
            self._settings.strict_paths,
        )

    def end_of_input(self) -> Waiting[None]:
        window = self._window
        if (byte := (yield from window.await_byte())) != END:
            advice = " (for JSON Lines or several documents, pass multiple=True)"
            raise faults.unexpected(window, "the end of the input", (), advice * (byte in b"[{"))
        if window.text.ends_inside_character:
            raise faults.unexpected(window, "the rest of a character", ())

    def _containers(self) -> Steps:
        window, frames, matcher = self._window, self._frames, self._matcher
        stop_early = self._settings.stop_early
        while frames:
            frame = frames[-1]
            if stop_early and not any(map(Frame.can_match, reversed(frames))):
                return
            held = len(window.data) - window.pos
            if window.may_read_ahead and held < min(frame.wanted_bytes(), ENTER_SIZE):
                yield from window.read_ahead(may_skip_check=frame.decodes_every_byte)
                continue
            byte = window.next_byte()
            if byte == END:
                byte = yield from window.await_byte()
            if window.is_unchecked:
                is_member_next = not frame.has_member and byte not in (END, frame.closer)
                if not (is_member_next and frame.read_run(window, matcher, self._enter_size)):
                    window.check()
            elif frame.kind == DOCUMENTS:
                if byte == END:
                    yield from self.end_of_input()
                    return
                if not frame.read_run(window, matcher, self._enter_size):
                    yield from self._document(frame)
            elif byte == frame.closer and (frame.has_member or not frame.count):
                self._leave(frame)
            elif frame.has_member:
                if byte != COMMA:
                    raise faults.unexpected(window, f"',' or '{chr(frame.closer)}'", frame.path)
                frame.cutter.learn(window.data, window.pos)
                window.pos += 1
                frame.has_member = False
            elif byte in (END, frame.closer) or not frame.read_run(
                window, matcher, self._enter_size
            ):
                yield from self._member(frame, byte)
            if matcher.faults:
                yield from self._flush()
            elif matcher.found:
                yield matcher.take()

    def _flush(self) -> Steps:
        """Deliver what was found, with each fault in its turn."""
        matcher, on_error = self._matcher, self._settings.on_error
        found, placed_faults, start = matcher.found, matcher.faults, 0
        matcher.found, matcher.faults = [], []
        for end, fault in placed_faults:
            if end > start:
                yield found[start:end]
            start = end
            if not isinstance(fault, ParseError | ValidationError):
                raise fault
            fault.offset = self._window.source_offset(fault.offset)
            if on_error is None:
                raise fault
            on_error(fault)
        if len(found) > start:
            yield found[start:]

    def _member(self, frame: Frame, byte: int) -> Steps:
        window = self._window
        key: str | int = frame.count
        ahead: int | None = 0
        if frame.kind == OPEN_OBJECT:
            name = grammar.NAME.match(window.data, window.pos)
            if name and name.end() < len(window.data) and len(name[1]) < self._name_limit(frame):
                key, ahead = grammar.decode_name(name[1]), name.end() - window.pos
            else:
                key, ahead = (yield from self._name(frame, byte)), None
        elif byte == END:
            raise faults.unexpected(window, "a value", (*frame.path, key))
        yield from self._value(
            frame, frame.state.child(key, frame.length), (*frame.path, key), ahead
        )

    def _name_limit(self, frame: Frame) -> int:
        if frame.state.wants_any_member:
            return max(self._settings.max_item_size, _SKIP_SIZE)
        return _SKIP_SIZE + frame.state.longest_name

    def _name(self, frame: Frame, byte: int) -> Waiting[str]:
        """Move past a name and its colon, however they are split, and on to the value."""
        window = self._window
        if byte != QUOTE:
            raise faults.unexpected(window, "a name in double quotes", frame.path)
        limit = self._name_limit(frame)
        while (size := window.measure(0, limit)) == INCOMPLETE:
            yield from window.await_value(0, limit)
        if size > 0:
            name = grammar.decode_name(window.data[window.pos + 1 : window.pos + size - 1])
            window.pos += size
        elif size == OVERSIZE and frame.state.wants_any_member:
            raise faults.too_large(window, self._settings.max_item_size, frame.path)
        else:
            yield from self._skip_scalar(frame.path)
            name = "\ud800(a long name)"  # The surrogate keeps it from matching any JSONPath.
        if (yield from window.await_byte()) != COLON:
            raise faults.unexpected(window, "':'", (*frame.path, name))
        window.pos += 1
        if (yield from window.await_byte()) == END:
            raise faults.unexpected(window, "a value", (*frame.path, name))
        return name

    def _value(self, frame: Frame | None, state: State, path: Location, ahead: int | None) -> Steps:
        """Take, skip or enter the value that is `ahead` of the position.

        After waiting for it, return without moving, as a run may now hold it and many more. That
        cannot be done for a root, or if `ahead` is None because its name is already behind.
        """
        window, matcher = self._window, self._matcher
        can_retry = frame is not None and ahead is not None
        ahead = ahead or 0
        first = window.data[window.pos + ahead]
        is_container = first in (OPEN_ARRAY, OPEN_OBJECT)
        is_document = frame is None or frame.kind == DOCUMENTS
        is_filtered = frame is not None and bool(frame.state.filters)
        is_held = state.is_held or is_filtered or (state.needs_length and first == OPEN_ARRAY)
        size = OVERSIZE
        if is_held or not (state.is_entered and is_container):
            limit = self._settings.max_item_size if is_held else self._enter_size
            if not (is_held or state.in_pieces or (state.goes_on and is_container)):
                limit = min(limit, _SKIP_SIZE)
            while (size := window.measure(ahead, limit, may_end_input=is_document)) == INCOMPLETE:
                # ijson gives a match as soon as it ends. With repeats, entering changes no answer.
                is_urgent = self._plan.gathers and not window.may_read_ahead
                if is_urgent and state.goes_on and is_container:
                    size = OVERSIZE
                    break
                if frame and can_retry:
                    yield from window.await_value(
                        ahead, limit, may_skip_check=frame.decodes_every_byte
                    )
                    return
                yield from window.await_value(ahead, limit)
        window.pos += ahead
        offset = window.base + window.pos
        if size == OVERSIZE and is_held:
            raise faults.too_large(window, self._settings.max_item_size, path)
        if frame:
            frame.count_member(path[-1])
        sighting = self._sight(state, first, path)
        if size > 0:
            self._take_whole(frame, state, path, size, sighting)
            if size > self._enter_size and not matcher.faults:
                window.release()
        elif is_container:
            matcher.reached.add(state)
            is_answerable = not (state.needs_length and first == OPEN_ARRAY)
            self._enter(state if is_answerable else self._plan.nowhere, path, sighting)
            self._frames[-1].must_fail = size == MALFORMED and is_held
        else:
            matcher.reached.add(state)
            yield from self._skip_scalar(path, may_end_input=is_document)
            self._deliver_end(state, first, offset, path)
        if frame is None:
            yield from self._flush()

    def _take_whole(
        self,
        frame: Frame | None,
        state: State,
        path: Location,
        size: int,
        sighting: Sighting | None,
    ) -> None:
        """Match the valid value at the position, and enter it if some path must stream it too."""
        window, matcher = self._window, self._matcher
        value = memoryview(window.data)[window.pos : window.pos + size]
        offset = window.base + window.pos
        if frame:
            frame.cutter.passed(size)
            if frame.kind == DOCUMENTS:
                frame.cutter.learn(window.data, window.pos, window.pos + size)
            if frame.state.filters:
                state = matcher.filter(frame.state, state, value, offset, path)
        is_large = size > self._enter_size and state.goes_on and not state.needs_length
        if value[0] in (OPEN_ARRAY, OPEN_OBJECT) and (state.is_entered or is_large):
            matcher.select(state, value, offset, path)
            self._enter(state, path, sighting)
            if state.needs_length and value[0] == OPEN_ARRAY:
                self._frames[-1].length = len(grammar.split_container(bytes(value)))
        else:
            if state.threads:
                matcher.match_bytes(state, value, offset, path)
            window.pos += size

    def _sight(self, state: State, first: int, path: Location) -> Sighting | None:
        """Remember what a message about a mistyped path would need."""
        if not state.is_head:
            return None
        sighting = self._sightings[state, first] = Sighting(state, first, path)
        return sighting

    def _enter(self, state: State, path: Location, sighting: Sighting | None) -> None:
        window = self._window
        if len(self._frames) >= _MAX_FRAMES:
            raise RecursionError
        frame = Frame(window.data[window.pos], state, path, window.base + window.pos)
        frame.sighting = sighting
        self._frames.append(frame)
        window.pos += 1
        window.fresh = 0  # What was waited for is this container, not its members.

    def _leave(self, frame: Frame) -> None:
        assert not frame.must_fail, "a value that could not be decoded was found to be valid"
        self._frames.pop()
        self._window.pos += 1
        if frame.sighting:
            frame.sighting.length = frame.count
        self._deliver_end(frame.entered_in, frame.kind, frame.offset, frame.path)

    def _deliver_end(self, state: State, first: int, offset: int, path: Location) -> None:
        for route in state.watched:
            self._matcher.deliver(route, path, None)
        for route in state.in_pieces:
            size = self._window.base + self._window.pos - offset
            self._matcher.deliver(route, path, (first, size), offset)

    def _skip_scalar(self, path: Location, *, may_end_input: bool = False) -> Waiting[None]:
        window = self._window
        if window.data[window.pos] == QUOTE:
            if not (yield from window.skip_string()):
                is_escape = window.data[window.pos : window.pos + 1] == b"\\"
                raise faults.unexpected(
                    window, "a valid escape" if is_escape else "a closing quote", path
                )
        elif not (yield from window.skip_number(may_end_input)):
            raise faults.unexpected(window, "a value", path)

    def _document(self, frame: Frame) -> Steps:
        """Read one document of a sequence."""
        window = self._window
        if window.data.startswith(_BYTE_ORDER_MARK, window.pos):  # Files were joined.
            window.pos += len(_BYTE_ORDER_MARK)
            return
        if self._settings.on_error:
            from streamparse._reader.walk.bad_lines import skip_bad_line

            fault = yield from skip_bad_line(window, self._settings.max_item_size, frame.count)
            if fault:
                frame.count += 1
                self._settings.on_error(fault)
                return
        yield from self._value(frame, frame.state.any_element, (frame.count,), 0)
