"""One loop for every compression format: bounded output, and no cut or damage unnoticed."""

import zlib
from collections.abc import Callable, Generator, Iterator
from typing import Any, Protocol

from streamparse._sources.pieces import CHUNK_SIZE, split
from streamparse._support.archives import SIGNATURES, zstd_module
from streamparse.errors import SourceError, TruncatedError

try:
    from isal import isal_zlib as fast_zlib  # Twice as fast, but not built for every processor.
except ImportError:
    fast_zlib = zlib  # type: ignore[misc]

_GZIP = 31  # zlib's `wbits` for a gzip header and the largest window
_GZIP_EXTRA, _GZIP_NAME = 4, 8  # flags in the header's fourth byte
_HEAD_SIZE = 6  # Enough to know a signature, and to choose a decompressor.
# How a later member of a file may start. zstd has sixteen kinds of frame that readers skip.
_MEMBER_STARTS = SIGNATURES | {
    "zstd": (*SIGNATURES["zstd"], *(bytes([0x50 + n]) + b"\x2a\x4d\x18" for n in range(16)))
}


class _Decompressor(Protocol):
    """The interface of `bz2.BZ2Decompressor`, which keeps the input that it has not used yet."""

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...


def decompressed(name: str, stream: Iterator[bytes]) -> Generator[bytes, None, None]:
    """Expand all the members of a stream. Whatever has arrived is yielded before more is asked."""
    members = _Members(name)
    for data in stream:
        if data:
            yield from _joined(members.feed(data))
        else:
            yield data
    yield from members.finish()


class _Members:
    """A compressed file is one member or several, back to back, and perhaps padding."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._member: _Decompressor | None = None  # None between two members
        self._head = b""  # The start of a member, while it is too short to tell.
        self._is_first = True
        self._offset = 0

    def feed(self, data: bytes, *, is_last: bool = False) -> Iterator[bytes]:
        while data:
            if self._member is None:
                data = self._head + data if self._is_first else (self._head + data).lstrip(b"\0")
                self._check_start(data)
                if len(data) < _HEAD_SIZE and not is_last:
                    self._head = data
                    return
                self._head, self._is_first = b"", False
                self._member = _DECOMPRESSORS[self._name](data)
            member = self._member
            while not member.eof:
                try:
                    chunk = member.decompress(data, CHUNK_SIZE)
                except MemoryError:
                    raise
                except Exception as error:  # Each has its own types. bzip2's is a bare OSError.
                    raise SourceError(f"the {self._name} data is damaged: {error}") from error
                if not chunk and not member.eof:
                    return
                data = b""
                self._offset += len(chunk)
                yield from split(chunk)
            self._member, data = None, member.unused_data

    def finish(self) -> Iterator[bytes]:
        head, self._head = self._head, b""
        yield from self.feed(head, is_last=True)
        if self._member is not None:
            raise TruncatedError(f"the {self._name} data is cut short", self._offset)

    def _check_start(self, data: bytes) -> None:
        if self._is_first or not data:
            return
        starts = _MEMBER_STARTS.get(self._name, ())
        if not any(start.startswith(data[: len(start)]) for start in starts):
            raise SourceError(
                f"there are other bytes after the end of the {self._name} data, whose "
                f"{self._offset} bytes of content were all read: "
                "something was appended, or a later part is damaged"
            )


def _joined(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Some logs have a member for each line, and the reader is slow on chunks that small."""
    pending = b""
    try:
        for chunk in chunks:
            if len(pending) + len(chunk) > CHUNK_SIZE // 8 and pending:
                yield pending
                pending = b""
            if len(chunk) > CHUNK_SIZE // 8:
                yield chunk
            else:
                pending += chunk
    except SourceError:
        yield from split(pending)
        raise
    yield from split(pending)


class _Zlib:
    def __init__(self, inflater: Any) -> None:
        self._inflater = inflater
        self.eof = False
        self.unused_data = b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        inflater = self._inflater
        chunk: bytes = inflater.decompress(data or inflater.unconsumed_tail, max_length)
        self.eof, self.unused_data = inflater.eof, inflater.unused_data
        return chunk


def _gzip(head: bytes) -> _Decompressor:
    # ISA-L fails on a header with more than a name in it, if that comes in two parts.
    flags, extra_size = head[3:4], int.from_bytes(head[10:12], "little")
    is_safe = flags in (b"\0", bytes([_GZIP_NAME])) or (
        flags == bytes([_GZIP_EXTRA]) and len(head) > 12 + extra_size
    )
    return _Zlib((fast_zlib if is_safe else zlib).decompressobj(_GZIP))


def _deflate(head: bytes) -> _Decompressor:
    """HTTP asks for zlib's header, and some servers leave it out."""
    has_header = head[0] & 0x0F == 8 and int.from_bytes(head[:2]) % 31 == 0
    return _Zlib(zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS))


def _bzip2(head: bytes) -> _Decompressor:
    import bz2

    return bz2.BZ2Decompressor()


def _xz(head: bytes) -> _Decompressor:
    import lzma

    return lzma.LZMADecompressor(lzma.FORMAT_XZ)


def _zstd(head: bytes) -> _Decompressor:
    zstd = zstd_module()
    window = zstd.DecompressionParameter.window_log_max  # The default refuses `zstd --long=31`.
    decompressor: _Decompressor = zstd.ZstdDecompressor(options={window: window.bounds()[1]})
    return decompressor


class _Brotli:
    """Clients ask for this encoding only where one of its packages is installed."""

    unused_data = b""

    def __init__(self, head: bytes) -> None:
        from importlib import import_module, util

        package = next(filter(util.find_spec, ("brotli", "brotlicffi")), None)
        self._brotli: Any = package and import_module(package).Decompressor()
        if not hasattr(self._brotli, "can_accept_more_data"):  # Before, output had no bound.
            raise SourceError("the body has Content-Encoding: br, which needs brotli 1.2 or later")
        self.eof = False

    def decompress(self, data: bytes, max_length: int) -> bytes:
        chunk: bytes = self._brotli.process(data, output_buffer_limit=max_length)
        self.eof = self._brotli.is_finished()
        return chunk


_DECOMPRESSORS: dict[str, Callable[[bytes], _Decompressor]] = {
    "gzip": _gzip,
    "deflate": _deflate,
    "bzip2": _bzip2,
    "xz": _xz,
    "zstd": _zstd,
    "br": _Brotli,
}
