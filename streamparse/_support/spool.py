"""What waits on disk: a temporary file, a queue of bytes in it, and a queue of values in that."""

import io
import os
import pickle
import threading
import weakref
from collections.abc import Iterator
from copy import copy
from typing import IO, Any, Generic, Self, TypeVar
from weakref import WeakValueDictionary

from msgspec import Struct
from msgspec.structs import astuple, force_setattr

T = TypeVar("T")

_LENGTH_BYTES = 8


class ScratchFile:
    """A temporary file that has no name, and goes when it is closed or nothing refers to it.

    Every read and write gives its own position, because a forked child shares the file's position
    with its parent. It shares the bytes too: only write to a file that is not `inherited`, and
    never write over what a child may still read.
    """

    def __init__(self) -> None:
        import tempfile

        # With a buffer, a full disk would fail a later read instead of the write that filled it.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self.close.atexit = False  # Another exit handler, or a daemon thread, may still read.
        self._pid = os.getpid()
        self._seeking = threading.Lock()
        self.size = 0

    @property
    def inherited(self) -> bool:
        """Whether a process that this one was forked from made the file."""
        return self._pid != os.getpid()

    def append(self, data: bytes | bytearray | memoryview) -> int:
        """Write at the end, and return where that was. One thread at a time may append."""
        start = self.size
        self.write(start, data)
        self.size += len(data)
        return start

    def write(self, start: int, data: bytes | bytearray | memoryview) -> None:
        rest = memoryview(data)
        while rest:
            written = self._write_some(start, rest)
            start, rest = start + written, rest[written:]

    def read(self, start: int, size: int) -> bytes:
        """`size` bytes, or fewer if the file ends first."""
        data = self._read_some(start, size)
        while len(data) < size and (more := self._read_some(start + len(data), size - len(data))):
            data += more  # One call gives at most 2 GiB.
        return data

    if hasattr(os, "pread"):

        def _read_some(self, start: int, size: int) -> bytes:
            return os.pread(self._file.fileno(), size, start)

        def _write_some(self, start: int, data: memoryview) -> int:
            return os.pwrite(self._file.fileno(), data, start)

    else:  # Windows, which has no fork either.

        def _read_some(self, start: int, size: int) -> bytes:
            with self._seeking:
                self._file.seek(start)
                return self._file.read(size)

        def _write_some(self, start: int, data: memoryview) -> int:
            with self._seeking:
                self._file.seek(start)
                return self._file.write(data)


class DiskQueue:
    """Byte strings, first in, first out. The first `in_memory` bytes need no file."""

    def __init__(self, in_memory: int = 0) -> None:
        self.size = 0
        """The bytes that are waiting."""
        self._in_memory = in_memory
        self._first: list[bytes] = []
        self._files: list[ScratchFile] = []  # A forked child adds its own to those it inherits.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __bool__(self) -> bool:
        return bool(self._first or self._files)

    def put(self, record: bytes) -> None:
        if not self._files and self.size + len(record) <= self._in_memory:
            self._first.append(record)
        else:
            if not self._files or self._files[-1].inherited:
                self._files.append(ScratchFile())
            self._files[-1].append(len(record).to_bytes(_LENGTH_BYTES) + record)
        self.size += len(record)

    def drain(self) -> Iterator[bytes]:
        """Take all that is waiting. What is put meanwhile waits for the next call."""
        records = _records(self._first, self._files)
        self._first, self._files, self.size = [], [], 0
        return records

    def close(self) -> None:
        """Drop what is waiting."""
        self._first, self._files, self.size = [], [], 0


def _records(first: list[bytes], files: list[ScratchFile]) -> Iterator[bytes]:
    yield from first
    for file in files:
        start = 0
        while start < file.size:
            length = int.from_bytes(file.read(start, _LENGTH_BYTES))
            yield file.read(start + _LENGTH_BYTES, length)
            start += _LENGTH_BYTES + length


class _Kept:
    """An object that stays in memory, while the file holds its number."""

    def __init__(self, value: Any) -> None:
        self.value = value


_kept: WeakValueDictionary[int, _Kept] = WeakValueDictionary()


def _kept_value(number: int) -> Any:
    return _kept[number].value


def _copy_of_kept(number: int) -> Any:
    return copy(_kept_value(number))


def _set_state(struct: Struct, state: tuple[tuple[Any, ...], dict[str, Any]]) -> None:
    values, extra = state
    if extra:
        vars(struct).update(extra)
    for name, value in zip(struct.__struct_fields__, values, strict=True):
        force_setattr(struct, name, value)


class _Pickler(pickle.Pickler):
    """Writes for this process alone, so that it can refer to objects in memory."""

    def __init__(self, file: IO[bytes], kept: dict[Any, _Kept]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._kept = kept

    def _keep(self, key: Any, value: Any) -> tuple[int]:
        if key not in self._kept:
            kept = self._kept[key] = _Kept(value)
            _kept[id(kept)] = kept
        return (id(self._kept[key]),)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type):  # A local class has no name to be found by.
            return _kept_value, self._keep(value, value)
        if isinstance(value, Struct) and hasattr(value, "__post_init__"):
            # Unpickling would run `__post_init__` a second time. Filling in a copy does not.
            model = self._keep((type(value), "instance"), value)
            extra = getattr(value, "__dict__", {})
            return _copy_of_kept, model, (astuple(value), extra), None, None, _set_state
        return NotImplemented


class Spool(Generic[T]):
    """Any values, first in, first out. They are in memory until two calls of `settle` have passed.

    So values that wait only briefly, as most do, are never pickled.
    """

    def __init__(self) -> None:
        self._queue = DiskQueue()
        self._stored: list[list[T] | None] = []  # None for each list in the queue
        self._kept: dict[Any, _Kept] = {}
        self._older: list[T] = []
        self._newer: list[T] = []

    def __bool__(self) -> bool:
        return bool(self._newer or self._older or self._stored)

    def append(self, entry: T) -> None:
        self._newer.append(entry)

    def settle(self) -> None:
        """Move to disk what has waited since before the last call."""
        if self._older:
            self._store(self._older)
        self._older, self._newer = self._newer, []

    def _store(self, entries: list[T]) -> None:
        pickled = io.BytesIO()
        try:
            _Pickler(pickled, self._kept).dump(entries)
        except (RecursionError, pickle.PicklingError, TypeError, AttributeError):
            # pickle gives up at half the depth that the reader allows, and on a lock or a lambda.
            self._stored.append(entries)
        else:
            self._queue.put(pickled.getvalue())
            self._stored.append(None)

    def drain(self) -> Iterator[tuple[list[T], bool]]:
        """Every entry, in lists, each with whether it had been moved to disk."""
        stored, in_memory = self._stored, self._older + self._newer
        self._stored, self._older, self._newer = [], [], []
        if stored:
            records = self._queue.drain()
            for entries in stored:
                yield entries or pickle.loads(next(records)), True
        yield in_memory, False

    def close(self) -> None:
        self._queue.close()
