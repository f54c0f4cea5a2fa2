"""Chunks in any encoding that `json.load` reads, as checked UTF-8."""

import codecs
import json
import re

# No JSON holds this byte, so the grammar fails at the very place of the byte that it replaces.
_STAND_IN = b"\x01"

_CHARACTER_OR_STRAY_BYTE = (
    rb"[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xef][\x80-\xbf])[\x80-\xbf]"
    rb"|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}"
    rb"|(?P<unfinished>[\xc2-\xf4][\x80-\xbf]{0,2}\Z)|(?P<stray>[\x80-\xff])"
)


def is_plain_utf8(start: bytes) -> bool:
    """Whether a stream that begins so is UTF-8 with no byte order mark, whatever follows."""
    return len(start) > 1 and 0 < start[0] < 0x80 and start[1] != 0


class Utf8Stream:
    """Converts a stream piece by piece. msgspec does not check the UTF-8 of what it skips."""

    def __init__(self) -> None:
        self.name = ""
        self.stray_bytes: dict[int, int] = {}  # by offset, the bytes that were replaced
        self._held = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._taken = 0
        self._given = 0

    @property
    def ends_inside_character(self) -> bool:
        return bool(self._held or (self._decoder and self._decoder.getstate()[0]))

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
        elif not piece.isascii():
            piece = self._check(piece)
        self._given += len(piece)
        return piece

    def skip(self, checked: bytes) -> int:
        """Begin after a start that is known to be plain UTF-8. Gives its size."""
        self.name, self._given = "utf-8", len(checked)
        return self._given

    def _transcode(self, decoder: codecs.IncrementalDecoder, piece: bytes) -> bytes:
        try:
            text = decoder.decode(piece)
        except UnicodeDecodeError as error:
            good = len(piece) - (len(error.object) - error.start)
            valid = self._transcode(decoder, piece[: max(good, 0)])
            self.stray_bytes[self._given + len(valid)] = error.object[error.start]
            self._taken += 4
            decoder.setstate((b"", decoder.getstate()[1]))
            return valid + _STAND_IN
        self._taken += len(piece)
        return text.encode("utf-8", "surrogatepass")

    def _check(self, piece: bytes) -> bytes:
        try:
            _, whole = codecs.utf_8_decode(piece, "surrogatepass", False)
        except UnicodeDecodeError:
            return re.sub(_CHARACTER_OR_STRAY_BYTE, self._replace_stray, piece)
        self._held = piece[whole:]
        return piece[:whole]

    def _replace_stray(self, found: re.Match[bytes]) -> bytes:
        if found["unfinished"]:
            self._held = found[0]
            return b""
        if found["stray"]:
            self.stray_bytes[self._given + found.start()] = found[0][0]
            return _STAND_IN
        return found[0]

    def restore(self, data: bytes, offset: int) -> bytes:
        """`data`, which begins at `offset`, as it arrived. Forgets the stray bytes in it."""
        restored = bytearray(data)
        for place in [place for place in self.stray_bytes if place < offset + len(data)]:
            restored[place - offset] = self.stray_bytes.pop(place)
        return bytes(restored)

    def source_offset(self, offset: int, rest: memoryview) -> int:
        """Where in the source `offset` is, given all that was converted from there on."""
        if not self._decoder:
            return offset
        text = str(rest, "utf-8", "ignore")
        size = len(text.encode("utf-16-le" if "16" in self.name else "utf-32-le"))
        return self._taken - len(self._decoder.getstate()[0]) - size
