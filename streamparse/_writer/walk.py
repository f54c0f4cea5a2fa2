"""A value of any size to chunks: enter what is large or lazy, and encode the rest in batches."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

from msgspec import Raw

from streamparse._writer.convert import ARRAYS, convert_other, converter
from streamparse._writer.gauge import ROOM
from streamparse._writer.lazy import Object
from streamparse._writer.pieces import PieceEncoder
from streamparse.errors import EncodeError

CHUNK_SIZE = 64 * 1024
MAX_DEPTH = 1024  # No Python decoder reads deeper, and `default` may never stop nesting.

_BATCH_SIZE = 32 * 1024
_MAX_BATCH_COUNT = 1024  # orjson reserves some hundreds of bytes for each item of a list.
_MAX_CONVERSIONS = 32
# After this many small members in a row that no batch would take, stop trying batches.
_MAX_AWKWARD_MEMBERS = 64
# An iterator with few members is usually a document's outline, and any member may be huge.
# Later members are taken for records, and gauged only after one has turned out to be large.
_GAUGED_MEMBERS = 16
_SCALARS = frozenset({str, int, float, bool, type(None), Raw})


class _Member(NamedTuple):
    """A member that could not be encoded in one piece."""

    step: Any
    value: Any


_Frame: TypeAlias = Iterator[bytes | _Member]
"""Writes one value. It adds to the walk's buffer while that has room, and yields the rest."""


