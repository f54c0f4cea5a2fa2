"""The lines of a watch, each decoded in one pass where the type allows."""

from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import msgspec

import streamparse as sp
from streamparse._support.models import is_model_type
from streamparse.kube.objects import Decoder, hides_content, identify
from streamparse.kube.query import Query
from streamparse.kube.status import Status

T = TypeVar("T")

# How the server begins a change. Any other line is parsed to see what it is.
_OPENINGS = (b'{"type":"ADDED"', b'{"type":"MODIFIED"', b'{"type":"DELETED"')


class Event(NamedTuple, Generic[T]):
    """`type` is ADDED, MODIFIED or DELETED."""

    type: str
    object: T


class _Change(msgspec.Struct, Generic[T]):
    verb: ClassVar[str]
    object: T


class _Added(_Change[T], tag="ADDED"):
    verb = "ADDED"


class _Modified(_Change[T], tag="MODIFIED"):
    verb = "MODIFIED"


class _Deleted(_Change[T], tag="DELETED"):
    verb = "DELETED"


class _Line(msgspec.Struct):
    type: str
    object: sp.Raw


def version_of(line: bytes) -> str:
    return identify(sp.loads(line, _Line).object).resource_version


def is_change(line: bytes, query: Query) -> bool:
    """False for a bookmark. Raises the server's error for an ERROR."""
    return line.startswith(_OPENINGS) or _split(line, query).type != "BOOKMARK"


def _split(line: bytes, query: Query) -> _Line:
    try:
        event = sp.loads(line, _Line)
    except (sp.ParseError, sp.ValidationError):
        event = None
    if event is None:  # The reader's message could quote a Secret.
        raise sp.ParseError(f"an event of {query}: JSON is malformed", 0)
    if event.type == "ERROR":
        raise sp.loads(event.object, Status).error(f"watch {query}")
    return event


class LineDecoder:
    def __init__(self, type: Any, query: Query) -> None:
        self._query = query
        self._objects = Decoder(type, query)
        self._in_one_pass = None
        if not (type in (bytes, sp.Raw) or is_model_type(type) or hides_content(query)):
            changes = _Added[type] | _Modified[type] | _Deleted[type]
            self._in_one_pass = msgspec.json.Decoder(changes).decode

    def decode(self, line: bytes) -> Event[Any] | None:
        """The event, or None for a bookmark. Raises `sp.ValidationError` if it does not fit."""
        if self._in_one_pass:
            try:
                change = self._in_one_pass(line)
            except (ValueError, RecursionError):
                pass  # Also a bookmark.
            else:
                if self._objects.wants_sample():
                    self._objects.check_spelling(bytes(_split(line, self._query).object))
                return Event(change.verb, change.object)
        event = _split(line, self._query)
        if event.type == "BOOKMARK":
            return None
        return Event(event.type, self._objects.decode(bytes(event.object)))
