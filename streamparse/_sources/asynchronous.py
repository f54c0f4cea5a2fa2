"""`achunks`: the chunks of a source that is read with `await`."""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Awaitable, Iterator
from contextlib import closing
from typing import Any, Protocol, TypeAlias

from streamparse._sources.blocking import Response
from streamparse._sources.compression import expanded
from streamparse._sources.pieces import CHUNK_SIZE, Piece, split
from streamparse._sources.responses import is_instance


class AsyncReadable(Protocol):
    def read(self, size: int, /) -> Awaitable[Piece]: ...


AsyncSource: TypeAlias = AsyncIterable[Piece] | AsyncReadable | Response

_BODIES = (("httpx", "Response"), ("aiohttp", "ClientResponse"), ("aiohttp", "StreamReader"))


def achunks(source: AsyncSource) -> AsyncGenerator[bytes, None]:
    """Yield an asynchronous source's bytes, decompressed, in chunks of at most 120 KiB.

    A source is an async iterable of `bytes` or `str`, an object with an async `read(size)`, or
    an aiohttp or httpx response, whose error status raises that library's own error. One chunk
    is held at a time, other tasks get turns between chunks, and the source stays open. Raises
    what `chunks` does for compressed data that is cut short or damaged. An aiohttp session needs
    `auto_decompress=False`, or a small compressed body cannot be checked, and raises too.
    """
    return read_async(source, is_one_document=False)


async def read_async(source: AsyncSource, *, is_one_document: bool) -> AsyncGenerator[bytes, None]:
    """`achunks`, for a caller who may know that JSON's own grammar will show a cut."""
    from streamparse._support.loops import let_others_run

    arrivals = _Arrivals()
    body: Iterator[bytes] = arrivals
    if any(is_instance(source, module, name) for module, name in _BODIES):
        from streamparse._sources.async_clients import open_body
        from streamparse._sources.bodies import decoded

        source, encodings = open_body(source, is_one_document=is_one_document)
        body = decoded(body, encodings)
    pieces = aiter(_pieces(source))
    since_turn = 0
    with closing(expanded(body)) as stream:
        for chunk in stream:
            if not chunk:
                try:
                    arrivals.add(await anext(pieces))
                except StopAsyncIteration:
                    arrivals.end()
                continue
            if since_turn >= CHUNK_SIZE:
                since_turn = 0
                await let_others_run()
            since_turn += len(chunk)
            yield chunk


class _Arrivals(Iterator[bytes]):
    """What has arrived, as a blocking stream. Where that would block, it gives an empty chunk."""

    def __init__(self) -> None:
        self._chunks: Iterator[bytes] = iter(())
        self._has_ended = False

    def add(self, piece: object) -> None:
        self._chunks = iter(split(piece))

    def end(self) -> None:
        self._has_ended = True

    def __next__(self) -> bytes:
        if self._has_ended:
            raise StopIteration
        return next(self._chunks, b"")


def _pieces(source: Any) -> AsyncIterable[object]:
    # `read` comes first: iterating a stream reader gives lines, and a document can be one line.
    if hasattr(source, "read"):
        return _Reads(source)
    if isinstance(source, AsyncIterable):
        return source
    if is_instance(source, "starlette.requests", "Request"):
        raise TypeError("a Request is not its body: pass request.stream()")
    raise _not_asynchronous(source)


class _Reads(AsyncIterator[object]):
    """Calls of `read`. Unlike an async generator, it needs no closing after an early exit."""

    def __init__(self, source: Any) -> None:
        self._source = source

    async def __anext__(self) -> object:
        pending = self._source.read(CHUNK_SIZE)
        if not isinstance(pending, Awaitable):
            raise _not_asynchronous(self._source)
        if piece := await pending:
            return piece
        raise StopAsyncIteration


def _not_asynchronous(source: object) -> TypeError:
    return TypeError(
        f"{type(source).__name__} is not an async iterable and has no async read: "
        "read it with items or select"
    )
