"""Sources that show on stderr how far they have been read."""

import os
import stat
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import IO

from streamparse._sources.many import Files
from streamparse._sources.opening import Access, File, Stored
from streamparse.cli.terminal import Progress


class WatchedFiles(Files):
    """The same files, counted as they are taken, and if asked for under one progress bar."""

    def __init__(self, files: Files, *, shows_progress: bool) -> None:
        super().__init__(files._found, files._member)
        self.count = 0
        self._shows_progress = shows_progress

    def __iter__(self) -> Generator[File, None, None]:
        is_sized = self._shows_progress and self._member is None
        progress = Progress(_total_size(self._found) if is_sized else None)
        try:
            for number, file in enumerate(super().__iter__(), 1):
                self.count = number
                yield _WatchedFile(file, progress) if self._shows_progress else file
        finally:
            Progress.erase()


class _WatchedFile(File):
    """Counts the bytes as they are stored, which is what compares with a compressed file's size."""

    def __init__(self, file: File, progress: Progress) -> None:
        super().__init__(file.name, file._source, {})
        self._file = file
        self._progress = progress

    def _local_paths(self) -> list[str] | None:
        return self._file._local_paths()

    def _open(self, stack: ExitStack, access: Access) -> Stored:
        chunks, seekable = self._file._open(stack, access)
        return self._counted(chunks), seekable

    def _counted(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._progress.advance(len(chunk))
            yield chunk


def _total_size(files: list[File]) -> int | None:
    sizes = [_regular_size(file._source) for file in files]
    return None if None in sizes else sum(filter(None, sizes))


def _regular_size(source: str | IO[bytes]) -> int | None:
    """The size of a regular file. A pipe or a URL has none."""
    try:
        status = os.stat(source if isinstance(source, str) else source.fileno())
    except (OSError, ValueError):
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None
