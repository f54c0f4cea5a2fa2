"""The line and column of a ParseError, counted by reading the source again after the failure."""

import codecs
from _thread import get_ident
from collections.abc import Generator
from typing import Any

from streamparse._reader.scan.encoding import encoding_of
from streamparse._sources import chunks, rereader
from streamparse.errors import Error, ParseError


class Locator:
    """Make it before reading an open file, or a source whose bad lines are placed later."""

    def __init__(self, source: Any) -> None:
        self._again = rereader(source)
        self._is_open_file = self._again is not None and hasattr(source, "tell")
        self._start = source.tell() if self._is_open_file else 0
        self._thread = get_ident()
        self._count: _Count | None = None

    def explain(self, error: ParseError) -> None:
        """For an error that ends the reading."""
        if self._start:
            from streamparse._reader.walk.faults import without_word

            cause = "the file was not at its start: seek(0) first, or read it once with select"
            error.reason = f"{without_word(error.reason)} ({cause})"
        error.lineno, error.colno = self.position(error.offset)
        self.close()

    def position(self, offset: int) -> tuple[int, int] | tuple[None, None]:
        """Bad lines are asked about in order, so the count goes on from the one before."""
        # Another thread must not move a file that is being read.
        if self._again is None or (self._is_open_file and get_ident() != self._thread):
            return None, None
        try:
            with self._again() as source:
                if self._count is None or self._count.offset > offset:
                    self._count = _Count(chunks(source))
                elif self._is_open_file:
                    source.seek(self._count.file_position)
                position = self._count.up_to(offset)
                self._count.file_position = source.tell() if self._is_open_file else 0
                return position
        except (Error, OSError, ValueError):  # The source has changed, or is closed or gone.
            self.close()
            return None, None

    def close(self) -> None:
        self._count = None


class _Count:
    def __init__(self, stream: Generator[bytes, None, None]) -> None:
        self.offset = self.file_position = 0
        self._stream = stream
        self._line = self._column = 1
        self._chunk = memoryview(next(stream, b""))
        self._decode = codecs.getincrementaldecoder(encoding_of(bytes(self._chunk[:8])))(
            "replace"
        ).decode

    def up_to(self, offset: int) -> tuple[int, int] | tuple[None, None]:
        while (wanted := offset - self.offset) > 0:
            if not (chunk := self._chunk or memoryview(next(self._stream, b""))):
                return None, None
            text, self._chunk = self._decode(chunk[:wanted]), chunk[wanted:]
            self.offset += min(wanted, len(chunk))
            last_break = text.rfind("\n")
            self._line += text.count("\n", 0, last_break + 1)
            self._column = len(text) - last_break + (self._column - 1) * (last_break < 0)
        return self._line, self._column
