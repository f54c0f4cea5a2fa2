"""Turns what the paths want of a value into a type, and a loop over what that type decodes.

For the members of `$.plans[*].rates[*]`, the type is a Struct whose one field is `rates`, and the
loop is:

    for v2 in values:
        if type(v2) is c0:
            if (v3 := v2.f0) is not NOTHING:
                if type(v3) is list or type(v3) is dict:
                    found += v3 if type(v3) is list else v3.values()

Each method writes the lines for one value, which is in a variable, and gives that value's type.
Names and literals from a path are constants such as `c0`, never part of the text.
"""

from collections.abc import Callable, Sequence
from functools import partial
from types import GenericAlias
from typing import Any, TypeAlias

import msgspec
from msgspec import Raw

from streamparse._reader.decode import descendants, fields
from streamparse._reader.decode.code import Code
from streamparse._reader.decode.matches import Match
from streamparse._reader.path.following import operand_reader
from streamparse._reader.path.plan import UNKNOWN_LENGTH, Choice, Cursor, Goal, Shape, State
from streamparse._reader.path.steps import NOTHING, Filter, Operand, Step
from streamparse._reader.scan.grammar import OPEN_OBJECT

Keys: TypeAlias = tuple[str, ...]
"""Expressions for the keys that lead from `path` to a value."""

ARGUMENTS = "keys, values, data, path, matcher, found, later, texts=None"

# Past any of these a value is matched by itself. Each choice doubles the cases in a loop.
MAX_CHOICES = 3
_MAX_LEVELS = 12
_MAX_LINES = 300


