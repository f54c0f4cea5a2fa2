"""Lines and columns for a stream that is read once, and the text around a place in it."""

import re
from collections import deque
from typing import NamedTuple

_CONTEXT = 400  # Bytes to keep on each side: a screen's width of the longest characters.
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_LINE_END = re.compile(rb"\r?\n|\r\Z")


class Place(NamedTuple):
    line: int
    column: int
    """In characters. Both count from 1, as in `json`'s errors."""
    before: bytes
    after: bytes
    """The nearest bytes of the line on either side."""


class RecentText:
    """UTF-8 from a position on, which only moves forward. Lines are counted as it does."""

    def __init__(self) -> None:
        self.end = 0
        """The offset after all that was added."""
        self._chunks: deque[bytes] = deque()
        self._start = 0  # of the position, in the first chunk
        self._offset = 0  # of the position, in the stream
        self._line = 1
        self._column = 1
        self._before = b""

    def add(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self.end += len(chunk)

    def forget_before(self, offset: int) -> None:
        """Let go of the chunks that end by `offset`."""
        while self._chunks and self._offset - self._start + len(self._chunks[0]) <= offset:
            self._pass(len(self._chunks[0]) - self._start)

    def place(self, offset: int) -> Place:
        """Move to `offset`, and say where that is."""
        assert self._offset <= offset <= self.end
        self.forget_before(offset)
        if offset > self._offset:
            self._pass(offset - self._offset)
        after, start = b"", self._start
        for chunk in self._chunks:
            after += chunk[start : start + _CONTEXT]
            if len(after) >= _CONTEXT:
                break
            start = 0
        return Place(self._line, self._column, self._before, _LINE_END.split(after, 1)[0])

    def _pass(self, size: int) -> None:
        text = self._chunks[0][self._start : self._start + size]
        self._offset += size
        self._start += size
        if self._start == len(self._chunks[0]):
            self._chunks.popleft()
            self._start = 0
        if line_start := text.rfind(b"\n") + 1:
            # `replace` uses memchr, which makes it several times as fast as `count`.
            self._line += size - len(text.replace(b"\n", b""))
            self._column, self._before = 1, b""
            text = text[line_start:]
        self._column += len(text if text.isascii() else text.translate(None, _CONTINUATIONS))
        self._before = (self._before + text[-_CONTEXT:])[-_CONTEXT:]
