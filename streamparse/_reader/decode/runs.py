"""Reading a run: many members of one container, which decoding proves to be whole."""

import enum
import itertools
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from streamparse._reader.decode import fields
from streamparse._reader.decode.compiled import REFUSALS, Compiled, Run
from streamparse._reader.decode.compiler import MAX_CHOICES
from streamparse._reader.decode.matches import Members, Rows
from streamparse._reader.decode.matching import Matcher
from streamparse._reader.path.plan import UNKNOWN_LENGTH, Shape, State
from streamparse._reader.scan import grammar
from streamparse._reader.scan.encoding import end_of_utf8
from streamparse._reader.scan.grammar import DOCUMENTS, OPEN_ARRAY, OPEN_OBJECT, NoSize

# The garbage collector starts once 700 more containers were made than freed, so whole records are
# fastest in runs that make fewer. Otherwise, longer runs share their cost among more members.
_CONTAINERS_IN_RUN = 450
_MATCHES_IN_RUN = 200
SHORTEST_RUN = 8 << 10
_LONGEST_RUN = 256 << 10


class Refusal(enum.Enum):
    WRONG_CUT = enum.auto()  # or else the run has a fault in it
    NEEDS_CARE = enum.auto()  # one of its members must be entered, or is too deep


class Read(Struct):
    matcher: Matcher
    count: int  # of members; in an object that is skipped, just 1
    size: int  # which is less than the run's if the container ends inside it


class RunReader:
    """Reads the runs of one kind of container in one state. Reading a run changes nothing."""

    def __init__(self, state: State, kind: int) -> None:
        self._state, self._kind, self._plan = state, kind, state.plan
        usual, choices = state.members(kind == OPEN_OBJECT)
        self._usual = usual
        # A run in which no member is picked out by its key is then only checked.
        self._is_sparse = not (usual.cursors or state.filters)
        self._looks_at_keys = self._is_sparse or state.has_head_members
        self._is_uniform = bool(usual.cursors) and usual.is_plain and not choices
        self._as_members = None
        if self._plan.shape is Shape.MEMBERS and not choices and usual.sole_goal:
            self._as_members = usual.sole_goal
        self._has_slices = kind == OPEN_ARRAY and state.ranges and not state.has_head_members
        self._compiled = None
        is_ever_decoded = not (self._is_sparse and (state.has_head_members or not choices))
        if is_ever_decoded and len(choices) <= MAX_CHOICES and not self._as_members:
            self._compiled = Compiled(state, kind)

    def best_size(self, run: Run, read: Read) -> int:
        """How long a run of members like these is best."""
        compiled = self._compiled
        is_decoded = self._as_members and self._as_members.query.is_decoded
        if is_decoded or (compiled and (compiled.builds_everything or compiled.makes_models)):
            sample = run.data[:SHORTEST_RUN]
            containers = 1 + sample.count(b"{") + sample.count(b"[")
            if compiled and compiled.makes_models:  # A model is also its dict and a set.
                containers += sample.count(b"{")
            size = min(_CONTAINERS_IN_RUN * len(sample) // containers, _LONGEST_RUN // 4)
        elif compiled and compiled.makes_containers:
            found = read.matcher.found
            matches = len(found[0].rows if found and type(found[0]) is Rows else found)
            size = _MATCHES_IN_RUN * read.size // (1 + matches)
        else:
            size = _LONGEST_RUN
        return max(SHORTEST_RUN, min(size, _LONGEST_RUN))

    def read(self, run: Run) -> Read | Refusal:
        return self.read_fast(run) or self.read_slowly(run)

    def read_slowly(self, run: Run) -> Read | Refusal:
        data = run.data
        if self._kind == OPEN_ARRAY and self._is_uniform and grammar.may_need_mask(data):
            matcher = Matcher(self._plan)
            paths = ((*run.path, index) for index in itertools.count(run.first_index))
            if count := matcher.match_loaded(self._usual, data, paths):
                return Read(matcher, count, len(data))
        try:
            if self._kind == DOCUMENTS:
                spans = grammar.split_documents(data)
                members = list(enumerate(spans or (), run.first_index))
                return self._read_exactly(run, members) if spans else Refusal.WRONG_CUT
            size = grammar.measure(data, 0, len(data))
            if isinstance(size, NoSize):
                return Refusal.WRONG_CUT
            if size < len(data):
                return self.read(Run(data[:size], run.offset, run.path, run.first_index))
            return self._read_exactly(run, grammar.members_of(data, run.first_index))
        except RecursionError:
            return Refusal.NEEDS_CARE

    def read_fast(self, run: Run) -> Read | Refusal | None:
        """None if the run is invalid, or has in it what only the exact route can match."""
        data, compiled, matcher = run.data, self._compiled, Matcher(self._plan)
        # msgspec checks the UTF-8 of what it builds.
        is_checked = (compiled and compiled.builds_everything) or data.isascii()
        if not is_checked and end_of_utf8(data, 0, len(data)) < len(data):
            return None
        is_in_slice = self._has_slices and self._picks_any([run.first_index])
        if (self._looks_at_keys and not is_in_slice) or self._as_members:
            try:
                if self._kind == OPEN_OBJECT and not self._state.cursors:
                    return Read(matcher, 1, len(grammar.skip(data)))
                keys, values = fields.SKIM[self._kind](data, run.first_index)
            except REFUSALS:
                return None
            if self._as_members:
                name = self._as_members.name
                matcher.found.append(Members(name, run.path, keys, values, data, run.offset))
                return Read(matcher, len(keys), len(data))
            is_picked = self._picks_any(keys)
            if is_picked and self._state.has_head_members:
                return Refusal.NEEDS_CARE
            if self._is_sparse and not is_picked:
                return Read(matcher, len(keys), len(data))
        count = compiled.match(run, matcher) if compiled else None
        return None if count is None else Read(matcher, count, len(data))

    def _picks_any(self, keys: Sequence[Any]) -> bool:
        if self._kind == OPEN_OBJECT:
            return not self._state.names.keys().isdisjoint(keys)
        ranges = [range(UNKNOWN_LENGTH)[slice(*bounds)] for bounds in self._state.ranges]
        return bool(keys) and any(r.start <= keys[-1] and r.stop > keys[0] for r in ranges)

    def _read_exactly(self, run: Run, members: list[tuple[Any, tuple[int, int]]]) -> Read | Refusal:
        state, matcher, data = self._state, Matcher(self._plan), run.data
        if state.has_head_members and self._picks_any([key for key, _ in members]):
            return Refusal.NEEDS_CARE
        if self._is_uniform:
            array = b"[%b]" % b",".join([data[at : at + size] for _, (at, size) in members])
            if matcher.match_loaded(self._usual, array, [(*run.path, key) for key, _ in members]):
                return Read(matcher, len(members), len(data))
        for key, span in members:
            member = matcher.member(state, run, key, span)
            if member[0].cursors:
                matcher.match(*member)
        return Read(matcher, len(members), len(data))


def reader_for(state: State, kind: int) -> RunReader:
    reader: RunReader | None = state.compiled.get((RunReader, kind))
    return reader or state.compiled.setdefault((RunReader, kind), RunReader(state, kind))
