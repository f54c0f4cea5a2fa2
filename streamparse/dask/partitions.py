"""A source, and the parts of a large file, as iterables that can be sent to a worker."""

import os
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

import streamparse as sp
from streamparse.dask.classes import UserClasses
from streamparse.dask.cuts import FILE_START, Cut, Cutter, Layout, read_range
from streamparse.dask.inputs import Input


@dataclass(frozen=True)
class Whole:
    """The items of one source."""

    input: Input
    path: str
    options: dict[str, Any]
    classes: UserClasses
    # Dask gives equal inputs one result, but a source may have changed since an earlier call.
    token: uuid.UUID = field(default_factory=uuid.uuid4)

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.batches(self.input.source, self.options))

    def __getstate__(self) -> dict[str, Any]:
        self.classes.clear_caches()  # The caller may have decoded the same type in the meantime.
        return vars(self)

    def batches(self, source: sp.Source, options: dict[str, Any]) -> Iterator[list[Any]]:
        if on_error := options.get("on_error"):
            options = options | {"on_error": lambda error: on_error(self._named(error))}
        try:
            for batch in sp.items(source, self.path, **options).batches():
                self.classes.clear_caches()
                yield batch
        except sp.Error as error:
            self._named(error)
            raise
        finally:
            self.classes.clear_caches()

    def _named(self, error: sp.Error) -> sp.Error:
        if self.input.name:
            error.file = self.input.name
        return error

    def split(
        self,
        cutter: Cutter,
        stamp: tuple[int, int],
        layout: Layout | None,
        proofs: Sequence[int | None],
    ) -> list[Iterable[Any]]:
        """Parts that together have the same items. `stamp` was taken before anything was read."""
        cuts, members_end = cutter.cuts(layout, proofs)
        if not cuts:
            return [self]
        edges = pairwise([FILE_START, *cuts, Cut(stamp[0], stamp[0])])
        return [_Part(self, cutter.file, stamp, *edge, members_end) for edge in edges]


@dataclass(frozen=True)
class _Part:
    """The items of one file that lie between two cuts."""

    whole: Whole
    file: str
    stamp: tuple[int, int]
    begin: Cut
    end: Cut
    members_end: int

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._batches())

    def _batches(self) -> Iterator[list[Any]]:
        whole = self.whole
        # The scan has found the container, and a later name may well be in other parts only.
        options = {**whole.options, "missing_ok": True, "strict_paths": False}
        if options.get("on_error"):
            options["on_error"] = self._report
        try:
            yield from whole.batches(self._chunks(), options)
        except (sp.ParseError, sp.ValidationError, sp.LimitError):
            # Another part may hold an earlier fault. Reading from the start raises the first.
            options["on_error"] = _ignore if options.get("on_error") else None
            try:
                deque(whole.batches(whole.input.source, options), maxlen=0)
            except sp.Error as first:
                raise first from None
            raise
        if self.begin == FILE_START and not whole.options.get("missing_ok"):
            self._check_path()

    def _check_path(self) -> None:
        """Warn or raise as `sp.items` would of a name in the path that the file lacks.

        Only if this part lacks it, which is rare, is the whole file read to find out.
        """
        whole = self.whole
        options = {**whole.options, "type": sp.Raw, "parse_float": None}
        if options.get("on_error"):
            options["on_error"] = _ignore
        try:
            deque(whole.batches(self._chunks(), options | {"strict_paths": True}), maxlen=0)
        except sp.PathNotFound:
            deque(whole.batches(self.file, options), maxlen=0)

    def _chunks(self) -> Iterator[bytes]:
        stretch = read_range(self.file, self.begin.start, self.end.stop)
        for chunk in chain([self.begin.openers], stretch, [self.end.closers]):
            if stamp_of(self.file) != self.stamp:
                raise sp.SourceError(f"{self.file} has changed since it was split: call read again")
            yield chunk

    def _report(self, error: sp.ParseError | sp.ValidationError) -> None:
        """Give `on_error` the fault's place in the file."""
        begin, path, depth = self.begin, error.path, self.begin.depth
        error.offset += begin.start - len(begin.openers)
        is_counted = self.whole.options.get("multiple") or error.offset < self.members_end
        if begin.next_index and is_counted:
            error.path = (*path[:depth], int(path[depth]) + begin.next_index, *path[depth + 1 :])
        self.whole.options["on_error"](error)


def stamp_of(file: str) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_size, status.st_mtime_ns


def _ignore(error: Exception) -> None:
    pass
