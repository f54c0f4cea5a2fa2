"""Decoding values in the shape that earlier ones had."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from streamparse._api.shape.tree import Node
from streamparse._reader.decode.fields import can_be_field
from streamparse._reader.scan.grammar import BACKSLASH

_ABSENT = b""


class Layout(NamedTuple):
    """How the values at one path are decoded. A path with no layout is left as `Raw`."""

    kind: str
    type: Any
    fields: "dict[str, Layout | None] | None" = None
    """For objects that are decoded as Structs, by name."""
    members: "Layout | None" = None
    """For arrays, and for objects that are decoded as dicts."""


class Forecast:
    """One node's layout. It is made again after a miss, less and less often if misses go on."""

    def __init__(self) -> None:
        self._layout: Layout | None = None
        self._decoder: Any = None
        self._wait = 0
        self._patience = 1
        self._has_escapes = False

    def decode(self, node: Node, text: bytes) -> tuple[Layout, list[Any]] | None:
        """The values in the array `text`, unless one has a name or type that is new at its path."""
        if self._wait:
            self._wait -= 1
            return None
        if not self._has_escapes and BACKSLASH in text:
            self._has_escapes, self._layout = True, None
        if self._layout is None:
            self._layout = _layout_of(node, self._has_escapes)
            if self._layout is None:
                return None
            self._decoder = msgspec.json.Decoder(list[_type_of(self._layout)])  # type: ignore[misc]
        try:
            values = self._decoder.decode(text)
        except (ValueError, RecursionError):
            self._layout = self._decoder = None
            self._wait = self._patience - 1
            self._patience *= 2
            return None
        self._patience = max(self._patience * 7 // 8, 1)
        return self._layout, values


def _layout_of(node: Node | None, has_escapes: bool) -> Layout | None:
    if node is None:
        return None
    kinds = node.types.keys() - {"null"}
    # Strings are quicker to count decoded, but escapes would make them seem shorter.
    if kinds == {"string"} and not has_escapes:
        return Layout("string", str)
    if kinds == {"array"} and node.items:
        members = _layout_of(node.items, has_escapes)
        return Layout("array", list[_type_of(members)], members=members)  # type: ignore[misc]
    if kinds != {"object"} or not (node.names or node.any_name):
        return None
    if node.any_name or not all(map(can_be_field, node.names)):
        members = _layout_of(node.any_name, has_escapes)
        return Layout("object", dict[str, _type_of(members)], members=members)  # type: ignore[misc]
    fields = {name: _layout_of(member, has_escapes) for name, member in node.names.items()}
    names = {f"field{number}": name for number, name in enumerate(fields)}
    record = msgspec.defstruct(
        "Record",
        [(field, _type_of(fields[name]), _ABSENT) for field, name in names.items()],
        rename=names,
        forbid_unknown_fields=True,
        gc=False,
    )
    return Layout("object", record, fields=fields)


def _type_of(layout: Layout | None) -> Any:
    return Raw if layout is None else layout.type | None
