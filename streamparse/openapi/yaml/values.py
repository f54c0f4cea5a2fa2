"""Values built from libyaml's events, one at a time.

PyYAML's own loaders hold a document whole, twice over, and give `=`, `y`, `1e3` and dates other
meanings than Kubernetes or OpenAPI does.
"""

import base64
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from streamparse._support.extras import needs_extra
from streamparse.openapi.errors import YAMLError

with needs_extra("openapi"):
    import yaml
    from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

# Characters that aliases may add to one object. The server refuses a request over 3 MiB.
ALIAS_LIMIT = 8 << 20

_TAG = "tag:yaml.org,2002:"
_RESOLVED_TAGS = {_TAG + name for name in ("bool", "float", "int", "null")}


@contextmanager
def explaining_faults() -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise YAMLError(f"{place}not YAML: {error.problem} {error.context or ''}".strip()) from None
    except yaml.reader.ReaderError as error:
        raise YAMLError(f"byte {error.position}: not YAML in UTF-8: {error.reason}") from None
    except RecursionError:
        raise YAMLError("the YAML is nested too deeply") from None


def refuse(event: Any, problem: object) -> NoReturn:
    raise YAMLError(f"line {event.start_mark.line + 1}: {problem}")


def is_merge_key(event: Any) -> bool:
    return type(event) is ScalarEvent and event.value == "<<" and event.implicit[0]


class _PlainScalars(dict[str, Any]):
    def __init__(self, meaning: Callable[[str], Any]) -> None:
        self._meaning = meaning

    def __missing__(self, text: str) -> Any:
        value = self[text] = self._meaning(text)
        return value


class _ChunkFile:
    """As much of a file as libyaml needs; it takes a chunk of any size."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks

    def read(self, size: int = -1) -> bytes:
        return next(self._chunks, b"")


class Builder(ABC):
    """Kubernetes and OpenAPI differ on unquoted scalars, on keys, and on what `<<` overrides."""

    def __init__(self, chunks: Iterator[bytes], plain_scalar: Callable[[str], Any]) -> None:
        self._next: Any = yaml.CSafeLoader(_ChunkFile(chunks)).get_event
        # Each anchor's value, and the characters that it would take with its aliases written out.
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._added_by_aliases = 0
        self._allowed = 0
        self._last_end: Any = None
        # A CRD repeats its keywords, and its descriptions in each version. One copy will do.
        self._plain = _PlainScalars(plain_scalar)
        self._quoted: dict[str, str] = {}

    @abstractmethod
    def _key_text(self, key: float | None, event: Any) -> str:
        """The name that a key stands for, if as a value it would be a number, a boolean or null."""

    @abstractmethod
    def _merge(self, mapping: dict[str, Any], merged: dict[str, Any]) -> None:
        """Add what `<<` brings to the keys that came before it."""

    def _documents(self) -> Iterator[Any]:
        """The first event of each document, whose other events the caller must take."""
        self._next()  # the start of the stream
        while type(self._next()) is not yaml.StreamEndEvent:
            self._anchors.clear()
            self._begin_object()
            yield self._next()
            self._next()  # the end of the document

    def _begin_object(self) -> None:
        self._allowed = self._added_by_aliases + ALIAS_LIMIT
        self._plain.clear()
        self._quoted.clear()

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
                self._set(mapping, key, event, next_event())
        self._last_end = event
        return mapping

    def _sequence(self) -> list[Any]:
        sequence = []
        while type(event := self._next()) is not SequenceEndEvent:
            sequence.append(self._value(event))
        self._last_end = event
        return sequence

    def _set(self, mapping: dict[str, Any], key: Any, key_event: Any, event: Any) -> None:
        value = self._value(event)
        if not is_merge_key(key_event):
            mapping[self._name(key, key_event)] = value
            return
        merged: dict[str, Any] = {}
        for each in reversed(value) if type(value) is list else [value]:
            if type(each) is not dict:
                refuse(event, "<< takes a mapping or a list of mappings")
            merged.update(each)
        self._merge(mapping, merged)

    def _name(self, key: Any, event: Any) -> str:
        if isinstance(key, dict | list):
            refuse(event, "a key must be text, a number or a boolean")
        return key if isinstance(key, str) else self._key_text(key, event)

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            refuse(event, f"the alias *{event.anchor} comes before its anchor is complete")
        value, size = self._anchors[event.anchor]
        self._added_by_aliases += size
        if self._added_by_aliases > self._allowed:
            refuse(event, f"aliases expand to more than {ALIAS_LIMIT >> 20} MiB")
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
            refuse(event, error)
