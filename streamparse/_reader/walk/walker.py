"""The one walk through a stream: runs of members where it can, single tokens where it must.

A value is taken whole if it is valid and small enough. Any other is entered, so every fault is
found at the level of one token, with the same message and place however the bytes were split.
"""

from collections.abc import Generator
from typing import Any, TypeAlias

from streamparse._reader.decode.compiled import Run
from streamparse._reader.decode.matches import End
from streamparse._reader.decode.matching import Matcher, Value
from streamparse._reader.decode.runs import Read, Refusal
from streamparse._reader.path.plan import UNKNOWN_LENGTH, Plan, State
from streamparse._reader.scan import grammar
from streamparse._reader.scan.encoding import end_of_utf8
from streamparse._reader.scan.grammar import (
    COLON,
    COMMA,
    INCOMPLETE,
    MALFORMED,
    OPEN_ARRAY,
    OPEN_OBJECT,
    OVERSIZE,
    QUOTE,
    NoSize,
)
from streamparse._reader.scan.window import Waiting, Window
from streamparse._reader.walk import faults
from streamparse._reader.walk.frames import Frame
from streamparse._reader.walk.probing import Prober
from streamparse._reader.walk.settings import Settings
from streamparse.errors import Location, ParseError, ValidationError

Steps: TypeAlias = Generator[list[Any] | None, None, None]
"""Yields each batch of matches, and None each time that it needs another chunk."""

# Each frame holds its own path, so their memory grows with the square of their number.
_MAX_FRAMES = 2000
# The most bytes that a character takes, escaped as a pair of surrogates.
_LONGEST_CHARACTER = 12


