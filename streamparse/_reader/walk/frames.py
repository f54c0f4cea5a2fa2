"""A container that the walk is inside, and its progress from one run of members to the next."""

from typing import Any

from streamparse._reader.decode.matching import Matcher
from streamparse._reader.decode.runs import DOCUMENTS, Run, reader_for
from streamparse._reader.path.missing import Sighting
from streamparse._reader.path.plan import UNKNOWN_LENGTH, State
from streamparse._reader.scan import grammar
from streamparse._reader.scan.cuts import NO_CUT, DocumentCutter, MemberCutter
from streamparse._reader.scan.grammar import CLOSE_ARRAY, CLOSE_OBJECT, OPEN_OBJECT
from streamparse._reader.scan.window import Window
from streamparse.errors import Location

# Fewer members than this may be all that the caller wants, as with `first`.
_MEMBERS_BEFORE_READING_AHEAD = 8


class Frame:
    def __init__(self, kind: int, state: State, path: Location, offset: int) -> None:
        self.kind = kind
        self.closer = CLOSE_OBJECT if kind == OPEN_OBJECT else CLOSE_ARRAY
        self.entered_in = state
        self.state = state.inside
        self.path = path
        self.offset = offset
        self.count = 0
        self.length = UNKNOWN_LENGTH  # known only where a path counts from the end
        self.has_member = False  # so a comma or the closing bracket is next
        self.must_fail = False
        self.decodes_every_byte = False  # of its runs
        self._run_size = 0
        self._next_sizing = 0  # the offset at which the size is chosen again
        self.names_seen: set[str] = set()
        self.sighting: Sighting | None = None
        self.cutter: Any = DocumentCutter() if kind == DOCUMENTS else MemberCutter()

    def can_match(self) -> bool:
        if self.must_fail:  # Stopping here would hide the fault in a selected value.
            return True
        if self.kind != OPEN_OBJECT:
            return self.count < self.state.wanted_length
        return self.state.wants_any_member or len(self.names_seen) < len(self.state.named)

    def wanted_bytes(self) -> int:
        """How much the window should hold for the next run to be worth its cost."""
        if self.count <= _MEMBERS_BEFORE_READING_AHEAD:
            return 0
        return max(self._run_size // 2, 2 * self.cutter.member_size)

    def count_member(self, key: str | int) -> None:
        """Count a member that is not read as part of a run."""
        self.count += 1
        self.has_member = True
        if isinstance(key, str):
            if key in self.state.named:
                self.names_seen.add(key)
            if self.sighting:
                self.sighting.note_names((key,))

    def read_run(self, window: Window, matcher: Matcher, limit: int) -> bool:
        """Try to read many members at once. If False, nothing has changed but the next guess."""
        cutter, kind = self.cutter, self.kind
        data, pos = window.data, window.pos
        if not cutter.pattern or self.length != UNKNOWN_LENGTH:
            return False
        if window.base + pos >= self._next_sizing:
            reader = reader_for(self.state, kind)
            self.decodes_every_byte = reader.decodes_every_byte
            self._run_size = reader.run_size(data, pos)
            self._next_sizing = window.base + pos + 32 * self._run_size
        cut = cutter.guess(data, pos, window.fresh, self._run_size, limit)
        if cut == NO_CUT:
            return False
        if kind == DOCUMENTS:
            run = Run(data[pos:cut], window.base + pos, (), self.count)
        else:
            opener, closer = (b"{", b"}") if kind == OPEN_OBJECT else (b"[", b"]")
            members = b"".join((opener, memoryview(data)[pos:cut], closer))
            run = Run(members, window.base + pos - 1, self.path, self.count)
        if not window.is_unchecked:
            count = self._read(run, matcher)
        elif not (count := reader_for(self.state, kind).read(run, matcher)):
            return False
        if count is None:
            cutter.miss()
        elif not count:
            cutter.narrow()
        else:
            cutter.hit(len(run.data), count)
            self.count += count
            end = run.offset + len(run.data) - window.base
            self.has_member = kind != DOCUMENTS and end <= cut  # The container ended early.
            window.pos = end - self.has_member
        return bool(count)

    def _read(self, run: Run, matcher: Matcher, is_proven: bool = False) -> int | None:
        """How many members were read: none if one must be entered, and None for a wrong cut."""
        reader = reader_for(self.state, self.kind)
        count = None
        if not reader.is_guarded:
            count = reader.read(run, matcher)
        elif (skimmed := reader.wanted_keys(run)) is not None:
            keys, is_wanted = skimmed
            if is_wanted and (self.kind == OPEN_OBJECT or self.state.has_head_members):
                return 0
            is_proven = True
            needs_reading = is_wanted or not reader.is_sparse
            count = reader.read(run, matcher) if needs_reading else len(keys)
            if self.sighting and self.kind == OPEN_OBJECT:
                self.sighting.note_names(map(str, keys))
        if count is not None:
            return count
        try:
            if self.kind != DOCUMENTS and not is_proven:
                size = grammar.measure(run.data, 0, len(run.data))
                if size <= 0:
                    return None
                if size < len(run.data):  # The container ends inside the run.
                    run.data = run.data[:size]
                    return self._read(run, matcher, is_proven=True)
            return reader.read_exactly(run, matcher)
        except RecursionError:
            matcher.found, matcher.faults = [], []
            return 0
