"""The entries of one cache and their indexes. The informer does the locking."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

import msgspec

T = TypeVar("T")

Field: TypeAlias = tuple[str, str]
"""What is indexed: `("namespace", "")`, `("label", NAME)` or `("index", NAME)`."""


class Entry(msgspec.Struct, gc=False):
    """One version of one object. `size` and `checksum` are those of its JSON."""

    uid: str
    resource_version: str
    size: int
    checksum: int
    stored: Any


class Condition(NamedTuple):
    """`field` has one of `values`, or any value if that is None. Or, `negated`, not so.

    A range stands for the strings that spell a number in it.
    """

    field: Field
    values: Iterable[Hashable] | None
    negated: bool = False


class _Group(set[str]):
    """The keys that share a value of a field. Objects refer to it, and hold no copy of a label."""

    __slots__ = ("field", "value")
    field: Field
    value: Hashable


class Store:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.misfits: dict[str, str] = {}
        """Why each of these objects cannot be kept. Its last good entry stays, for handlers."""
        self._groups: dict[Field, dict[Hashable, _Group]] = {}
        self._memberships: dict[str, tuple[_Group, ...]] = {}

    def hide(self, key: str, reason: str) -> None:
        """Keep the key, but no value that can be read or found."""
        self._unindex(key)
        self.misfits[key] = reason

    def keys(self) -> list[str]:
        return [*self.entries, *(key for key in self.misfits if key not in self.entries)]

    def put(self, key: str, entry: Entry, terms: Iterable[tuple[Field, Hashable]]) -> None:
        """`terms` must not repeat."""
        self._unindex(key)
        self.misfits.pop(key, None)
        self.entries[key] = entry
        self._memberships[key] = tuple([self._join(key, field, value) for field, value in terms])

    def remove(self, key: str) -> None:
        self._unindex(key)
        self.misfits.pop(key, None)
        self.entries.pop(key, None)

    def find(self, conditions: Iterable[Condition]) -> dict[str, Entry]:
        wanted: list[set[str]] = []
        unwanted: list[set[str]] = [set(self.misfits)] if self.misfits else []
        for field, values, negated in conditions:
            index = self._groups.get(field, {})
            if isinstance(values, range):
                values = [v for v in map(str, index) if v.isdecimal() and int(v) in values]
            groups = (
                list(index.values()) if values is None else [index[v] for v in values if v in index]
            )
            keys: set[str] = groups[0] if len(groups) == 1 else set().union(*groups)
            (unwanted if negated else wanted).append(keys)
        if not (wanted or unwanted):
            return self.entries.copy()
        # Starting from the smallest set keeps the cost in step with the answer.
        wanted.sort(key=len)
        candidates = sorted(wanted[0]) if wanted else self.entries
        return {
            key: self.entries[key]
            for key in candidates
            if all(key in keys for keys in wanted) and not any(key in keys for keys in unwanted)
        }

    def _join(self, key: str, field: Field, value: Hashable) -> _Group:
        index = self._groups.setdefault(field, {})
        if (group := index.get(value)) is None:
            group = index[value] = _Group()
            group.field, group.value = field, value
        group.add(key)
        return group

    def _unindex(self, key: str) -> None:
        for group in self._memberships.pop(key, ()):
            group.remove(key)
            if not group:  # Label values come and go for ever, and empty groups would be a leak.
                index = self._groups[group.field]
                del index[group.value]
                if not index:
                    del self._groups[group.field]


class Snapshot(Mapping[str, T]):
    """Some of a cache's objects at one moment. Each is decoded only when it is asked for."""

    def __init__(self, entries: dict[str, Entry], unpack: Callable[[Any], T]) -> None:
        self._entries = entries
        self._unpack = unpack

    def __getitem__(self, key: str) -> T:
        return self._unpack(self._entries[key].stored)

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<Snapshot of {len(self)} objects>"
