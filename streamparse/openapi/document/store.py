"""Bytes kept outside the heap, in a temporary file whose space is reused."""

import tempfile
import threading
import weakref
from typing import NamedTuple

# Most CRDs fit in one. A page's unused end is a hole in the file.
PAGE_SIZE = 256 << 10


class Store:
    """A nameless file of pages, which goes with the last thing that is stored in it."""

    def __init__(self) -> None:
        # With a buffer, a full disk would fail a later read instead of the write that filled it.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._page_count = 0
        self._free: list[int] = []

    def allocate(self) -> int:
        with self._lock:
            if self._free:
                return self._free.pop()
            self._page_count += 1
            return self._page_count - 1

    def release(self, pages: list[int]) -> None:
        # No lock: the garbage collector can call this in a thread that holds it.
        self._free.extend(reversed(pages))

    def write(self, page: int, offset: int, data: memoryview) -> None:
        with self._lock:
            self._file.seek(page * PAGE_SIZE + offset)
            while data:
                data = data[self._file.write(data) :]

    def read(self, page: int, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(page * PAGE_SIZE + offset)
            return self._file.read(size)


class Blob:
    """Bytes that can only be added to. Their pages are freed when nothing refers to them.

    That is what lets a download go on with the old version of a CRD that has been replaced.
    """

    __slots__ = ("_pages", "size", "store")

    def __init__(self, store: Store) -> None:
        self.store = store
        self.size = 0
        self._pages: list[int] = []

    def __del__(self) -> None:
        self.store.release(self._pages)

    def append(self, data: bytes | memoryview) -> "Fragment":
        start, rest = self.size, memoryview(data)
        while rest:
            offset = self.size % PAGE_SIZE
            if offset == 0:
                self._pages.append(self.store.allocate())
            piece, rest = rest[: PAGE_SIZE - offset], rest[PAGE_SIZE - offset :]
            self.store.write(self._pages[-1], offset, piece)
            self.size += len(piece)
        return Fragment(self, start, self.size)

    def read(self, start: int, limit: int) -> bytes:
        """Up to `limit` bytes, and no further than the end of a page."""
        index, offset = divmod(start, PAGE_SIZE)
        return self.store.read(self._pages[index], offset, min(limit, PAGE_SIZE - offset))


class Fragment(NamedTuple):
    """A stretch of a blob."""

    blob: Blob
    start: int
    end: int
