"""The one walk through a stream: runs of members where it can, single tokens where it must.

A value is taken whole if it is valid and small enough. Any other is entered, so every fault is
found at the level of one token, with the same message and place however the bytes were split.
"""

from collections.abc import Callable, Collection, Generator
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct

from streamparse.errors import (
    LimitError,
    LocatedError,
    Location,
    ParseError,
    TruncatedError,
    ValidationError,
)
from streamparse.reader import grammar
from streamparse.reader.cuts import NO_CUT, DocumentCutter, MemberCutter
from streamparse.reader.grammar import (
    COLON,
    COMMA,
    INCOMPLETE,
    MALFORMED,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
)
from streamparse.reader.matching import Matcher
from streamparse.reader.missing import Sighting, check_paths
from streamparse.reader.nesting import MAX_DEPTH
from streamparse.reader.plan import UNKNOWN_LENGTH, Plan, State
from streamparse.reader.runs import DOCUMENTS, Run, reader_for
from streamparse.reader.window import END, OVERSIZE, Waiting, Window

Steps: TypeAlias = Generator[list[Any] | None, None, None]
"""Yields each batch of matches, and None each time that it needs another chunk."""

Located = TypeVar("Located", bound=LocatedError)

ENTER_SIZE = 1 << 20
# Entering costs more than waiting a little, even for a value that will be skipped.
_SKIP_SIZE = 64 << 10
_READ_AHEAD = 200 << 10
_MEMBERS_BEFORE_READING_AHEAD = 8

_BYTE_ORDER_MARK = "\ufeff".encode()


class Settings(Struct, frozen=True):
    missing_ok: bool | Collection[Any] = False
    stop_early: bool = False
    max_item_size: int = 256 << 20
    on_error: Callable[[ParseError | ValidationError], object] | None = None


