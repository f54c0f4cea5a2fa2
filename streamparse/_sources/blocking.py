"""`chunks`: tells what kind of source it was given, and reads it."""

import io
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from streamparse._sources.compression import SIGNATURE_STARTS, expanded
from streamparse._sources.files import open_path, read_file
from streamparse._sources.pieces import CHUNK_SIZE, Piece, split
from streamparse._sources.responses import is_instance, read_httpx
from streamparse._support.urls import is_http_url

if TYPE_CHECKING:
    import requests


class Readable(Protocol):
    def read(self, size: int, /) -> Piece | None: ...


# A `requests` response is an iterable of bytes.
Source: TypeAlias = Piece | os.PathLike[str] | Readable | Iterable[Piece]


def chunks(
    source: Source,
    *,
    session: "requests.Session | None" = None,
    timeout: float | tuple[float, float] | None = (10, 60),
    retries: int = 4,
) -> Generator[bytes, None, None]:
    """Yield a source's bytes, decompressed, in chunks of at most 120 KiB, as they arrive.

    A source is a path, an http(s) URL, bytes, an open file, a `requests` or `httpx` response, or
    an iterable of `bytes` or `str`. Text is encoded as UTF-8. One chunk is held at a time. What
    is opened here is closed at the end or on `close()`; what the caller opened stays open.

    For a URL, `timeout` is the seconds to wait for the connection and for each read, and
    `retries` is how many failures in a row are tried again. A dropped download resumes.

    Raises `TruncatedError` for compressed data that is cut short, and `SourceError` for damaged
    data or a download that cannot resume. I/O errors keep their types: `OSError`, and
    `requests.HTTPError` for an error status.
    """
    if isinstance(source, (bytes, bytearray, memoryview)):
        if source and source[0] in SIGNATURE_STARTS:
            yield from expanded(iter(split(source)), io.BytesIO(source))
        else:
            yield from split(source)
    elif is_http_url(source):
        from streamparse._sources.http import download

        with closing(download(source, session, timeout, retries)) as body:
            yield from expanded(body)
    elif isinstance(source, (str, os.PathLike)):
        with open_path(source) as file:
            stream = iter(partial(file.read, CHUNK_SIZE), b"")
            yield from expanded(stream, file if file.seekable() else None)
    elif isinstance(source, (io.BufferedReader, io.BytesIO)) and source.seekable():
        yield from expanded(read_file(source), source, source.tell())
    else:
        yield from expanded(_read_borrowed(source))


def _read_borrowed(source: Any) -> Iterator[bytes]:
    """Read something that the caller opened. Closing the result leaves it open."""
    if is_instance(source, "requests", "Response"):
        from streamparse._sources.http import read_response

        return read_response(source)
    if is_instance(source, "httpx", "Response"):
        source = read_httpx(source)
    if hasattr(source, "read"):
        return read_file(source)
    if isinstance(source, Iterable) and not isinstance(source, Mapping):
        return chain.from_iterable(map(split, source))
    if hasattr(source, "__aiter__"):
        raise TypeError("this source is asynchronous: read it with aitems or aselect")
    raise TypeError(
        "a source is a path, a URL, bytes, an open file, a response or an iterable of chunks, "
        f"not {type(source).__name__}"
    )
