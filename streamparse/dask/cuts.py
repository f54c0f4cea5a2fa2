"""Places between two members of a file, each proven by parsing all that lies before it.

Workers guess the cuts and prove the stretches between them side by side. A stretch that begins at a
true cut parses only if it ends at one. From the first that fails, one scan finds the rest.
"""

import json
import mmap
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import NamedTuple, Self

import streamparse as sp

# A scan holds one member at a time, and gives up at one larger than this.
_LARGEST_MEMBER = 64 << 20
_READ_SIZE = 120 << 10
# A guess stands if this much parses after it. Few nested containers are longer.
_PROBE_SIZE = 240 << 10
_PROBES = 500

# Names and indexes that lead to one container, then a step that ignores a member's position. A
# comma before a digit or a colon may be a union of the filter with an index or a slice.
_CONTAINER = re.compile(
    r"""
    \$ (?: \.\w+ | \[ \s* (?: \d+ | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" ) \s* \] )*+
    (?= \.\* | \[\s*\*\s*\] | \.\.[\w*] | \[\s*\? (?! .*,\s*[-\d:] ) )
    """,
    re.VERBOSE | re.DOTALL,
)


class Cut(NamedTuple):
    """A place between two members, and the bytes that make a whole document of either side."""

    stop: int  # of the bytes before it
    start: int  # of the bytes after it
    closers: bytes = b""
    openers: bytes = b""
    # Known only with `skips_faults`: the index of the next member, and its place in a path.
    next_index: int = 0
    depth: int = 0


FILE_START = Cut(0, 0)


class Layout(NamedTuple):
    """What the first member shows."""

    path: tuple[str | int, ...]
    end: int
    separator: re.Pattern[bytes]  # matches where a member that looks like the first may follow
    # With these around it, a stretch from one separator to another is a document.
    before: bytes
    after: bytes


