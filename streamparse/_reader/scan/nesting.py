"""A resumable count of quotes and brackets, which checks no grammar."""

from array import array
from itertools import accumulate

from streamparse._reader.sizes import MAX_DEPTH

CLOSERS = dict(zip(b'[{"', b']}"', strict=True))

_UP_AND_DOWN = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
# Quotes and brackets become letters that make a control character if a backslash is before them.
_AS_LETTERS = bytes.maketrans(b'"[{]}/bfnrtu', b"abbffnnnnnnn")
_NEVER_ESCAPED = bytes(set(range(256)) - set(b'\\"[{]}/bfnrtu'))
_FROM_LETTERS = bytes.maketrans(b"abf", b'"\x01\xff')
_NOT_STRUCTURE_LETTERS = bytes(set(range(256)) - set(b"abf"))

# A scan costs about this many of msgspec's passes over the same bytes.
_SCAN_COST = 2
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
        if self._escaping or b"\\" in chunk:
            # Python's own decoder of escapes is five times as fast as taking them out by search.
            letters = b"\\" * self._escaping + chunk.translate(_AS_LETTERS, _NEVER_ESCAPED) + b"n"
            unescaped = letters.decode("unicode_escape").encode()
            self._escaping = unescaped.endswith(b"\n")
            marks = unescaped.translate(_FROM_LETTERS, _NOT_STRUCTURE_LETTERS)
        elif self.in_string and b'"' not in chunk:
            return []
        else:
            marks = chunk.translate(_UP_AND_DOWN, _NOT_STRUCTURE)
        depths = []
        if self.in_string:
            _, quote, marks = marks.partition(b'"')
            if not quote:
                return []
            depths.append(self.depth)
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

    def __init__(self, data: bytes, start: int, offset: int) -> None:
        self.offset = offset  # of the value in the stream
        self._closer = CLOSERS.get(data[start])
        self.size = len(data) - start
        view = memoryview(data)
        self._unscanned: list[bytes | memoryview] = [
            view[at : at + _SCAN_SIZE] for at in range(start + 1, len(data), _SCAN_SIZE)
        ]
        self._nesting = Nesting()
        self._nesting.feed(data[start : start + 1])

    def may_end_in(self, chunk: bytes) -> bool:
        if self._closer is None:
            return not chunk.isdigit()
        self.size += len(chunk)
        self._unscanned.append(chunk)
        if self._closer not in chunk and self.size < _PUT_OFF_SIZE:
            return False
        return self.size <= _SCAN_COST * len(chunk) or self._scan()

    def _scan(self) -> bool:
        chunks, self._unscanned = map(bytes, self._unscanned), []
        has_ended = any(min(self._nesting.feed(each), default=1) <= 0 for each in chunks)
        return has_ended or self._nesting.depth > MAX_DEPTH
