"""Two questions about the plain values that a program was given: does it still hold any part of
one, and has it changed one? A value may leave memory only once both are answered.
"""

import sys
from functools import lru_cache
from gc import get_referents
from typing import Any, NamedTuple, TypeAlias

import msgspec

Frozen: TypeAlias = bytes | None
"""A value as bytes, from which an equal one can be made. None if there is no such form."""

_SCALARS = frozenset({str, int, float, bool, type(None)})
_JSON_CONTAINERS = frozenset({dict, list})
_CONTAINERS = _JSON_CONTAINERS | {tuple, set, frozenset}

# MessagePack is three times as fast as pickle or marshal, but is exact only for JSON's own types.
_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder().decode
_unpack_members = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode
_UNPACKABLE = (OverflowError, RecursionError, UnicodeEncodeError)  # huge, deep, a lone surrogate
_PICKLE_START = b"\x80\x05"  # In MessagePack, the first of these is a whole value.


class Survey(NamedTuple):
    held: set[int]  # the `id` of each member to which, or into which, something else refers
    other_types: set[type]  # those that JSON does not have


def counts_can_be_trusted() -> bool:
    """Without the GIL, some references are not counted."""
    return sys.implementation.name == "cpython" and getattr(sys, "_is_gil_enabled", lambda: True)()


def survey(holders: list[Any]) -> Survey:
    """Look at the members of these containers, and all that is in them, a level at a time.

    Another thread can only move down from what it holds, so it cannot reach a level again once
    that was found free.
    """
    levels: list[tuple[list[Any], set[int]]] = []
    other_types: set[type] = set()
    level = holders
    while level := _inside(level, other_types):
        held: set[int] = set()
        counts = list(map(sys.getrefcount, level))
        if max(counts) > _FREE:
            held = {id(each) for each, count in zip(level, counts, strict=True) if count > _FREE}
            level = [each for each in level if id(each) not in held]
        levels.append((level, held))
    below: set[int] = set()
    for level, held in reversed(levels):
        if below:
            held.update(
                id(each) for each in level if not below.isdisjoint(map(id, get_referents(each)))
            )
        below = held
    return Survey(below, other_types)


def _inside(parents: list[Any], other_types: set[type]) -> list[Any]:
    """The containers in `parents`. Adds to `other_types` what it meets there."""
    scalars = _SCALARS
    found = [
        each
        for each in get_referents(*parents)
        if type(each) is not str and type(each) not in scalars  # The first test is only faster.
    ]
    if others := set(map(type, found)) - _JSON_CONTAINERS:
        other_types |= others
        return [each for each in found if type(each) in _CONTAINERS]
    return found


def _count_of_a_free_container() -> int:
    """The least of several, as a debugger may be holding one of them."""
    parents: list[Any] = [[[], [], []]]
    level = _inside(parents, set())
    return min(map(sys.getrefcount, level))


_FREE = _count_of_a_free_container() if counts_can_be_trusted() else 0


def freeze(values: list[Any], other_types: set[type] | None = None) -> list[Frozen]:
    """Each value as bytes. None may hold itself. `other_types` saves a search, if it is known."""
    if other_types is None:
        other_types, level = set(), [values]
        while level := _inside(level, other_types):
            pass
    try:
        if not other_types:
            return list(map(_pack, values))
    except _UNPACKABLE:
        pass
    if all(map(_can_be_copied, other_types)):
        import pickle

        try:
            return [pickle.dumps(value, 5) for value in values]
        except Exception:  # It is nested too deeply, or its class cannot be pickled.
            pass
    return [None] if len(values) == 1 else [freeze([value])[0] for value in values]


def freeze_together(values: list[Any]) -> bytes | None:
    """`freeze` in one call, for values of only JSON's own types. None if that cannot be done."""
    try:
        return _pack(values)
    except _UNPACKABLE:
        return None


def take_apart(frozen: bytes | list[Frozen]) -> list[Frozen]:
    """What `freeze` would have given in place of `freeze_together`."""
    return list(map(bytes, _unpack_members(frozen))) if isinstance(frozen, bytes) else frozen


def thaw(frozen: Frozen) -> Any:
    if frozen is None:
        return None  # Such a value stays in memory, and takes this one's place.
    if not frozen.startswith(_PICKLE_START):
        return _unpack(frozen)
    import pickle

    return pickle.loads(frozen)


@lru_cache(maxsize=256)
def _can_be_copied(kind: type) -> bool:
    """Whether a copy will do for the original. Of other objects, nothing says who shares them."""
    from datetime import date, time, timedelta
    from enum import Enum
    from numbers import Number
    from uuid import UUID

    is_immutable = issubclass(kind, Number | date | time | timedelta | Enum | UUID)
    return is_immutable or kind is bytes or kind in _CONTAINERS
