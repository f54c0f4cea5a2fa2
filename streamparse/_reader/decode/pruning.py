"""Types that make msgspec build only what the paths need, and skip the rest."""

from types import GenericAlias
from typing import Any, TypedDict

import msgspec
from msgspec import Raw

from streamparse._reader.path.plan import Shape, State
from streamparse._reader.scan import grammar
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT


def name_chain(state: State) -> list[tuple[str, State]]:
    """The names that lead from `state` to its one match, each with the state after it."""
    chain = []
    while not state.sole_route:
        if len(state.threads) != 1 or len(state.named) != 1:
            return []
        if state.wants_any_member or state.wanted_length:
            return []
        ((name, state),) = state.named.items()
        chain.append((name, state))
    return chain if all(can_be_field(name) for name, _ in chain) else []


def can_be_field(name: str) -> bool:
    """msgspec matches field names byte by byte, and refuses those that JSON must escape."""
    return name.isprintable() and not {'"', "\\"} & set(name)


def chain_type(chain: list[tuple[str, State]]) -> Any:
    """Structs whose `.f.f...` is the value at the end of the chain, or `msgspec.UNSET`."""
    wanted = chain[-1][1].selected[0].codec.type_in_runs
    absent: Any = msgspec.UNSET
    for name, _ in reversed(chain):
        fields = [("f", wanted, absent)]
        wanted = msgspec.defstruct("Field", fields, rename={"f": name}, frozen=True, gc=False)
        absent = wanted()
    return wanted


def pruned_type(state: State) -> Any:
    """The type that decodes just what `state` needs of a value, or None if it needs the bytes."""
    if not state.goes_on:
        codecs = {route.codec for route in state.selected}
        if len(codecs) != 1:
            return None if codecs else Raw
        (codec,) = codecs
        return None if codec.is_raw and state.plan.shape is Shape.MATCHES else codec.type_in_runs
    if state.selected or state.descends:
        return Any if state.is_plain else None
    elements = member_type(state, OPEN_ARRAY)
    if state.wants_any_member or not all(map(can_be_field, state.named)):
        member = member_type(state, OPEN_OBJECT)
        members: Any = member and GenericAlias(dict, (str, member))
    else:
        fields = {name: pruned_type(child) for name, child in state.named.items()}
        # msgspec drops a TypedDict's non-ASCII names unless their UTF-8 form was made before.
        msgspec.json.encode(list(fields))
        usable = None not in fields.values()
        members = TypedDict("Fields", fields, total=False) if usable else None  # type: ignore[operator]
    if elements is None or members is None:
        return None
    return members | GenericAlias(list, elements) | grammar.SCALAR


def member_type(state: State, kind: int) -> Any:
    """The type that decodes just what `state` needs of each member, or None."""
    if kind == OPEN_OBJECT:
        usual = state.any_member
        children = [usual, *state.named.values()]
    else:
        usual = state.any_element
        children = [usual, *(usual.joined((thread,)) for _, thread in state.ranges)]
    live = {child for child in children if child.threads}
    if state.filters or len(live) > 1 or len(state.ranges) > 1:
        return Any if state.is_plain else None
    return pruned_type(live.pop()) if live else Raw
