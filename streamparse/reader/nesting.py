"""A resumable count of quotes and brackets, which checks no grammar."""

from array import array
from itertools import accumulate

# Far more than any document needs, and far less than overflows the C stack of a decoder.
MAX_DEPTH = 10_000

_UP_AND_DOWN = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_LONG_STRING = 2048


class Nesting:
    """Follows JSON piece by piece, at a cost that does not depend on what came before."""

    def __init__(self) -> None:
        self.depth = 0
        self.in_string = False
        self._escaping = False

    def feed(self, piece: bytes) -> list[int]:
        """Move past `piece`. Gives the depth after each bracket or string that ended in it."""
        if self._escaping:
            piece = b"\\" + piece
        self._escaping = False
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"")
            self._escaping = piece.endswith(b"\\")
            piece = piece.replace(b'\\"', b"")
        depths = []
        if self.in_string:
            end = piece.find(b'"')
            if end < 0:
                return []
            depths.append(self.depth)
            piece = piece[end + 1 :]
        marks = _without_long_strings(piece).translate(_UP_AND_DOWN, _NOT_STRUCTURE)
        parts = marks.replace(b'""', b"").split(b'"')
        self.in_string = len(parts) % 2 == 0
        steps = accumulate(array("b", b"".join(parts[::2])), initial=self.depth)
        next(steps)
        depths += steps
        if depths:
            self.depth = depths[-1]
        return depths


def _without_long_strings(piece: bytes) -> bytes:
    """Drop the long stretch with no quote at the end, if it is inside a string.

    `rfind` passes over base64 and the like many times faster than `translate` does.
    """
    last = piece.rfind(b'"') + 1
    if len(piece) - last > _LONG_STRING and piece.count(b'"', 0, last) % 2:
        return piece[:last]
    return piece
