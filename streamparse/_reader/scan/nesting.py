"""A resumable count of quotes and brackets, which checks no grammar."""

from array import array
from itertools import accumulate

# Far more than any document needs, and far less than overflows the C stack of a decoder.
MAX_DEPTH = 10_000
CLOSERS = dict(zip(b'[{"', b']}"', strict=True))

_UP_AND_DOWN = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))

# A scan costs about this many of msgspec's passes over the same bytes.
_SCAN_COST = 3
_SCAN_SIZE = 64 << 10
# Chunks with no closing byte wait unscanned, which holds them twice, up to this size of value.
_PUT_OFF_SIZE = 1 << 20


class Nesting:
    """Follows JSON chunk by chunk, at a cost that does not depend on what came before."""

    def __init__(self) -> None:
        self.depth = 0
        self.in_string = False
        self._escaping = False

    def feed(self, chunk: bytes) -> list[int]:
        """Move past `chunk`. Gives the depth after each bracket or string that ended in it."""
        if self._escaping:
            chunk = b"\\" + chunk
        self._escaping = False
        if b"\\" in chunk:
            chunk = chunk.replace(b"\\\\", b"")
            self._escaping = chunk.endswith(b"\\")
            chunk = chunk.replace(b'\\"', b"")
        depths = []
        if self.in_string:
            end = chunk.find(b'"')
            if end < 0:
                return []
            depths.append(self.depth)
            chunk = chunk[end + 1 :]
        marks = chunk.translate(_UP_AND_DOWN, _NOT_STRUCTURE)
        parts = marks.replace(b'""', b"").split(b'"')
        self.in_string = len(parts) % 2 == 0
        steps = accumulate(array("b", b"".join(parts[::2])), initial=self.depth)
        next(steps)
        depths += steps
        if depths:
            self.depth = depths[-1]
        return depths


class EndFinder:
    """Says of each new chunk whether an unfinished value may end in it, in linear time overall."""

    def __init__(self, data: bytes, start: int) -> None:
        self._closer = CLOSERS.get(data[start])
        self._size = len(data) - start
        view = memoryview(data)
        self._unscanned: list[bytes | memoryview] = [
            view[at : at + _SCAN_SIZE] for at in range(start + 1, len(data), _SCAN_SIZE)
        ]
        self._nesting = Nesting()
        self._nesting.feed(data[start : start + 1])

    def may_end_in(self, chunk: bytes) -> bool:
        if self._closer is None:
            return not chunk.isdigit()
        self._size += len(chunk)
        self._unscanned.append(chunk)
        if self._closer not in chunk and self._size < _PUT_OFF_SIZE:
            return False
        return self._size <= _SCAN_COST * len(chunk) or self._scan()

    def _scan(self) -> bool:
        chunks, self._unscanned = map(bytes, self._unscanned), []
        has_ended = any(min(self._nesting.feed(each), default=1) <= 0 for each in chunks)
        return has_ended or self._nesting.depth > MAX_DEPTH
