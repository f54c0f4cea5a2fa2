"""Which sources are all there already, so that they can be read ahead, or read again."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, TypeAlias

from streamparse.errors import SourceError

Rereader: TypeAlias = Callable[[], AbstractContextManager[Any]]

_PLAIN_FILES = (io.BufferedReader, io.BufferedRandom, io.BytesIO, io.FileIO, io.StringIO)


class MayBeLocal:
    """A source of our own, which knows where its bytes are."""

    __slots__ = ()

    def _local_paths(self) -> list[str] | None:
        """The regular files that hold it, or None if some of it is elsewhere."""
        raise NotImplementedError


def never_blocks(source: object) -> bool:
    """Whether asking `source` for more can never mean waiting for someone to write it."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        return True
    if isinstance(source, MayBeLocal):
        return source._local_paths() is not None
    if isinstance(source, (str, os.PathLike)):
        return os.path.isfile(source)
    return _is_plain_file(source)


def rereader(source: Any) -> Rereader | None:
    """A way to read `source` again from where it stands now, or None for a stream or a URL.

    Call this before reading. Later, `with again() as fresh:` gives a source with the same bytes,
    any number of times. An open file is put back where it was at the end of the block. Entering
    raises `SourceError` if a path's file has changed, and `ValueError` if a file was closed.
    """
    if isinstance(source, (bytes, bytearray, memoryview)):
        return partial(nullcontext, source)
    try:
        if _is_plain_file(source):
            return partial(_rewound, source, source.tell())
        if isinstance(source, MayBeLocal):
            paths = source._local_paths()
        else:
            paths = [source] if never_blocks(source) else None
        return None if paths is None else partial(_unchanged, source, paths, _versions(paths))
    except OSError:  # The file is gone, or is text that is being iterated over and cannot `tell`.
        return None


def _is_plain_file(source: Any) -> bool:
    if type(source) is io.TextIOWrapper:
        source = source.buffer
    # Not subclasses or wrappers: a GzipFile over a live pipe also says that it can seek.
    return type(source) in _PLAIN_FILES and source.seekable()


@contextmanager
def _rewound(file: Any, start: int) -> Iterator[Any]:
    position = file.tell()
    file.seek(start)
    try:
        yield file
    finally:
        file.seek(position)


def _versions(paths: list[str]) -> list[tuple[int, int, int]]:
    return [(each.st_ino, each.st_size, each.st_mtime_ns) for each in map(os.stat, paths)]


def _unchanged(
    source: object, paths: list[str], versions: list[tuple[int, int, int]]
) -> AbstractContextManager[Any]:
    for path, before, now in zip(paths, versions, _versions(paths), strict=True):
        if before != now:
            raise SourceError(f"{path} changed while it was being read")
    return nullcontext(source)
