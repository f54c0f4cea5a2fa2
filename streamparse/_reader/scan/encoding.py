"""Chunks in any encoding that `json.load` reads, as UTF-8; and checking that UTF-8."""

import codecs
import json
import re

# No JSON holds this character, so the grammar fails at the very place of what it replaces.
SUBSTITUTE = "\x1a"

_BLOCK = 256 << 10
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_MARK_LONG = bytes.maketrans(b"\xf1\xf2\xf3\xf4", b"\xf0" * 4)
# How JSON begins: with two ASCII characters, unless it is a string, or is over after one.
_START_OF_JSON = re.compile(r'"[^\0]?|[\t-~](?:[\t-~]|\Z)')
_START_SIZE = 8


def encoding_of(start: bytes) -> str:
    """The encoding of a stream with these first 8 bytes: `json`'s guess, if that makes sense.

    It goes by the NULs at the start, and log rotation leaves NULs at the start of UTF-8 too.
    """
    name = json.detect_encoding(start)
    has_no_mark = name.endswith(("-le", "-be"))
    if has_no_mark and not _START_OF_JSON.match(start[:_START_SIZE].decode(name, "replace")):
        return "utf-8"
    return name


def end_of_utf8(data: bytes, start: int, stop: int) -> int:
    """Where the whole, valid characters from `start` end. msgspec does not check what it skips."""
    while start < stop:
        block = data[start : min(start + _BLOCK, stop)]
        try:
            size = len(block) if block.isascii() else codecs.utf_8_decode(block, "surrogatepass")[1]
        except UnicodeDecodeError as error:
            return start + error.start
        if not size:
            break
        start += size
    return start


class Utf8Stream:
    """Converts a stream chunk by chunk. UTF-8 passes through unchecked."""

    def __init__(self, name: str = "") -> None:
        self.name = name  # of the encoding, once it is known
        self._start = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._taken = 0

    @property
    def is_transcoded(self) -> bool:
        return self._decoder is not None

    def convert(self, chunk: bytes, *, final: bool = False) -> bytes:
        """The UTF-8 so far. A UTF-8 byte order mark becomes three spaces."""
        if not self.name:
            chunk = self._start = self._start + chunk
            is_plain = len(chunk) > 1 and 0 < chunk[0] < 0x80 and chunk[1] != 0
            if len(chunk) < (_START_SIZE if 0 in chunk[:4] else 4) and not (is_plain or final):
                return b""
            self.name, self._start = encoding_of(chunk), b""
            if self.name == "utf-8-sig":
                chunk = b"   " + chunk[3:]
            elif self.name != "utf-8":
                self._decoder = codecs.getincrementaldecoder(self.name)("surrogatepass")
        return self._transcode(self._decoder, chunk, final) if self._decoder else chunk

    def _transcode(self, decoder: codecs.IncrementalDecoder, chunk: bytes, final: bool) -> bytes:
        self._taken += len(chunk)
        unfinished, byte_order = decoder.getstate()
        try:
            return decoder.decode(chunk, final).encode("utf-8", "surrogatepass")
        except UnicodeDecodeError:  # A unit of UTF-32 that is no character, or half a unit.
            chunk = unfinished + chunk
            decoder.setstate((b"", byte_order))
        text = []
        for unit in (chunk[at : at + 4] for at in range(0, len(chunk), 4)):
            try:
                text.append(decoder.decode(unit, final))
            except UnicodeDecodeError:
                text.append(SUBSTITUTE)
                if final:  # It is counted as one whole unit.
                    self._taken += (2 if "16" in self.name else 4) - len(unit)
                    decoder.setstate((b"", byte_order))
        return "".join(text).encode("utf-8", "surrogatepass")

    def source_offset(self, offset: int, rest: memoryview) -> int:
        """Where in the source `offset` is, given all that was converted from there on."""
        if not self._decoder:
            return offset
        # A character takes one code unit, but in UTF-16 two if it takes four bytes of UTF-8.
        first_bytes = bytes(rest).translate(_MARK_LONG, _CONTINUATIONS)
        count = len(first_bytes)
        size = 2 * (count + first_bytes.count(0xF0)) if "16" in self.name else 4 * count
        return self._taken - len(self._decoder.getstate()[0]) - size
