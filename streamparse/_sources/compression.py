"""Compressed streams, known by their first bytes and expanded a chunk at a time."""

import io
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from typing import IO, Any

from streamparse._sources.pieces import CHUNK_SIZE
from streamparse.errors import SourceError, TruncatedError

_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bzip2",
    b"\xfd7zXZ\x00": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # the skippable frame that pzstd writes first
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",  # with no members
}
_XOPEN_FORMATS = {"gzip": "gz", "bzip2": "bz2", "xz": "xz", "zstd": "zst"}

# No JSON text starts with one of these bytes, so plain input never waits to be recognised.
SIGNATURE_STARTS = frozenset(signature[0] for signature in _SIGNATURES)
SIGNATURE_SIZE = max(map(len, _SIGNATURES))

_TAR_MAGIC, _TAR_MAGIC_OFFSET = (b"ustar\x0000", b"ustar  \x00"), 257

# A compressed file that a server compresses again has two; an archive can contain itself.
_MAX_LAYERS = 2


def format_of(head: bytes) -> str | None:
    """Name the compression of a stream that starts with these bytes."""
    return next((name for start, name in _SIGNATURES.items() if head.startswith(start)), None)


def expanded(
    stream: Iterator[bytes], file: IO[bytes] | None = None, start: int = 0, layers: int = 0
) -> Generator[bytes, None, None]:
    """Pass a stream on, decompressed if need be. It is `file` from `start`, if that can seek."""
    head = next(stream, b"")
    if not head:
        return
    if head[0] in SIGNATURE_STARTS:
        while len(head) < SIGNATURE_SIZE and (more := next(stream, b"")):
            head += more
        if name := format_of(head):
            if layers == _MAX_LAYERS:
                raise SourceError(f"the input is compressed more than {_MAX_LAYERS} times over")
            inner = _expand(name, chain([head], stream), file)
            if name == "gzip" and file:
                inner = _up_to_the_cut(inner, file, start)
            with closing(inner):
                yield from expanded(inner, layers=layers + 1)
            return
    if layers and head.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET):
        raise SourceError("the input is a tar archive: pass tarfile.open(...).extractfile(name)")
    yield head
    yield from stream


class _ChunkFile(io.RawIOBase):
    """Chunks as the file that a decompressor reads. It remembers how they ended."""

    def __init__(self, stream: Iterator[bytes]) -> None:
        self._stream = stream
        self._rest = memoryview(b"")
        self.ended = False
        self.failure: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            try:
                self._rest = memoryview(next(self._stream, b""))
            except Exception as failure:
                self.failure = failure
                raise
            self.ended = not self._rest
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size


def _expand(
    name: str, stream: Iterator[bytes], file: IO[bytes] | None
) -> Generator[bytes, None, None]:
    compressed = _ChunkFile(stream)
    offset = 0
    with ExitStack() as opened:
        if name == "zip":
            plain = _open_only_member(file or _spool(stream, opened), opened)
        else:
            plain = opened.enter_context(_open_stream(name, compressed, live=file is None))
        try:
            while chunk := plain.read1(CHUNK_SIZE):
                offset += len(chunk)
                yield chunk
        except Exception as error:
            if error is compressed.failure:
                raise
            if isinstance(error, EOFError):
                raise TruncatedError(f"the {name} data is cut short", offset) from error
            # Each decompressor has error types of its own, and bzip2's is a bare OSError.
            raise SourceError(f"the {name} data is damaged: {error}") from error
    # The bzip2, xz and zstd readers take a damaged later stream for the end of the file.
    if name != "zip" and not compressed.ended:
        raise SourceError(f"the {name} data is damaged after {offset} bytes of content")


def _up_to_the_cut(
    fast: Generator[bytes, None, None], file: IO[bytes], start: int
) -> Generator[bytes, None, None]:
    """The fast gzip reader drops its last buffer at a cut, so the slow one reads that again.

    The last lines of a log whose writer was killed are the ones that its reader wants.
    """
    try:
        yield from fast
        return
    except TruncatedError as cut:
        delivered = cut.offset
    file.seek(start)
    for chunk in _expand("gzip", iter(partial(file.read, CHUNK_SIZE), b""), None):
        if delivered < len(chunk):
            yield chunk[max(delivered, 0) :]
        delivered -= len(chunk)


def _open_stream(name: str, compressed: Any, *, live: bool) -> Any:
    if name == "gzip" and live:
        # xopen's gzip reader is faster, but holds back what has arrived until its buffer is full.
        import gzip

        return gzip.GzipFile(fileobj=compressed)
    from xopen import xopen

    return xopen(compressed, "rb", threads=0, format=_XOPEN_FORMATS[name])


def _spool(stream: Iterator[bytes], opened: ExitStack) -> IO[bytes]:
    """Put a stream on disk: a zip file's table of contents is at its end."""
    from tempfile import TemporaryFile

    file = opened.enter_context(TemporaryFile())  # noqa: SIM115
    file.writelines(stream)
    return file


def _open_only_member(file: IO[bytes], opened: ExitStack) -> Any:
    import zipfile

    try:
        archive = opened.enter_context(zipfile.ZipFile(file))
        members = [
            member
            for member in archive.infolist()
            # macOS adds a folder of metadata to the archives that it makes.
            if not member.is_dir() and not member.filename.startswith("__MACOSX/")
        ]
        if len(members) != 1:
            names = "".join(f", {member.filename!r}" for member in members[:5])
            raise SourceError(
                f"a zip source must hold one file, and this one holds {len(members)}{names}: "
                "pass zipfile.ZipFile(...).open(name)"
            )
        # zipfile expands the other methods with no bound on memory.
        if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise SourceError("the zip member is neither stored nor deflated: unzip it first")
        return opened.enter_context(archive.open(members[0].filename))
    except (zipfile.BadZipFile, RuntimeError) as error:  # RuntimeError: it needs a password
        raise SourceError(f"the zip data is cut short, damaged or locked: {error}") from error
