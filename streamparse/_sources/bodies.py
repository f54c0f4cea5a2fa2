"""What HTTP says of a body, whichever client fetched it: is it whole, and how is it encoded?

Bodies are read as they were sent wherever a client allows it. Our decompression notices a cut
that a client's does not, and has a bound on memory.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from streamparse._sources.compression import MAX_LAYERS
from streamparse._support.urls import redact_url
from streamparse.errors import SourceError

_KNOWN_BY_SIGNATURE = frozenset({"gzip", "zstd", "bzip2", "xz"})
# S3 removes the `aws-chunked` framing but can keep the label. The others are common mistakes.
_NO_ENCODING = (
    r"|identity|(aws-)?chunked|none|binary|plain|text|json|[78]bit|utf-?\d+|.*ascii|iso.*|.*[/=].*"
)


def encodings(headers: Mapping[str, str]) -> list[str]:
    """The `Content-Encoding`s of a body, in the order applied. One that we lack is an error."""
    names = (name.strip() for name in headers.get("Content-Encoding", "").lower().split(","))
    applied = [name.removeprefix("x-") for name in names if not re.fullmatch(_NO_ENCODING, name)]
    for name in applied:
        if name not in _KNOWN_BY_SIGNATURE | {"deflate", "br"}:
            raise SourceError(f"the body has Content-Encoding: {name}, which cannot be undone")
    return applied


def decoded(body: Iterator[bytes], applied: list[str]) -> Iterator[bytes]:
    """Undo encodings, except those that `expanded` finds by itself if they are really there."""
    if len(applied) > MAX_LAYERS:
        raise SourceError(f"the input is compressed more than {MAX_LAYERS} times over")
    applied = applied.copy()
    while not _KNOWN_BY_SIGNATURE.issuperset(applied):
        from streamparse._sources.decompressors import decompressed

        body = decompressed(applied.pop(), body)
    return body


def content_range(headers: Mapping[str, str]) -> tuple[int, int, int | None] | None:
    """Where a part starts and ends, and the size of the whole if the server knows it."""
    span = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+|\*)", headers.get("Content-Range", "").strip())
    return span and (int(span[1]), int(span[2]) + 1, None if span[3] == "*" else int(span[3]))


def check_is_whole(url: object, status: int, headers: Any, request_headers: Any) -> None:
    """A cache can answer a plain request with the part that someone else asked for.

    `request_headers` is None for a client whose responses do not say what the request was.
    """
    if status != 206 or "Range" in (request_headers or ()):
        return
    span = content_range(headers)
    if not span or span[0] or span[1] != span[2]:
        problem = f"{shown(url)}: the server sent only a part (HTTP 206)"
        if request_headers is None:
            raise SourceError(f"{problem}: if you asked for it, pass the body's bytes")
        raise SourceError(f"{problem}, which was not asked for")


def status_text(url: object, status: int, reason: str | None) -> str:
    return f"{shown(url)}: HTTP {status} {reason}"


def shown(url: object) -> str:
    return redact_url(url) if url else "the response"


def already_read(url: object) -> SourceError:
    return SourceError(f"the body of {shown(url)} has already been read, and was not kept")
