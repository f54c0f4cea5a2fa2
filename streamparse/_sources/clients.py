"""The bodies of responses from blocking clients: requests, urllib3, httpx and urllib."""

import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

from streamparse._sources.bodies import (
    already_read,
    check_is_whole,
    decoded,
    encodings,
    shown,
    status_text,
)
from streamparse._sources.local import read_file
from streamparse._sources.pieces import CHUNK_SIZE, split
from streamparse._sources.responses import is_instance
from streamparse.errors import SourceError, TruncatedError


def read_response(response: Any) -> Iterator[bytes]:
    """Read the body of a response that the caller asked for, and leave it open."""
    if is_instance(response, "requests", "Response"):
        return _read_requests(response)
    if is_instance(response, "urllib3", "HTTPResponse"):
        return _read_urllib3(response)
    if is_instance(response, "httpx", "Response"):
        return _read_httpx(response)
    return _read_urllib(response)


def check_requests(response: Any) -> None:
    """As `raise_for_status`, which would quote the URL whole, and let a redirect pass for data."""
    if not 200 <= response.status_code < 300:
        message = status_text(response.url, response.status_code, response.reason)
        raise sys.modules["requests"].HTTPError(message, response=response)
    sent = response.request.headers if response.request else {}
    check_is_whole(response.url, response.status_code, response.headers, sent)


def check_httpx(response: Any) -> None:
    request = getattr(response, "_request", None)  # A response that was made by hand has none.
    url = request and request.url
    if not response.is_success:
        message = status_text(url, response.status_code, response.reason_phrase)
        raise sys.modules["httpx"].HTTPStatusError(message, request=request, response=response)
    check_is_whole(url, response.status_code, response.headers, request.headers if request else {})


def kept_by_httpx(response: Any) -> Iterator[bytes]:
    """The body of a response that httpx has read already."""
    try:
        content = response.content
    except sys.modules["httpx"].ResponseNotRead:
        raise already_read(response.url) from None
    return _decoded_by_client(iter(split(content)), response, response.headers)


def is_unread(raw: Any) -> bool:
    """Whether this is a response of urllib3's whose body can still be had as it was sent."""
    return is_instance(raw, "urllib3", "HTTPResponse") and not (raw.closed or raw.tell())


def read_raw(raw: Any, url: object, *, decode: bool = False) -> Iterator[bytes]:
    import requests
    import urllib3

    try:
        # `stream` and `iter_content` would wait until they had a full chunk.
        while chunk := raw.read1(CHUNK_SIZE, decode_content=decode):
            yield chunk
    except urllib3.exceptions.DecodeError as error:
        raise SourceError(f"the body of {shown(url)} is damaged: {error}") from error
    except urllib3.exceptions.HTTPError as error:
        raise requests.ConnectionError(
            f"{shown(url)}: the body broke off: {failure_reason(error)}"
        ) from error


def failure_reason(error: BaseException) -> str:
    """The system's own words for a failure, which never quote a URL."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, OSError) and not is_instance(cause, "requests", "RequestException"):
            return cause.strerror or str(cause)
        cause = cause.__cause__ or cause.__context__
    if is_instance(error, "urllib3.exceptions", "ProtocolError"):
        return "the connection closed early"
    return type(error).__name__


def _read_requests(response: Any) -> Iterator[bytes]:
    check_requests(response)
    raw = response.raw
    if is_unread(raw):
        return decoded(read_raw(raw, response.url), encodings(response.headers))
    is_kept = response._content is not False  # As it is without `stream=True`.
    if not is_kept and is_instance(raw, "urllib3", "HTTPResponse") and _is_used_up(raw):
        raise already_read(response.url)
    pieces = chain.from_iterable(map(split, response.iter_content(CHUNK_SIZE)))
    return _decoded_by_client(pieces, raw, response.headers)


def _read_urllib3(raw: Any) -> Iterator[bytes]:
    if not 200 <= raw.status < 300:
        import requests

        raise requests.HTTPError(status_text(raw.url, raw.status, raw.reason))
    check_is_whole(raw.url, raw.status, raw.headers, None)
    if raw._body is not None:  # It is kept unless the caller passed `preload_content=False`.
        pieces = iter(split(raw.data))
    elif is_unread(raw):
        return decoded(read_raw(raw, raw.url), encodings(raw.headers))
    elif _is_used_up(raw):
        raise already_read(raw.url)
    else:
        pieces = read_raw(raw, raw.url, decode=raw.decode_content)
    return _decoded_by_client(pieces, raw, raw.headers)


def _is_used_up(raw: Any) -> bool:
    has_more = len(getattr(raw, "_decoded_buffer", b"")) > 0
    return (
        raw.closed
        and not has_more
        and raw.status != 204
        and raw.headers.get("Content-Length") != "0"
    )


def _decoded_by_client(pieces: Iterator[bytes], response: Any, headers: Any) -> Iterator[bytes]:
    """Pass on what urllib3 or httpx has decoded. Neither asks its decoder if it saw the end."""
    name = ", ".join(encodings(headers))
    offset = 0
    for chunk in pieces:
        offset += len(chunk)
        yield chunk
    decoder = getattr(response, "_decoder", None)
    state: Any = getattr(decoder, "_obj", None) or getattr(decoder, "decompressor", None)
    is_whole = state.is_finished() if hasattr(state, "is_finished") else getattr(state, "eof", True)
    if not is_whole and (offset or _bytes_received(response)):
        raise TruncatedError(f"the {name} data is cut short", offset)
    if getattr(state, "unused_data", b"").strip(b"\0"):
        raise SourceError(f"the client left a part of the {name} data unread: stream the response")


def _bytes_received(response: Any) -> int:
    is_httpx = is_instance(response, "httpx", "Response")
    count: int = response.num_bytes_downloaded if is_httpx else response.tell()
    return count


def _read_httpx(response: Any) -> Iterator[bytes]:
    check_httpx(response)
    if response.is_stream_consumed:
        return kept_by_httpx(response)
    body = chain.from_iterable(map(split, response.iter_raw()))
    return decoded(body, encodings(response.headers))


def _read_urllib(response: Any) -> Iterator[bytes]:
    url = getattr(response, "url", None)
    if not 200 <= response.status < 300:
        from urllib.error import HTTPError

        raise HTTPError(shown(url), response.status, response.reason, response.headers, None)
    check_is_whole(url, response.status, response.headers, None)
    is_at_end = response.isclosed() or response.length == 0
    if is_at_end and response.status != 204 and response.headers.get("Content-Length") != "0":
        raise already_read(url)
    return decoded(_to_its_length(response), encodings(response.headers))


def _to_its_length(response: Any) -> Iterator[bytes]:
    """urllib's response ends quietly when the connection drops before Content-Length."""
    offset = 0
    for chunk in read_file(response):
        offset += len(chunk)
        yield chunk
    if response.length:
        raise TruncatedError(f"the HTTP body ends {response.length} bytes short", offset)
