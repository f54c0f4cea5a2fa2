"""A container that the walk is inside, and its progress from one run of members to the next."""

from functools import cached_property

from streamparse._reader.decode.compiled import Run
from streamparse._reader.decode.runs import SHORTEST_RUN, Read, Refusal, RunReader, reader_for
from streamparse._reader.path.plan import UNKNOWN_LENGTH, State
from streamparse._reader.scan.cuts import DocumentCutter, MemberCutter
from streamparse._reader.scan.grammar import CLOSE_ARRAY, CLOSE_OBJECT, DOCUMENTS, OPEN_OBJECT
from streamparse._reader.scan.window import Window
from streamparse._reader.sizes import Sizes
from streamparse.errors import Location

# Fewer members than this may be all that the caller wants, as with `first`.
_MEMBERS_BEFORE_READING_AHEAD = 8
_RUNS_BETWEEN_SIZINGS = 32


class Frame:
    """Only its own methods change it. It looks at the window, and the walker moves that."""

    def __init__(
        self,
        kind: int,
        state: State,
        path: Location,
        offset: int,
        sizes: Sizes,
        length: int = UNKNOWN_LENGTH,
        must_be_read: bool = False,
    ) -> None:
        """`length` is known only where a path counts from the end. A container that `must_be_read`
        may have a fault in it that stopping early would hide.
        """
        self.kind, self.path, self.offset, self.length = kind, path, offset, length
        self.closer = CLOSE_OBJECT if kind == OPEN_OBJECT else CLOSE_ARRAY
        self.entered_in = state
        self.state = state.inside
        self.count = 0  # of members so far
        self.has_member = False  # so a comma or the closing bracket is next
        self._must_be_read = must_be_read
        self._names_seen: set[str] = set()
        self._cutter = DocumentCutter(sizes) if kind == DOCUMENTS else MemberCutter(sizes)
        self._run_size = SHORTEST_RUN
        self._next_sizing = 0  # the offset at which that size is chosen again

    @cached_property
    def reader(self) -> RunReader:
        return reader_for(self.state, self.kind)

    def can_match(self) -> bool:
        if self._must_be_read:
            return True
        if self.kind != OPEN_OBJECT:
            return self.count < self.state.wanted_length
        return self.state.wants_any_member or len(self._names_seen) < len(self.state.names)

    def wanted_bytes(self) -> int:
        """How much the window should hold for the next run to be worth its cost."""
        if self.count <= _MEMBERS_BEFORE_READING_AHEAD:
            return 0
        return max(self._run_size // 2, 2 * self._cutter.member_size)

    def passed_member(self, key: str | int, window: Window, size: int | None = None) -> None:
        """Count the member at the position, which is not read as part of a run."""
        self.count += 1
        self.has_member = self.kind != DOCUMENTS
        if isinstance(key, str) and key in self.state.names:
            self._names_seen.add(key)
        if size:
            self._cutter.passed(size)
            if isinstance(self._cutter, DocumentCutter):
                data, pos, _ = window.contents()
                self._cutter.learn(data, pos, pos + size)

    def passed_comma(self, window: Window) -> None:
        assert isinstance(self._cutter, MemberCutter)
        self._cutter.learn(*window.contents()[:2])
        self.has_member = False

    def passed_documents(self, count: int) -> None:
        self.count += count

    def next_run(self, window: Window, limit: int) -> Run | None:
        """The members from the position up to a guessed cut, if there is a guess."""
        if not self._cutter.pattern or self.length != UNKNOWN_LENGTH:
            return None
        data, pos, earliest = window.contents()
        offset = window.offset
        cut = self._cutter.guess(data, pos, earliest, self._run_size, limit)
        if cut is None:
            return None
        if self.kind == DOCUMENTS:
            return Run(data[pos:cut], offset, (), self.count)
        opener, closer = (b"{", b"}") if self.kind == OPEN_OBJECT else (b"[", b"]")
        members = b"".join((opener, memoryview(data)[pos:cut], closer))
        return Run(members, offset - 1, self.path, self.count)

    def passed_run(self, run: Run, result: Read | Refusal) -> int:
        """Learn from how a run was read. Gives how many bytes of the window that used up."""
        if isinstance(result, Refusal):
            self._cutter.miss() if result is Refusal.WRONG_CUT else self._cutter.narrow()
            return 0
        self._cutter.hit(result.size, result.count)
        self.count += result.count
        if run.offset >= self._next_sizing:
            self._run_size = self.reader.best_size(run, result)
            self._next_sizing = run.offset + _RUNS_BETWEEN_SIZINGS * result.size
        if self.kind == DOCUMENTS:
            return result.size
        # The run's closing bracket stands in place of a comma, unless the container ended early.
        self.has_member = result.size < len(run.data)
        return result.size - 1 - self.has_member
