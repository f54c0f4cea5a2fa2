"""Bytes kept outside the heap, in a temporary file whose space is reused."""

import itertools
from typing import NamedTuple

from streamparse._support.spool import ScratchFile
from streamparse.openapi import forks

# Most CRDs fit in one. A page's unused end is a hole in the file.
PAGE_SIZE = 256 << 10
_FEW_PAGES = 64


class _PagedFile:
    """A nameless file of pages, which goes with the last thing that is stored in it.

    It has no lock, which the garbage collector could ask for in a thread that holds it.
    """

    def __init__(self) -> None:
        self.file = ScratchFile()
        self.free: list[int] = []
        self.lost = 0  # Pages that we are done with, but that a forked child may still read.
        self._numbers = itertools.count()
        self._page_count = 0

    def allocate(self) -> int:
        try:
            return self.free.pop()
        except IndexError:
            self._page_count = page = next(self._numbers)
            return page

    def is_spent(self) -> bool:
        return self.file.inherited or self.lost > max(_FEW_PAGES, self._page_count // 2)


class Store:
    """Where new blobs go."""

    def __init__(self) -> None:
        self._current = _PagedFile()

    def current(self) -> _PagedFile:
        if self._current.is_spent():
            self._current = _PagedFile()
        return self._current


class Blob:
    """Bytes that can only be added to. Their pages are freed when nothing refers to them.

    That is what lets a download go on with the old version of a CRD that has been replaced.
    """

    __slots__ = ("_forks", "_home", "_pages", "size")

    def __init__(self, store: Store) -> None:
        self.size = 0
        self._pages: list[int] = []
        self._forks = forks.count
        self._home = store.current()

    def __del__(self) -> None:
        if not self._pages:
            return
        if self._forks == forks.count:
            self._home.free.extend(reversed(self._pages))
        else:
            self._home.lost += len(self._pages)

    def append(self, data: bytes | memoryview) -> "Fragment":
        start, rest = self.size, memoryview(data)
        while rest:
            offset = self.size % PAGE_SIZE
            if offset == 0:
                self._pages.append(self._home.allocate())
            part, rest = rest[: PAGE_SIZE - offset], rest[PAGE_SIZE - offset :]
            self._home.file.write(self._pages[-1] * PAGE_SIZE + offset, part)
            self.size += len(part)
        return Fragment(self, start, self.size)

    def read(self, start: int, limit: int) -> bytes:
        """Up to `limit` bytes, and no further than the end of a page."""
        index, offset = divmod(start, PAGE_SIZE)
        position = self._pages[index] * PAGE_SIZE + offset
        return self._home.file.read(position, min(limit, PAGE_SIZE - offset))


class Fragment(NamedTuple):
    """A stretch of a blob."""

    blob: Blob
    start: int
    end: int
