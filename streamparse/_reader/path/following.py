"""Following paths through a value that is already decoded, and testing filters on one."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, TypeAlias

from streamparse._reader.path.plan import Plan, Query, Shape, State
from streamparse._reader.path.steps import NOTHING, Filter, Operand
from streamparse.errors import Location

Trail: TypeAlias = tuple[Any, Any] | list[Location]
"""A location as `(parent's trail, key)`, or `[location]` where it begins. It is cheap to extend."""

Arrive: TypeAlias = Callable[[State, Any, Trail], object]


def location_of(trail: Trail) -> Location:
    keys: Location = ()
    while type(trail) is tuple:
        trail, key = trail
        keys = (key, *keys)
    return (*trail[0], *keys)


def follow(state: State, value: Any, trail: Trail, arrive: Arrive) -> None:
    """Call `arrive` for each selected value in this one, in document order.

    After a value that is watched, it is called with NOTHING.
    """
    if state.selected:
        arrive(state, value, trail)
    if state.goes_on and (type(value) is dict or type(value) is list):
        if type(value) is dict:
            members: Iterable[tuple[Any, Any]] = value.items()
            usual, is_choosy = state.any_member, not state.named.keys().isdisjoint(value.keys())
        else:
            members = enumerate(value)
            usual, is_choosy = state.any_element, bool(state.ranges)
        if state.filters or is_choosy:
            for key, member in members:
                child = state.child(key, len(value))
                child = filtered(state, child, member) if state.filters else child
                if child.selected or type(member) is dict or type(member) is list:
                    follow(child, member, (trail, key), arrive)
        elif usual.cursors:
            is_selected = bool(usual.selected)
            for key, member in members:
                if is_selected or type(member) is dict or type(member) is list:
                    follow(usual, member, (trail, key), arrive)
    if state.watched:
        arrive(state, NOTHING, trail)


def filtered(state: State, child: State, member: Any) -> State:
    """The state at a member, once the filters of its container have seen its value."""
    for test, more in state.filters.items():
        if _predicate(test)(member):
            child = child.joined(more)
    return child


@lru_cache(maxsize=256)
def _predicate(test: Filter) -> Callable[[Any], bool]:
    operands = [f"x{number}" for number in range(len(test.operands))]
    constants = {f"c{number}": constant for number, constant in enumerate(test.constants)}
    condition = test.condition.format(x=operands, c=list(constants))
    holds = eval(f"lambda {', '.join(operands)}: {condition}", constants)
    readers = list(map(operand_reader, test.operands))
    return lambda member: holds(*[read(member) for read in readers])


@lru_cache(maxsize=256)
def operand_reader(operand: Operand) -> Callable[[Any], Any]:
    """A function from the member under test, or NOTHING, to what the operand gives."""

    def read_one(value: Any) -> Any:
        for step in operand.steps:
            if step.names:
                value = value.get(step.names[0], NOTHING) if type(value) is dict else NOTHING
            else:
                is_there = type(value) is list and -len(value) <= step.indexes[0] < len(value)
                value = value[step.indexes[0]] if is_there else NOTHING
        return value

    def read_all(value: Any) -> list[Any]:
        found: list[Any] = []
        if value is not NOTHING:
            follow(start, value, [()], lambda at, one, _: found.extend([one] * len(at.selected)))
        return found

    if operand.is_singular:
        return read_one
    # As one of several documents, so that no part of the path counts as streamed.
    start = Plan([Query(None, "", operand.steps)], Shape.VALUES, multiple=True).root.any_element
    return read_all