class Compiler:
    """Compiles the members of a container of this `kind` in `state`; or with no kind, one value.

    Some values cannot be delivered as msgspec gives them: they need an offset, or their codec
    finishes them all at once. So the loop has two versions. The first gathers such values in the
    lists `later[0]`, `later[1]`... The second is given what was made of each list, and delivers.
    """

    def __init__(self, state: State, kind: int | None, *, counts: bool = False) -> None:
        """With `counts`, each value that would be delivered is an `object`, and is gathered."""
        self.code = Code()
        self.code.constants |= {"NOTHING": NOTHING, "Match": Match}
        self.later: list[Goal | None] = []  # the goal of each list; None for those to be located
        self.has_objects = False  # on the way to a match, which lose their repeated names
        self.float_hook = state.plan.parse_float
        self.builds_records = False
        self._plan, self._kind, self._counts = state.plan, kind, counts
        if kind is None:
            self.code.write("value = values[0]")
            self.type = self._value(state, "value", ())
        else:
            usual, choices = state.members(kind == OPEN_OBJECT)
            self.type = self._members(usual, choices, "keys", "values", ())

    def _value(self, state: State, value: str, keys: Keys) -> Any:
        if not state.cursors:
            return Raw
        if state.sole_goal:
            return self._selected(state.sole_goal, value, keys)
        if (
            not can_look_into(state)
            or len(keys) >= _MAX_LEVELS
            or len(self.code.lines) > _MAX_LINES
        ):
            return self._by_itself(state, value, keys)
        if state.selected:
            self._overlap(state, value, keys)
            return Raw
        self.has_objects |= _goes_by_key(state) or bool(state.named)
        return self._container(state, value, keys)

    def _overlap(self, state: State, text: str, keys: Keys) -> None:
        """Several paths want this value, so it is decoded for each."""
        for goal in state.selected:
            self._decoded(text, partial(self._selected, goal, keys=keys))
        self._decoded(text, partial(self._container, state, keys=keys))

    def _decoded(self, text: str, use: Callable[[str], Any]) -> None:
        """Decode a Raw, to the type that `use` gives once it has written its lines."""
        code = self.code
        member, decode = code.variable(), code.constant()
        code.write(f"{member} = {decode}({text})")
        wanted = use(member)
        self.builds_records |= wanted is Any
        decoder = msgspec.json.Decoder(wanted, float_hook=self._plan.parse_float)
        code.constants[decode] = _same if wanted is Raw else decoder.decode

    def _container(self, state: State, value: str, keys: Keys) -> Any:
        by_key = _goes_by_key(state)
        code, in_object, in_array = self.code, state.members(True), state.members(False)
        is_list, is_dict = f"type({value}) is list", f"type({value}) is dict"
        indexes, members = f"range(len({value}))", f"{value}.values()"
        objects, element = fields.SKIPPED_OBJECT, Raw
        names = object if self._counts and self._plan.shape is Shape.PAIRS else str
        if by_key and in_object == in_array:
            with code.block(f"if {is_list} or {is_dict}:"):
                either = (
                    f"{indexes} if {is_list} else {value}",
                    f"{value} if {is_list} else {members}",
                )
                element = self._members(*in_array, *either, keys)
            objects = GenericAlias(dict, (names, element))
        else:
            if by_key:
                with code.block(f"if {is_dict}:"):
                    member = self._members(*in_object, value, members, keys)
                objects = GenericAlias(dict, (names, member))
            elif state.named:
                objects = self._fields(state, value, keys)
            if state.wanted_length:
                with code.block(f"if {is_list}:"):
                    element = self._members(*in_array, indexes, value, keys)
        for goal in state.watched:
            self._ended(goal, keys)
        return fields.any_value(objects, fields.list_of(element))

    def _fields(self, state: State, value: str, keys: Keys) -> Any:
        """The members of an object that are picked out by name, in the document's order."""
        if len(state.named) == 1:
            return self._struct(state, list(state.named), value, keys)
        code, types = self.code, dict[str, Any]()
        key, member = code.variable(), code.variable()
        with (
            code.block(f"if type({value}) is dict:"),
            code.block(f"for {key}, {member} in {value}.items():"),
        ):
            for name, child in state.named.items():
                with code.block(f"{'elif' if types else 'if'} {key} == {code.constant(name)}:"):
                    types[name] = self._value(child, member, (*keys, key))
        return fields.dict_of(types)

    def _struct(self, state: State, names: list[str], value: str, keys: Keys) -> Any:
        """The members of an object with these names, in this order."""
        code, types = self.code, {}
        struct = code.constant()
        with code.block(f"if type({value}) is {struct}:"):
            for number, name in enumerate(names):
                member = code.variable()
                with code.block(f"if ({member} := {value}.f{number}) is not NOTHING:"):
                    types[name] = self._value(
                        state.named[name], member, (*keys, code.constant(name))
                    )
        code.constants[struct] = fields.struct_of(types)
        return code.constants[struct]

    def _members(
        self, usual: State, choices: list[Choice], all_keys: str, values: str, keys: Keys
    ) -> Any:
        """A loop over the members of a container. Where it chooses, only the chosen are decoded."""
        code, is_run = self.code, values == "values"
        key, member, tested = code.variable(), code.variable(), code.variable()
        columns = {member: values, key: all_keys}
        if not choices and usual.is_plain and descendants.suits(usual):
            search, name = code.constant(descendants.values_named), code.constant(usual.sought)
            code.write(f"found += {search}({name}, list({values}))", gathering="pass")
            self.builds_records = True
            return Any
        with code.loop(columns):
            if not choices:
                wanted = self._value(usual, member, (*keys, key))
                self.builds_records |= wanted is Any
                return wanted
            filters = [test for test, _ in choices if isinstance(test, Filter)]
            operands: dict[Operand, str] = {}
            needed = list(dict.fromkeys(each for test in filters for each in test.operands))
            wanted = self._operands(needed, tested, 0, operands)
            indexes = f"range({UNKNOWN_LENGTH})" if is_run else all_keys
            cases = [
                (self._condition(test, key, indexes, operands), more) for test, more in choices
            ]
            if self._kind is not None and is_run and filters:
                # The run is split into its members' texts only if one of them is chosen.
                index, skim = code.variable(), code.constant(fields.SKIM[self._kind])
                columns |= {tested: values, index: f"range(len({values}))"}
                member = f"(texts := texts or {skim}(data, 0)[1])[{index}]"
                self.float_hook = None  # Filters see floats, whatever `parse_float` is.
            else:
                decode = code.constant(msgspec.json.Decoder(wanted).decode)
                columns[tested], wanted = f"map({decode}, {values})", Raw
            self._choose(usual, cases, member, (*keys, key))
        return wanted

    def _condition(self, test: Any, key: str, indexes: str, operands: dict[Operand, str]) -> str:
        if isinstance(test, Filter):
            constants = list(map(self.code.constant, test.constants))
            return test.condition.format(x=[operands[each] for each in test.operands], c=constants)
        if isinstance(test, str):
            return f"{key} == {self.code.constant(test)}"
        return f"{key} in {indexes}[{self.code.constant(slice(*test))}]"

    def _choose(
        self, state: State, cases: Sequence[tuple[str, tuple[Cursor, ...]]], text: str, keys: Keys
    ) -> None:
        """A branch for each mix of conditions that can hold, in which the member is decoded."""
        code = self.code
        if cases:
            (condition, more), *rest = cases
            with code.block(f"if {condition}:"):
                self._choose(state.joined(more), rest, text, keys)
            if rest or state.cursors:
                with code.block("else:"):
                    self._choose(state, rest, text, keys)
        elif self._plan.repeats and not state.sole_goal:
            self._by_itself(state, text, keys)
        else:
            self._decoded(text, partial(self._value, state, keys=keys))

    def _operands(
        self, operands: list[Operand], value: str, depth: int, variables: dict[Operand, str]
    ) -> Any:
        """Give each operand a variable. `value` is what their first `depth` names lead to."""
        code, by_name = self.code, dict[str | None, list[Operand]]()
        for operand in operands:
            by_name.setdefault(_only_name(operand.steps[depth:]), []).append(operand)
        if not by_name or None in by_name or depth >= _MAX_LEVELS:
            for operand in operands:
                rest = Operand(operand.steps[depth:], operand.is_singular)
                variables[operand] = value
                if rest.steps or not rest.is_singular:
                    variables[operand], read = code.variable(), code.constant(operand_reader(rest))
                    code.write(f"{variables[operand]} = {read}({value})")
            return Any
        struct, members = code.constant(), {str(name): code.variable() for name in by_name}
        with code.block(f"if type({value}) is {struct}:"):
            for number, member in enumerate(members.values()):
                code.write(f"{member} = {value}.f{number}")
        code.write(f"else: {' = '.join([*members.values(), 'NOTHING'])}")
        types = {
            name: self._operands(by_name[name], member, depth + 1, variables)
            for name, member in members.items()
        }
        code.constants[struct] = fields.struct_of(types)
        return fields.any_value(code.constants[struct])

    def _selected(self, goal: Goal, value: str, keys: Keys) -> Any:
        codec, gathering, offset = goal.codec, "pass", ""
        if self._counts or goal.has_offsets:
            gathering, offset = self._put_off(None, value)
        if codec.is_raw:  # A view would keep its whole run alive.
            value = f"{self.code.constant(Raw.copy)}({value})"
        elif codec.finish_all:
            gathering, value = self._put_off(goal, value)
        self.code.write(self._delivery(goal, value, keys, offset), gathering=gathering)
        return object if self._counts else codec.type_in_runs

    def _delivery(self, goal: Goal, value: str, keys: Keys, offset: str) -> str:
        if self._plan.shape is Shape.VALUES:
            return f"found.append({value})"
        if self._plan.shape is Shape.PAIRS:
            return f"found.append(({keys[-1] if keys else 'path[-1]'}, {value}))"
        name = self.code.constant(goal.name)
        return f"found.append(Match({name}, {_path(keys)}, {value}, {offset}))"

    def _ended(self, goal: Goal, keys: Keys) -> None:
        self.code.write(self._delivery(goal, "None", keys, ""), gathering="pass")

    def _by_itself(self, state: State, value: str, keys: Keys) -> Any:
        """Where paths descend, the matcher takes the value: decoded, or as bytes."""
        arguments = f"{self.code.constant(state)}, {_path(keys)}"
        if state.is_plain and not self._plan.repeats:
            self.code.write(f"matcher.match_decoded({arguments}, {value})", gathering="pass")
            return Any
        gathering, offset = self._put_off(None, value)
        line = f"matcher.match_exactly({arguments}, bytes({value}), {offset})"
        self.code.write(line, gathering=gathering)
        return object if self._counts else Raw

    def _put_off(self, goal: Goal | None, value: str) -> tuple[str, str]:
        """The line that gathers a value, and the expression for what is made of it."""
        if goal not in self.later:
            self.later.append(goal)
        number = self.later.index(goal)
        return f"later[{number}].append({value})", f"next(later[{number}])"


def can_look_into(state: State) -> bool:
    """Whether a loop can follow this state, or its value must be matched by itself."""
    choices = len(state.filters) + max(len(state.ranges), len(state.names) * _goes_by_key(state))
    if state.plan.repeats:  # What is decoded apart from the rest would have its repeats uncounted.
        return not (state.descends or choices or state.selected)
    return not state.descends and choices <= MAX_CHOICES


def _goes_by_key(state: State) -> bool:
    """Whether an object here is decoded as a dict of all its members, and not as some fields."""
    return state.wants_any_member or not all(map(fields.can_be_field, state.named))


def _same(value: Any) -> Any:
    return value


def _path(keys: Keys) -> str:
    return f"path + ({', '.join(keys)},)" if keys else "path"


def _only_name(steps: tuple[Step, ...]) -> str | None:
    """The name that the first step is, if a Struct can have it as a field."""
    name = steps[0].sole_name if steps and not steps[0].descendants else None
    return name if name and fields.can_be_field(name) else None
