"""The bytes that have arrived and are not yet used, and every way of waiting for more."""

import re
import sys
from collections import deque
from collections.abc import Callable, Generator
from functools import cache
from typing import TypeAlias, TypeVar

from streamparse._reader.scan import grammar
from streamparse._reader.scan.encoding import Utf8Stream
from streamparse._reader.scan.grammar import (
    INCOMPLETE,
    LONGEST_TOKEN,
    MALFORMED,
    QUOTE,
    SPACE,
    SPACES,
)
from streamparse._reader.scan.nesting import MAX_DEPTH, EndFinder, Nesting

T = TypeVar("T")

Waiting: TypeAlias = Generator[None, None, T]
"""A step that yields each time that it needs a chunk which has not arrived."""

END = -1  # in place of a byte
OVERSIZE = -2  # in place of a size

PIECE_SIZE = 256 << 10
_READ_AHEAD = 200 << 10

# An unfinished value this small is measured again whenever more arrives.
_CHEAP_TO_MEASURE = 16 << 10
_FIRST_RECHECK = 1 << 20
_NEVER = sys.maxsize

_UNFINISHED_ESCAPE = re.compile(rb"(?:\\(?:u[0-9a-fA-F]{0,3})?)?")


@cache
def keep_heap() -> None:
    """Spare a fifth of the time of skipping, which glibc spends returning and retaking our buffers.

    It keeps free memory up to twice the size of the largest block that was ever freed.
    """
    bytes(4 * PIECE_SIZE)


