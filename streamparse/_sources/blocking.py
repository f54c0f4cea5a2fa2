"""`chunks`: the bytes of a source that is read without `await`."""

import os
from collections.abc import Generator, Iterable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from streamparse._sources.compression import SIGNATURE_STARTS, expanded, refuse_unreadable
from streamparse._sources.many import Files
from streamparse._sources.opening import RETRIES, TIMEOUT, Access, File, open_stored
from streamparse._sources.pieces import Piece, split

if TYPE_CHECKING:
    import requests


class Readable(Protocol):
    def read(self, size: int, /) -> Piece | None: ...


class Response(Protocol):
    """A response of requests or httpx."""

    def raise_for_status(self) -> object: ...


Source: TypeAlias = Piece | os.PathLike[str] | Readable | Response | Iterable[Piece] | File | Files


def chunks(
    source: Source,
    *,
    session: "requests.Session | None" = None,
    timeout: float | tuple[float, float] | None = TIMEOUT,
    retries: int = RETRIES,
    storage_options: Mapping[str, Any] | None = None,
) -> Generator[bytes, None, None]:
    """Yield a source's bytes, decompressed, in chunks of at most 120 KiB, as they arrive.

    A source is a path, a URL, bytes, an open file, an HTTP response, an iterable of `bytes` or
    `str`, or one `File` of `files`. Text is encoded as UTF-8. One chunk is held at a time. What
    is opened here is closed at the end or on `close()`; what the caller opened stays open.

    For an http(s) URL, `timeout` is the seconds to wait for the connection and for each read, and
    `retries` is how many failures in a row are tried again. A dropped download resumes. Any other
    URL, such as `s3://bucket/key`, is opened by fsspec with `storage_options`, 8 MiB at a time.

    Raises `TruncatedError` for compressed data that is cut short, and `SourceError` for damaged
    data or a download that cannot resume. I/O errors keep their types: `OSError`, and
    `requests.HTTPError` for an error status.
    """
    if type(source) is bytes and source and source[0] not in SIGNATURE_STARTS:
        refuse_unreadable(source)  # On a small document, the steps below would take most time.
        yield from split(source)
        return
    access: Access = {
        "session": session,
        "timeout": timeout,
        "retries": retries,
        "storage_options": storage_options,
    }
    with ExitStack() as stack:
        yield from expanded(*open_stored(source, stack, access))
