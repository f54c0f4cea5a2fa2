"""Any number of paths as one automaton, whose states are made when first reached."""

import enum
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from msgspec import Struct

from streamparse._reader.decode.codec import Codec, ParseFloat, codec_for
from streamparse._reader.path.steps import WILDCARD, Filter, Step
from streamparse.errors import PathError

UNKNOWN_LENGTH = sys.maxsize


class Take(enum.Enum):
    """What a query delivers for a value that its path selects."""

    VALUE = enum.auto()
    END = enum.auto()  # no value, once the value is over: it need not be held
    PIECES = enum.auto()  # the value if it is small, else the pieces of its members and its END


class Shape(enum.IntEnum):
    """What stands in the reader's output for each match."""

    VALUES = enum.auto()
    PAIRS = enum.auto()
    MATCHES = enum.auto()


class Query(Struct, frozen=True, cache_hash=True):
    name: Any
    path: str
    steps: tuple[Step, ...]
    type: Any = Any
    take: Take = Take.VALUE


class Route:
    """A query, ready to follow."""

    def __init__(self, query: Query, shape: Shape, multiple: bool, parse_float: ParseFloat) -> None:
        self.name, self.path, self.take = query.name, query.path, query.take
        self.steps = (WILDCARD, *query.steps) if multiple else query.steps
        self.codec: Codec = codec_for(query.type, parse_float)
        self.has_offsets = self.codec.is_raw and self.take is Take.VALUE and shape is Shape.MATCHES
        # This many steps lead to the streamed container.
        self.head = next((i for i, step in enumerate(self.steps) if step.streams), len(self.steps))
        if any(step.counts_from_end for step in self.steps[: self.head + 1]):
            raise PathError(
                f"{query.path} counts from the end of an array that is streamed, so one pass "
                "cannot answer it; select with [*] and keep the last items in a collections.deque"
            )
        # A `..` there stands twice: for the streamed container, and for all that lies deeper.
        self._searches_from_head = any(s.descendants for s in self.steps[self.head : self.head + 1])
        if self._searches_from_head:
            self.steps = self.steps[: self.head + 1] + self.steps[self.head :]

    def deeper(self, taken: int) -> int:
        """The step that stands for this one further down."""
        return taken + (self._searches_from_head and taken == self.head)


Thread: TypeAlias = tuple[int, int]
"""A route's number, and how many of its steps have been taken."""


class Plan:
    def __init__(
        self,
        queries: Sequence[Query],
        shape: Shape,
        multiple: bool = False,
        parse_float: ParseFloat = None,
        repeats: bool = False,
    ) -> None:
        """With `repeats`, a name that repeats on a path matches each time at any depth.

        Unless the shape is MATCHES, that takes one untyped query such as an ijson prefix makes.
        """
        self.routes = [Route(query, shape, multiple, parse_float) for query in queries]
        self.shape = shape
        self.multiple = multiple
        self.parse_float = parse_float
        self.repeats = repeats
        self.gathers = repeats and shape is not Shape.MATCHES
        self.plain = codec_for(Any, parse_float)
        self.suits_small = not multiple and not any(
            route.take is not Take.VALUE or route.has_offsets for route in self.routes
        )
        self._states: dict[tuple[Thread, ...], State] = {}
        self.nowhere = self.state(())
        self.root = self.state((number, 0) for number in range(len(self.routes)))

    def state(self, threads: Iterable[Thread]) -> "State":
        key = tuple(sorted(threads))
        return self._states.get(key) or self._states.setdefault(key, State(self, key))


