"""An OpenAPI document in YAML as JSON, one entry at a time."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from streamparse._support.extras import needs_extra
from streamparse.openapi.document.stored import named
from streamparse.openapi.yaml.scalars import core_scalar
from streamparse.openapi.yaml.values import Builder, explaining_faults, is_merge_key, refuse

with needs_extra("openapi"):
    from yaml import MappingEndEvent, MappingStartEvent, ScalarEvent

_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


def json_chunks(chunks: Iterator[bytes], sections: Collection[tuple[str, ...]]) -> Iterator[bytes]:
    """The members of `sections` are held one at a time, and all else whole."""
    streamed = {section[:depth] for section in sections for depth in range(len(section) + 1)}
    with explaining_faults():
        yield from _Document(chunks, core_scalar).as_json(streamed)


class _Document(Builder):
    def as_json(self, streamed: set[tuple[str, ...]]) -> Iterator[bytes]:
        is_empty = True
        for event in self._documents():
            if type(event) is ScalarEvent and not event.value:
                continue
            if not is_empty:
                refuse(event, "a second document starts here; give each its own file")
            is_empty = False
            yield from self._json(event, (), streamed)
        if is_empty:
            yield b"null"

    def _json(
        self, event: Any, path: tuple[str, ...], streamed: set[tuple[str, ...]]
    ) -> Iterator[bytes]:
        if path not in streamed or type(event) is not MappingStartEvent or event.anchor:
            self._begin_object()
            yield _encode(self._value(event)).encode()
            return
        yield b"{"
        comma = b""
        while type(event := self._next()) is not MappingEndEvent:
            if is_merge_key(event):
                refuse(event, "<< can only be used inside a path, a definition or a component")
            name = self._name(self._value(event), event)
            yield comma + named(name, b"")
            yield from self._json(self._next(), (*path, name), streamed)
            comma = b","
        yield b"}"

    def _key_text(self, key: float | None, event: Any) -> str:
        return str(event.value) if type(event) is ScalarEvent else json.dumps(key)

    def _merge(self, mapping: dict[str, Any], merged: dict[str, Any]) -> None:
        mapping.update(merged | mapping)
