"""The bodies of responses from async clients: httpx and aiohttp."""

import gc
import sys
import zlib
from collections.abc import AsyncIterator, Iterable
from typing import Any

from streamparse._sources.bodies import already_read, check_is_whole, encodings
from streamparse._sources.clients import check_httpx, kept_by_httpx
from streamparse._sources.pieces import CHUNK_SIZE
from streamparse._sources.responses import is_instance
from streamparse._support.archives import zstd_module
from streamparse.errors import TruncatedError


def open_body(response: Any) -> tuple[Any, list[str]]:
    """An async source of the body, and the encodings that are still on it."""
    if is_instance(response, "httpx", "Response"):
        check_httpx(response)
        if response.is_stream_consumed:
            return _Kept(kept_by_httpx(response)), []
        return response.aiter_raw(), encodings(response.headers)
    if is_instance(response, "aiohttp", "StreamReader"):
        return _AiohttpBody(response), []
    _check_aiohttp(response)
    content = response.content
    # aiohttp decodes as the bytes arrive, unless told not to or the header names several.
    is_decoded = getattr(content, "total_compressed_bytes", 0) is not None
    applied = encodings(response.headers)
    if is_decoded and response.headers.get("Content-Encoding", "").lower() in ("deflate", "br"):
        applied = []
    if response._body is not None:
        return _Kept([response._body]), applied
    if content.at_eof() and content.total_bytes:
        raise already_read(response.url)
    return _AiohttpBody(content), applied


def _check_aiohttp(response: Any) -> None:
    """As `raise_for_status`, which would quote the query, and let a redirect pass for data."""
    if not 200 <= response.status < 300:
        url = response.url.with_user(None).with_query(None)
        raise sys.modules["aiohttp"].ClientResponseError(
            sys.modules["aiohttp"].RequestInfo(url, response.method, {}, url),
            (),
            status=response.status,
            message=response.reason,
            headers=response.headers,
        )
    check_is_whole(response.url, response.status, response.headers, response.request_info.headers)


class _Kept(AsyncIterator[bytes]):
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = iter(pieces)

    async def __anext__(self) -> bytes:
        if piece := next(self._pieces, b""):
            return piece
        raise StopAsyncIteration


class _AiohttpBody:
    """aiohttp does not check that a body that it decodes was whole, so we ask its decoder.

    Only its parser, which is compiled, holds that, and only until the body has all arrived.
    """

    def __init__(self, content: Any) -> None:
        self._content = content
        parser = getattr(getattr(content, "_protocol", None), "_parser", None)
        held = [
            *gc.get_referents(parser),
            getattr(getattr(parser, "_payload_parser", 0), "payload", 0),
        ]
        self._decoder: Any = next(
            (each for each in held if getattr(each, "out", None) is content), None
        )

    async def read(self, size: int) -> bytes:
        piece: bytes = await self._content.read(size)
        if not piece and self._decoder and self._content.total_bytes:
            decoder, self._decoder = self._decoder, None
            if not _saw_the_end(decoder.decompressor, decoder.encoding.lower()):
                message = f"the {decoder.encoding} data is cut short"
                raise TruncatedError(message, self._content.total_bytes)
        return piece


def _saw_the_end(decompressor: Any, encoding: str) -> bool:
    if encoding == "br":
        return bool(decompressor._obj.is_finished())
    if getattr(decompressor, "eof", False) or getattr(getattr(decompressor, "_obj", 0), "eof", 0):
        return True
    # At the end of a member, aiohttp starts afresh. Only then can it decode another.
    probe = b"probe"
    member = zstd_module().compress(probe) if encoding == "zstd" else zlib.compress(probe, wbits=31)
    try:
        return bool(decompressor.decompress_sync(member, CHUNK_SIZE) == probe)
    except Exception:  # Each of the libraries that aiohttp can use has its own.
        return False