class State:
    """How far each path has come at some value. A thread stands twice if it selects twice."""

    def __init__(self, plan: Plan, threads: tuple[Thread, ...]) -> None:
        self.plan = plan
        self.threads = threads
        routes = [(plan.routes[number], taken) for number, taken in threads]
        arrived = [route for route, taken in routes if taken == len(route.steps)]
        self.selected = [route for route in arrived if route.take is not Take.END]
        self.watched = [route for route in arrived if route.take is Take.END]
        self.in_pieces = [route for route in arrived if route.take is Take.PIECES]
        self.delivers = bool(arrived)
        # The route that ends here, if nothing else happens at this value.
        self.sole_route = self.selected[0] if self.selected and len(threads) == 1 else None
        self._moves = [
            (number, taken, route.steps[taken])
            for (number, taken), (route, _) in zip(threads, routes, strict=True)
            if taken < len(route.steps)
        ]
        steps = [step for _, _, step in self._moves]
        self.goes_on = bool(steps)
        self.is_head = not plan.multiple and any(taken <= route.head for route, taken in routes)
        # A streamed container, or an ancestor of one.
        self.is_entered = any(taken <= plan.routes[n].head for n, taken, _ in self._moves)
        # An ancestor of a streamed container, or of the one value that a path selects.
        self.has_head_members = any(taken < plan.routes[n].head for n, taken, _ in self._moves)
        self.descends = any(step.descendants for step in steps)
        self.needs_length = any(step.counts_from_end for step in steps)
        self.is_held = len(self.selected) > len(self.in_pieces)
        # Each step, with the thread that it is in the members of this value.
        self._inner = [(n, plan.routes[n].deeper(taken), step) for n, taken, step in self._moves]
        self.filters: list[tuple[Filter, Thread]] = [
            (test, (number, taken + 1))
            for number, taken, step in self._inner
            for test in step.filters
        ]
        self.ranges: list[tuple[slice, Thread]] = [
            (slice(*bounds), (number, taken + 1))
            for number, taken, step in self._inner
            for bounds in step.ranges
        ]
        # Decoded values are enough to follow this state: nothing in it needs a value's own bytes.
        self.is_plain = all(
            route.codec.is_plain
            and not (plan.parse_float and any(step.filters for step in route.steps[taken:]))
            for route, taken in routes
        )
        self.run_decoders: dict[int, Any] = {}
        self._joined: dict[tuple[Thread, ...], State] = {}

    def _after_wildcards(self, kind: str) -> "State":
        threads = [(number, taken) for number, taken, step in self._inner if step.descendants]
        for number, taken, step in self._inner:
            threads += [(number, taken + 1)] * getattr(step, kind)
        return self.plan.state(threads)

    @cached_property
    def any_member(self) -> "State":
        """The state at a member whose name no path mentions."""
        return self._after_wildcards("every_member")

    @cached_property
    def any_element(self) -> "State":
        return self._after_wildcards("every_element")

    @cached_property
    def named(self) -> "dict[str, State]":
        threads: dict[str, list[Thread]] = {}
        for number, taken, step in self._inner:
            for name, count in (*((name, 1) for name in step.names), *step.shortcuts):
                threads.setdefault(name, []).append((number, taken + count))
        return {name: self.any_member.joined(tuple(more)) for name, more in threads.items()}

    @cached_property
    def element_route(self) -> Route | None:
        """The route that takes each element of an array here, if no more happens inside it."""
        return None if self.filters or self.ranges else self.any_element.sole_route

    @cached_property
    def member_route(self) -> Route | None:
        return None if self.filters or self.named else self.any_member.sole_route

    @cached_property
    def sought(self) -> str | None:
        """The one name that is picked out, where every other value inside stays in this state."""
        if self.filters or self.ranges or self.delivers or len(self.named) != 1:
            return None
        return next(iter(self.named)) if self.any_member is self.any_element is self else None

    @cached_property
    def longest_name(self) -> int:
        """The most bytes that a name on a path can take, with every character escaped."""
        return 12 * max(map(len, self.named), default=0)

    @cached_property
    def inside(self) -> "State":
        """The state in which this value is entered."""
        threads = [(number, taken) for number, taken, _ in self._moves]
        for number, taken in self.threads:
            route = self.plan.routes[number]
            if route in self.in_pieces and taken == len(route.steps):
                threads.append((number, taken - 1))
        return self.plan.state(threads)

    def joined(self, more: tuple[Thread, ...]) -> "State":
        if more not in self._joined:
            self._joined[more] = self.plan.state(self.threads + more)
        return self._joined[more]

    def child(self, key: str | int, length: int = UNKNOWN_LENGTH) -> "State":
        """The state at a member, before any filter has seen its value."""
        if isinstance(key, str):
            return self.named.get(key, self.any_member)
        if not self.ranges:
            return self.any_element
        indexes = range(length)
        return self.any_element.joined(tuple([t for at, t in self.ranges if key in indexes[at]]))

    def filtered(self, child: "State", value: Any) -> "State":
        """The state at a member, once the filters have seen its value."""
        return child.joined(tuple([thread for test, thread in self.filters if test(value)]))

    @cached_property
    def wants_any_member(self) -> bool:
        return bool(self.filters or self.any_member.threads)

    @cached_property
    def wanted_length(self) -> int:
        """No element from this index on can match."""
        if self.filters or self.needs_length or self.any_element.threads:
            return UNKNOWN_LENGTH
        return max((range(UNKNOWN_LENGTH)[at].stop for at, _ in self.ranges), default=0)
