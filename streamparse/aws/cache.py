"""Small results in the user's cache folder. A cache that fails is a cache that is empty."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

import streamparse as sp

# Part of every file's name. Raise it when the layout or the rules behind a result change.
_GENERATION = 1


class Entry(NamedTuple):
    version: str | None  # of what the value was made from; None where that is unknown
    value: Any


class Cache:
    """Each file is a line with a checksum, then JSON. It is replaced whole, so needs no lock."""

    def __init__(self, folder: str | os.PathLike[str] | bool) -> None:
        if folder is True:
            folder = os.environ.get("STREAMPARSE_CACHE_DIR") or _user_folder()
        self._folder = Path(folder, "aws") if folder else None

    def get(self, key: object, value_type: Any) -> Entry | None:
        with suppress(OSError, msgspec.DecodeError):
            if path := self._path(key):
                checksum, _, body = path.read_bytes().partition(b"\n")
                if checksum == _checksum(body):
                    return Entry(*msgspec.json.decode(body, type=tuple[str | None, value_type]))
        return None

    def put(self, key: object, entry: Entry) -> None:
        with suppress(OSError):
            if path := self._path(key):
                body = msgspec.json.encode(entry)
                path.parent.mkdir(parents=True, exist_ok=True)
                with sp.open_target(path) as file:
                    file.write(_checksum(body) + b"\n" + body)

    def _path(self, key: object) -> Path | None:
        from hashlib import sha256  # loads OpenSSL, which reading a file does not need

        # Hashed, since a key holds the endpoint, which may hold a password.
        name = sha256(msgspec.json.encode([_GENERATION, key])).hexdigest()[:32]
        return self._folder / name if self._folder else None


def _checksum(body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body)


def _user_folder() -> str | Literal[False]:
    from platformdirs import user_cache_dir

    try:
        return user_cache_dir("streamparse", appauthor=False)
    except RuntimeError:  # A container's user may have no home.
        return False
