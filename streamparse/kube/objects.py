"""One object's JSON: who it is, and turning it into the type that the caller asked for."""

from collections.abc import Callable
from typing import Any

import msgspec

import streamparse as sp
from streamparse.kube.discovery import Resource


class Identity(msgspec.Struct, rename="camel", gc=False):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    labels: dict[str, str] | None = None

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


class _Object(msgspec.Struct, gc=False):
    metadata: Identity


_decode_object = msgspec.json.Decoder(_Object).decode


def identify(data: bytes | sp.Raw) -> Identity:
    return _decode_object(data).metadata


def decoder(type: Any, resource: Resource) -> Callable[[bytes | sp.Raw], Any]:
    """A function from one object's JSON to `type`. It raises `sp.ValidationError` on a misfit."""
    if type is sp.Raw:
        return lambda data: sp.Raw(bytes(data))
    decode = msgspec.json.Decoder(type).decode

    def decode_object(data: bytes | sp.Raw) -> Any:
        try:
            return decode(data)
        except msgspec.ValidationError as error:
            reason = str(error)
        raise misfit(resource, bytes(data), reason)

    return decode_object


def misfit(resource: Resource, data: bytes, reason: str) -> sp.ValidationError:
    """Name the object: its place in one page of a list would help nobody."""
    if resource.is_secret and not reason.startswith(("Expected `", "Object missing required")):
        # The other messages can quote the value.
        reason = "one of its values is not allowed"
    error = sp.ValidationError(f"{resource.kind} {identify(data).key} does not fit: {reason}", 0)
    error.args = (error.reason,)
    error.data = b"" if resource.is_secret else data
    return error