class Frame:
    """A container that the walk is inside."""

    def __init__(self, kind: int, state: State, path: Location, offset: int) -> None:
        self.kind = kind
        self.entered_in = state
        self.state = state.inside
        self.path = path
        self.offset = offset
        self.count = 0
        self.length = UNKNOWN_LENGTH  # known only where a path counts from the end
        self.has_member = False  # so a comma or the closing bracket is next
        self.must_fail = False
        self.run_size = 0
        self.next_sizing = 0  # the offset at which `run_size` is chosen again
        self.names_seen: set[str] = set()
        self.sighting: Sighting | None = None
        self.cutter: Any = DocumentCutter() if kind == DOCUMENTS else MemberCutter()

    def can_match(self) -> bool:
        if self.must_fail:  # Stopping here would hide the fault in a selected value.
            return True
        if self.kind != OPEN_OBJECT:
            return self.count < self.state.wanted_length
        return self.state.wants_any_member or len(self.names_seen) < len(self.state.named)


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
            elif (yield from self._window.await_byte()) == END:
                raise self._unexpected("a value", ())
            else:
                yield from self._value(None, self._plan.root, (), 0)
            yield from self._containers()
            if not (self._settings.stop_early and not self._plan.multiple):
                yield from self.end_of_input()
        except RecursionError:
            raise self._too_deep() from None
        reached = self._matcher.reached
        check_paths(self._plan, self._sightings.values(), reached, self._settings.missing_ok)

    def end_of_input(self) -> Waiting[None]:
        window = self._window
        if (byte := (yield from window.await_byte())) != END:
            advice = " (for JSON Lines or several documents, pass multiple=True)"
            raise self._unexpected("the end of the input", (), advice * (byte in b"[{"))
        if window.text.ends_inside_character:
            raise self._unexpected("the rest of a character", ())

    def _containers(self) -> Steps:
        window, frames, matcher = self._window, self._frames, self._matcher
        stop_early = self._settings.stop_early
        while frames:
            frame = frames[-1]
            if stop_early and not any(map(Frame.can_match, reversed(frames))):
                return
            if window.may_read_ahead and frame.count > _MEMBERS_BEFORE_READING_AHEAD:
                wanted = max(frame.run_size // 2, 2 * frame.cutter.member_size)
                if len(window.data) - window.pos < min(wanted, ENTER_SIZE):
                    yield from window.read_ahead(_READ_AHEAD)
                    continue
            byte = window.next_byte()
            if byte == END:
                byte = yield from window.await_byte()
            if frame.kind == DOCUMENTS:
                if byte == END:
                    yield from self.end_of_input()
                    return
                if not self._run(frame):
                    yield from self._document(frame)
            elif byte == frame.kind + 2 and (frame.has_member or not frame.count):
                self._leave(frame)
            elif frame.has_member:
                if byte != COMMA:
                    raise self._unexpected(f"',' or '{chr(frame.kind + 2)}'", frame.path)
                frame.cutter.learn(window.data, window.pos)
                window.pos += 1
                frame.has_member = False
            elif byte in (END, frame.kind + 2) or not self._run(frame):
                yield from self._member(frame, byte)
            if matcher.faults:
                yield from self._flush()
            elif matcher.found:
                yield matcher.take()

    def _flush(self) -> Steps:
        """Deliver what was found, with each fault in its turn."""
        matcher, on_error = self._matcher, self._settings.on_error
        found, faults, start = matcher.found, matcher.faults, 0
        matcher.found, matcher.faults = [], []
        for end, fault in faults:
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

    def _run(self, frame: Frame) -> bool:
        """Try to read many members at once. If False, nothing has changed but the next guess."""
        window, cutter, kind = self._window, frame.cutter, frame.kind
        data, pos = window.data, window.pos
        reader = reader_for(frame.state, kind)
        if not cutter.pattern:
            return False
        if window.base + pos >= frame.next_sizing:
            frame.run_size = reader.run_size(data, pos)
            frame.next_sizing = window.base + pos + 32 * frame.run_size
        cut = cutter.guess(data, pos, window.fresh, frame.run_size, self._enter_size)
        if cut == NO_CUT or frame.length != UNKNOWN_LENGTH:
            return False
        if kind == DOCUMENTS:
            run = Run(data[pos:cut], window.base + pos, (), frame.count)
        else:
            opener, closer = (b"[", b"]") if kind == OPEN_ARRAY else (b"{", b"}")
            members = b"".join((opener, memoryview(data)[pos:cut], closer))
            run = Run(members, window.base + pos - 1, frame.path, frame.count)
        count = self._read_run(frame, run)
        if count is None:
            cutter.miss()
        elif not count:
            cutter.narrow()
        else:
            cutter.hit(len(run.data), count)
            frame.count += count
            end = run.offset + len(run.data) - window.base
            frame.has_member = kind != DOCUMENTS and end <= cut  # The container ended early.
            window.pos = end - frame.has_member
        return bool(count)

    def _read_run(self, frame: Frame, run: Run, is_proven: bool = False) -> int | None:
        """How many members were read: none if one must be entered, and None for a wrong cut."""
        reader = reader_for(frame.state, frame.kind)
        count = None
        if not reader.is_guarded:
            count = reader.read(run, self._matcher)
        elif (skimmed := reader.wanted_keys(run)) is not None:
            keys, is_wanted = skimmed
            if is_wanted and (frame.kind == OPEN_OBJECT or frame.state.has_head_members):
                return 0
            is_proven = True
            needs_reading = is_wanted or not reader.is_sparse
            count = reader.read(run, self._matcher) if needs_reading else len(keys)
            if frame.sighting and frame.kind == OPEN_OBJECT:
                frame.sighting.note_names(map(str, keys))
        if count is not None:
            return count
        try:
            if frame.kind != DOCUMENTS and not is_proven:
                size = grammar.measure(run.data, 0, len(run.data))
                if size <= 0:
                    return None
                if size < len(run.data):  # The container ends inside the run.
                    run.data = run.data[:size]
                    return self._read_run(frame, run, is_proven=True)
            return reader.read_exactly(run, self._matcher)
        except RecursionError:
            self._matcher.found, self._matcher.faults = [], []
            return 0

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
            raise self._unexpected("a value", (*frame.path, key))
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
            raise self._unexpected("a name in double quotes", frame.path)
        limit = self._name_limit(frame)
        while (size := window.measure(0, limit)) == INCOMPLETE:
            yield from window.await_value(0, limit)
        if size > 0:
            name = grammar.decode_name(window.data[window.pos + 1 : window.pos + size - 1])
            window.pos += size
        elif size == OVERSIZE and frame.state.wants_any_member:
            raise self._too_large(frame.path)
        else:
            yield from self._skip_scalar(frame.path)
            name = "\ud800(a long name)"  # The surrogate keeps it from matching any JSONPath.
        if (yield from window.await_byte()) != COLON:
            raise self._unexpected("':'", (*frame.path, name))
        window.pos += 1
        if (yield from window.await_byte()) == END:
            raise self._unexpected("a value", (*frame.path, name))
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
                yield from window.await_value(ahead, limit)
                if can_retry:
                    return
        window.pos += ahead
        offset = window.base + window.pos
        if size == OVERSIZE and is_held:
            raise self._too_large(path)
        sighting = self._arrive(frame, state, first, path)
        if size > 0:
            value = memoryview(window.data)[window.pos : window.pos + size]
            if frame and is_filtered:
                state = matcher.filter(frame.state, state, value, offset, path)
            if frame:
                frame.cutter.passed(size)
            if frame and is_document:
                frame.cutter.learn(window.data, window.pos, window.pos + size)
            is_large = size > self._enter_size and state.goes_on and not state.needs_length
            if is_container and (state.is_entered or is_large):
                matcher.select(state, value, offset, path)
                self._enter(state, path, sighting)
                if state.needs_length and first == OPEN_ARRAY:
                    self._frames[-1].length = len(grammar.split_container(bytes(value)))
            else:
                if state.threads:
                    matcher.match_bytes(state, value, offset, path)
                window.pos += size
            del value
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

    def _arrive(
        self, frame: Frame | None, state: State, first: int, path: Location
    ) -> Sighting | None:
        """Count a member, and remember what a message about a mistyped path would need."""
        if frame:
            frame.count += 1
            frame.has_member = True
            if frame.kind == OPEN_OBJECT:
                name = str(path[-1])
                if name in frame.state.named:
                    frame.names_seen.add(name)
                if frame.sighting:
                    frame.sighting.note_names((name,))
        if not state.is_head:
            return None
        sighting = self._sightings[state, first] = Sighting(state, first, path)
        return sighting

    def _enter(self, state: State, path: Location, sighting: Sighting | None) -> None:
        window = self._window
        if len(self._frames) >= MAX_DEPTH // 4:
            raise RecursionError
        frame = Frame(window.data[window.pos], state, path, window.base + window.pos)
        frame.sighting = sighting
        self._frames.append(frame)
        window.pos += 1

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
                raise self._unexpected("a valid escape" if is_escape else "a closing quote", path)
        elif not (yield from window.skip_number(may_end_input)):
            raise self._unexpected("a value", path)

    def _document(self, frame: Frame) -> Steps:
        """Read one document of a sequence."""
        window = self._window
        if window.data.startswith(_BYTE_ORDER_MARK, window.pos):  # Files were joined.
            window.pos += len(_BYTE_ORDER_MARK)
            return
        if self._settings.on_error:
            from streamparse.reader.bad_lines import skip_bad_line

            fault = yield from skip_bad_line(window, self._settings.max_item_size, frame.count)
            if fault:
                frame.count += 1
                self._settings.on_error(fault)
                return
        yield from self._value(frame, frame.state.any_element, (frame.count,), 0)

    def _unexpected(self, expected: str, path: Location, advice: str = "") -> ParseError:
        window = self._window
        offset = window.base + window.pos
        if window.pos == len(window.data):
            reason = f"expected {expected}, but the input ends"
            return self._at(TruncatedError, reason, path)
        if offset in window.text.stray_bytes:
            encoding = window.text.name.removesuffix("-sig").upper()
            reason = f"0x{window.text.stray_bytes[offset]:02x} is not valid {encoding}"
        else:
            character = window.data[window.pos : window.pos + 4].decode("utf-8", "replace")[0]
            reason = f"expected {expected}, but found {character!r}{advice}"
        return self._at(ParseError, reason, path)

    def _too_large(self, path: Location) -> LimitError:
        size = self._settings.max_item_size
        reason = f"an item is larger than max_item_size ({size} bytes; select its members instead)"
        return self._at(LimitError, reason, path)

    def _too_deep(self) -> LimitError:
        path = self._frames[-1].path[:16] if self._frames else ()
        return self._at(LimitError, "the input is nested too deeply", path)

    def _at(self, kind: type[Located], reason: str, path: Location) -> Located:
        window = self._window
        return kind(reason, window.source_offset(window.base + window.pos), path)