class Window:
    """`data[:pos]` is used up, and `data[0]` is byte `base` of the stream."""

    def __init__(self) -> None:
        self.data = b""
        self.pos = 0
        self.base = 0
        self.fresh = 0  # where the latest piece begins in `data`, if it was waited for
        self.may_read_ahead = False  # the source never blocks, so asking early delays nothing
        self.closed = False  # no chunk will be added
        self.ended = False  # and `data` has the last of them
        # Decoding a whole run proves its UTF-8 too. Anything else must `check` first.
        self.is_unchecked = False
        self.text = Utf8Stream()
        self._queue: deque[bytes | memoryview] = deque()
        # Up to Python 3.11 the recursion limit is all that keeps a decoder on its stack.
        self._depth_guard = Nesting() if sys.getrecursionlimit() > MAX_DEPTH else None

    def add(self, chunk: bytes) -> None:
        if len(chunk) <= PIECE_SIZE:
            self._queue.append(chunk)
        else:
            view = memoryview(chunk)
            self._queue += [view[at : at + PIECE_SIZE] for at in range(0, len(view), PIECE_SIZE)]

    def _take_queued(self, unchecked_from: int = _NEVER) -> bytes:
        """The next piece, which may go unchecked if it has at least `unchecked_from` bytes."""
        text = self.text
        while self._queue:
            piece = bytes(self._queue.popleft())
            self.is_unchecked |= text.is_costly and len(piece) >= unchecked_from
            if piece := text.pass_unchecked(piece) if self.is_unchecked else text.convert(piece):
                return self._guard_depth(piece) if self._depth_guard else piece
        return b""

    def _take(self, unchecked_from: int = _NEVER) -> Waiting[bytes]:
        """The next piece of UTF-8, which is empty only at the end of the input."""
        while not (piece := self._take_queued(unchecked_from)):
            if self.closed:
                piece = self.text.convert(b"", final=True)
                self.ended = not piece
                break
            yield
        return piece

    def check(self) -> None:
        self.release()
        self.data, self.is_unchecked = self.text.check_again(self.data), False

    def read_ahead(self, size: int = _READ_AHEAD, *, may_skip_check: bool = False) -> Waiting[None]:
        """Add a few pieces unasked, which spares looking at a member that is cut in two."""
        pieces: list[grammar.Bytes] = [memoryview(self.data)[self.pos :]]
        while size > 0 and self.may_read_ahead:
            if not self._queue and not self.closed:
                yield
            piece = self._take_queued(0 if may_skip_check else _NEVER)
            pieces.append(piece)
            size -= len(piece)
            if self.closed and not self._queue:
                self.may_read_ahead = False
        data = b"".join(pieces)
        self._replace(data, len(data))

    def _guard_depth(self, piece: bytes) -> bytes:
        assert self._depth_guard
        if self._depth_guard.depth > MAX_DEPTH:
            raise RecursionError
        step = MAX_DEPTH // 4
        for start in range(0, len(piece), step):
            self._depth_guard.feed(piece[start : start + step])
            if self._depth_guard.depth > MAX_DEPTH:
                return piece[: start + step]
        return piece

    def _replace(self, data: bytes, fresh: int) -> None:
        self.base += self.pos
        self.data, self.pos, self.fresh = data, 0, len(data) - fresh

    def release(self) -> None:
        """Let go of the used bytes, so that one giant item does not stay for the rest."""
        self.base += self.pos
        self.data, self.pos, self.fresh = self.data[self.pos :], 0, 0

    def extend(self) -> Waiting[bool]:
        """Add one piece. False at the end of the input."""
        self.release()
        piece = yield from self._take()
        self.data += piece
        return bool(piece)

    def next_byte(self) -> int:
        """Move past white space to the next byte, or give END if that has not arrived."""
        data, pos = self.data, self.pos
        if pos < len(data) and data[pos] in SPACES:
            self.pos = pos = SPACE.match(data, pos).end()  # type: ignore[union-attr]
        return data[pos] if pos < len(data) else END

    def await_byte(self) -> Waiting[int]:
        """Move past white space to the next byte, or give END if the input has none."""
        while (byte := self.next_byte()) == END:
            if not (yield from self.extend()):
                break
        return byte

    def measure(self, ahead: int, limit: int, *, may_end_input: bool = False) -> int:
        """The size of the value `ahead` of the position; or INCOMPLETE, MALFORMED or OVERSIZE.

        A number at the very end of the input is whole only where a document `may_end_input`.
        """
        data, start = self.data, self.pos + ahead
        reach = start + limit + 2 * LONGEST_TOKEN
        size = grammar.measure(data, start, min(reach, len(data)))
        if size == INCOMPLETE:
            if reach <= len(data):
                return OVERSIZE
            if self.ended:
                is_number = may_end_input and grammar.NUMBER_OR_WORD.fullmatch(data, start)
                size = len(data) - start if is_number else MALFORMED
        return OVERSIZE if size > limit else size

    def await_value(self, ahead: int, limit: int, *, may_skip_check: bool = False) -> Waiting[None]:
        """Wait until the unfinished value `ahead` of the position is worth measuring again."""
        self.release()
        held = len(self.data) - ahead
        is_small = held <= _CHEAP_TO_MEASURE
        if self.may_read_ahead and not is_small and held < _FIRST_RECHECK:
            # Measuring it again at twice the size costs less than a scan.
            yield from self.read_ahead(min(held, limit + 2 * LONGEST_TOKEN - held))
            self.fresh = ahead + held
            return
        # What may have to be checked twice stays small.
        piece = yield from self._take(held if may_skip_check and is_small else _NEVER)
        if not piece or held <= min(_CHEAP_TO_MEASURE, 64 * len(piece)):
            self._replace(self.data + piece, len(piece))
        else:
            # A scan checks no grammar, so a value that seems endless is measured now and then.
            recheck = _FIRST_RECHECK if held < _FIRST_RECHECK else 64 * held
            enough = ahead + min(limit + 2 * LONGEST_TOKEN, recheck)
            yield from self.gather(EndFinder(self.data[ahead:]).may_end_in, enough, piece)

    def gather(
        self, is_last: Callable[[bytes], bool], enough: int, piece: bytes = b""
    ) -> Waiting[bool]:
        """Add pieces up to the last one, or to `enough` bytes. False if the input had no more."""
        self.release()
        # One buffer, not a list: the heap would keep the space of many small pieces for good.
        gathered, held = bytearray(self.data), len(self.data)
        self.data = b""
        piece = piece or (yield from self._take())
        while piece and len(gathered) + len(piece) < enough and not is_last(piece):
            gathered += piece
            piece = yield from self._take()
        self._replace(b"".join((gathered, piece)), len(piece))
        return len(self.data) > held

    def skip_string(self) -> Waiting[bool]:
        """Move past the string at the position, holding none of it. If False, stop at its fault."""
        self.pos += 1
        while True:
            data = self.data
            self.pos = _skip_string_body(data, self.pos)
            self.pos = grammar.STRING_BODY.match(data, self.pos).end()  # type: ignore[union-attr]
            if self.pos < len(data) and data[self.pos] == QUOTE:
                self.pos += 1
                return True
            if not _UNFINISHED_ESCAPE.fullmatch(data, self.pos):
                return False
            if not (yield from self.extend()):
                self.pos = len(self.data)
                return False

    def skip_number(self, may_end_input: bool) -> Waiting[bool]:
        """Move past a number of any length, holding none of it. If False, stop at its fault."""
        while grammar.is_unfinished_scalar(self.data, self.pos, len(self.data)):
            # Two digits stand for any number of them.
            short = re.sub(rb"(?<=[0-9]{2})[0-9]+", b"", self.data[self.pos :])
            self.pos = len(self.data) - len(short)
            self._replace(short, 0)
            if not (yield from self.extend()):
                is_whole = may_end_input and grammar.NUMBER_OR_WORD.fullmatch(self.data, self.pos)
                self.pos = len(self.data)
                return bool(is_whole)
        number = grammar.NUMBER_OR_WORD.match(self.data, self.pos)
        if number:
            self.pos = number.end()
        return bool(number)

    def source_offset(self, offset: int) -> int:
        return self.text.source_offset(offset, memoryview(self.data)[max(offset - self.base, 0) :])


def _skip_string_body(data: bytes, pos: int) -> int:
    """Get ahead of the regular expression, where a string goes on past `data`."""
    stop = data.rfind(b"\\", max(pos, len(data) - len(rb"\uffff")))
    stop = len(data) if stop < 0 else max(pos, len(data[:stop].rstrip(b"\\")))
    padded = b"".join((b'"', memoryview(data)[pos:stop], b" " * 2 * LONGEST_TOKEN))
    return stop if grammar.measure(padded, 0, len(padded)) == INCOMPLETE else pos
