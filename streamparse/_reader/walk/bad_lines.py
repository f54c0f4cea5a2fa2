"""Finds where a bad line of JSON Lines ends, so that reading can go on after it."""

import re

from streamparse._reader.path.plan import Plan, Shape
from streamparse._reader.scan.grammar import INCOMPLETE, MALFORMED
from streamparse._reader.scan.window import OVERSIZE, Waiting, Window
from streamparse._reader.walk.walker import Settings, Walker
from streamparse.errors import LimitError, ParseError, TruncatedError

_LINE_END = re.compile(rb"\n")
_NEXT_ON_LINE = re.compile(rb"[^ \t\r]")
_BRACKET_ALONE = re.compile(rb"[\[{][ \t\r]*\n")
_END_OF_INDENTED = re.compile(rb"\n(?=[^ \t\r\n\]}])")

# A line that begins with this many documents is not a line of text.
_DOCUMENTS_CHECKED = 16

_NO_PATHS = Plan([], Shape.VALUES)


def skip_bad_line(window: Window, limit: int, index: int) -> Waiting[ParseError | None]:
    """If the document at the position is bad, move past its line and say what is wrong with it.

    A document with anything but documents after it on its line is bad as well, or the line
    `2027-01-02 started` would give the number 2027.
    """
    ahead = 0
    for _ in range(_DOCUMENTS_CHECKED):
        while (size := _measure(window, ahead, limit)) == INCOMPLETE:
            yield from window.await_value(ahead, limit)
        if size == OVERSIZE:
            raise _too_long(window, limit, index)
        if size == MALFORMED:
            break
        ends_line = b"\n[{" if window.data[window.pos + ahead] in b"[{" else b"\n"
        ahead = yield from _find(window, _NEXT_ON_LINE, ahead + size, limit, index)
        if window.data[window.pos + ahead : window.pos + ahead + 1] in ends_line:
            return None
    else:
        return None
    end = yield from _find(window, _LINE_END, ahead, limit, index)
    if _BRACKET_ALONE.match(window.data, window.pos):  # An indented document is one line here.
        end = yield from _find(window, _END_OF_INDENTED, end, limit, index)
    offset = window.base + window.pos
    line = window.data[window.pos : window.pos + end].removesuffix(b"\r")
    window.pos += end
    fault = _diagnose(line)
    kind, reason, place = type(fault), fault.reason, offset + fault.offset
    if fault.offset < len(line) and place in window.text.stray_bytes:
        reason = window.text.describe_stray(place)
    elif reason.startswith("expected the end of the input"):
        reason = reason.replace("the input", "the line").partition(" (for ")[0]
    elif kind is TruncatedError and window.pos < len(window.data):
        kind, reason = ParseError, reason.replace("the input ends", "the line ends")
    located = kind(reason, window.source_offset(place), (index, *fault.path))
    located.data = window.text.restore(line, offset)
    if window.ended and window.pos == len(window.data):
        located.data += window.text.take_unfinished()
    return located


def _measure(window: Window, ahead: int, limit: int) -> int:
    try:
        return window.measure(ahead, limit, may_end_input=True)
    except RecursionError:  # Lines that are all cut short before a value seem to hold one another.
        return MALFORMED


def _find(
    window: Window, pattern: re.Pattern[bytes], ahead: int, limit: int, index: int
) -> Waiting[int]:
    """How far from the position `pattern` is first found, or else the end of the input."""

    def may_hold(piece: bytes) -> bool:
        return b"\n" in piece or bool(pattern.search(piece))

    while not (found := pattern.search(window.data, window.pos + ahead)):
        held = len(window.data) - window.pos
        if held > limit:
            raise _too_long(window, limit, index)
        if not (yield from window.gather(may_hold, limit + 1)):
            return held
        ahead = max(held - 1, ahead)
    return found.start() - window.pos


def _diagnose(line: bytes) -> ParseError:
    window = Window()
    window.text.skip(b"")
    window.add(line)
    window.closed = True
    try:
        list(Walker(_NO_PATHS, Settings(), window).walk())
    except ParseError as fault:
        return fault
    except LimitError:
        pass
    raise RecursionError  # Nothing is wrong with the line but its depth.


def _too_long(window: Window, limit: int, index: int) -> LimitError:
    reason = f"a line is longer than max_item_size ({limit} bytes), and on_error must hold it"
    return LimitError(reason, window.source_offset(window.base + window.pos), (index,))
