"""One object's JSON: who it is, and turning it into the type that the caller asked for."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import msgspec

import streamparse as sp
from streamparse._support.misspelt_fields import misspelt_field
from streamparse.kube.errors import Misfit
from streamparse.kube.query import Query
from streamparse.kube.resources import Resource

OnError: TypeAlias = Callable[[sp.ValidationError], object]

# Where tools leave a copy of the whole object, a Secret's values included.
_COPIES = frozenset(
    {
        "kubectl.kubernetes.io/last-applied-configuration",
        "kapp.k14s.io/original",
        "kopf.zalando.org/last-handled-configuration",
        "banzaicloud.com/last-applied",
        "objectset.rio.cattle.io/applied",
        "openshift.io/token-secret.value",
    }
)
NOT_CONTENT = ("apiVersion", "kind", "metadata")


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


def identify(data: bytes | sp.Raw) -> Identity:
    return sp.loads(data, _Object).metadata


def without_copies(metadata: dict[str, Any]) -> dict[str, Any]:
    """`metadata`, less the annotations that hold the object's content."""
    annotations = metadata.get("annotations") or {}
    if _COPIES.isdisjoint(annotations):
        return metadata
    return metadata | {"annotations": {k: v for k, v in annotations.items() if k not in _COPIES}}


def only_metadata(data: bytes) -> bytes:
    """An object's JSON with no trace of its content, even from a server that sent all of it."""
    obj = {name: value for name, value in sp.loads(data).items() if name in NOT_CONTENT}
    return b"".join(sp.iterencode(obj | {"metadata": without_copies(obj["metadata"])}))


def hides_content(query: Query) -> bool:
    return query.metadata_only and query.resource.is_secret


class Decoder:
    """Turns objects into `type`. `bytes` stands for the JSON itself."""

    def __init__(self, type: Any, query: Query) -> None:
        self._type = type
        self._query = query
        self._count = 0
        self._may_be_misspelt = type not in (Any, dict, bytes, sp.Raw)

    def decode(self, data: bytes) -> Any:
        """Raises `sp.ValidationError`, which names the object, if it does not fit."""
        if hides_content(self._query):
            data = only_metadata(data)
        if self._type is bytes or self._type is sp.Raw:
            return self._type(data)
        try:
            value = sp.loads(data, self._type)
        except sp.ValidationError as error:
            reason = error.reason
        else:
            if self.wants_sample():
                self.check_spelling(data)
            return value
        raise misfit(self._query.resource, data, reason)

    def wants_sample(self) -> bool:
        """Count an object. Checking one costs ten times as much as decoding it, so few are."""
        self._count += 1
        return self._may_be_misspelt and (self._count <= 8 or not self._count & self._count - 1)

    def check_spelling(self, data: bytes) -> None:
        if message := misspelt_field(self._type, data):
            self._may_be_misspelt = False
            warnings.warn(message, sp.PathWarning, stacklevel=2)


def misfit(resource: Resource, data: bytes, reason: str) -> sp.ValidationError:
    if resource.is_secret and not reason.startswith(("Expected `", "Object missing required")):
        # The other messages can quote the value.
        reason = "one of its values is not allowed"
    reason = reason.removesuffix(": the item does not fit")
    error = Misfit(f"{resource.kind} {identify(data).key} does not fit: {reason}", 0)
    error.data = b"" if resource.is_secret else data
    return error


def is_async(function: Any) -> bool:
    calls = (function, type(function).__call__) if callable(function) else ()
    return any(inspect.iscoroutinefunction(c) or inspect.isasyncgenfunction(c) for c in calls)


def require_plain_function(role: str, function: Any) -> None:
    """An `async def` would be called, and its body would never run."""
    if function is not None and (not callable(function) or is_async(function)):
        raise TypeError(f"{role} must be an ordinary function, not {function!r}")
