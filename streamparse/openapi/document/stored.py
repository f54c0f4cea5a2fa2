"""One finished version of an OpenAPI document, as a list of the stored pieces that spell it."""

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import msgspec

import streamparse as sp
from streamparse._support.extras import needs_extra
from streamparse.openapi.document.store import Blob, Fragment, Store

Part: TypeAlias = bytes | Fragment

# A server holds several copies of a block for each download.
_SERVED_BLOCK = 16 << 10
# Writes that start and end on such a boundary cost the kernel a third less.
_WRITTEN_BLOCK = 256 << 10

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
        self._locks: dict[int, threading.Lock] = {}
        self._etag = ""
        self._gzipped: Document | None = None
        self.size = sum(map(_size, parts))

    @property
    def _lock(self) -> threading.Lock:
        # One for each process: a forked child lacks the thread that would release its parent's.
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def __iter__(self) -> Iterator[bytes]:
        return self._blocks(_SERVED_BLOCK)

    def write(self, target: sp.Target) -> None:
        with sp.open_target(target) as file:
            for block in self._blocks(_WRITTEN_BLOCK):
                file.write(block)

    def _blocks(self, size: int) -> Iterator[bytes]:
        """The bytes in blocks of exactly `size`, but for the last."""
        pieces, room = [], size
        for part in self._parts:
            done, total = 0, _size(part)
            while done < total:
                limit = min(total - done, room)
                if isinstance(part, bytes):
                    piece = part[done : done + limit]
                else:
                    piece = part.blob.read(part.start + done, limit)
                pieces.append(piece)
                done += len(piece)
                room -= len(piece)
                if not room:
                    yield b"".join(pieces)
                    pieces, room = [], size
        if pieces:
            yield b"".join(pieces)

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
