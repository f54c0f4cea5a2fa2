"""Watches what the walk passes, until every name in the paths has been seen.

That is nearly always done after the first member, and from then on costs nothing. A name that is
rare, or mistyped, is looked for by a path of its own, so no other route has to keep track.
"""

from collections.abc import Callable, Collection, Hashable
from functools import lru_cache
from typing import Any, TypeAlias

from msgspec import Raw

from streamparse._reader.decode.compiled import Run
from streamparse._reader.decode.matches import Match
from streamparse._reader.decode.matching import Matcher
from streamparse._reader.decode.runs import Read, reader_for
from streamparse._reader.path.missing import (
    NAMES_KEPT,
    Expectation,
    Progress,
    expectations_of,
    raw_state,
)
from streamparse._reader.path.plan import Goal, Plan, State, Take
from streamparse._reader.scan import grammar
from streamparse._reader.scan.grammar import DOCUMENTS, OPEN_OBJECT, Bytes, lacks_name
from streamparse.errors import Location

Doubts: TypeAlias = dict[Hashable, str | None]
"""Each expectation that a document did not meet, with the warning if that deserves one."""

_Look: TypeAlias = Callable[[State], list[Raw]]


@lru_cache(maxsize=256)
def _expectations(plan: Plan) -> list[Expectation]:
    goals = [goal for goal in plan.goals if goal.take is Take.VALUE]
    return [each for goal in goals for each in expectations_of(goal)]


@lru_cache(maxsize=256)
def _loosely_typed(plan: Plan) -> dict[Goal, State]:
    """The goals whose type has optional fields, which a wrong spelling would leave empty."""
    if not plan.runs_user_code:
        return {}
    from streamparse._support.misspelt_fields import can_be_misspelt

    typed = [goal for goal in plan.goals if not (goal.codec.is_plain or goal.codec.is_raw)]
    return {goal: raw_state(goal.query.steps) for goal in typed if can_be_misspelt(goal.query.type)}


@lru_cache(maxsize=256)
def _well_spelt(plan: Plan) -> set[Goal]:
    """Those that have passed the check, which small documents are then spared."""
    return set()


def bears_out(
    plan: Plan, missing_ok: bool | Collection[Any], found: list[Any], data: bytes
) -> bool:
    """Whether a whole document, with these matches, has all that the paths expect."""
    if missing_ok is True or (found and _is_borne_out_by_any_match(plan)):
        return True
    prober = Prober(plan, missing_ok)
    prober.see_matches(found)
    return prober.is_met_by(data)


@lru_cache(maxsize=256)
def _is_borne_out_by_any_match(plan: Plan) -> bool:
    return (
        len(plan.goals) == 1
        and all(each.is_implied for each in _expectations(plan))
        and not _loosely_typed(plan)
    )


