"""Compressed streams, known by their first bytes and expanded a chunk at a time.

Blocking and async sources share this code. In a stream from an async source, an empty chunk means
"nothing has arrived yet", and every step passes it on to the caller, who then waits.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import IO

from streamparse._support.archives import SIGNATURE_SIZE, SIGNATURES, ArchiveError, format_of
from streamparse.errors import SourceError

# No JSON text starts with one of these bytes, so plain input never waits to be recognised.
SIGNATURE_STARTS = frozenset(start[0] for starts in SIGNATURES.values() for start in starts)
_UNSUPPORTED = {
    b"\x04\x22\x4d\x18": "lz4",
    b"\x1f\x9d": "compress (.Z)",
    b"7z\xbc\xaf": "7z",
    b"Rar!\x1a": "rar",
}
_UNSUPPORTED_STARTS = tuple(_UNSUPPORTED)
_TAR_MAGIC, _TAR_MAGIC_OFFSET = (b"ustar\x0000", b"ustar  \x00"), 257

# A compressed file that a server compresses again has two; an archive can contain itself.
MAX_LAYERS = 2


def expanded(
    stream: Iterator[bytes], file: IO[bytes] | None = None, *, keep_archive: bool = False
) -> Generator[bytes, None, None]:
    """Pass a stream on, decompressed if need be. `file` has the same bytes, and can seek.

    A zip archive gives its only file and a tar archive is refused, unless `keep_archive` is set.
    """
    return _expanded(stream, file, keep_archive, MAX_LAYERS)


def _expanded(
    stream: Iterator[bytes], file: IO[bytes] | None, keep_archive: bool, layers_left: int
) -> Generator[bytes, None, None]:
    head = b""
    for chunk in stream:
        head += chunk
        if not chunk:
            yield chunk
        elif head[0] not in SIGNATURE_STARTS or len(head) >= SIGNATURE_SIZE:
            break
    if not head:
        return
    name = format_of(head) if head[0] in SIGNATURE_STARTS else None
    if name is None or (keep_archive and (name == "zip" or is_tar(head))):
        if not keep_archive:
            refuse_unreadable(head)
        yield head
        del head, chunk
        yield from stream
        return
    if not layers_left:
        raise SourceError(f"the input is compressed more than {MAX_LAYERS} times over")
    if name == "zip":
        from streamparse._sources.zips import only_member

        inner = only_member(chain([head], stream), file)
    else:
        from streamparse._sources.decompressors import decompressed

        inner = decompressed(name, chain([head], stream))
    with closing(inner):
        yield from _expanded(inner, None, keep_archive, layers_left - 1)


def is_tar(head: bytes) -> bool:
    return head.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET)


def refuse_unreadable(head: bytes) -> None:
    """Name what would otherwise be reported as bad JSON, or passed over line by line."""
    if is_tar(head):
        raise ArchiveError("the input is a tar archive", "tar")
    if head.startswith(_UNSUPPORTED_STARTS):
        name = next(name for start, name in _UNSUPPORTED.items() if head.startswith(start))
        raise SourceError(f"the input is {name} data, which cannot be read: decompress it first")
