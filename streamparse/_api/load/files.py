"""Where a loaded document's bytes are: its text, and the members that the program has changed."""

import io
import json
import os
import stat
import weakref
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from streamparse._sources.compression import SIGNATURE_STARTS
from streamparse._sources.pieces import CHUNK_SIZE
from streamparse._support.spool import ScratchFile
from streamparse._support.urls import is_url
from streamparse.errors import SourceError


class Copy:
    """The text in a temporary file, so that the source can be closed or written over."""

    def __init__(self) -> None:
        with _naming_the_folder("a copy of the document", ", or pass copy=False"):
            self._file = ScratchFile()
        self.read, self.close = self._file.read, self._file.close

    def add(self, text: bytes) -> None:
        with _naming_the_folder("a copy of the document", ", or pass copy=False"):
            self._file.append(text)


class InPlace:
    """The text in the source itself, through a descriptor of our own."""

    def __init__(self, source: Any) -> None:
        if isinstance(source, str | os.PathLike):
            self._name = os.fsdecode(source)
            if is_url(self._name) or (os.path.exists(source) and not os.path.isfile(source)):
                raise _not_plain()
            self._file = io.FileIO(source)
        else:
            self._name = getattr(source, "name", "the file")
            self._file = io.FileIO(os.dup(_descriptor_of(source)))
        self.close = weakref.finalize(self, self._file.close)
        self.close.atexit = False
        self._version = self._current_version()

    def chunks(self) -> Generator[bytes, None, None]:
        start = self.read(0, 4)
        is_compressed = bool(start) and start[0] in SIGNATURE_STARTS
        if is_compressed or not json.detect_encoding(start).startswith("utf-8"):
            raise _not_plain()
        for offset in range(0, self._version[0], CHUNK_SIZE):
            yield self.read(offset, CHUNK_SIZE)

    def add(self, text: bytes) -> None:
        """The file has it already."""

    def read(self, start: int, size: int) -> bytes:
        if hasattr(os, "pread"):  # A forked child shares our position in the file.
            data = os.pread(self._file.fileno(), size, start)
        else:
            self._file.seek(start)
            data = self._file.read(size)
        if self._current_version() != self._version:
            raise SourceError(
                f"{self._name} has changed since it was loaded with copy=False: "
                "load it again, or leave that option out"
            )
        return data

    def _current_version(self) -> tuple[int, int]:
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns


def _not_plain() -> ValueError:
    return ValueError(
        "copy=False needs a local file of uncompressed UTF-8, from its start: leave that option out"
    )


def _descriptor_of(file: Any) -> int:
    """Not just `fileno()`: a GzipFile also has one."""
    binary = getattr(file, "buffer", file)
    raw = getattr(binary, "raw", binary)
    encoding = getattr(file, "encoding", "utf8").lower().replace("-", "").replace("_", "")
    if not (
        isinstance(raw, io.FileIO)
        and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)
        and encoding in ("utf8", "utf8sig", "ascii")
        and file.tell() == 0
    ):
        raise _not_plain()
    return raw.fileno()


class Place(NamedTuple):
    file: ScratchFile
    offset: int
    size: int

    def read(self) -> bytes:
        return self.file.read(self.offset, self.size)


class Changes:
    """Temporary files for the runs that were changed."""

    def __init__(self) -> None:
        self._file: ScratchFile | None = None
        self._files: weakref.WeakSet[ScratchFile] = weakref.WeakSet()
        self._free: defaultdict[int, list[int]] = defaultdict(list)  # offsets, by their room

    def write(self, data: bytes, old: Place | None) -> Place:
        """Write a run's new form. Only then is its `old` place free, so a failure loses nothing."""
        with _naming_the_folder("the changes to the document"):
            if self._file is None:
                self._file = ScratchFile()
                self._files.add(self._file)
            room = _room_for(len(data))
            if free := self._free[room]:
                self._file.write(offset := free.pop(), data)
            else:
                offset = self._file.append(data.ljust(room))
        if old and old.file is self._file:
            self._free[_room_for(old.size)].append(old.offset)
        return Place(self._file, offset, len(data))

    def start_new_file(self) -> None:
        """After a fork both processes read what is there, so neither may write to it."""
        self._file = None
        self._free.clear()

    def close(self) -> None:
        for file in self._files:
            file.close()


def _room_for(size: int) -> int:
    """Up to a quarter more. With few different sizes, a place that is free is soon used again."""
    step = 1 << max(size.bit_length() - 3, 0)
    return size + -size % step


@contextmanager
def _naming_the_folder(what: str, alternative: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        import tempfile

        raise OSError(
            error.errno,
            f"cannot write {what} to a temporary file in {tempfile.tempdir}: {error.strerror}; "
            f"set TMPDIR to a folder with room{alternative}",
        ) from None
