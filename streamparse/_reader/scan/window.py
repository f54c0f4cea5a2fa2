"""The bytes that have arrived and are not yet used, and every way of waiting for more."""

import io
import re
import sys
from collections import deque
from collections.abc import Callable, Generator
from functools import cache
from typing import TypeAlias, TypeVar

from msgspec import Struct

from streamparse._reader.scan import grammar
from streamparse._reader.scan.encoding import Utf8Stream, end_of_utf8
from streamparse._reader.scan.grammar import (
    INCOMPLETE,
    LONGEST_TOKEN,
    MALFORMED,
    OVERSIZE,
    QUOTE,
    SPACE,
    SPACES,
    NoSize,
)
from streamparse._reader.scan.nesting import CLOSERS, EndFinder, Nesting
from streamparse._reader.sizes import MAX_DEPTH, Sizes

T = TypeVar("T")

Waiting: TypeAlias = Generator[None, None, T]
"""A step that yields each time that it needs a chunk which has not arrived."""

_LARGEST_CHUNK = 256 << 10
_TINY_CHUNK = 1024
_RECHECK_GROWTH = 16
_UNFINISHED_IN_STRING = re.compile(rb"(?:\\(?:u[0-9a-fA-F]{0,3})?|[\xc2-\xf4][\x80-\xbf]{0,2})?")


@cache
def _keep_heap() -> None:
    """Spare a tenth of the time of skipping, which glibc spends returning and retaking our buffers.

    It keeps free memory up to twice the size of the largest block that was ever freed.
    """
    bytes(4 * _LARGEST_CHUNK)


class _Sleep(Struct):
    """While a small value is awaited, chunks that cannot end it need not wake the walk.

    No string holds a line break, so a bracket before one is surely a bracket. The value goes on
    while there are more of those than there are closing brackets, in strings or not.
    """

    opened: bytes
    closer: int
    depth: int
    most: int  # bytes, after which the value is measured anyway
    missed: bytes = b""


