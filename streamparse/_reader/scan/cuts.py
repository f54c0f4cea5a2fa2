"""Where to cut the window so that a run of whole members lies before the cut.

A cut is only a guess. The run's decoder proves it: brackets around bytes that stop inside a string
or a nested value are never valid JSON. So a wrong guess costs time, never a wrong answer.
"""

import re

from streamparse._reader.scan import grammar
from streamparse._reader.scan.grammar import INCOMPLETE, SPACES, NoSize
from streamparse._reader.scan.nesting import Nesting
from streamparse._reader.sizes import Sizes

# Measuring such members one at a time costs less than counting their brackets.
_TOO_LARGE_TO_COUNT = 4096
_FIRST_LOOK = 512
_COMMA_NEXT = re.compile(rb"[ \t\n\r]*,")


class Cutter:
    """Searches for the bytes that were seen between earlier members."""

    def __init__(self, sizes: Sizes) -> None:
        self._sizes = sizes
        self.member_size = 0  # of the larger among the latest members
        self.pattern = b""
        self._offset = 0  # of the cut, in the pattern
        self._reach = 4 * sizes.shortest_reach

    def guess(self, data: bytes, pos: int, earliest: int, run_size: int, limit: int) -> int | None:
        """A cut about `run_size` bytes after `pos`, and at most `limit` after it.

        A member that was waited for ends after `earliest`, so nothing before that is searched.
        """
        pattern = self.pattern
        reach = self._reach = min(self._reach, run_size)
        stop = min(len(data), pos + limit)
        start = max(pos + 1 - self._offset, earliest - len(pattern), 0)
        # `rfind` is four times as fast as `find` here.
        while (found := data.rfind(pattern, start, min(start + reach, stop))) < 0:
            if start + reach >= stop:
                return None
            start += max(reach - len(pattern), 0)
            reach *= 2
        return found + self._offset

    def hit(self, size: int, count: int) -> None:
        self.passed(size // count)
        self._reach *= 4

    def passed(self, size: int) -> None:
        self.member_size = size if size > self.member_size else (7 * self.member_size + size) // 8

    def narrow(self) -> None:
        """Try shorter runs, to close in on a member that needs care."""
        self._reach = max(self._reach // 16, self._sizes.shortest_reach)

    def miss(self) -> None:
        self.narrow()


class MemberCutter(Cutter):
    """Cuts an array or object at a comma. Counts brackets while its pattern proves misleading."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self._runs_to_count = 0
        self._patience = 2

    def learn(self, data: bytes, comma: int) -> None:
        """Keep what the bytes around this comma share with those around the earlier ones."""
        if comma < self._sizes.before_comma or comma + self._sizes.after_comma > len(data):
            return
        if self.pattern and data.startswith(self.pattern, comma - self._offset):
            return
        before, after = (
            data[comma - self._sizes.before_comma : comma],
            data[comma : comma + self._sizes.after_comma],
        )
        if self.pattern:
            before = _shared_start(before[::-1], self.pattern[: self._offset][::-1])[::-1]
            after = _shared_start(after, self.pattern[self._offset :])
        self.pattern, self._offset = before + after, len(before)

    def guess(self, data: bytes, pos: int, earliest: int, run_size: int, limit: int) -> int | None:
        if not self._runs_to_count:
            return Cutter.guess(self, data, pos, earliest, run_size, limit)
        self._runs_to_count -= 1
        if max(self.member_size, earliest - pos) > _TOO_LARGE_TO_COUNT:
            return None
        cut = Cutter.guess(self, data, pos, earliest, run_size, limit)
        stop = min(len(data), pos + limit)
        while cut is not None and cut > pos:
            counted = _comma_between_members(data, pos, cut, stop)
            if counted is not None:
                return counted
            cut = data.rfind(b",", pos, (pos + cut) // 2)
        return None

    def miss(self) -> None:
        if self._runs_to_count:
            self.narrow()
        else:
            self._runs_to_count = self._patience
            self._patience *= 4


def _shared_start(first: bytes, second: bytes) -> bytes:
    while not second.startswith(first):
        first = first[:-1]
    return first


def _comma_between_members(data: bytes, pos: int, comma: int, stop: int) -> int | None:
    """The comma that ends the member which holds `comma`, where a member begins at `pos`."""
    nesting = Nesting()
    nesting.feed(data[pos:comma])
    end = comma
    if nesting.in_string:
        end = grammar.STRING_BODY.match(data, comma, stop).end() + 1  # type: ignore[union-attr]
    if nesting.depth > 0:
        opening = b"[" * nesting.depth + b"0"
        size: int | NoSize = INCOMPLETE
        ahead = _FIRST_LOOK
        while size is INCOMPLETE and end + ahead // 8 < stop:
            rest = opening + data[end : min(end + ahead, stop)].translate(grammar.AS_ARRAYS)
            size, ahead = grammar.measure(rest, 0, len(rest)), ahead * 8
        if isinstance(size, NoSize):
            return None
        end += size - len(opening)
    elif nesting.depth < 0:
        return comma  # The container ends before it, and decoding the run will tell where.
    following = _COMMA_NEXT.match(data, end, stop)
    return following.end() - 1 if following else None


class DocumentCutter(Cutter):
    """Cuts a sequence of documents, never inside a number or a word."""

    def learn(self, data: bytes, start: int, end: int) -> None:
        """Take the pattern from the document between `start` and `end`."""
        last, following = data[end - 1 : end], data[end : end + 1]
        if data.find(b"\n", start, end) >= 0:
            self.pattern = data[
                max(data.rindex(b"\n", start, end), end - self._sizes.after_comma) : end
            ]
            self._offset = len(self.pattern)
        elif following in (b"\r", b"\n", b""):
            self.pattern, self._offset = following.strip(b"\r") or b"\n", 1
        elif last in b']}"':
            next_start = grammar.SPACE.match(data, end).end()  # type: ignore[union-attr]
            self.pattern = data[end - 1 : min(next_start + 1, end + self._sizes.after_comma)]
            self._offset = 1
        elif following in SPACES:
            self.pattern, self._offset = following, 1
