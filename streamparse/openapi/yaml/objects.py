"""Kubernetes objects from YAML, one at a time."""

from collections.abc import Iterator
from typing import Any

from streamparse._support.extras import needs_extra
from streamparse.openapi.yaml.scalars import plain_scalar
from streamparse.openapi.yaml.values import Builder, explaining_faults, refuse

with needs_extra("openapi"):
    from yaml import MappingEndEvent, MappingStartEvent, SequenceEndEvent, SequenceStartEvent


def yaml_objects(chunks: Iterator[bytes]) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield `(document, {})`, and for each item of a list `(item, the list's fields so far)`."""
    with explaining_faults():
        yield from _Objects(chunks, plain_scalar).objects()


class _Objects(Builder):
    def objects(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        for event in self._documents():
            if type(event) is MappingStartEvent:
                yield from self._document()
            elif type(event) is SequenceStartEvent:
                yield from self._items({})

    def _document(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        fields: dict[str, Any] = {}
        has_kind = False
        while type(key_event := self._next()) is not MappingEndEvent:
            key = self._value(key_event)
            # Files joined with cat are one mapping, in which all but the last would be lost.
            if key == "kind" and has_kind:
                refuse(key_event, "kind is given twice; is a --- missing between two objects?")
            has_kind |= key == "kind"
            event = self._next()
            if key == "items" and type(event) is SequenceStartEvent and not event.anchor:
                yield from self._items(fields)
            else:
                self._set(fields, key, key_event, event)
        yield fields, {}

    def _items(self, fields: dict[str, Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
        while type(event := self._next()) is not SequenceEndEvent:
            self._begin_object()
            yield self._value(event), fields

    def _key_text(self, key: float | None, event: Any) -> str:
        if key is None:
            refuse(event, "a key must be text, a number or a boolean")
        return str(key).lower()

    def _merge(self, mapping: dict[str, Any], merged: dict[str, Any]) -> None:
        # Unlike in the YAML standard, merged values replace those of earlier keys.
        mapping.update(merged)
