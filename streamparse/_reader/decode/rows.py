"""The compiler for `rows`, where a carried field is one more field of its parent's Struct."""

from functools import partial
from typing import Any

from streamparse._reader.decode.compiler import Compiler, Keys
from streamparse._reader.decode.fields import can_be_field
from streamparse._reader.path.plan import Goal, State


class CannotJoin(Exception):
    """These paths need the general way: each item, field and end of a parent as a match."""


class RowCompiler(Compiler):
    """Reads each parent's fields into variables first, and delivers its items as whole rows."""

    def __init__(self, state: State, kind: int | None) -> None:
        self.finished: frozenset[int] = frozenset()  # the parents that lie inside the run
        self._variables = {
            goal: f"field{number}"
            for number, goal in enumerate(state.plan.goals)
            if goal.query.parent is not None
        }
        super().__init__(state, kind)

    def _overlap(self, state: State, text: str, keys: Keys) -> None:
        """An item can be the parent of its own fields. Any other overlap is left to the events."""
        if [goal.name for goal in state.selected] != [None] or not state.watched:
            raise CannotJoin
        self._decoded(text, partial(self._container, state, keys=keys))
        self._decoded(text, partial(self._selected, state.selected[0], keys=keys))

    def _container(self, state: State, value: str, keys: Keys) -> Any:
        for end in state.watched:
            if state.wants_any_member or state.ranges or not all(map(can_be_field, state.named)):
                raise CannotJoin
            self.finished |= {end.name}
            for field, variable in self._variables.items():
                if field.query.parent == end.name:
                    self.code.write(f"{variable} = None")
        return super()._container(state, value, keys)

    def _fields(self, state: State, value: str, keys: Keys) -> Any:
        goals = state.plan.goals
        to_items = [
            name
            for name, child in state.named.items()
            if any(goals[number].name is None for number, _ in child.cursors)
        ]
        if len(to_items) > 1:
            raise CannotJoin
        names = [name for name in state.named if name not in to_items] + to_items
        return self._struct(state, names, value, keys)

    def _delivery(self, goal: Goal, value: str, keys: Keys, offset: str) -> str:
        if goal.name is None:
            known = [
                f"{self.code.constant(field.name)}: "
                + (variable if field.query.parent in self.finished else "None")
                for field, variable in self._variables.items()
            ]
            return f"found.append(({value}, {{{', '.join(known)}}}))"
        if goal.query.parent not in self.finished:
            raise CannotJoin
        return f"{self._variables[goal]} = {value}"

    def _ended(self, goal: Goal, keys: Keys) -> None:
        pass

    def _by_itself(self, state: State, value: str, keys: Keys) -> Any:
        raise CannotJoin
