"""Any number of paths as one automaton, whose states are made when first reached."""

import enum
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from msgspec import Struct

from streamparse._reader.decode.codec import ParseFloat, codec_for
from streamparse._reader.path.steps import WILDCARD, Filter, Range, Step
from streamparse.errors import PathError

UNKNOWN_LENGTH = sys.maxsize


class Take(enum.Enum):
    """What a query delivers for a value that its path selects."""

    VALUE = enum.auto()
    END = enum.auto()  # only word that the value is over, so it need not be held
    PARTS = enum.auto()  # the value if it is small; else the parts of its members, and its END


class Shape(enum.IntEnum):
    """What stands in the reader's output for each match."""

    VALUES = enum.auto()
    PAIRS = enum.auto()
    MATCHES = enum.auto()
    MEMBERS = enum.auto()  # as MATCHES, but the Raw members of a run may come as one `Members`
    ROWS = enum.auto()  # as MATCHES, but items may come as `Rows`, with their parents' fields


class Query(Struct, frozen=True, cache_hash=True):
    name: Any
    path: str
    steps: tuple[Step, ...]
    type: Any = Any
    take: Take = Take.VALUE
    has_offsets: bool = True  # in each Match of Raw
    is_decoded: bool = False  # by whoever is given its `Members`, who then wants short runs
    parent: int | None = None  # for a field that `rows` carries: the steps that lead to its parent


class Goal:
    """A query, ready to follow."""

    def __init__(self, query: Query, shape: Shape, multiple: bool, parse_float: ParseFloat) -> None:
        self.query, self.name, self.take = query, query.name, query.take
        self.steps = (WILDCARD, *query.steps) if multiple else query.steps
        self.codec = codec_for(query.type, parse_float)
        is_located = query.has_offsets and shape in (Shape.MATCHES, Shape.MEMBERS)
        self.has_offsets = is_located and self.codec.is_raw
        # The head of a path is the steps that lead to its streamed container. This many.
        self.head = next((i for i, step in enumerate(self.steps) if step.streams), len(self.steps))
        if any(step.counts_from_end for step in self.steps[: self.head + 1]):
            raise PathError(
                f"{query.path} counts from the end of an array that is streamed, so one pass "
                "cannot answer it; select with [*] and keep the last items in a collections.deque"
            )
        # A `..` just after the head gets two copies. The first applies to the streamed container,
        # which is entered. The second applies to all that lies deeper, which is taken whole.
        self._searches_from_head = any(s.descendants for s in self.steps[self.head : self.head + 1])
        if self._searches_from_head:
            self.steps = self.steps[: self.head + 1] + self.steps[self.head :]

    def deeper(self, taken: int) -> int:
        """The copy of this step that applies further down."""
        return taken + (self._searches_from_head and taken == self.head)


Cursor: TypeAlias = tuple[int, int]
"""How far one path has come: its goal's number, and how many of its steps have been taken."""

Choice: TypeAlias = tuple[str | Range | Filter, tuple[Cursor, ...]]
"""A name, range or filter that picks members out, and the cursors that it adds at them."""


class Plan:
    def __init__(
        self,
        queries: Sequence[Query],
        shape: Shape,
        multiple: bool = False,
        parse_float: ParseFloat = None,
        repeats: bool = False,
    ) -> None:
        """With `repeats`, a name that repeats on a path matches each time, at any depth."""
        self.goals = [Goal(query, shape, multiple, parse_float) for query in queries]
        self.shape = shape
        self.multiple = multiple
        self.parse_float = None if parse_float is float else parse_float
        self.repeats = repeats
        self.plain = codec_for(Any, parse_float)
        self.runs_user_code = bool(self.parse_float) or not all(
            goal.codec.is_plain or goal.codec.is_raw for goal in self.goals
        )
        self.suits_small = not multiple and not any(
            goal.take is Take.PARTS or goal.has_offsets for goal in self.goals
        )
        self._states: dict[tuple[Cursor, ...], State] = {}
        self.nowhere = self.state(())
        self.root = self.state((number, 0) for number in range(len(self.goals)))

    def state(self, cursors: Iterable[Cursor]) -> "State":
        key = tuple(sorted(cursors))
        return self._states.get(key) or self._states.setdefault(key, State(self, key))