class Walker:
    """Walks one document. `DocumentsWalker` walks a sequence of them."""

    def __init__(self, plan: Plan, settings: Settings, window: Window) -> None:
        self._plan, self._settings, self._window = plan, settings, window
        self._sizes = window.sizes
        self._enter_size = min(self._sizes.enter, settings.max_item_size)
        self._frames: list[Frame] = []
        self._prober = Prober(plan, settings.missing_ok)

    def walk(self) -> Steps:
        """Read to the end of the input, or with `stop_early` until no path can match again."""
        try:
            yield from self._root()
        except RecursionError:
            path = self._frames[-1].path if self._frames else ()
            raise faults.too_deep(self._window, path) from None
        self._settings.on_doubts(self._prober.doubts())

    def _root(self) -> Steps:
        window, settings, root = self._window, self._settings, self._plan.root
        if (first := (yield from window.await_byte())) is None:
            raise (yield from faults.unexpected(window, "a value", ()))
        # Text that is no JSON can begin like it, as `404 not found` and `[INFO] started` do.
        is_of_use = {
            OPEN_ARRAY: root.wanted_length,
            OPEN_OBJECT: root.wants_any_member or root.names,
        }
        is_doubtful = first not in is_of_use or not (is_of_use[first] or root.selected)
        matcher = yield from self._value(None, root, (), 0)
        if settings.stop_early and is_doubtful:
            yield from self._containers(stop_early=False)
            yield from self.end_of_input()
        yield from self._deliver(matcher)
        yield from self._containers(settings.stop_early)
        if not settings.stop_early or (settings.checks_end and not self._frames):
            yield from self.end_of_input()

    def end_of_input(self) -> Waiting[None]:
        window = self._window
        before = window.offset
        if (byte := (yield from window.await_byte())) is not None:
            advice = " (for JSON Lines or several documents, pass multiple=True)" * (byte in b"[{")
            expected, is_apart = "the end of the input", window.offset > before
            raise (yield from faults.unexpected(window, expected, (), advice, may_quote=is_apart))

    def _containers(self, stop_early: bool, depth: int = 0) -> Steps:
        """Walk until only `depth` containers are still open."""
        window, frames = self._window, self._frames
        matcher: Matcher | None
        while len(frames) > depth:
            frame = frames[-1]
            if stop_early and not any(map(Frame.can_match, reversed(frames))):
                return
            if window.may_read_ahead and window.held < (wanted := frame.wanted_bytes()):
                yield from window.gather(min(wanted, self._sizes.enter))
            if (byte := window.next_byte()) is None:
                byte = yield from window.await_byte()
            if byte == frame.closer and (frame.has_member or not frame.count):
                frames.pop()
                window.advance(1)
                matcher = self._ended(frame.entered_in, frame.path, frame.kind, frame.offset)
            elif frame.has_member:
                if byte != COMMA:
                    expected = f"',' or '{chr(frame.closer)}'"
                    raise (yield from faults.unexpected(window, expected, frame.path))
                frame.passed_comma(window)
                window.advance(1)
                continue
            else:
                run = byte not in (None, frame.closer) and frame.next_run(window, self._enter_size)
                matcher = self._take_run(frame, run, frame.reader.read(run)) if run else None
                matcher = matcher or (yield from self._member(frame, byte))
            if matcher and matcher.faults:
                yield from self._deliver(matcher)
            elif matcher and matcher.found:
                yield matcher.found
            run = matcher = None  # Or they would be held while the next are made.

    def _take_run(self, frame: Frame, run: Run, result: Read | Refusal) -> Matcher | None:
        self._window.advance(frame.passed_run(run, result))
        if isinstance(result, Refusal):
            return None
        if self._prober.is_watching:
            self._prober.see_matches(result.matcher.found)
            run.data = run.data[: result.size]
            self._prober.see_run(frame.kind, run, result.count)
        return result.matcher

    def _deliver(self, matcher: Matcher | None) -> Steps:
        """Deliver what was found, with each fault in its turn."""
        found, placed_faults = (matcher.found, matcher.faults) if matcher else ([], [])
        start = 0
        for end, fault in placed_faults:
            if end > start:
                yield found[start:end]
            start = end
            if not isinstance(fault, ParseError | ValidationError):
                raise fault
            fault.offset = self._window.source_offset(fault.offset)
            if self._settings.on_error is None:
                raise fault
            self._settings.on_error(fault)
        if len(found) > start:
            yield found[start:] if start else found

    def _member(self, frame: Frame, byte: int | None) -> Waiting[Matcher | None]:
        window, state = self._window, frame.state
        key: str | int = frame.count
        ahead: int | None = 0
        if frame.kind == OPEN_OBJECT:
            limit = self._sizes.skip + _LONGEST_CHARACTER * max(map(len, state.names), default=0)
            limit = max(limit, self._settings.max_item_size * state.wants_any_member)
            key, ahead = _name_at_hand(window, limit) or (
                (yield from self._name(frame, limit)),
                None,
            )
        elif byte is None:
            raise (yield from faults.unexpected(window, "a value", (*frame.path, key)))
        child = state.child(key, frame.length)
        return (yield from self._value(frame, child, (*frame.path, key), ahead))

    def _name(self, frame: Frame, limit: int) -> Waiting[str]:
        """Move past a name and its colon, however they are split, and on to the value."""
        window = self._window
        if window.next_byte() != QUOTE:
            raise (yield from faults.unexpected(window, "a name in double quotes", frame.path))
        while (size := window.measure(0, limit)) is INCOMPLETE:
            yield from window.await_value(0, limit)
        if isinstance(size, int):
            name = grammar.decode_name(bytes(window.view(size)[1:-1]))
            window.advance(size)
        elif size is OVERSIZE and frame.state.wants_any_member:
            raise faults.too_large(window, self._settings.max_item_size, frame.path)
        else:
            yield from self._skip_scalar(frame.path)
            name = "\ud800(a long name)"  # The surrogate keeps it from matching any JSONPath.
        if (yield from window.await_byte()) != COLON:
            raise (yield from faults.unexpected(window, "':'", (*frame.path, name)))
        window.advance(1)
        if (yield from window.await_byte()) is None:
            raise (yield from faults.unexpected(window, "a value", (*frame.path, name)))
        return name

    def _value(
        self, frame: Frame | None, state: State, path: Location, ahead: int | None
    ) -> Waiting[Matcher | None]:
        """Take, skip or enter the value that is `ahead` of the position.

        After waiting for it, return without moving, as a run may now hold it and many more. That
        cannot be done for a root, or if `ahead` is None because its name is already behind.
        """
        window = self._window
        can_retry = frame is not None and ahead is not None
        ahead = ahead or 0
        first = window.view(ahead + 1)[ahead]
        is_container = first in (OPEN_ARRAY, OPEN_OBJECT)
        is_document = frame is None or frame.kind == grammar.DOCUMENTS
        counts_from_end = state.needs_length and first == OPEN_ARRAY
        is_held = state.is_held or counts_from_end or bool(frame and frame.state.filters)
        size: int | NoSize = OVERSIZE
        if is_held or not (state.is_entered and is_container):
            limit = self._settings.max_item_size if is_held else self._enter_size
            if not (is_held or state.selected or (state.goes_on and is_container)):
                limit = min(limit, self._sizes.skip)
            while (size := window.measure(ahead, limit, may_end_input=is_document)) is INCOMPLETE:
                if (
                    window.held >= self._sizes.wait
                    and state.goes_on
                    and is_container
                    and not is_held
                ):
                    size = OVERSIZE
                    break
                yield from window.await_value(ahead, limit)
                if can_retry:
                    return None
        window.advance(ahead)
        if size is OVERSIZE and is_held:
            raise faults.too_large(window, self._settings.max_item_size, path)
        if frame:
            frame.passed_member(path[-1], window, size if isinstance(size, int) else None)
        if isinstance(size, int):
            return self._take_whole(frame, state, path, size)
        if self._prober.is_watching:
            self._prober.see_value(path, first, None)
        if is_container:
            state = self._plan.nowhere if counts_from_end else state
            self._enter(state, path, must_be_read=size is MALFORMED and is_held)
            return None
        offset = window.offset
        yield from self._skip_scalar(path, may_end_input=is_document)
        return self._ended(state, path, first, offset)

    def _take_whole(self, frame: Frame | None, state: State, path: Location, size: int) -> Matcher:
        """Match the valid value at the position, and enter it if some path must stream it too."""
        window, matcher = self._window, Matcher(self._plan)
        data = window.view(size)
        value: Value = state, path, data, window.offset
        state, *_ = value = matcher.filtered(frame.state, value) if frame else value
        is_large = size > self._enter_size and state.goes_on and not state.needs_length
        is_entered = data[0] in (OPEN_ARRAY, OPEN_OBJECT) and (state.is_entered or is_large)
        if is_entered:
            matcher.select(*value)
            is_counted = state.needs_length and data[0] == OPEN_ARRAY
            length = len(grammar.split_container(bytes(data))) if is_counted else UNKNOWN_LENGTH
            self._enter(state, path, length)
        else:
            matcher.match(*value)
            window.advance(size)
        if self._prober.is_watching:
            self._prober.see_matches(matcher.found)
            self._prober.see_value(path, data[0], None if is_entered else data)
        if size > self._enter_size and not matcher.faults:
            window.release()
        return matcher

    def _enter(
        self, state: State, path: Location, length: int = UNKNOWN_LENGTH, must_be_read: bool = False
    ) -> None:
        window = self._window
        if len(self._frames) >= _MAX_FRAMES:
            raise RecursionError
        kind = window.view(1)[0]
        frame = Frame(kind, state, path, window.offset, self._sizes, length, must_be_read)
        self._frames.append(frame)
        window.enter()

    def _ended(self, state: State, path: Location, first_byte: int, offset: int) -> Matcher:
        size = self._window.offset - offset
        ends = [End(goal.name, path, first_byte, offset, size) for goal in state.told_of_end]
        return Matcher(self._plan, ends)

    def _skip_scalar(self, path: Location, *, may_end_input: bool = False) -> Waiting[None]:
        window = self._window
        if window.next_byte() == QUOTE:
            if not (yield from window.skip_string()):
                expected = "a valid escape" if bytes(window.view(1)) == b"\\" else "a closing quote"
                raise (yield from faults.unexpected(window, expected, path))
        elif not (yield from window.skip_number(may_end_input)):
            raise (yield from faults.unexpected(window, "a value", path, may_quote=True))


def _name_at_hand(window: Window, limit: int) -> tuple[str, int] | None:
    """The name at the position and the distance to its value, if all of that has arrived."""
    data, pos, _ = window.contents()
    name = grammar.NAME.match(data, pos)
    if not name or name.end() == len(data) or name.end(1) - pos >= limit:
        return None
    if end_of_utf8(data, pos, name.end()) < name.end():
        return None
    return grammar.decode_name(name[1]), name.end() - pos
