"""Tells a mistyped path from an empty result: what each path expects, and what to say if not."""

from collections.abc import Iterator

from msgspec import Raw
from msgspec.structs import replace

from streamparse._reader.path.plan import Goal, Plan, Query, Shape, State
from streamparse._reader.path.steps import WILDCARD, Step
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, QUOTE
from streamparse.errors import Location, PathNotFound, format_path

NAMES_KEPT = 200
_NAMES_SHOWN = 12

_NULL = ord("n")
_KINDS = {OPEN_ARRAY: "an array", OPEN_OBJECT: "an object", QUOTE: "a string", _NULL: "null"}
_KINDS |= dict.fromkeys(b"tf", "a boolean")


class Expectation:
    """A chain of steps that should lead somewhere: a whole path, or one name in a union or filter.

    Filters count as wildcards here, so a name is known if any member has it, chosen or not.
    """

    def __init__(
        self, goal: Goal, steps: tuple[Step, ...], branch: int | None, is_implied: bool
    ) -> None:
        self.goal, self.steps = goal, steps
        self.branch = branch  # how many steps it shares with the whole path; None if it is that
        self.is_implied = is_implied  # by any match of the path
        self._probes: dict[int, State] = {}

    def probe(self, taken: int) -> State:
        """The state at a document's root that selects, as Raw, what so many steps lead to."""
        if taken not in self._probes:
            self._probes[taken] = raw_state(self.steps[:taken])
        return self._probes[taken]


def raw_state(steps: tuple[Step, ...]) -> State:
    # As one of several documents, so that no part of the path counts as streamed.
    return Plan([Query(None, "", steps, Raw)], Shape.VALUES, multiple=True).root.any_element


def expectations_of(goal: Goal) -> list[Expectation]:
    *branches, (steps, _, _) = _chains(goal.query.steps, (), True)
    return [Expectation(goal, steps, None, True), *(Expectation(goal, *each) for each in branches)]


def _chains(
    steps: tuple[Step, ...], before: tuple[Step, ...], is_implied: bool
) -> Iterator[tuple[tuple[Step, ...], int, bool]]:
    """Each chain with the number of steps that are not its own. The last is that of `steps`."""
    start = len(before)
    for step in steps:
        everything = replace(WILDCARD, descendants=step.descendants)
        for test in step.filters:
            is_only_way = is_implied and step == Step(filters=(test,))
            for operand in test.operands:
                is_required = is_only_way and operand in test.required
                yield from _chains(operand.steps, (*before, everything), is_required)
        for name in step.names if step.sole_name is None else ():
            yield (*before, Step(names=(name,), descendants=step.descendants)), len(before), False
        if step.counts_from_end:
            step = replace(step, indexes=(), slices=(), every_element=1)
        before += (everything if step.filters else step,)
    if len(before) > start or not start:
        yield before, start, is_implied


class Progress:
    """How far one document has borne out an expectation."""

    def __init__(self, expectation: Expectation, multiple: bool) -> None:
        self.expectation = expectation
        self.head = -1 if multiple else expectation.goal.head
        self.taken = -1  # this many steps have led to a value; -1 until there is a document
        self.kinds: set[int] = set()  # the first bytes of those values
        # In the head, where there is one such value: where it is, and what it holds.
        self.path: Location | None = None
        self.names: list[str] = []
        self.length = 0

    def next_step_fits(self) -> bool:
        return not self.kinds.isdisjoint(_kinds_taken_by(self.expectation.steps[self.taken]))

    def is_met(self) -> bool:
        steps = self.expectation.steps
        if self.taken == len(steps) - 1 >= max(self.head, 0) and not steps[-1].names:
            return self.next_step_fits()  # An empty container is no mistake.
        return self.taken == len(steps)

    def doubt(self) -> str | None:
        """The warning for an expectation that was not met. Raises PathNotFound in the head."""
        expectation, taken = self.expectation, self.taken
        is_whole_path, path = expectation.branch is None, expectation.goal.query.path
        if taken < (expectation.branch or 0):
            return None
        step = expectation.steps[taken]
        is_wrong_kind = not self.next_step_fits() and self.kinds != {_NULL}
        wanted = " or ".join(_KINDS[kind] for kind in _kinds_taken_by(step))
        kinds = " or ".join(sorted({_KINDS.get(kind, "a number") for kind in self.kinds}))
        if is_whole_path and (taken < self.head or (taken == self.head and is_wrong_kind)):
            if not self.next_step_fits():
                found = f"is {kinds}, not {wanted}"
            elif step.names and OPEN_OBJECT in self.kinds:
                found = _describe_names(step.names[0], self.names)
            else:
                found = f"has {self.length} element{'s' * (self.length != 1)}"
            raise PathNotFound(f"{path} leads nowhere: {format_path(self.path or ())} {found}")
        start = f"{path} matched nothing" if is_whole_path else path
        if step.names:  # The names in a union have expectations of their own.
            return None if step.sole_name is None else f"{start}: no member has {step.sole_name!r}"
        if is_wrong_kind and not step.descendants:
            return f"{start}: a step needs {wanted}, but only ever met {kinds}"
        return None


def _kinds_taken_by(step: Step) -> list[int]:
    takes_array = step.ranges or step.every_element or step.descendants
    return [OPEN_ARRAY] * bool(takes_array) + [OPEN_OBJECT] * bool(
        step.names or step.streams_objects
    )


def _describe_names(wanted: str, names: list[str]) -> str:
    from difflib import get_close_matches

    if not names:
        return "is an empty object"
    shown = ", ".join(map(repr, names[:_NAMES_SHOWN])) + " and more" * (len(names) > _NAMES_SHOWN)
    near = get_close_matches(wanted, names[:NAMES_KEPT], n=1)
    return f"has no {wanted!r}; it has {shown}" + (f"; did you mean {near[0]!r}?" if near else "")
