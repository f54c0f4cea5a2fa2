"""What an informer holds of each object."""

import hashlib
import sys
from collections.abc import Callable
from typing import Any, get_origin

import msgspec

import streamparse as sp
from streamparse._support.extras import needs_extra
from streamparse._support.models import is_type_adapter
from streamparse.kube.objects import NOT_CONTENT, Decoder, require_plain_function, without_copies
from streamparse.kube.query import Query

_LONGEST_DICTIONARY = 32 * 1024


class Digest(msgspec.Struct, frozen=True, gc=False):
    """`hash` is the SHA-256, in hex, of all that lies outside the object's metadata."""

    name: str
    namespace: str
    uid: str
    resource_version: str
    labels: dict[str, str]
    hash: str


def digest(obj: dict[str, Any]) -> Digest:
    """An object's identity and labels, and a hash that changes when its content does."""
    content = {name: value for name, value in obj.items() if name not in NOT_CONTENT}
    meta = obj["metadata"]
    return Digest(
        name=meta["name"],
        namespace=meta.get("namespace", ""),
        uid=meta.get("uid", ""),
        resource_version=meta.get("resourceVersion", ""),
        labels=meta.get("labels") or {},
        hash=hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest(),
    )


def metadata(obj: dict[str, Any]) -> dict[str, Any]:
    """An object's metadata, less `managedFields` and the copy that `kubectl apply` leaves in it."""
    return without_copies({k: v for k, v in obj["metadata"].items() if k != "managedFields"})


def keeper_for(keep: Any, type: Any, query: Query) -> "Kept | Whole":
    if keep is None:
        return Whole(type, query)
    if _is_type(keep) or keep in (digest, metadata):
        if type is not Any:
            raise TypeError(f"keep={keep!r} does not go with type=; give only one of them")
    elif not callable(keep):
        raise TypeError(f"keep must be a type or a function, such as kube.digest, not {keep!r}")
    return Kept(keep, None, query) if _is_type(keep) else Kept(type, keep, query)


def _is_type(keep: Any) -> bool:
    return isinstance(keep, type) or get_origin(keep) is not None or is_type_adapter(keep)


class Kept:
    """Stores each object as `type`, or what `function` makes of that."""

    def __init__(self, type: Any, function: Callable[[Any], Any] | None, query: Query) -> None:
        require_plain_function("keep", function)
        self.decode = Decoder(type, query).decode
        self.type = type
        self._function = function

    def pack(self, obj: Any, data: bytes) -> tuple[Any, Any]:
        """What to store and what a reader gets, from what `decode` made of `data`."""
        kept = self._function(obj) if self._function else obj
        return kept, kept

    def rest(self) -> None:
        """Let go of what only a list needs."""

    def unpack(self, stored: Any) -> Any:
        return stored


class Whole:
    """Stores each object's JSON compressed, and decodes it afresh for each reader.

    Objects of one kind are much alike, so the first serves as the dictionary for all. That makes a
    Pod four times smaller than compressing it alone does.
    """

    def __init__(self, type: Any, query: Query) -> None:
        with needs_extra("kube"):
            if sys.version_info >= (3, 14):
                from compression import zstd
            else:
                from backports import zstd
        self.decode = Decoder(type, query).decode
        self.type = type
        self._zstd = zstd
        self._dictionary: Any = None
        self._compressor: Any = None

    def pack(self, obj: Any, data: bytes) -> tuple[bytes, Any]:
        if self._dictionary is None:
            sample = self._zstd.ZstdDict(data[:_LONGEST_DICTIONARY], is_raw=True)
            self._dictionary = sample.as_digested_dict
        if self._compressor is None:
            self._compressor = self._zstd.ZstdCompressor(level=1, zstd_dict=self._dictionary)
        return self._compressor.compress(data, self._compressor.FLUSH_FRAME), obj

    def rest(self) -> None:
        """A compressor is worth reusing through a list, but too large to keep for each kind."""
        self._compressor = None

    def unpack(self, stored: bytes) -> Any:
        return sp.loads(self._zstd.decompress(stored, zstd_dict=self._dictionary), self.type)
