"""What an informer holds of each object."""

import hashlib
import sys
from collections.abc import Callable
from typing import Any, get_origin

import msgspec

from streamparse._support.extras import needs_extra
from streamparse.kube.discovery import Resource
from streamparse.kube.objects import decoder

# `kubectl apply` copies the whole manifest into this annotation, a Secret's values included.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_NOT_CONTENT = ("apiVersion", "kind", "metadata")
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
    content = {name: value for name, value in obj.items() if name not in _NOT_CONTENT}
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
    meta = {name: value for name, value in obj["metadata"].items() if name != "managedFields"}
    if _LAST_APPLIED in (annotations := meta.get("annotations") or {}):
        meta["annotations"] = {k: v for k, v in annotations.items() if k != _LAST_APPLIED}
    return meta


class Kept:
    """Stores what a type or a function makes of each object."""

    def __init__(self, keep: Any, resource: Resource) -> None:
        is_type = isinstance(keep, type) or get_origin(keep) is not None
        if not (is_type or callable(keep)):
            raise TypeError(f"keep must be a type or a function, such as kube.digest, not {keep!r}")
        decode = decoder(keep if is_type else Any, resource)
        self.pack: Callable[[bytes], Any] = decode if is_type else lambda data: keep(decode(data))

    def unpack(self, stored: Any) -> Any:
        return stored


class Whole:
    """Stores each object's JSON compressed, and decodes it afresh for each reader.

    Objects of one kind are much alike, so the first serves as the dictionary for all. That makes a
    Pod four times smaller than compressing it alone does.
    """

    def __init__(self) -> None:
        with needs_extra("kube"):
            if sys.version_info >= (3, 14):
                from compression import zstd
            else:
                from backports import zstd
        self._zstd = zstd
        self._dictionary: Any = None

    def pack(self, data: bytes) -> bytes:
        if self._dictionary is None:
            sample = self._zstd.ZstdDict(data[:_LONGEST_DICTIONARY], is_raw=True)
            self._dictionary = sample.as_digested_dict
        return self._zstd.compress(data, level=1, zstd_dict=self._dictionary)

    def unpack(self, stored: bytes) -> Any:
        return msgspec.json.decode(self._zstd.decompress(stored, zstd_dict=self._dictionary))
