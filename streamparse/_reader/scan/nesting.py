"""A resumable count of quotes and brackets, which checks no grammar."""

from array import array
from itertools import accumulate

# Far more than any document needs, and far less than overflows the C stack of a decoder.
MAX_DEPTH = 10_000

_UP_AND_DOWN = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_CLOSERS = dict(zip(b'[{"', b']}"', strict=True))

# A scan costs about this many of msgspec's passes over the same bytes.
_SCAN_COST = 5
_SCAN_SIZE = 64 << 10
# Pieces with no closing byte wait unscanned, which holds them twice, up to this size of value.
_PUT_OFF_SIZE = 1 << 20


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
        marks = piece.translate(_UP_AND_DOWN, _NOT_STRUCTURE)
        parts = marks.replace(b'""', b"").split(b'"')
        self.in_string = len(parts) % 2 == 0
        steps = accumulate(array("b", b"".join(parts[::2])), initial=self.depth)
        next(steps)
        depths += steps
        if depths:
            self.depth = depths[-1]
        return depths


class EndFinder:
    """Says of each new piece whether an unfinished value may end in it, in linear time overall."""

    def __init__(self, start: bytes) -> None:
        self._closer = _CLOSERS.get(start[0])
        self._size = len(start)
        self._opener = start[:1]
        self._unscanned = [start[at : at + _SCAN_SIZE] for at in range(1, len(start), _SCAN_SIZE)]
        self._nesting: Nesting | None = None

    def may_end_in(self, piece: bytes) -> bool:
        if self._closer is None:
            return not piece.isdigit()
        self._size += len(piece)
        self._unscanned.append(piece)
        if self._closer not in piece and self._size < _PUT_OFF_SIZE:
            return False
        if self._size <= _SCAN_COST * len(piece):
            return True
        if self._nesting is None:
            self._nesting = Nesting()
            self._nesting.feed(self._opener)
        pieces, self._unscanned = self._unscanned, []
        has_ended = any(min(self._nesting.feed(each), default=1) <= 0 for each in pieces)
        return has_ended or self._nesting.depth > MAX_DEPTH
