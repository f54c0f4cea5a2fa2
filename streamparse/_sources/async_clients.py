"""The bodies of responses from async clients: httpx and aiohttp."""

import gc
import sys
import zlib
from collections.abc import Iterable
from typing import Any

from streamparse._sources.bodies import already_read, check_is_whole, encodings
from streamparse._sources.clients import check_httpx, kept_by_httpx
from streamparse._sources.pieces import CHUNK_SIZE
from streamparse._sources.responses import is_instance
from streamparse._support.archives import format_of, zstd_module
from streamparse.errors import TruncatedError

_LARGEST_RECOMPRESSED = 4 * 1024 * 1024
_USUAL_LEVELS = (6, 1, 9)
_CANNOT_BE_CHECKED = (
    "aiohttp decompressed the body without checking that it was whole (pass auto_decompress=False "
    "to its session, so that it can be checked), and it may be cut short"
)


def open_body(response: Any, *, is_one_document: bool) -> tuple[Any, list[str]]:
    """An async source of the body, and the encodings that are still on it."""
    if is_instance(response, "httpx", "Response"):
        check_httpx(response)
        if response.is_stream_consumed:
            return _Kept(kept_by_httpx(response)), []
        return response.aiter_raw(), encodings(response.headers)
    if is_instance(response, "aiohttp", "StreamReader"):
        if response.at_eof() and response.total_bytes:
            raise already_read(None)
        return _AiohttpBody(response, response, "", is_one_document), []
    _check_aiohttp(response)
    content = response.content
    # aiohttp decodes as the bytes arrive, unless told not to or the header names several.
    is_decoded = getattr(content, "total_compressed_bytes", 0) is not None
    applied = encodings(response.headers)
    label = response.headers.get("Content-Encoding", "").lower()
    if is_decoded and label in ("deflate", "br"):
        applied = []
    if response._body is None and content.at_eof() and content.total_bytes:
        raise already_read(response.url)
    body = content if response._body is None else _Kept([response._body])
    return _AiohttpBody(body, content, label, is_one_document), applied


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


class _Kept:
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = iter(pieces)

    async def read(self, size: int) -> bytes:
        return next(self._pieces, b"")


class _AiohttpBody:
    """aiohttp does not check that a body that it decodes was whole, so we ask its decoder.

    Only its parser, which is compiled, holds that, and only until the body has all arrived. After
    that the body is trusted only if its content would show a cut, or its size shows none.
    """

    def __init__(self, body: Any, content: Any, label: str, is_one_document: bool) -> None:
        self._body = body
        self._content = content
        self._label = label
        self._shows_a_cut = is_one_document or label == "deflate"  # That one aiohttp checks.
        self._is_at_start = True
        self._decoded: list[bytes] = []
        parser = getattr(getattr(content, "_protocol", None), "_parser", None)
        held = [
            *gc.get_referents(parser),
            getattr(getattr(parser, "_payload_parser", 0), "payload", 0),
        ]
        self._decoder: Any = next(
            (each for each in held if getattr(each, "out", None) is content), None
        )

    async def read(self, size: int) -> bytes:
        piece: bytes = await self._body.read(size)
        if self._is_at_start and format_of(piece):
            self._shows_a_cut = True  # It is still compressed, and we check what we decompress.
        self._is_at_start = False
        if self._decoder is None and not self._shows_a_cut and self._is_small_gzip():
            self._decoded.append(piece)
        if not piece and self._was_decoded():
            self._check_end()
        return piece

    def _was_decoded(self) -> bool:
        # Before 3.13, aiohttp did not count what it decoded.
        is_labelled = self._label in ("gzip", "br", "zstd") and self._content.total_bytes
        return bool(getattr(self._content, "total_compressed_bytes", self._decoder or is_labelled))

    def _is_small_gzip(self) -> bool:
        return self._label == "gzip" and self._content.total_bytes <= _LARGEST_RECOMPRESSED

    def _has_the_size_of_a_whole_one(self) -> bool:
        """Most servers use zlib, so a whole body compresses again to the very size that came."""
        size, text = getattr(self._content, "total_compressed_bytes", 0), b"".join(self._decoded)
        return self._is_small_gzip() and any(
            len(zlib.compress(text, level, wbits=31)) == size for level in _USUAL_LEVELS
        )

    def _check_end(self) -> None:
        decoder, size = self._decoder, self._content.total_bytes
        if decoder is None:
            if not (self._shows_a_cut or self._has_the_size_of_a_whole_one()):
                raise TruncatedError(_CANNOT_BE_CHECKED, size)
        elif not _saw_the_end(decoder.decompressor, decoder.encoding.lower()):
            raise TruncatedError(f"the {decoder.encoding} data is cut short", size)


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
