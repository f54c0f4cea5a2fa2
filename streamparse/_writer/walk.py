"""A value of any size to chunks: enter what is large or lazy, and encode the rest in batches."""

from collections.abc import AsyncIterable, Callable, Generator, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias, cast

from msgspec import Raw

from streamparse._writer.awaiting import AwaitedMembers, Wait
from streamparse._writer.convert import ARRAYS, NEEDS_AITERENCODE, converter
from streamparse._writer.foreign import is_any_model, is_table, table_error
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
# The views of `load`, and large arrays, yield their members from this as small dicts or lists.
_RUNS = "_streamparse_runs"
_has_runs: Callable[[type], bool] = lru_cache(512)(lambda kind: hasattr(kind, _RUNS))
_SCALARS = frozenset({str, int, float, bool, type(None), Raw})


class _Member(NamedTuple):
    """A member that could not be encoded in one piece."""

    step: Any
    value: Any


_Step: TypeAlias = bytes | _Member | Wait
_Frame: TypeAlias = Iterator[_Step]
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
        """For an encoder that cannot await, so that every step is a chunk."""
        return cast(Generator[bytes, None, None], self.steps(value, lines=lines))

    def steps(self, value: Any, *, lines: bool) -> Generator[bytes | Wait, None, None]:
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
                elif isinstance(piece, Wait):
                    yield piece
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
        members: Iterator[Any] | AwaitedMembers
        if self._encoder.is_awaited(values):
            members = AwaitedMembers(values)
        else:
            _check_has_rows(values)
            runs = _runs_of(values)
            members = iter(values) if runs is None else chain.from_iterable(runs)
        if (yield from self._lazy_members(members, b"", b"\n", 0, named=False)):
            yield b"\n"

    def _value(self, value: Any, depth: int) -> _Frame:
        value = self._convert(value)
        if type(value) in _SCALARS:
            yield from self._scalar(value)
            return
        encoder = self._encoder
        named = isinstance(value, Mapping | Object)
        yield b"{" if named else b"["
        if not (named and encoder.sort_keys) and (runs := _runs_of(value)) is not None:
            filled = yield from self._runs(runs, depth, named=named)
        elif issubclass(type(value), (dict, *ARRAYS)):
            members = self._pairs(value) if named else iter(value)
            filled = yield from self._stored_members(members, depth, named=named)
        else:
            margin = encoder.newline(depth + 1)
            filled = yield from self._lazy_members(
                self._members(value, named), margin, b"," + margin, depth + 1, named=named
            )
        yield (encoder.newline(depth) if filled else b"") + (b"}" if named else b"]")

    def _members(self, value: Any, named: bool) -> Iterator[Any] | AwaitedMembers:
        members: Any = value.pairs if isinstance(value, Object) else value
        if self._encoder.is_awaited(members):
            return AwaitedMembers(members)
        if isinstance(members, AsyncIterable) and not isinstance(members, Iterable):
            raise EncodeError(NEEDS_AITERENCODE)
        return self._pairs(members) if named else iter(members)

    def _convert(self, value: Any) -> Any:
        for _ in range(_MAX_CONVERSIONS):
            if type(value) in _SCALARS:
                return value
            convert = converter(type(value))
            if _has_runs(type(value)) or (not convert and self._encoder.is_awaited(value)):
                return value
            converted = convert(value) if convert else self._encoder.conversions.final(value)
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

    def _pairs(self, members: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        if not isinstance(members, Mapping):
            return iter(members)
        if not self._encoder.sort_keys:
            return iter(members.items())
        try:
            return ((name, members[name]) for name in sorted(members))
        except TypeError as error:
            raise EncodeError(f"cannot sort the names ({error})") from None

    def _runs(
        self, runs: Iterator[Any], depth: int, *, named: bool
    ) -> Generator[_Step, None, bool]:
        """Write the members of many small dicts or lists as those of one."""
        closing = len(self._encoder.newline(depth)) + 1
        written = 0
        for run in runs:
            text = self._encoder.encode_if_small(run, depth)
            if text is None:
                members = iter(run.items() if named else run)
                yield from self._stored_members(members, depth, named=named, written=written)
            else:
                if written:
                    self._buffer += b","
                yield text[1:-closing]
            written += len(run)
        return written > 0

    def _stored_members(
        self, members: Iterator[Any], depth: int, *, named: bool, written: int = 0
    ) -> Generator[_Step, None, bool]:
        """Write members that are all in memory, many to a call. Return whether there were any."""
        encoder = self._encoder
        closing = len(encoder.newline(depth)) + 1
        waiting: list[Any] = []
        margin = encoder.newline(depth + 1)
        count, awkward = 16, 0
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
        members: Iterator[Any] | AwaitedMembers,
        first: bytes,
        between: bytes,
        depth: int,
        *,
        named: bool,
        start: int = 0,
    ) -> Generator[_Step, None, bool]:
        """Write each member before taking the next. Return whether there were any.

        Batches would be wrong here: a generator may refill one dict for every item, and asking
        `itertools.groupby` for a group empties the one before.
        """
        encoder, buffer = self._encoder, self._buffer
        awaited = members if isinstance(members, AwaitedMembers) else None
        numbered = enumerate(() if isinstance(members, AwaitedMembers) else members, start)
        unrolled = not named and encoder.indent is None
        lead, filled, gauged = first, False, _GAUGED_MEMBERS
        while True:
            if unrolled and not gauged:
                if awaited:
                    stop = yield from awaited.fill(encoder, buffer, CHUNK_SIZE, lead)
                else:
                    stop = encoder.fill(buffer, CHUNK_SIZE, numbered, lead)
                if not stop:
                    return filled
                step, value, text = stop
            else:
                member = (yield from awaited.take()) if awaited else next(numbered, None)
                if not member:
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


def _runs_of(value: Any) -> Iterator[Any] | None:
    return getattr(value, _RUNS)() if _has_runs(type(value)) else None


def _check_has_rows(values: Any) -> None:
    """Refuse what can be looped over, but gives its names or its characters."""
    kind = type(values)
    if is_table(kind):
        raise TypeError(table_error(kind))
    if isinstance(values, AsyncIterable) and not isinstance(values, Iterable):
        raise TypeError(NEEDS_AITERENCODE)
    is_one_value = isinstance(values, Mapping | Object | str | bytes | bytearray | memoryview)
    if is_one_value or is_any_model(kind) or not isinstance(values, Iterable):
        raise TypeError(
            f"lines=True writes each item of a list or an iterator, and got "
            f"{kind.__qualname__}: for one line, pass [value]"
        )


def _pair(member: Any) -> tuple[Any, Any]:
    if isinstance(member, tuple | list) and len(member) == 2:
        return member[0], member[1]
    raise EncodeError(f"an Object needs (name, value) pairs, and got {type(member).__qualname__}")
