"""Chunks in any encoding that `json.load` reads, as checked UTF-8."""

import codecs
import json
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable

# No JSON holds this byte, so the grammar fails at the very place of the byte that it replaces.
_STAND_IN = b"\x01"

_CHARACTER_OR_STRAY_BYTE = (
    rb"[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xef][\x80-\xbf])[\x80-\xbf]"
    rb"|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}"
    rb"|(?P<unfinished>[\xc2-\xf4][\x80-\xbf]{0,2}\Z)|(?P<stray>[\x80-\xff])"
)
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_MARK_LONG = bytes.maketrans(b"\xf1\xf2\xf3\xf4", b"\xf0" * 4)


def is_plain_utf8(start: bytes) -> bool:
    """Whether a stream that begins so is UTF-8 with no byte order mark, whatever follows."""
    return len(start) > 1 and 0 < start[0] < 0x80 and start[1] != 0


class StrayBytes:
    """The bytes that were replaced, by offset. A dict would take a hundred bytes for each."""

    def __init__(self) -> None:
        self._offsets = array("q")
        self._values = bytearray()

    def add(self, offset: int, value: int) -> None:
        self._offsets.append(offset)
        self._values.append(value)

    def __contains__(self, offset: int) -> bool:
        return bisect_left(self._offsets, offset) < bisect_left(self._offsets, offset + 1)

    def __getitem__(self, offset: int) -> int:
        return self._values[bisect_left(self._offsets, offset)]

    def pop_before(self, end: int) -> Iterable[tuple[int, int]]:
        count = bisect_left(self._offsets, end)
        popped = zip(self._offsets[:count], self._values[:count], strict=True)
        del self._offsets[:count], self._values[:count]
        return popped


class Utf8Stream:
    """Converts a stream piece by piece. msgspec does not check the UTF-8 of what it skips."""

    def __init__(self) -> None:
        self.name = ""
        self.stray_bytes = StrayBytes()
        self.is_costly = False  # to check, as the latest piece was far from ASCII
        self._held = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._taken = 0
        self._given = 0

    @property
    def ends_inside_character(self) -> bool:
        return bool(self._held or (self._decoder and self._decoder.getstate()[0]))

    def take_unfinished(self) -> bytes:
        """The start of a character that the input ended in, which is then no longer a fault."""
        held, self._held = self._held, b""
        if self._decoder:
            rest, byte_order = self._decoder.getstate()
            self._taken -= len(rest)
            self._decoder.setstate((b"", byte_order))
        return held

    def convert(self, piece: bytes, *, final: bool = False) -> bytes:
        """The whole characters so far. A UTF-8 byte order mark becomes three spaces."""
        if self._held:
            piece, self._held = self._held + piece, b""
        if not self.name:
            if len(piece) < 4 and not final and not is_plain_utf8(piece):
                self._held = piece
                return b""
            self.name = json.detect_encoding(piece)
            if self.name == "utf-8-sig":
                piece = b"   " + piece[3:]
            elif self.name != "utf-8":
                self._decoder = codecs.getincrementaldecoder(self.name)("surrogatepass")
        if self._decoder:
            piece = self._transcode(self._decoder, piece)
        elif piece.isascii():
            self.is_costly = False
        else:
            piece = self._check(piece)
        self._given += len(piece)
        return piece

    def pass_unchecked(self, piece: bytes) -> bytes:
        piece, self._held = self._held + piece, b""
        self._given += len(piece)
        return piece

    def check_again(self, latest: bytes) -> bytes:
        """`convert` for the latest bytes that were given, some of them unchecked."""
        self._given -= len(latest)
        return self.convert(latest)

    def skip(self, checked: bytes) -> int:
        """Begin after a start that is known to be plain UTF-8. Gives its size."""
        self.name, self._given = "utf-8", len(checked)
        return self._given

    def _transcode(self, decoder: codecs.IncrementalDecoder, piece: bytes) -> bytes:
        self._taken += len(piece)
        state = decoder.getstate()
        try:
            return decoder.decode(piece).encode("utf-8", "surrogatepass")
        except UnicodeDecodeError:  # Only UTF-32 has code units that are no character.
            piece = state[0] + piece
            decoder.setstate((b"", state[1]))
        converted = bytearray()
        for unit in (piece[at : at + 4] for at in range(0, len(piece), 4)):
            try:
                converted += decoder.decode(unit).encode("utf-8", "surrogatepass")
            except UnicodeDecodeError:
                self.stray_bytes.add(self._given + len(converted), max(unit))
                converted += _STAND_IN
        return bytes(converted)

    def _check(self, piece: bytes) -> bytes:
        try:
            text, whole = codecs.utf_8_decode(piece, "surrogatepass", False)
        except UnicodeDecodeError:
            return re.sub(_CHARACTER_OR_STRAY_BYTE, self._replace_stray, piece)
        self.is_costly = len(text) < whole - whole // 64
        self._held = piece[whole:]
        return piece[:whole]

    def _replace_stray(self, found: re.Match[bytes]) -> bytes:
        if found["unfinished"]:
            self._held = found[0]
            return b""
        if found["stray"]:
            self.stray_bytes.add(self._given + found.start(), found[0][0])
            return _STAND_IN
        return found[0]

    def describe_stray(self, offset: int) -> str:
        encoding = self.name.removesuffix("-sig").upper()
        return f"0x{self.stray_bytes[offset]:02x} is not valid {encoding}"

    def restore(self, data: bytes, offset: int) -> bytes:
        """`data`, which begins at `offset`, as it arrived. Forgets the stray bytes in it."""
        restored = bytearray(data)
        for place, value in self.stray_bytes.pop_before(offset + len(data)):
            restored[place - offset] = value
        return bytes(restored)

    def source_offset(self, offset: int, rest: memoryview) -> int:
        """Where in the source `offset` is, given all that was converted from there on."""
        if not self._decoder:
            return offset
        # A character takes one code unit, but in UTF-16 two if it takes four bytes of UTF-8.
        first_bytes = bytes(rest).translate(_MARK_LONG, _CONTINUATIONS)
        count = len(first_bytes)
        size = 2 * (count + first_bytes.count(0xF0)) if "16" in self.name else 4 * count
        return self._taken - len(self._decoder.getstate()[0]) - size
