"""Counting values into a shape's tree, a column at a time.

A loop over values in Python would be slower than an event parser. So msgspec takes many values
apart at once, those at one path are gathered into a column, and builtins count the whole column.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import chain, compress, filterfalse
from operator import iadd
from typing import Any

import msgspec
from msgspec import Raw

from streamparse._api.shape.forecast import Forecast, Layout
from streamparse._api.shape.tree import MAX_NAMES, Node
from streamparse._reader.scan.grammar import members_of
from streamparse.errors import Location

MAX_NODES = 5000
"""A document with more distinct paths is shown in less detail, so that memory stays flat."""

_TYPE_BY_START = {
    b'"': "string",
    b"{": "object",
    b"[": "array",
    b"n": "null",
    b"t": "boolean",
    b"f": "boolean",
}
_CONTAINERS = ("object", "array")
_FEWEST_TO_FORECAST = 16
_FEWEST_NAMES = 32
_LONG_TEXT = 256  # From this size on, looking at each text is quicker than searching them all.
_NAME_MARKS = len('"":')
_SPLITTERS: dict[str, Callable[[bytes], list[Any]]] = {
    "array": msgspec.json.Decoder(list[list[Raw]]).decode,
    "object": msgspec.json.Decoder(list[dict[str, Raw]]).decode,
}


class Tally:
    """Adds well-formed JSON to a tree. The items of `documents` are the documents' roots."""

    def __init__(self, depth: int) -> None:
        self.documents = Node()
        self._depth = depth + 1
        self._most_names = MAX_NAMES

    def add_members(self, parent: Location, keys: Sequence[Any], texts: Sequence[Raw]) -> None:
        """Count some members of the container at `parent`."""
        node = self._node_at(parent)
        if len(parent) >= self._depth:
            node.own_size += sum(map(len, texts))
        elif isinstance(keys[0], str):
            self._add_named(node, len(parent), keys, texts, None)
        else:
            self._add_wildcard(node.item(), len(parent), texts, None)
        self._shrink()

    def add_large(self, path: Location, first: int, size: int) -> None:
        """Count a value that was too large to hold. Its members have been counted already."""
        node = self._node_at(path)
        kind = _type_of(bytes([first]))
        node.own_size += 2 if kind in _CONTAINERS else size
        if len(path) <= self._depth:
            node.types[kind] += 1
            node.measured += 1
            node.largest = max(node.largest, size)
        self._shrink()

    def _node_at(self, path: Location) -> Node:
        node = self.documents
        for step in path[: self._depth]:
            node = node.member(step) if isinstance(step, str) else node.item()
        return node

    def _add_column(
        self, node: Node, level: int, column: Sequence[Any], layout: Layout | None
    ) -> int:
        """Count values that are decoded by `layout`, or else are texts. Return how many."""
        before = node.count
        if layout is None:
            self._add_texts(node, level, column)
        else:
            self._add_decoded(node, level, column, layout)
        count = node.count - before
        node.own_size += count  # The commas.
        return count

    def _add_texts(self, node: Node, level: int, column: Sequence[Any]) -> None:
        first = _type_of(column[0])
        if first in _CONTAINERS and self._add_as_forecast(node, level, column):
            return
        # No JSON text has a zero byte in it, so here one marks the start of each value.
        marked = b"\0".join(column)
        if len(marked) > _LONG_TEXT * len(column):
            types: dict[str, int] = Counter(map(_type_of, filter(None, column)))
        elif first == "string" and marked.count(b'\0"') == len(column) - 1:
            types = {first: len(column)}
        else:
            types = _count_types(b"\0" + marked, len(column) - _count_absent(column))
        node.types.update(types)
        node.own_size += len(marked) - len(column) + 1
        del marked
        kinds = [kind for kind in _CONTAINERS if kind in types and level < self._depth]
        texts = list(filter(None, column)) if kinds else []
        firsts = [memoryview(text)[0] for text in texts] if len(types) > 1 else None
        for kind in kinds:
            opener = b"{["[kind == "array"]
            alike = list(compress(texts, map(opener.__eq__, firsts))) if firsts else texts
            node.own_size -= sum(map(len, alike)) - 2 * len(alike)
            self._add_contents(node, level, kind, _split(kind, alike), None)

    def _add_as_forecast(self, node: Node, level: int, column: Sequence[Any]) -> bool:
        if len(column) < _FEWEST_TO_FORECAST or level >= self._depth:
            return False
        node.forecast = node.forecast or Forecast()
        decoded = node.forecast.decode(node, _array_of(filter(None, column)))
        if decoded:
            layout, values = decoded
            self._add_decoded(node, level, values, layout)
        return bool(decoded)

    def _add_decoded(self, node: Node, level: int, column: Sequence[Any], layout: Layout) -> None:
        if layout.kind == "string":
            try:
                node.own_size += _utf8_size("".join(column)) + 2 * len(column)
                node.types["string"] += len(column)
                return
            except TypeError:  # Some are null or absent.
                pass
        filled = list(filter(None, column))
        count = len(filled)
        if count < len(column):
            empty = Counter(map(type, filterfalse(None, column)))
            count += empty[list] + empty[dict] + empty[str]
            if nulls := empty[type(None)]:
                node.types["null"] += nulls
                node.own_size += len("null") * nulls
        if count:
            node.types[layout.kind] += count
            node.own_size += 2 * count  # The brackets or quotes.
        if layout.kind == "string":
            node.own_size += _utf8_size("".join(filled))
        elif layout.fields is None:
            self._add_contents(node, level, layout.kind, filled, layout.members)
        elif filled:
            rows: list[Any] = reduce(iadd, map(msgspec.structs.astuple, filled), [])
            for number, (name, inner) in enumerate(layout.fields.items()):
                values = rows[number :: len(layout.fields)]
                self._add_field(node.member(name), level, name, values, inner)

    def _add_contents(
        self, node: Node, level: int, kind: str, containers: list[Any], layout: Layout | None
    ) -> None:
        """Count the members of lists or of dicts."""
        if not (keys := list(chain.from_iterable(containers))):
            return
        if kind == "array":
            self._add_wildcard(node.item(), level, keys, layout)
        else:
            values = list(chain.from_iterable(map(dict.values, containers)))
            self._add_named(node, level, keys, values, layout)

    def _add_named(
        self,
        node: Node,
        level: int,
        names: Sequence[str],
        values: Sequence[Any],
        layout: Layout | None,
    ) -> None:
        columns = defaultdict(list)
        if not node.any_name:
            for name, value in zip(names, values, strict=True):
                columns[name].append(value)
            containers = all(_type_of(texts[0]) in _CONTAINERS for texts in columns.values())
            node.learn(columns, containers=containers)
        if node.any_name:
            node.any_name.own_size += len("".join(names)) + _NAME_MARKS * len(names)
            self._add_wildcard(node.any_name, level, values, layout)
            return
        for name, column in columns.items():
            _measure(node.names[name], column)
            self._add_field(node.names[name], level, name, column, None)

    def _add_wildcard(
        self, member: Node, level: int, column: Sequence[Any], layout: Layout | None
    ) -> None:
        if layout is None:
            _measure(member, column)
        self._add_column(member, level + 1, column, layout)

    def _add_field(
        self, member: Node, level: int, name: str, column: Sequence[Any], layout: Layout | None
    ) -> None:
        count = self._add_column(member, level + 1, column, layout)
        member.own_size += count * (len(name) + _NAME_MARKS)

    def _shrink(self) -> None:
        """Give up detail until the tree is well within its bound."""
        if self.documents.count_nodes() <= MAX_NODES:
            return
        self.documents.fold_maps(self._most_names)
        while self.documents.count_nodes() > MAX_NODES // 2:
            if self._most_names > _FEWEST_NAMES:
                self._most_names //= 2
                self.documents.fold_maps(self._most_names)
            else:
                self._depth -= 1
                self.documents.prune(self._depth)