class Prober:
    def __init__(self, plan: Plan, missing_ok: bool | Collection[Any]) -> None:
        self._plan = plan
        excused = missing_ok or () if missing_ok is not True else [g.name for g in plan.goals]
        self._expected = [each for each in _expectations(plan) if each.goal.name not in excused]
        self._open: list[Progress] | None = None
        self._typed = {g: s for g, s in _loosely_typed(plan).items() if g.name not in excused}
        self._batches_seen = 0
        self._misspelt: Doubts = {}

    @property
    def is_watching(self) -> bool:
        return bool(self._expected or self._typed)

    def see_matches(self, found: list[Any]) -> None:
        """A match bears out its whole path, though not every name in a union or a filter."""
        if found and self._expected:
            is_named = len(self._plan.goals) > 1
            names = {m.name for m in found if type(m) is Match} if is_named else None
            self._keep(
                each
                for each in self._expected
                if not each.is_implied or (names is not None and each.goal.name not in names)
            )

    def is_met_by(self, document: bytes) -> bool:
        def finds_any(state: State) -> bool:
            matcher = Matcher(state.plan)
            matcher.match(state, (), document, 0)
            return bool(matcher.found)

        return self._typed.keys() <= _well_spelt(self._plan) and all(
            finds_any(each.probe(len(each.steps))) for each in self._expected
        )

    def see_value(self, path: Location, first_byte: int, data: Bytes | None) -> None:
        """A value that is whole in `data`, or else is about to be entered or skipped."""

        def look(state: State) -> list[Raw]:
            matcher = Matcher(state.plan)
            if data is not None:
                matcher.match(state, path, data, 0)
            elif state.selected:
                matcher.found.append(Raw(bytes([first_byte])))
            return matcher.found

        for progress in self._progress():
            if progress.taken < progress.head and path and path[:-1] == progress.path:
                _note_members(progress, path[-1:])
            if progress.taken <= progress.head:
                _see_head(progress, path, first_byte)
        self._see(path, look, data)

    def see_run(self, kind: int, run: Run, count: int) -> None:
        if not self._expected and (self._batches_seen + 1).bit_count() > 1:
            self._batches_seen += 1  # Only spelling is left to check, and not in this batch.
            return

        def look(state: State) -> list[Raw]:
            read = reader_for(state.inside, kind).read(run)
            return read.matcher.found if isinstance(read, Read) else []

        for progress in self._progress():
            if progress.taken < progress.head and run.path == progress.path:
                if kind == OPEN_OBJECT and len(progress.names) < NAMES_KEPT:
                    _note_members(progress, [name for name, _ in grammar.members_of(run.data)])
                progress.length = run.first_index + count
        self._see(None if kind == DOCUMENTS else run.path, look, run.data)

    def _see(self, path: Location | None, look: _Look, data: Bytes | None) -> None:
        def found_from(root: State, name: str | None = None) -> list[Raw]:
            """What a probe selects here. If it ends in a `name`, a search may spare decoding."""
            state = root.plan.root if path is None else root
            for key in (path or ())[self._plan.multiple :]:
                state = state.child(key)
            if not state.cursors:
                return []
            is_hopeless = name and data and not state.selected and lacks_name(bytes(data), name)
            return [] if is_hopeless else look(state)

        for progress in self._progress():
            if progress.taken >= progress.head:
                _see_below_head(progress, found_from)
        if self._expected:
            self._keep(each.expectation for each in self._progress() if not each.is_met())
        # Spelling is checked in the first, second, fourth, eighth... batch.
        self._batches_seen += data is not None
        if self._typed and data is not None and self._batches_seen.bit_count() == 1:
            self._check_spelling(found_from)

    def _check_spelling(self, found_from: Callable[..., list[Raw]]) -> None:
        from streamparse._support.misspelt_fields import misspelt_field

        for goal, root in list(self._typed.items()):
            for item in found_from(root)[:1]:
                if message := misspelt_field(goal.query.type, bytes(item)):
                    self._misspelt[goal] = message
                    del self._typed[goal]
                    _well_spelt(self._plan).discard(goal)
                else:
                    _well_spelt(self._plan).add(goal)

    def _progress(self) -> list[Progress]:
        if self._open is None:
            self._open = [Progress(each, self._plan.multiple) for each in self._expected]
        return self._open

    def _keep(self, expected: Any) -> None:
        self._expected = list(expected)
        if self._open:
            self._open = [each for each in self._open if each.expectation in self._expected]

    def doubts(self) -> Doubts:
        """What the whole document has left unmet. Raises PathNotFound if a head leads nowhere."""
        return {**{each.expectation: each.doubt() for each in self._progress()}, **self._misspelt}


def _note_members(progress: Progress, keys: Any) -> None:
    if isinstance(keys[0], int):
        progress.length = keys[0] + 1
    elif len(progress.names) < NAMES_KEPT:
        progress.names += [name[:100] for name in keys]


def _see_head(progress: Progress, path: Location, first_byte: int) -> None:
    """In the head each step is one level, and the walk shows each value on the way by itself."""
    taken = len(path)
    if taken > min(progress.head, len(progress.expectation.steps)) or taken < progress.taken:
        return
    state = progress.expectation.probe(taken)
    for key in path:
        state = state.child(key)
    if state.selected:
        if taken > progress.taken:
            progress.taken, progress.kinds, progress.path = taken, set(), path
            progress.names, progress.length = [], 0
        progress.kinds.add(first_byte)


def _see_below_head(progress: Progress, found_from: Callable[..., list[Raw]]) -> None:
    expectation, steps = progress.expectation, progress.expectation.steps

    def kinds_after(taken: int, name: str | None = None) -> set[int]:
        return {memoryview(value)[0] for value in found_from(expectation.probe(taken), name)}

    while not progress.is_met():
        name = steps[progress.taken].sole_name if progress.taken >= 0 else None
        if progress.taken >= 0 and name is None and not progress.next_step_fits():
            progress.kinds |= kinds_after(progress.taken)
        if progress.is_met() or not (kinds := kinds_after(progress.taken + 1, name)):
            return
        progress.taken, progress.kinds = progress.taken + 1, kinds