class Walk:
    """Writes one document. A stack of frames takes the place of recursion, and gives the path."""

    def __init__(self, encoder: PieceEncoder) -> None:
        self._encoder = encoder
        self._buffer = bytearray()
        self._sent = 0
        self._entered: list[_Member] = []
        self._entered_ids: set[int] = set()

    def chunks(self, value: Any, *, lines: bool = False) -> Generator[bytes, None, None]:
        buffer = self._buffer
        frames = [self._lines(value) if lines else self._document(value)]
        self._entered_ids.add(id(value))
        try:
            while frames:
                piece = next(frames[-1], None)
                if piece is None:
                    frames.pop()
                    if frames:
                        self._entered_ids.remove(id(self._entered.pop().value))
                elif isinstance(piece, _Member):
                    frames.append(self._enter(piece))
                elif len(piece) >= CHUNK_SIZE:
                    if buffer:
                        yield self._take()
                    self._sent += len(piece)
                    yield piece
                else:
                    buffer += piece
                    if len(buffer) >= CHUNK_SIZE:
                        yield self._take()
        except EncodeError as error:
            steps = (step if type(step) is int else str(step) for step, _ in self._entered)
            raise EncodeError(error.reason, (*steps, *error.path)) from error.__cause__
        if buffer:
            yield self._take()

    def _take(self) -> bytes:
        chunk = bytes(self._buffer)
        self._buffer.clear()
        self._sent += len(chunk)
        return chunk

    def _position(self) -> int:
        return self._sent + len(self._buffer)

    def _enter(self, member: _Member) -> _Frame:
        if len(self._entered) >= MAX_DEPTH:
            del self._entered[8:]
            raise EncodeError(f"a value is nested more than {MAX_DEPTH} levels deep")
        self._entered.append(member)
        if id(member.value) in self._entered_ids:
            raise EncodeError("a value contains itself")
        self._entered_ids.add(id(member.value))
        return self._value(member.value, len(self._entered))

    def _document(self, value: Any) -> _Frame:
        text = self._encoder.encode_if_small(value, 0)
        return self._value(value, 0) if text is None else iter([text])

    def _lines(self, values: Any) -> _Frame:
        if isinstance(values, Mapping | Object | str | bytes) or not isinstance(values, Iterable):
            raise TypeError(
                f"lines=True writes each item of a list or an iterator, and got "
                f"{type(values).__qualname__}: for one line, pass [value]"
            )
        if (yield from self._lazy_members(iter(values), b"", b"\n", 0, named=False)):
            yield b"\n"

    def _value(self, value: Any, depth: int) -> _Frame:
        value = self._convert(value)
        if type(value) in _SCALARS:
            yield from self._scalar(value)
            return
        encoder = self._encoder
        named = isinstance(value, dict | Object)
        members = self._pairs(value) if named else iter(value)
        yield b"{" if named else b"["
        if isinstance(value, (dict, *ARRAYS)):
            filled = yield from self._stored_members(members, depth, named=named)
        else:
            margin = encoder.newline(depth + 1)
            filled = yield from self._lazy_members(
                members, margin, b"," + margin, depth + 1, named=named
            )
        yield (encoder.newline(depth) if filled else b"") + (b"}" if named else b"]")

    def _convert(self, value: Any) -> Any:
        for _ in range(_MAX_CONVERSIONS):
            if type(value) in _SCALARS:
                return value
            convert = converter(type(value))
            converted = convert(value) if convert else convert_other(value, self._encoder.default)
            if convert and converted is value:
                return value
            value = converted
        raise EncodeError(f"default= keeps returning values of type {type(value).__qualname__}")

    def _scalar(self, value: Any) -> _Frame:
        if isinstance(value, str) and len(value) > CHUNK_SIZE:
            yield b'"'
            for start in range(0, len(value), CHUNK_SIZE):
                yield self._encoder.encode_scalar(value[start : start + CHUNK_SIZE])[1:-1]
            yield b'"'
        else:
            yield self._encoder.encode_scalar(value)

    def _pairs(self, value: dict[Any, Any] | Object) -> Iterator[tuple[Any, Any]]:
        members = value.pairs if isinstance(value, Object) else value
        if not isinstance(members, Mapping):
            return iter(members)
        if not self._encoder.sort_keys:
            return iter(members.items())
        try:
            return ((name, members[name]) for name in sorted(members))
        except TypeError as error:
            raise EncodeError(f"cannot sort the names ({error})") from None

    def _stored_members(
        self, members: Iterator[Any], depth: int, *, named: bool
    ) -> Generator[bytes | _Member, None, bool]:
        """Write members that are all in memory, many to a call. Return whether there were any."""
        encoder = self._encoder
        closing = len(encoder.newline(depth)) + 1
        waiting: list[Any] = []
        margin = encoder.newline(depth + 1)
        written, count, awkward = 0, 16, 0
        while awkward < _MAX_AWKWARD_MEMBERS:
            waiting += islice(members, max(count - len(waiting), 0))
            if not waiting:
                return written > 0
            batch = waiting[:count]
            text = encoder.encode_if_small(dict(batch) if named else batch, depth)
            if text is None and len(batch) > 1:
                count = max(len(batch) // 4, 1)
                continue
            if written:
                self._buffer += b","
            if text is not None:
                yield text[1:-closing]
                count = max(min(count * _BATCH_SIZE // len(text), count * 4, _MAX_BATCH_COUNT), 1)
                awkward = 0
            else:
                step, value = batch[0] if named else (written, batch[0])
                began = self._position()
                yield margin + encoder.encode_name(step) if named else margin
                yield _Member(step, value)
                awkward = awkward + 1 if self._position() - began < ROOM else 0
            written += len(batch)
            del waiting[: len(batch)]
        rest, lead = chain(waiting, members), b"," + margin
        yield from self._lazy_members(rest, lead, lead, depth + 1, named=named, start=written)
        return True

    def _lazy_members(
        self,
        members: Iterator[Any],
        first: bytes,
        between: bytes,
        depth: int,
        *,
        named: bool,
        start: int = 0,
    ) -> Generator[bytes | _Member, None, bool]:
        """Write each member before taking the next. Return whether there were any.

        Batches would be wrong here: a generator may refill one dict for every item, and asking
        `itertools.groupby` for a group empties the one before.
        """
        encoder, buffer = self._encoder, self._buffer
        numbered = enumerate(members, start)
        unrolled = not named and encoder.indent is None
        lead, filled, gauged = first, False, _GAUGED_MEMBERS
        while True:
            if unrolled and not gauged:
                if not (stop := encoder.fill(buffer, CHUNK_SIZE, numbered, lead)):
                    return filled
                step, value, text = stop
            else:
                if not (member := next(numbered, None)):
                    return filled
                step, value = member
                if named:
                    step, value = _pair(value)
                    lead += encoder.encode_name(step)
                text = (encoder.encode_if_small if gauged else encoder.encode)(value, depth)
                gauged = max(gauged - 1, 0)
            buffer += lead
            lead, filled = between, True
            if text is not None and len(buffer) + len(text) < CHUNK_SIZE:
                buffer += text
                continue
            began = self._position()
            yield _Member(step, value) if text is None else text
            if self._position() - began > ROOM:
                gauged = max(gauged, 1)


def _pair(member: Any) -> tuple[Any, Any]:
    if isinstance(member, tuple | list) and len(member) == 2:
        return member[0], member[1]
    raise EncodeError(f"an Object needs (name, value) pairs, and got {type(member).__qualname__}")
