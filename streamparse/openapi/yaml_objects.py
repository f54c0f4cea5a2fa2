"""Kubernetes objects from YAML, built from libyaml's events one object at a time.

PyYAML's own loaders hold a document whole, twice over, and give `=`, `y`, `1e3` and dates other
meanings than Kubernetes does.
"""

import base64
from collections.abc import Iterator
from typing import Any, NoReturn

from streamparse.extras import needs_extra
from streamparse.openapi.errors import CRDError
from streamparse.openapi.scalars import plain_scalar

with needs_extra("openapi"):
    from yaml import (
        AliasEvent,
        CSafeLoader,
        MappingEndEvent,
        MappingStartEvent,
        MarkedYAMLError,
        ScalarEvent,
        SequenceEndEvent,
        SequenceStartEvent,
        StreamEndEvent,
        YAMLError,
    )

# Characters that aliases may add to one object. The server refuses a request over 3 MiB.
ALIAS_LIMIT = 8 << 20

_TAG = "tag:yaml.org,2002:"
_RESOLVED_TAGS = {_TAG + name for name in ("bool", "float", "int", "null")}
_MERGE = object()


def yaml_objects(chunks: Iterator[bytes]) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield `(document, {})`, and for each item of a list `(item, the list's fields so far)`."""
    try:
        yield from _Builder(chunks).objects()
    except MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise CRDError(f"{place}not YAML: {error.problem} {error.context or ''}".strip()) from None
    except YAMLError as error:
        raise CRDError(f"not YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise CRDError("the YAML is nested too deeply") from None


class _PlainScalars(dict[str, Any]):
    def __missing__(self, text: str) -> Any:
        value = self[text] = plain_scalar(text)
        return value


class _ChunkFile:
    """As much of a file as libyaml needs; it takes a chunk of any size."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks

    def read(self, size: int = -1) -> bytes:
        return next(self._chunks, b"")


def _refuse(event: Any, problem: object) -> NoReturn:
    raise CRDError(f"line {event.start_mark.line + 1}: {problem}")


class _Builder:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._next: Any = CSafeLoader(_ChunkFile(chunks)).get_event
        # Each anchor's value, and the characters that it would take with its aliases written out.
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._added_by_aliases = 0
        self._allowed = 0
        self._last_end: Any = None
        # A CRD repeats its keywords, and its descriptions in each version. One copy will do.
        self._plain = _PlainScalars()
        self._quoted: dict[str, str] = {}

    def objects(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        self._next()  # the start of the stream
        while type(self._next()) is not StreamEndEvent:
            self._anchors.clear()
            self._begin_object()
            event = self._next()
            if type(event) is MappingStartEvent:
                yield from self._document()
            elif type(event) is SequenceStartEvent:
                yield from self._items({})
            self._next()  # the end of the document

    def _begin_object(self) -> None:
        self._allowed = self._added_by_aliases + ALIAS_LIMIT
        self._plain.clear()
        self._quoted.clear()

    def _document(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        fields: dict[str, Any] = {}
        while type(event := self._next()) is not MappingEndEvent:
            key = _key(self._value(event), event)
            event = self._next()
            if key == "items" and type(event) is SequenceStartEvent and not event.anchor:
                yield from self._items(fields)
            else:
                self._set(fields, key, event)
        yield fields, {}

    def _items(self, fields: dict[str, Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
        while type(event := self._next()) is not SequenceEndEvent:
            self._begin_object()
            yield self._value(event), fields

    def _value(self, event: Any) -> Any:
        kind = type(event)
        if kind is ScalarEvent and event.anchor is None:
            return self._scalar(event)
        if kind is AliasEvent:
            return self._alias(event)
        added_before = self._added_by_aliases
        if kind is ScalarEvent:
            self._last_end = event
            value = self._scalar(event)
        else:
            value = self._mapping() if kind is MappingStartEvent else self._sequence()
        if event.anchor:
            written = self._last_end.end_mark.index - event.start_mark.index
            self._anchors[event.anchor] = value, written + self._added_by_aliases - added_before
        return value

    def _mapping(self) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        next_event, value_of = self._next, self._value
        while type(event := next_event()) is not MappingEndEvent:
            if type(key := value_of(event)) is str and key != "<<":
                mapping[key] = value_of(next_event())
            else:
                self._set(mapping, _key(key, event), next_event())
        self._last_end = event
        return mapping

    def _sequence(self) -> list[Any]:
        sequence = []
        while type(event := self._next()) is not SequenceEndEvent:
            sequence.append(self._value(event))
        self._last_end = event
        return sequence

    def _set(self, mapping: dict[str, Any], key: Any, event: Any) -> None:
        value = self._value(event)
        if key is not _MERGE:
            mapping[key] = value
            return
        # Unlike in the YAML standard, merged values replace those of earlier keys.
        for merged in reversed(value) if type(value) is list else [value]:
            if type(merged) is not dict:
                _refuse(event, "<< takes a mapping or a list of mappings")
            mapping.update(merged)

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            _refuse(event, f"the alias *{event.anchor} comes before its anchor is complete")
        value, size = self._anchors[event.anchor]
        self._added_by_aliases += size
        if self._added_by_aliases > self._allowed:
            _refuse(event, f"aliases expand to more than {ALIAS_LIMIT >> 20} MiB")
        return value

    def _scalar(self, event: Any) -> Any:
        text = event.value
        try:
            if event.tag is None:
                return self._quoted.setdefault(text, text) if event.style else self._plain[text]
            if event.tag == _TAG + "binary":
                return base64.b64decode(text).decode(errors="replace")
            return self._plain[text] if event.tag in _RESOLVED_TAGS else text
        except ValueError as error:
            _refuse(event, error)


def _key(key: Any, event: Any) -> Any:
    if type(key) is str:
        is_merge = key == "<<" and type(event) is ScalarEvent and event.implicit[0]
        return _MERGE if is_merge else key
    if isinstance(key, int | float):
        return str(key).lower()
    _refuse(event, "a key must be text, a number or a boolean")