@dataclass(frozen=True)
class Cutter:
    """Cuts one file into parts of about `size` bytes."""

    file: str
    members_path: str
    multiple: bool
    skips_faults: bool
    size: int

    @classmethod
    def of(cls, file: str, path: str, multiple: bool, skips_faults: bool, size: int) -> Self | None:
        """None if the file is too small to split, or cannot be."""
        container = _CONTAINER.match(path)
        if not os.path.isfile(file) or os.path.getsize(file) <= size or not _is_plain_utf8(file):
            return None
        if multiple:
            return cls(file, "$", multiple, skips_faults, size)
        return container and cls(file, f"{container[0]}[*]", multiple, skips_faults, size)

    def stretches(self) -> range:
        """The stretches to try. Members are counted only by a scan, and `on_error` needs that."""
        return range(0 if self.skips_faults else os.path.getsize(self.file) // self.size)

    def layout(self) -> Layout | None:
        with suppress(sp.Error):
            for first in self._members(self.file):
                bracket = memoryview(first.value)[:1].tobytes()
                like_first = re.escape(bracket) if bracket in b"[{" else rb"[^\s\]}]"
                if self.multiple:
                    pattern, before, after = rb"\n", b"  ", b""
                elif isinstance(first.path[-1], int):
                    pattern, before, after = rb",\s*+", b"[null", b"]"
                else:
                    pattern, before, after = rb',\s*+"[^"]{0,999}+"\s*+:\s*+', b'{"":null', b"}"
                separator = re.compile(pattern + like_first)
                return Layout(first.path, _end_of(first), separator, before, after)
        return None

    def prove(self, layout: Layout | None, number: int) -> int | None:
        """Where a stretch ends, if it is whole members."""
        if not layout:
            return None
        start = self._guess(layout, number) if number else layout.end
        stop = self._guess(layout, number + 1)
        if start is None or stop is None or self._fault_in(layout, start, stop, layout.after):
            return None
        return stop

    def cuts(self, layout: Layout | None, proofs: Sequence[int | None]) -> tuple[list[Cut], int]:
        """Every cut; and with `skips_faults`, where the last member of their container ends."""
        if not layout:
            return [], 0
        cuts = [self._cut(stop, layout.path) for stop in _proven(proofs)]
        begin, file_size = cuts[-1] if cuts else FILE_START, os.path.getsize(self.file)
        if file_size - begin.stop <= self.size:
            return cuts, file_size
        shift = begin.start - len(begin.openers)
        source = chain([begin.openers], read_range(self.file, begin.start, file_size))
        due, before = begin.stop + self.size, None
        # After a fault the rest is one part, which meets it in its turn.
        with suppress(sp.Error):
            for member in self._members(source if cuts else self.file):
                if before and (member.offset or 0) + shift >= due:
                    cuts.append(self._cut(_end_of(before) + shift, before.path))
                    due = cuts[-1].stop + self.size
                before = member
            return cuts, _end_of(before) if before else 0
        return cuts, file_size

    def _members(self, source: sp.Source) -> Iterator[sp.Match]:
        return sp.select(
            source,
            {"member": (self.members_path, sp.Raw)},
            multiple=self.multiple,
            missing_ok=True,
            stop_early=True,  # A second container of the same name is left to the last part.
            max_item_size=_LARGEST_MEMBER,
            on_error=(lambda _: None) if self.skips_faults else None,
        )

    def _guess(self, layout: Layout, number: int) -> int | None:
        start = layout.end + number * self.size
        stop = start + self.size
        with _mapped(self.file) as data:
            for _ in range(_PROBES):
                if not (found := layout.separator.search(data, start, stop)):
                    break
                start = found.start()
                fault = self._fault_in(layout, start, start + _PROBE_SIZE, b"")
                if not fault or isinstance(fault, sp.TruncatedError):
                    return start
                start += max(fault.offset - len(layout.before), 1)
        return None

    def _fault_in(
        self, layout: Layout, start: int, stop: int, after: bytes
    ) -> sp.ParseError | sp.LimitError | None:
        source = chain([layout.before], read_range(self.file, start, stop), [after])
        try:
            list(sp.select(source, {}, multiple=self.multiple))
        except (sp.ParseError, sp.LimitError) as fault:
            return fault.with_traceback(None)
        return None

    def _cut(self, stop: int, path: tuple[str | int, ...]) -> Cut:
        """The cut after a member like that at `path`, given that another follows it."""
        *parents, key = path
        index = key + 1 if isinstance(key, int) else 0
        if self.multiple:
            # Spaces, so that what follows is never taken for another encoding or for an archive.
            return Cut(stop, stop, b"", b"  ", index)
        with _mapped(self.file) as data:
            start = data.find(b",", stop) + 1
        openers = "".join(
            f"[{'0,' * step}" if isinstance(step, int) else f"{{{json.dumps(step)}:"
            for step in parents
        )
        openers += "[" if isinstance(key, int) else "{"
        closers = "".join("]" if isinstance(step, int) else "}" for step in reversed(path))
        return Cut(stop, start, closers.encode(), openers.encode(), index, len(parents))


def read_range(file: str, start: int, stop: int) -> Iterator[bytes]:
    with open(file, "rb", buffering=0) as opened:
        opened.seek(start)
        while chunk := opened.read(min(_READ_SIZE, stop - opened.tell())):
            yield chunk


def _proven(proofs: Sequence[int | None]) -> list[int]:
    return list(filter(None, takewhile(bool, proofs)))


def _is_plain_utf8(file: str) -> bool:
    """Whether offsets, which count what is decompressed and converted, are places in the file."""
    start = b"".join(read_range(file, 0, 4))
    if json.detect_encoding(start).startswith("utf-8"):
        with suppress(sp.Error), closing(sp.chunks(file)) as chunks:
            return next(chunks, b"").startswith(start)
    return False


@contextmanager
def _mapped(file: str) -> Iterator[mmap.mmap]:
    with open(file, "rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def _end_of(member: sp.Match) -> int:
    return (member.offset or 0) + len(member.value)