class State:
    """What all the paths want of one value, and of its members.

    A path such as `$[0,0]` reaches a value twice. Its cursor is then listed twice.
    """

    def __init__(self, plan: Plan, cursors: tuple[Cursor, ...]) -> None:
        self.plan = plan
        self.cursors = cursors
        goals = plan.goals
        arrived = [goals[n] for n, taken in cursors if taken == len(goals[n].steps)]
        self.selected = [goal for goal in arrived if goal.take is not Take.END]
        self.watched = [goal for goal in arrived if goal.take is Take.END]
        # Those that are told when this value is over, if it was entered or skipped.
        self.told_of_end = [goal for goal in arrived if goal.take is not Take.VALUE]
        # The goal that ends here, if nothing else happens at this value.
        self.sole_goal = self.selected[0] if self.selected and len(cursors) == 1 else None
        self._under_way = [(n, taken) for n, taken in cursors if taken < len(goals[n].steps)]
        # Each next step, with the cursor that it has in the members of this value.
        self._next = [(n, goals[n].deeper(at), goals[n].steps[at]) for n, at in self._under_way]
        self.goes_on = bool(self._next)
        self.descends = any(step.descendants for _, _, step in self._next)
        self.needs_length = any(step.counts_from_end for _, _, step in self._next)
        # A streamed container, or an ancestor of one.
        self.is_entered = any(taken <= goals[n].head for n, taken in self._under_way)
        # An ancestor of a streamed container, or of the one value that a path selects.
        self.has_head_members = any(taken < goals[n].head for n, taken in self._under_way)
        self.is_held = any(goal.take is Take.VALUE for goal in arrived)
        self.filters = self._choices("filters")
        self.ranges = self._choices("ranges")
        # Decoded values are enough to follow this state: nothing in it needs a value's own bytes.
        self.is_plain = all(
            goals[n].codec.is_plain
            and plan.shape is not Shape.MEMBERS
            and not (plan.parse_float and any(step.filters for step in goals[n].steps[taken:]))
            for n, taken in cursors
        )
        self.compiled: dict[Any, Any] = {}  # for decode/, which compiles each state once
        self._joined: dict[tuple[Cursor, ...], State] = {}

    def _choices(self, kind: str) -> dict[Any, tuple[Cursor, ...]]:
        choices: dict[Any, tuple[Cursor, ...]] = {}
        for number, taken, step in self._next:
            for test in getattr(step, kind):
                choices[test] = (*choices.get(test, ()), (number, taken + 1))
        return choices

    def _after_wildcards(self, kind: str) -> "State":
        cursors = [(number, taken) for number, taken, step in self._next if step.descendants]
        for number, taken, step in self._next:
            cursors += [(number, taken + 1)] * getattr(step, kind)
        return self.plan.state(cursors)

    @cached_property
    def any_member(self) -> "State":
        """The state at a member of an object that nothing picks out."""
        return self._after_wildcards("every_member")

    @cached_property
    def any_element(self) -> "State":
        return self._after_wildcards("every_element")

    @cached_property
    def names(self) -> dict[str, tuple[Cursor, ...]]:
        names = self._choices("names")
        for number, taken, step in self._next:
            for name, count in step.shortcuts:
                names[name] = (*names.get(name, ()), (number, taken + count))
        return names

    @cached_property
    def named(self) -> "dict[str, State]":
        return {name: self.any_member.joined(more) for name, more in self.names.items()}

    def members(self, is_object: bool) -> "tuple[State, list[Choice]]":
        """The usual state at a member, and all that can add to it."""
        usual, picks = (
            (self.any_member, self.names) if is_object else (self.any_element, self.ranges)
        )
        return usual, [*picks.items(), *self.filters.items()]

    @cached_property
    def sought(self) -> str | None:
        """The one name that is picked out, where every other value inside stays in this state."""
        if self.filters or self.ranges or self.selected or len(self.named) != 1:
            return None
        return next(iter(self.named)) if self.any_member is self.any_element is self else None

    @cached_property
    def inside(self) -> "State":
        """The state in which this value is entered."""
        goals = self.plan.goals
        # The last step of a path that takes parts is a wildcard, which now applies once more.
        again = [
            (n, taken - 1)
            for n, taken in self.cursors
            if goals[n].take is Take.PARTS and taken == len(goals[n].steps)
        ]
        return self.plan.state(self._under_way + again)

    def joined(self, more: tuple[Cursor, ...]) -> "State":
        if more not in self._joined:
            self._joined[more] = self.plan.state(self.cursors + more)
        return self._joined[more]

    def child(self, key: str | int, length: int = UNKNOWN_LENGTH) -> "State":
        """The state at a member, before any filter has seen its value."""
        if isinstance(key, str):
            return self.named.get(key, self.any_member)
        child = self.any_element
        for bounds, more in self.ranges.items():
            if key in range(length)[slice(*bounds)]:
                child = child.joined(more)
        return child

    @cached_property
    def wants_any_member(self) -> bool:
        return bool(self.filters or self.any_member.cursors)

    @cached_property
    def wanted_length(self) -> int:
        """No element from this index on can match."""
        if self.filters or self.needs_length or self.any_element.cursors:
            return UNKNOWN_LENGTH
        return max((range(UNKNOWN_LENGTH)[slice(*each)].stop for each in self.ranges), default=0)
