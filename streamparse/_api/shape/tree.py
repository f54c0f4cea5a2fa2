"""The tree of a document's paths, and the rules that fold ids into one `*` and keep it small."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

MAX_NAMES = 256
"""An object with more names than this is taken for a map, whatever they look like."""

_FEW_NAMES = 8
_ID = re.compile(r"^\d+$|\d{4}|(?=[A-Z]*\d)[A-Z\d]{12}|(?=[a-f]*\d)[a-f\d]{12}|^[A-Z]{16}\b").search


class Node:
    """What is known of all the values at one path."""

    def __init__(self) -> None:
        self.types: Counter[str] = Counter()
        self.own_size = 0
        """Bytes of scalars, brackets, names and commas here; not of members, or white space."""
        self.largest = 0
        self.measured = 0
        """How many of the values `largest` has been compared with."""
        self.items: Node | None = None
        """The items of the arrays here."""
        self.names: dict[str, Node] = {}
        """The members of the objects here, until they are folded."""
        self.any_name: Node | None = None
        """The members of the objects here, once they are folded."""
        self.forecast: Any = None
        """What the tally expects of the next values here."""

    @property
    def count(self) -> int:
        return sum(self.types.values())

    def size(self) -> int:
        return self.own_size + sum(child.size() for child in self.children())

    def item(self) -> "Node":
        self.items = self.items or Node()
        return self.items

    def member(self, name: str) -> "Node":
        if self.any_name is None and name not in self.names:
            self.learn([name], containers=False)
        return self.any_name or self.names[name]

    def learn(self, names: Collection[str], *, containers: bool) -> None:
        """Make room for members with these names, by folding if they look like ids."""
        if self.any_name:
            return
        new = [name for name in names if name not in self.names]
        if not new:
            return
        count = len(self.names) + len(new)
        if count > MAX_NAMES or (
            (containers or count >= _FEW_NAMES)
            and 2 * sum(1 for name in (*self.names, *new) if _ID(name)) > count
        ):
            self.fold()
        else:
            self.names.update((name, Node()) for name in new)

    def fold(self) -> None:
        self.any_name = self.any_name or Node()
        for member in self.names.values():
            self.any_name.absorb(member)
        self.names = {}

    def absorb(self, other: "Node") -> None:
        self.types += other.types
        self.own_size += other.own_size
        self.measured += other.measured
        self.largest = max(self.largest, other.largest)
        if other.items:
            self.item().absorb(other.items)
        if other.any_name:
            self.fold()
            self.member("").absorb(other.any_name)
        self.learn(other.names, containers=False)
        for name, member in other.names.items():
            self.member(name).absorb(member)

    def children(self) -> Iterator["Node"]:
        return filter(None, (*self.names.values(), self.any_name, self.items))

    def count_nodes(self) -> int:
        nodes = [self]
        for node in nodes:
            nodes += node.children()
        return len(nodes)

    def fold_maps(self, most_names: int = MAX_NAMES) -> None:
        """Fold each object here or below that its contents show to be a map."""
        if len(self.names) > most_names or self._is_map():
            self.fold()
        for child in self.children():
            child.fold_maps(most_names)

    def prune(self, depth: int) -> None:
        """Forget everything more than `depth` levels below."""
        self.forecast = None
        if depth == 0:
            self.own_size = self.size()
            self.items, self.names, self.any_name = None, {}, None
        for child in self.children():
            child.prune(depth - 1)

    def _is_map(self) -> bool:
        members = self.names.values()
        if len(members) < _FEW_NAMES:
            return False
        # Among many objects, hardly any name comes twice.
        if self.types["object"] >= _FEW_NAMES and sum(m.count for m in members) < 1.5 * len(
            members
        ):
            return True
        # Or every member is a record of the same kind.
        fields = [member.names.keys() or ({"*"} if member.any_name else ()) for member in members]
        return all(fields) and 2 * sum(map(len, fields)) > len(fields) * len(set().union(*fields))
