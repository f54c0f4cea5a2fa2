"""A queue of decoded values that waits on disk."""

import pickle
from collections.abc import Iterator
from typing import IO, Any, Generic, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

_classes: WeakValueDictionary[int, type] = WeakValueDictionary()


def _class_by_id(number: int) -> type:
    return _classes[number]


class _Pickler(pickle.Pickler):
    """Only this process reads the file, so a class goes by identity: a local one has no name."""

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, type):
            return NotImplemented
        _classes[id(value)] = value
        return _class_by_id, (id(value),)


class Spool(Generic[T]):
    """First in, first out. Entries are in memory until two calls of `settle` have passed."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._stored: list[list[T] | None] = []  # None for each list in the file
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
        if self._file is None:
            import tempfile

            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        start = self._file.tell()
        try:
            _Pickler(self._file, pickle.HIGHEST_PROTOCOL).dump(entries)
            self._stored.append(None)
        except RecursionError:  # pickle gives up at half the depth that the reader allows.
            self._file.seek(start)
            self._stored.append(entries)

    def drain(self) -> Iterator[T]:
        stored, in_memory = self._stored, self._older + self._newer
        self._stored, self._older, self._newer = [], [], []
        if stored:
            assert self._file
            self._file.seek(0)
            for entries in stored:
                yield from entries or pickle.load(self._file)
            self._file.seek(0)
        yield from in_memory

    def close(self) -> None:
        if self._file:
            self._file.close()
