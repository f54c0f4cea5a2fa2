"""One finished version of an OpenAPI document, as a list of the stored pieces that spell it."""

import hashlib
import json
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import msgspec

import streamparse as sp
from streamparse.extras import needs_extra
from streamparse.openapi.store import PAGE_SIZE, Blob, Fragment, Store

Part: TypeAlias = bytes | Fragment

# Each of a server's threads has a heap of its own, which keeps room for several of its chunks.
_SERVED_CHUNK = 16 << 10

# Sorted keys make the bytes depend on what a CRD says, not on how its file is laid out.
encode = msgspec.json.Encoder(order="sorted").encode


def encode_members(members: dict[str, Any]) -> bytes:
    """An object's members, without its braces."""
    return encode(members)[1:-1]


def named(name: str, value: bytes) -> bytes:
    """One member of an object. Unlike `encode`, `json` can write whatever a base may hold."""
    return b"%b:%b" % (json.dumps(name).encode(), value)


def lay_out(header: dict[str, Any], sections: dict[tuple[str, ...], list[Part]]) -> list[Part]:
    """An object with the members of `header`, and at each section's path an object of its runs."""
    names = dict.fromkeys(section[0] for section in sections)
    members: list[list[Part]] = [
        [named(name, json.dumps(value, separators=(",", ":")).encode())]
        for name, value in header.items()
        if name not in names
    ]
    for name in names:
        if (name,) in sections:
            value = _braced([run] for run in sections[name,] if _size(run))
        else:
            inner = {section[1:]: runs for section, runs in sections.items() if section[0] == name}
            value = lay_out(header.get(name, {}), inner)
        members.append([named(name, b""), *value])
    return _braced(members)


def _braced(members: Iterable[list[Part]]) -> list[Part]:
    parts: list[Part] = []
    for member in members:
        parts += (b",", *member)
    return [b"{", *parts[1:], b"}"]


def _size(part: Part) -> int:
    return len(part) if isinstance(part, bytes) else part.end - part.start


class Document:
    """A document that later changes to its `Spec` leave alone. Iterate for its bytes, any time."""

    def __init__(self, parts: list[Part], store: Store) -> None:
        self._parts = parts
        self._store = store
        self._lock = threading.Lock()
        self._etag = ""
        self._gzipped: Document | None = None
        self.size = sum(map(_size, parts))

    def __iter__(self) -> Iterator[bytes]:
        # Commas ride with the next chunk, or each would cost a server a packet.
        pending = b""
        for chunk in self._chunks(_SERVED_CHUNK):
            pending += chunk
            if len(pending) >= _SERVED_CHUNK // 4:
                yield pending
                pending = b""
        if pending:
            yield pending

    def _chunks(self, limit: int) -> Iterator[bytes]:
        for part in self._parts:
            if isinstance(part, bytes):
                yield part
            else:
                yield from part.blob.chunks(part.start, part.end, limit)

    def write(self, target: sp.Target) -> None:
        with sp.open_target(target) as file:
            for chunk in self._chunks(PAGE_SIZE):
                file.write(chunk)

    @property
    def etag(self) -> str:
        """The upper-case hex SHA-512 of the bytes, as on kube-apiserver. Worked out once."""
        with self._lock:
            if not self._etag:
                digest = hashlib.sha512()
                for chunk in self:
                    digest.update(chunk)
                self._etag = digest.hexdigest().upper()
        return self._etag

    def gzipped(self) -> "Document":
        """The same, compressed. Made once, and kept outside the heap too."""
        with needs_extra("openapi"):
            from isal import isal_zlib

        with self._lock:
            if self._gzipped is None:
                blob = Blob(self._store)
                compressor = isal_zlib.compressobj(level=1, wbits=31)
                for chunk in self:
                    blob.append(compressor.compress(chunk))
                blob.append(compressor.flush())
                self._gzipped = Document([Fragment(blob, 0, blob.size)], self._store)
        return self._gzipped