def _type_of(text: Any) -> str:
    return _TYPE_BY_START.get(bytes(memoryview(text)[:1]), "number")


def _utf8_size(text: str) -> int:
    return len(text if text.isascii() else text.encode())


def _measure(node: Node, texts: Sequence[Any]) -> None:
    node.largest = max(node.largest, max(map(len, texts)))
    node.measured += len(texts)


def _array_of(texts: Iterable[Any]) -> bytes:
    parts = list(texts)  # One join: these are the largest copies that are made.
    parts[0] = b"[%b" % parts[0]
    parts[-1] = b"%b]" % parts[-1]
    return b",".join(parts)


def _split(kind: str, texts: Sequence[Any]) -> list[Any]:
    """Arrays as lists, or objects as dicts, of their members' texts."""
    try:
        return _SPLITTERS[kind](_array_of(texts))
    except (ValueError, RecursionError):  # msgspec refuses NaN and lone surrogates.
        split = [
            {key: text[start : start + size] for key, (start, size) in members_of(text)}
            for text in map(bytes, texts)
        ]
        return split if kind == "object" else [list(items.values()) for items in split]


def _count_absent(column: Sequence[Any]) -> int:
    return len(list(filterfalse(None, column)))


def _count_types(marked: bytes, count: int) -> dict[str, int]:
    types: dict[str, int] = {}
    for start, kind in _TYPE_BY_START.items():
        if count and start[0] in marked and (found := marked.count(b"\0" + start)):
            types[kind] = types.get(kind, 0) + found
            count -= found
    if count:
        types["number"] = count
    return types
