"""The rest of the paths, applied to a value that is whole in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import msgspec

from streamparse._reader.decode import repeats
from streamparse._reader.decode.codec import Codec, codec_for
from streamparse._reader.path.plan import UNKNOWN_LENGTH, Plan, Query, Route, Shape, State
from streamparse._reader.path.steps import Step
from streamparse._reader.scan import grammar
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, Bytes
from streamparse.errors import Location, ParseError, ValidationError

Members = Iterable[tuple[Any, Any]]


class Match(msgspec.Struct):
    """A selected value, the `name` of its path, and where it is. It unpacks to the first three.

    With `type=Raw`, `offset` is where its bytes begin in the stream, as UTF-8.
    """

    name: Any
    path: Location
    value: Any
    offset: int | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.name, self.path, self.value))


class Matcher:
    """Gathers matches in document order, and the faults that fall between them."""

    def __init__(self, plan: Plan) -> None:
        self.found: list[Any] = []
        self.faults: list[tuple[int, Exception]] = []  # each after so many of `found`
        self.reached: set[State] = set()
        self._plan = plan
        self._shape = plan.shape

    def take(self) -> list[Any]:
        found, self.found = self.found, []
        return found

    def deliver(self, route: Route, path: Location, value: Any, offset: int | None = None) -> None:
        if self._shape is Shape.VALUES:
            self.found.append(value)
        elif self._shape is Shape.PAIRS:
            self.found.append((path[-1], value))
        else:
            self.found.append(Match(route.name, path, value, offset))

    def deliver_all(
        self,
        route: Route,
        path: Location,
        keys: Iterable[Any],
        values: Iterable[Any],
        offsets: Iterable[int] | None = None,
        names: Sequence[str] = (),
    ) -> None:
        """`deliver` for the members of one container, or `names` in each, with every loop in C."""
        if route.codec.finish:
            values = map(route.codec.finish, values)
        if self._shape is Shape.VALUES:
            self.found += values
        elif self._shape is Shape.PAIRS:
            self.found += zip(keys, values, strict=True)
        else:
            paths = zip(*map(repeat, path), keys, *map(repeat, names), strict=False)
            places: Iterable[int | None] = offsets or repeat(None)
            self.found += map(Match, repeat(route.name), paths, values, places)

    def match_value(self, state: State, value: Any, path: Location) -> None:
        """Follow `state` through a decoded value."""
        self.match_members(state, ((None, value),), path, state)

    def match_members(
        self,
        state: State,
        members: Members,
        path: Location,
        usual: State,
        length: int = UNKNOWN_LENGTH,
    ) -> None:
        """Follow `state` through decoded members, whose state is `usual` unless picked out."""
        reached = self.reached
        named, is_choosy = state.named, bool(state.filters or state.ranges)
        is_reached = False
        for key, value in members:
            child = usual
            if key in named:
                child = named[key]
                reached.add(child)
            if is_choosy and key is not None:
                child = state.filtered(state.child(key, length), value)
                reached.add(child)
            elif not is_reached and child is usual:
                is_reached = True
                reached.add(child)
            if child.delivers:
                for route in child.selected:
                    finish = route.codec.finish
                    here = path if key is None else (*path, key)
                    self.deliver(route, here, finish(value) if finish else value)
            elif type(value) is not dict and type(value) is not list:
                continue
            if child.goes_on:
                here = path if key is None else (*path, key)
                if child.sought is not None and type(value) in (dict, list):
                    self._search(child, value, [here], child.sought)
                elif type(value) is dict:
                    if child.member_route and value:
                        reached.add(child.any_member)
                        self.deliver_all(child.member_route, here, value, value.values())
                    else:
                        self.match_members(child, value.items(), here, child.any_member)
                elif type(value) is list:
                    inner, size = child.any_element, len(value)
                    if child.element_route and value:
                        reached.add(inner)
                        self.deliver_all(child.element_route, here, range(size), value)
                    else:
                        self.match_members(child, enumerate(value), here, inner, size)
            for route in child.watched:
                self.deliver(route, path if key is None else (*path, key), None)

    def _search(self, state: State, container: Any, trail: Any, name: str) -> None:
        """`match_members` for `..name`, where most containers hold nothing to pick out.

        A trail is `(trail, key)`, or `[path]` where it begins. It is cheaper to make than a path.
        """
        if type(container) is list:
            members = enumerate(container)
        elif name not in container:
            members = container.items()
        else:
            path: Location = ()
            while type(trail) is tuple:
                trail, key = trail
                path = (key, *path)
            return self.match_members(state, container.items(), trail[0] + path, state)
        for key, value in members:
            kind = type(value)
            if (kind is dict or kind is list) and value:
                self._search(state, value, (trail, key), name)
        return None

    def match_bytes(self, state: State, data: Bytes, offset: int, path: Location) -> None:
        """Follow `state` through the bytes of a valid value."""
        pending: list[tuple[State | Route, Bytes, int, Location]] = [(state, data, offset, path)]
        while pending:
            target, data, offset, path = pending.pop()
            if isinstance(target, Route):
                self.deliver(target, path, None)
            elif not self._match_decoded(target, data, path):
                self.select(target, data, offset, path)
                pending += [(route, b"", 0, path) for route in reversed(target.watched)]
                if not target.goes_on or data[0] not in (OPEN_ARRAY, OPEN_OBJECT):
                    continue
                route = target.element_route
                if data[0] == OPEN_ARRAY and route and route.codec.is_raw:
                    self._deliver_raw_elements(target, route, bytes(data), offset, path)
                elif not (target.sought and grammar.lacks_name(bytes(data), target.sought)):
                    pending += reversed(self._inner_values(target, bytes(data), offset, path))

    def _deliver_raw_elements(
        self, state: State, route: Route, data: bytes, offset: int, path: Location
    ) -> None:
        if spans := grammar.split_container(data):
            self.reached.add(state.any_element)
            values = [msgspec.Raw(data[start : start + size]) for start, size in spans]
            offsets = [offset + start for start, _ in spans]
            self.deliver_all(route, path, range(len(spans)), values, offsets)

    def _match_decoded(self, state: State, data: Bytes, path: Location) -> bool:
        plan = self._plan
        if not (state.goes_on and state.is_plain) or (plan.repeats and not plan.gathers):
            return False
        try:
            if plan.gathers:
                self.found += repeats.gather(state, data)[1]
                return True
            value = plan.plain.decode(data)
        except RecursionError:
            raise
        except Exception:  # Such as a vast integer, which is a fault only if it is selected.
            return False
        before = len(self.found)
        try:
            self.match_value(state, value, path)
        except RecursionError:  # Following a path can take two calls a level; decoding took one.
            del self.found[before:]
            return False
        return True

    def _inner_values(
        self, state: State, data: bytes, offset: int, path: Location
    ) -> list[tuple[State, bytes, int, Location]]:
        members = members_of(data)
        if data[0] == OPEN_OBJECT and not self._plan.repeats:
            members = list(dict(members).items())
        return self.route_members(state, members, data, offset, path, len(members))

    def route_members(
        self,
        state: State,
        members: Members,
        data: bytes,
        offset: int,
        path: Location,
        length: int = UNKNOWN_LENGTH,
    ) -> list[tuple[State, bytes, int, Location]]:
        """The arguments of `match_bytes` for each member of `data` that a path leads to."""
        routed = []
        for key, (start, size) in members:
            child = state.child(key, length)
            if state.filters:
                child = self.filter(state, child, data[start : start + size], offset + start, path)
            if child.threads:
                routed.append((child, data[start : start + size], offset + start, (*path, key)))
        return routed

    def filter(self, state: State, child: State, data: Bytes, offset: int, path: Location) -> State:
        """The state at a member once the filters have seen it, as `json.load` would give it."""
        value = self._decode(codec_for(Any), data, offset, path)
        return child if value is _FAILED else state.filtered(child, value)

    def select(self, state: State, data: Bytes, offset: int, path: Location) -> None:
        """Deliver a valid value to each path that ends at it."""
        self.reached.add(state)
        for route in state.selected:
            value = self._decode(route.codec, data, offset, path)
            if value is not _FAILED:
                self.deliver(route, path, value, offset if route.codec.is_raw else None)

    def _decode(self, codec: Codec, data: Bytes, offset: int, path: Location) -> Any:
        fault: Exception
        try:
            return codec.decode(data)
        except msgspec.ValidationError as error:
            reason, _, field = str(error).partition(" - at `$")
            where = f" for its field {field.strip('.`')}" if field else ""
            fault = ValidationError(f"{reason}{where}: the item does not fit", offset, path)
            fault.data = bytes(data)
        except Exception as error:
            fault = error
            if isinstance(error, ValueError) and "integer string conversion" in str(error):
                fault = ParseError("an integer has more digits than Python converts", offset, path)
                fault.data = bytes(data)
        self.faults.append((len(self.found), fault))
        return _FAILED


_FAILED = object()


def members_of(data: bytes, first_index: int = 0) -> list[tuple[Any, tuple[int, int]]]:
    """The key, start and size of each member of a valid array or object."""
    spans = grammar.split_container(data)
    if data[0] == OPEN_ARRAY:
        return list(enumerate(spans, first_index))
    names = [grammar.decode_name(data[at + 1 : at + size - 1]) for at, size in spans[::2]]
    return list(zip(names, spans[1::2], strict=True))


def finder(steps: tuple[Step, ...]) -> Callable[[Any], list[Any]]:
    """A function that gives every value that `steps` select in a decoded value."""
    plan = Plan([Query(None, "", steps)], Shape.VALUES, multiple=True)

    def find(value: Any) -> list[Any]:
        matcher = Matcher(plan)
        matcher.match_value(plan.root.any_element, value, ())
        return matcher.found

    return find
