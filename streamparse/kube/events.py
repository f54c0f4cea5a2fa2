"""The lines of a watch, each decoded in one pass."""

from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import msgspec

import streamparse as sp
from streamparse.kube.client.transport import Status

T = TypeVar("T")


class Event(NamedTuple, Generic[T]):
    """`type` is ADDED, MODIFIED or DELETED."""

    type: str
    object: T


class Change(msgspec.Struct, Generic[T]):
    verb: ClassVar[str]
    object: T


class _Added(Change[T], tag="ADDED"):
    verb = "ADDED"


class _Modified(Change[T], tag="MODIFIED"):
    verb = "MODIFIED"


class _Deleted(Change[T], tag="DELETED"):
    verb = "DELETED"


class Bookmark(msgspec.Struct, tag="BOOKMARK"):
    """Its object is a stub with a version, which would fit nobody's type."""


class Failure(msgspec.Struct, tag="ERROR"):
    object: Status


class _AnyLine(msgspec.Struct):
    object: sp.Raw


def object_of(line: bytes) -> sp.Raw:
    return msgspec.json.decode(line, type=_AnyLine).object


def line_decoder(wanted: Any) -> Callable[[bytes], Change[Any] | Bookmark | Failure]:
    lines = _Added[wanted] | _Modified[wanted] | _Deleted[wanted] | Bookmark | Failure
    return msgspec.json.Decoder(lines).decode
