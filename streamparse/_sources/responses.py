"""What the responses of all HTTP clients share, and those of httpx and aiohttp.

Whoever holds a response has imported its library, so this module never needs to.
"""

import sys
from collections.abc import Iterator
from typing import Any

from streamparse._support.urls import redact_url

# Bodies that are read as sent. Our own decompression notices a cut that a client's does not,
# and a Range counts bytes as sent.
READ_AS_SENT = frozenset({"", "identity", "gzip", "x-gzip", "zstd"})


def is_instance(source: object, module: str, name: str) -> bool:
    """`isinstance`, for a class whose module may not have been imported."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def content_encoding(response: Any) -> str:
    return str(response.headers.get("Content-Encoding", "")).strip().lower()


def read_httpx(response: Any) -> Iterator[bytes]:
    check_httpx(response)
    # httpx would expand each piece whole, however large that makes it.
    as_sent = content_encoding(response) in READ_AS_SENT and not response.is_stream_consumed
    body: Iterator[bytes] = response.iter_raw() if as_sent else response.iter_bytes()
    return body


def check_httpx(response: Any) -> None:
    """As `raise_for_status`, whose message would quote the URL whole."""
    if not response.is_success:
        message = status_text(response.url, response.status_code, response.reason_phrase)
        error = sys.modules["httpx"].HTTPStatusError
        raise error(message, request=response.request, response=response)


def check_aiohttp(response: Any) -> None:
    """As `raise_for_status`, which would quote the query, and let a redirect pass for data."""
    if not 200 <= response.status < 300:
        url = response.url.with_user(None).with_query(None)
        raise sys.modules["aiohttp"].ClientResponseError(
            sys.modules["aiohttp"].RequestInfo(url, response.method, {}, url),
            (),
            status=response.status,
            message=response.reason,
            headers=response.headers,
        )


def status_text(url: object, status: int, reason: str) -> str:
    return f"{redact_url(url)}: HTTP {status} {reason}"