class Window:
    """Owns the bytes, and the position of the walk in them.

    `_data[0]` is byte `_base` of the stream as UTF-8, and `_queue` is what follows `_data`.
    Always `0 <= _pos <= len(_data)`, and `_data[:_pos]` is used up. Any wait may drop that part,
    so across a wait a place is kept as a distance `ahead` of the position, never as an index.
    """

    def __init__(
        self, sizes: Sizes, *, never_blocks: bool = False, start: int = 0, is_utf8: bool = False
    ) -> None:
        """`start` is the offset of the first byte that will be added."""
        self.text = Utf8Stream("utf-8" if is_utf8 else "")
        self.sizes = sizes
        self._never_blocks = never_blocks
        self._data, self._pos, self._base = b"", 0, start
        self._queue: deque[bytes | memoryview] = deque()
        self._is_closed = False  # no chunk will be added
        self._has_ended = False  # and `_data` has the last of them
        self._unfinished_until = 0  # a scan has shown that the awaited value goes on to this offset
        self._finder: EndFinder | None = None  # that scan, which goes on after each measuring
        self._comes_in_drips = False  # as the latest chunk was tiny
        self._sleep: _Sleep | None = None
        # Up to Python 3.11 the recursion limit is all that keeps a decoder on its stack.
        self._depth_guard = Nesting() if sys.getrecursionlimit() > MAX_DEPTH else None

    def add(self, chunk: bytes) -> bool:
        """Queue a chunk. False if it cannot end the wait."""
        self._comes_in_drips = len(chunk) < _TINY_CHUNK
        if sleep := self._sleep:
            missed = sleep.missed = sleep.missed + chunk
            if len(missed) < sleep.most and (
                sleep.closer not in chunk
                or sleep.depth + missed.count(sleep.opened) > missed.count(sleep.closer)
            ):
                return False
            chunk, self._sleep = missed, None
        if len(chunk) >= _LARGEST_CHUNK // 4:
            _keep_heap()
        if len(chunk) <= _LARGEST_CHUNK:
            self._queue.append(chunk)
        else:
            view, size = memoryview(chunk), _LARGEST_CHUNK
            self._queue += [view[at : at + size] for at in range(0, len(view), size)]
        return True

    def close(self) -> None:
        if sleep := self._sleep:
            self._sleep = None
            self.add(sleep.missed)
        self._is_closed = True

    def stop_reading_ahead(self) -> None:
        self._never_blocks = False

    @property
    def offset(self) -> int:
        return self._base + self._pos

    @property
    def held(self) -> int:
        return len(self._data) - self._pos

    @property
    def has_ended(self) -> bool:
        return self._has_ended

    @property
    def may_read_ahead(self) -> bool:
        """Whether asking for more than is needed delays no match."""
        return self._never_blocks and not self._has_ended

    def contents(self) -> tuple[bytes, int, int]:
        """The bytes, the position in them, and the index before which no member is known to end."""
        return self._data, self._pos, self._unfinished_until - self._base

    def view(self, size: int) -> memoryview:
        return memoryview(self._data)[self._pos : self._pos + size]

    def advance(self, size: int) -> None:
        self._pos += size

    def enter(self) -> None:
        """Move past an opening bracket. What was waited for is that container, not its members."""
        self._pos += 1
        self._unfinished_until = 0

    def source_offset(self, offset: int) -> int:
        return self.text.source_offset(
            offset, memoryview(self._data)[max(offset - self._base, 0) :]
        )

    def release(self) -> None:
        """Let go of the used bytes, so that one giant item does not stay for the rest."""
        self._base += self._pos
        if self._pos:
            self._data, self._pos, self._finder = self._data[self._pos :], 0, None

    def abandon(self) -> None:
        """Let go of everything, as an error that is kept would keep this window too."""
        self._base += self._pos
        self._data, self._pos, self._finder = b"", 0, None
        self._queue.clear()

    def _take(self) -> Waiting[bytes]:
        """The next chunk as UTF-8. It is empty at the end, and if reading ahead is stopped."""
        queue, was_reading_ahead = self._queue, self._never_blocks
        while True:
            if queue:
                if chunk := self.text.convert(bytes(queue.popleft())):
                    return (
                        self._guard_depth(self._depth_guard, chunk) if self._depth_guard else chunk
                    )
            elif self._is_closed:
                chunk = self.text.convert(b"", final=True)
                self._has_ended = not chunk
                return chunk
            elif was_reading_ahead and not self._never_blocks:
                return b""
            else:
                yield

    @staticmethod
    def _guard_depth(guard: Nesting, chunk: bytes) -> bytes:
        if guard.depth > MAX_DEPTH:
            raise RecursionError
        step = MAX_DEPTH // 4
        for start in range(0, len(chunk), step):
            guard.feed(chunk[start : start + step])
            if guard.depth > MAX_DEPTH:
                return chunk[: start + step]
        return chunk

    def gather(
        self, enough: int, is_last: Callable[[bytes], object] | None = None
    ) -> Waiting[bool]:
        """Add chunks up to the last one, or until `enough` is held. False if there are no more."""
        self.release()
        held = size = len(self._data)
        # A giant value grows in one buffer that becomes the bytes, so it is held only once.
        is_giant = held > self.sizes.recheck
        giant, chunks = (
            io.BytesIO(self._data if is_giant else b""),
            [] if is_giant else [self._data],
        )
        giant.seek(0, io.SEEK_END)
        self._data = b""
        while chunk := (yield from self._take()):
            chunks.append(chunk)
            size += len(chunk)
            if size > self.sizes.recheck:
                giant.writelines(chunks)
                chunks.clear()
            if (is_last and is_last(chunk)) or size >= enough:
                break
        self._data = b"".join(chunks) if chunks else giant.getvalue()
        return len(self._data) > held or not self._has_ended

    def next_byte(self) -> int | None:
        """Move past white space to the next byte, if that has arrived."""
        data, pos = self._data, self._pos
        if pos < len(data) and data[pos] in SPACES:
            self._pos = pos = SPACE.match(data, pos).end()  # type: ignore[union-attr]
        return data[pos] if pos < len(data) else None

    def await_byte(self) -> Waiting[int | None]:
        """Move past white space to the next byte, if the input has one."""
        while (byte := self.next_byte()) is None and (yield from self.gather(1)):
            pass
        return byte

    def measure(self, ahead: int, limit: int, *, may_end_input: bool = False) -> int | NoSize:
        """The size of the value `ahead` of the position. See `grammar.measure`."""
        start = self._pos + ahead
        scanned = self._unfinished_until - self._base - start
        if scanned > limit > _RECHECK_GROWTH * self.sizes.recheck:
            return OVERSIZE  # Measuring can take a copy, and this is too much to hold twice.
        ends = self._has_ended
        size = grammar.measure(self._data, start, limit, may_end_input=may_end_input and ends)
        return MALFORMED if size is INCOMPLETE and ends else size

    def await_value(self, ahead: int, limit: int, *, is_prompt: bool = False) -> Waiting[None]:
        """Wait until the unfinished value `ahead` of the position is worth measuring again.

        Unless `is_prompt`, a fault in a small value may go unnoticed until its closing byte comes.
        """
        self.release()
        held, sizes = len(self._data) - ahead, self.sizes
        self._unfinished_until = self._base + len(self._data) - LONGEST_TOKEN
        most = limit + 2 * LONGEST_TOKEN
        if self._never_blocks and held < sizes.recheck:
            # Measuring it again at twice the size costs less than a scan.
            yield from self.gather(ahead + min(2 * held, most))
        elif held <= sizes.remeasure:
            data, closer = self._data, CLOSERS.get(self._data[ahead])
            is_alert = is_prompt or self.text.is_transcoded or not self._comes_in_drips
            if closer and not (is_alert or self._queue):
                opened = data[ahead : ahead + 1] + b"\n"
                depth = data.count(opened, ahead) - data.count(closer, ahead)
                self._sleep = _Sleep(opened, closer, depth, min(sizes.remeasure, most) - held)
            self._data += yield from self._take()
        else:
            finder = self._finder
            if not finder or (finder.offset, finder.size) != (self._base + ahead, held):
                finder = self._finder = EndFinder(self._data, ahead, self._base + ahead)
            recheck = sizes.recheck if held < sizes.recheck else _RECHECK_GROWTH * held

            def is_last(chunk: bytes) -> bool:
                may_end = finder.may_end_in(chunk)
                self._unfinished_until += 0 if may_end else len(chunk)
                return may_end

            yield from self.gather(ahead + min(recheck, most), is_last)

    def skip_string(self) -> Waiting[bool]:
        """Move past the string at the position, holding none of it. If False, stop at its fault."""
        self._pos += 1
        while True:
            data, start = self._data, self._pos
            end = grammar.STRING_BODY.match(data, _skip_string_body(data, start)).end()  # type: ignore[union-attr]
            self._pos = end = end_of_utf8(data, start, end)
            if end < len(data) and data[end] == QUOTE:
                self._pos += 1
                return True
            if not _UNFINISHED_IN_STRING.fullmatch(data, end):
                return False
            if not (yield from self.gather(1)):
                self._pos = len(self._data)
                return False

    def skip_number(self, may_end_input: bool) -> Waiting[bool]:
        """Move past a number of any length, holding none of it. If False, stop at its fault."""
        while grammar.is_unfinished_scalar(self._data, self._pos, len(self._data)):
            # Two digits stand for any number of them.
            short = re.sub(rb"(?<=[0-9]{2})[0-9]+", b"", self._data[self._pos :])
            self._base += len(self._data) - len(short)
            self._data, self._pos = short, 0
            if not (yield from self.gather(1)):
                is_whole = may_end_input and grammar.NUMBER_OR_WORD.fullmatch(self._data)
                self._pos = len(self._data)
                return bool(is_whole)
        number = grammar.NUMBER_OR_WORD.match(self._data, self._pos)
        if number:
            self._pos = number.end()
        return bool(number)


def _skip_string_body(data: bytes, pos: int) -> int:
    """Get ahead of the regular expression, where a string goes on past `data`."""
    stop = data.rfind(b"\\", max(pos, len(data) - len(rb"\uffff")))
    stop = len(data) if stop < 0 else max(pos, len(data[:stop].rstrip(b"\\")))
    padded = b"".join((b'"', memoryview(data)[pos:stop], b" " * 2 * LONGEST_TOKEN))
    return stop if grammar.measure(padded, 0, len(padded)) is INCOMPLETE else pos
