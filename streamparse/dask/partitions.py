"""A source, and the parts of a large file, as iterables that can be sent to a worker."""

import json
import mmap
import os
import re
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any, NamedTuple

import streamparse as sp
from streamparse.dask.classes import UserClasses

# The search for boundaries holds one member at a time, and gives up at one larger than this.
_LARGEST_MEMBER = 64 << 20
_READ_SIZE = 120 << 10

# Names and indexes that lead to one container, then a step that ignores a member's position. A
# comma before a digit or a colon may be a union of the filter with an index or a slice.
_CONTAINER = re.compile(
    r"""
    \$ (?: \.\w+ | \[ \s* (?: \d+ | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" ) \s* \] )*+
    (?= \.\* | \[\s*\*\s*\] | \.\.[\w*] | \[\s*\? (?! .*,\s*[-\d:] ) )
    """,
    re.VERBOSE | re.DOTALL,
)


class _Cut(NamedTuple):
    """A place between two members, and the bytes that make a whole document of either side."""

    stop: int  # of the bytes before it
    start: int  # of the bytes after it
    closers: bytes = b""
    openers: bytes = b""
    # The members after it are in the container `parents`, and are counted from `first_index`.
    parents: tuple[str | int, ...] = ()
    first_index: int = 0


@dataclass(frozen=True)
class Whole:
    """The items of one source."""

    source: str | bytes
    path: str
    options: dict[str, Any]
    classes: UserClasses
    # Dask gives equal inputs one result, but a source may have changed since an earlier call.
    token: uuid.UUID = field(default_factory=uuid.uuid4)

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.batches(self.source, self.options))

    def __getstate__(self) -> dict[str, Any]:
        self.classes.clear_caches()  # The caller may have decoded the same type in the meantime.
        return vars(self)

    def batches(self, source: sp.Source, options: dict[str, Any]) -> Iterator[list[Any]]:
        try:
            for batch in sp.items(source, self.path, **options).batches():
                self.classes.clear_caches()
                yield batch
        finally:
            self.classes.clear_caches()

    def can_split(self, size: int) -> bool:
        if isinstance(self.source, bytes) or not os.path.isfile(self.source):
            return False
        if os.path.getsize(self.source) <= size or not self._members_path():
            return False
        # Offsets count the bytes after decompression and conversion to UTF-8.
        with open(self.source, "rb") as file:
            start = file.read(4)
        if not json.detect_encoding(start).startswith("utf-8"):
            return False
        with suppress(sp.Error), closing(sp.chunks(self.source)) as chunks:
            return next(chunks).startswith(start)
        return False

    def split(self, size: int) -> list[Iterable[Any]]:
        """Parts of about `size` bytes that together have the same items."""
        stamp = _stamp(os.stat(self.source))
        cuts, members_end = self._find_cuts(size)
        if not cuts:
            return [self]
        edges = pairwise([_Cut(0, 0), *cuts, _Cut(stamp[0], stamp[0])])
        return [_Part(self, stamp, begin, end, members_end) for begin, end in edges]

    def _members_path(self) -> str | None:
        if self.options.get("multiple"):
            return "$"
        container = _CONTAINER.match(self.path)
        return f"{container[0]}[*]" if container else None

    def _find_cuts(self, size: int) -> tuple[list[_Cut], int]:
        """The cuts, each between two members that the reader found; and where the last one ends."""
        multiple = bool(self.options.get("multiple"))
        members = sp.select(
            self.source,
            {"member": (self._members_path() or "", sp.Raw)},
            multiple=multiple,
            missing_ok=True,
            stop_early=True,  # A second container of the same name is left to the last part.
            max_item_size=_LARGEST_MEMBER,
            on_error=_ignore if self.options.get("on_error") else None,
        )
        cuts: list[_Cut] = []
        due, before = size, None
        # After a fault the rest is one part, which meets it in its turn.
        with suppress(sp.Error), members:
            for member in members:
                if member.offset >= due and before:  # type: ignore[operator]
                    cuts.append(_cut_after(before, self.source, multiple))
                    due = cuts[-1].stop + size
                before = member
            return cuts, _end_of(before) if before else 0
        return cuts, os.path.getsize(self.source)


def _cut_after(member: sp.Match, source: str | bytes, is_document: bool) -> _Cut:
    stop, parents, key = _end_of(member), member.path[:-1], member.path[-1]
    first_index = key + 1 if isinstance(key, int) else 0
    if is_document:
        # Spaces, so that what follows is never taken for another encoding or for an archive.
        return _Cut(stop, stop, b"", b"  ", parents, first_index)
    with open(source, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.find(b",", stop) + 1
    openers = [f"[{'0,' * at}" if isinstance(at, int) else f"{{{json.dumps(at)}:" for at in parents]
    openers.append("[" if isinstance(key, int) else "{")
    closers = ["]" if isinstance(at, int) else "}" for at in reversed(member.path)]
    return _Cut(
        stop, start, "".join(closers).encode(), "".join(openers).encode(), parents, first_index
    )


@dataclass(frozen=True)
class _Part:
    """The items of one file that lie between two cuts."""

    whole: Whole
    stamp: tuple[int, int]
    begin: _Cut
    end: _Cut
    members_end: int

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._batches())

    def _batches(self) -> Iterator[list[Any]]:
        whole = self.whole
        # The scan has found the container, and a later name may well be in other parts only.
        options = {**whole.options, "missing_ok": True}
        if options.get("on_error"):
            options["on_error"] = self._report
        try:
            yield from whole.batches(self._chunks(), options)
        except (sp.ParseError, sp.ValidationError, sp.LimitError):
            # Another part may hold an earlier fault. Reading from the start raises the first.
            options["on_error"] = _ignore if options.get("on_error") else None
            try:
                deque(whole.batches(whole.source, options), maxlen=0)
            except sp.Error as first:
                raise first from None
            raise

    def _chunks(self) -> Iterator[bytes]:
        yield self.begin.openers
        with open(self.whole.source, "rb", buffering=0) as file:
            file.seek(self.begin.start)
            while chunk := file.read(min(_READ_SIZE, self.end.stop - file.tell())):
                self._check_unchanged(file.fileno())
                yield chunk
            self._check_unchanged(file.fileno())
        yield self.end.closers

    def _check_unchanged(self, descriptor: int) -> None:
        if _stamp(os.fstat(descriptor)) != self.stamp:
            raise sp.SourceError(
                f"{self.whole.source!r} has changed since it was split: call read again"
            )

    def _report(self, error: sp.ParseError | sp.ValidationError) -> None:
        """Give `on_error` the fault's place in the file."""
        begin, path, depth = self.begin, error.path, len(self.begin.parents)
        error.offset += begin.start - len(begin.openers)
        is_counted = self.whole.options.get("multiple") or error.offset < self.members_end
        if begin.first_index and is_counted:
            error.path = (*path[:depth], int(path[depth]) + begin.first_index, *path[depth + 1 :])
        self.whole.options["on_error"](error)


def _end_of(member: sp.Match) -> int:
    return (member.offset or 0) + len(member.value)


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _ignore(error: Exception) -> None:
    pass
