"""Telling what kind of source was given, and getting at its bytes as they are stored."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypedDict

from streamparse._sources.local import (
    IS_ASYNCHRONOUS,
    PATTERN_NEEDS_FILES,
    can_seek,
    open_path,
    read_file,
)
from streamparse._sources.pieces import CHUNK_SIZE, LIST_OF_FILES, split
from streamparse._sources.responses import is_instance, is_response
from streamparse._support.archives import ArchiveError
from streamparse._support.rereading import MayBeLocal
from streamparse._support.urls import is_http_url, is_url
from streamparse.errors import SourceError

if TYPE_CHECKING:
    import requests

Stored: TypeAlias = tuple[Iterator[bytes], IO[bytes] | None]
"""A source's bytes, still compressed; and a file with the same bytes, if it has one that seeks."""

TIMEOUT = (10, 60)
RETRIES = 4
# Each block is one request. It is large enough for the wait before an answer not to count.
_STORE_BLOCK_SIZE = 8 * 2**20
_FILE_NAME = r'(?i)[^"\n]*\.(\w*json\w*|gz|bz2|xz|zst|zip|tar|tgz|log|txt)'
_JSON_WORDS = r"(?s)[-+.eE\d\s,\[\]{}]*|\s*[\[{]?\s*\".*|true|false|null|NaN|Infinity"


class Access(TypedDict, total=False):
    """How to reach a URL."""

    session: "requests.Session | None"
    timeout: float | tuple[float, float] | None
    retries: int
    storage_options: Mapping[str, Any] | None


class File(MayBeLocal):
    """One of the files that `sp.files` found. It is a source, and is opened when it is read.

    `name` says which it is, without a URL's secrets. A member of an archive is named as in
    `export.zip/part-1.json`. A `File` can be pickled and read again, unless it comes from an open
    file or a stream; a member of such an archive can be read until the next one is taken.
    """

    __slots__ = ("_access", "_is_local", "_source", "name")

    def __init__(self, name: str, source: Any, access: Access, *, is_local: bool = False) -> None:
        self.name = name
        self._source = source
        self._access = access
        self._is_local = is_local

    def __repr__(self) -> str:
        return f"<File {self.name!r}>"

    @property
    def location(self) -> str | None:
        """The absolute path or the whole URL, secrets and all. None for a member or a stream."""
        return self._source if isinstance(self._source, str) else None

    def _local_paths(self) -> list[str] | None:
        return [self._source] if self._is_local else None

    def _open(self, stack: ExitStack, access: Access) -> Stored:
        return open_stored(self._source, stack, access | self._access)


def open_stored(source: Any, stack: ExitStack, access: Access) -> Stored:
    """What is opened here is closed with `stack`. What the caller opened stays open."""
    if isinstance(source, File):
        return source._open(stack, access)
    if isinstance(source, (bytes, bytearray, memoryview)):
        return iter(split(source)), io.BytesIO(source) if source[:2] == b"PK" else None
    if is_url(source):
        return _open_url(source, stack, access)
    if isinstance(source, (str, os.PathLike)):
        file = stack.enter_context(open_path(source))
        return iter(partial(file.read, CHUNK_SIZE), b""), file if file.seekable() else None
    if is_response(source):
        from streamparse._sources.clients import read_response

        return read_response(source), None
    for module, name in (("zipfile", "ZipFile"), ("tarfile", "TarFile")):
        if is_instance(source, module, name):
            raise ArchiveError(f"a {name} is an archive, not one file", module[:3])
    if is_instance(source, "aiohttp", "ClientResponse"):
        raise TypeError(IS_ASYNCHRONOUS)
    if hasattr(source, "read"):
        return read_file(source), source if can_seek(source) else None
    return _read_iterable(source), None


def _open_url(url: str, stack: ExitStack, access: Access) -> Stored:
    if is_http_url(url):
        from streamparse._sources.http import download

        timeout, retries = access.get("timeout", TIMEOUT), access.get("retries", RETRIES)
        body = download(url, access.get("session"), timeout, retries)
        return stack.enter_context(closing(body)), None
    from streamparse._support.stores import locate

    filesystem, path = locate(url, access.get("storage_options"))
    filesystem.invalidate_cache(path)  # With a size from an old listing, we would stop short.
    # The stack holds the file system, as that of `zip://` closes its archive when it is dropped.
    stack.push(lambda *error, held=filesystem: False)
    try:
        file = stack.enter_context(filesystem.open(path, "rb", block_size=_STORE_BLOCK_SIZE))
    except FileNotFoundError as error:
        if "*" in path:
            error.add_note(PATTERN_NEEDS_FILES)
        raise
    return read_file(file), file if file.seekable() else None


def _read_iterable(source: Any) -> Iterator[bytes]:
    if isinstance(source, MayBeLocal):
        raise TypeError("this takes one source, and sp.files gives many: loop over them")
    if not isinstance(source, Iterable) or isinstance(source, Mapping):
        if hasattr(source, "__aiter__"):
            raise TypeError(IS_ASYNCHRONOUS)
        raise TypeError(
            "a source is a path, a URL, bytes, an open file, a response or an iterable of chunks, "
            f"not {type(source).__name__}"
        )
    for index, piece in enumerate(source):
        if not index and isinstance(piece, str) and _names_a_file(piece):
            raise SourceError(LIST_OF_FILES)
        yield from split(piece)


def _names_a_file(text: str) -> bool:
    """Whether a first chunk is surely a file's name, and not the start of some JSON."""
    if len(text) > 4096 or "\n" in text or re.fullmatch(_JSON_WORDS, text):
        return False
    return bool(is_url(text) or re.fullmatch(_FILE_NAME, text) or os.path.isfile(text))
