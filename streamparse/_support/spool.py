"""A queue of decoded values that waits on disk."""

import pickle
from collections.abc import Iterator
from copy import copy
from typing import IO, Any, Generic, TypeVar
from weakref import WeakValueDictionary

from msgspec import Struct
from msgspec.structs import astuple, force_setattr

T = TypeVar("T")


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
    """First in, first out. Entries are in memory until two calls of `settle` have passed."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._stored: list[list[T] | None] = []  # None for each list in the file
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
        if self._file is None:
            import tempfile

            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        start = self._file.tell()
        try:
            _Pickler(self._file, self._kept).dump(entries)
            self._stored.append(None)
        except (RecursionError, pickle.PicklingError, TypeError, AttributeError):
            # pickle gives up at half the depth that the reader allows, and on a lock or a lambda.
            self._file.seek(start)
            self._stored.append(entries)

    def drain(self) -> Iterator[tuple[list[T], bool]]:
        """Every entry, in lists, each with whether it had been moved to disk."""
        stored, in_memory = self._stored, self._older + self._newer
        self._stored, self._older, self._newer = [], [], []
        if stored:
            assert self._file
            self._file.seek(0)
            for entries in stored:
                yield entries or pickle.load(self._file), True
            self._file.seek(0)
        yield in_memory, False

    def close(self) -> None:
        if self._file:
            self._file.close()
