"""`achunks`: the chunks of a source that is read with `await`."""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Awaitable
from typing import Any, Protocol, TypeAlias

from streamparse._sources.compression import SIGNATURE_SIZE, SIGNATURE_STARTS, format_of
from streamparse._sources.pieces import CHUNK_SIZE, Piece, split
from streamparse._sources.responses import check_aiohttp, check_httpx, is_instance
from streamparse.errors import SourceError


class AsyncReadable(Protocol):
    def read(self, size: int, /) -> Awaitable[Piece]: ...


class AsyncResponse(Protocol):
    """A response of aiohttp or httpx."""

    def raise_for_status(self) -> object: ...


AsyncSource: TypeAlias = AsyncIterable[Piece] | AsyncReadable | AsyncResponse


async def achunks(source: AsyncSource) -> AsyncGenerator[bytes, None]:
    """Yield an asynchronous source's bytes in chunks of at most 120 KiB, as they arrive.

    A source is an async iterable of `bytes` or `str`, an object with an async `read(size)`, or
    an aiohttp or httpx response, whose error status raises that library's own error. One chunk
    is held at a time, and the source stays open. Compressed data raises `SourceError`.
    """
    head: bytes | None = b""
    async for piece in _pieces(source):
        for chunk in split(piece):
            if head is not None:
                head += chunk
                if head[0] in SIGNATURE_STARTS and len(head) < SIGNATURE_SIZE:
                    continue
                if name := format_of(head):
                    raise SourceError(
                        f"the input is {name} data, and only blocking sources are decompressed: "
                        "read it with items or select, in a thread"
                    )
                chunk, head = head, None
            yield chunk
    if head:
        yield head


def _pieces(source: Any) -> AsyncIterable[object]:
    if is_instance(source, "httpx", "Response"):
        check_httpx(source)
        source = source.aiter_bytes()
    elif is_instance(source, "aiohttp", "ClientResponse"):
        check_aiohttp(source)
        source = source.content
    # `read` comes first: iterating a stream reader gives lines, and a document can be one line.
    if hasattr(source, "read"):
        return _Reads(source)
    if isinstance(source, AsyncIterable):
        return source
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
