"""Tells the good lines of JSON Lines from the bad, so that reading can go on after a bad one."""

import io
import re
from collections import deque
from collections.abc import Iterator
from operator import methodcaller

from msgspec import Struct

from streamparse._reader.decode.compiled import REFUSALS
from streamparse._reader.scan import grammar
from streamparse._reader.scan.encoding import end_of_utf8
from streamparse._reader.scan.grammar import INCOMPLETE, MALFORMED, OVERSIZE
from streamparse._reader.scan.window import Waiting, Window
from streamparse._reader.walk import faults

RECORD_SEPARATOR = b"\x1e"  # RFC 7464 puts one before each document.

# A crash or a log rotation leaves NULs, and what follows them is a new line.
_LINE_END = re.compile(rb"[\n\x1e\0]")
_NEXT_ON_LINE = re.compile(rb"[^ \t\r]")
_BETWEEN = re.compile(rb"[ \t\r\n\x1e]*")
_BRACKET_ALONE = re.compile(rb"[\[{][ \t\r]*\n")
_END_OF_INDENTED = re.compile(rb"\n(?=[^ \t\r\n\]}])")
# After a document this leaves no doubt: the end of the line, or brackets that follow brackets.
_NO_TEXT_NEXT = re.compile(rb"(?<=\n)|[ \t\r]*+(?:[\n\x1e\0])|(?<=[\]}])[ \t\r]*[\[{]")

# A line that begins with this many documents is not a line of text.
_DOCUMENTS_CHECKED = 16

_without_separator = methodcaller("lstrip", RECORD_SEPARATOR)


class Verdict(Struct):
    is_bad: bool
    end: int  # of the bad line, or of the good document
    is_too_deep: bool = False  # which may be all that is wrong with it


def is_safe_cut(data: bytes, cut: int) -> bool:
    """Whether nothing that follows on its line can make the document before `cut` a bad one."""
    return bool(_NO_TEXT_NEXT.match(data, cut))


def _judge(data: bytes, pos: int, limit: int, is_final: bool) -> Verdict | int | re.Pattern[bytes]:
    """The verdict on the document at `pos`; or the start of a value, or a pattern, to wait for.

    A document with anything but documents after it on its line is bad as well, or the line
    `2027-01-02 started` would give the number 2027.
    """
    at, first_end, is_too_deep = pos, 0, False
    for _ in range(_DOCUMENTS_CHECKED):
        try:
            size = grammar.measure(data, at, limit, may_end_input=is_final)
        except RecursionError:  # Lines that are all cut before a value seem to hold one another.
            size, is_too_deep = MALFORMED, True
        if size is OVERSIZE or (size is INCOMPLETE and not is_final):
            return at
        if not isinstance(size, int):
            break
        first_end = first_end or at + size
        if is_safe_cut(data, at + size):
            return Verdict(False, first_end)
        if not (following := _NEXT_ON_LINE.search(data, at + size)):
            return Verdict(False, first_end) if is_final else _NEXT_ON_LINE
        at = following.start()
    else:
        return Verdict(False, first_end)
    # An indented document is one line here.
    pattern = _END_OF_INDENTED if _BRACKET_ALONE.match(data, pos) else _LINE_END
    if found := pattern.search(data, at):
        return Verdict(True, found.start(), is_too_deep)
    return Verdict(True, len(data), is_too_deep) if is_final else pattern


def judge_next(window: Window, limit: int, index: int) -> Waiting[Verdict]:
    """The verdict on the document at the position, with its end counted from there."""
    while True:
        data, pos, _ = window.contents()
        awaited = _judge(data, pos, limit, window.has_ended)
        if isinstance(awaited, Verdict):
            awaited.end -= pos
            return awaited
        last_byte = data[-1:]
        del data
        if isinstance(awaited, int):
            if window.measure(awaited - pos, limit) is OVERSIZE:
                raise faults.too_long(window, limit, index)
            yield from window.await_value(awaited - pos, limit, is_prompt=True)
        elif window.held > limit:
            raise faults.too_long(window, limit, index)
        else:
            yield from window.gather(limit + 1, _Search(awaited, last_byte).finds_in)


class _Search(Struct):
    pattern: re.Pattern[bytes]
    last_byte: bytes

    def finds_in(self, chunk: bytes) -> bool:
        chunk, self.last_byte = self.last_byte + chunk, chunk[-1:]
        return bool(self.pattern.search(chunk))


def split(data: bytes) -> Iterator[tuple[int, int]]:
    """Where each bad line of a run begins and ends. Between them is only what is known good.

    The last pair is empty, and says how far the run could be judged.
    """
    if (valid := end_of_utf8(data, 0, len(data))) < len(data):
        data = data[: data.rfind(b"\n", 0, valid) + 1]
    file, judged = io.BytesIO(data), 0
    lines = map(_without_separator, file) if RECORD_SEPARATOR in data else file
    while True:
        try:
            deque(map(grammar.skip, lines), maxlen=0)  # A line that is JSON by itself is good.
            break
        except REFUSALS:
            end = file.tell()
        start = max(data.rfind(b"\n", 0, end - 1) + 1, judged)
        start = _BETWEEN.match(data, start).end()  # type: ignore[union-attr]
        if start >= end:
            continue
        # NULs and byte order marks are left to the walk.
        verdict = data[start] not in b"\0\xef" and _judge(data, start, len(data), False)
        if not isinstance(verdict, Verdict) or verdict.is_too_deep:
            yield start, start
            return
        if verdict.is_bad:
            yield start, verdict.end
        judged = file.seek(_BETWEEN.match(data, verdict.end).end())  # type: ignore[union-attr]
    yield len(data), len(data)
