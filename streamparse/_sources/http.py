"""HTTP bodies, and downloads that outlast failed requests and dropped connections."""

import re
import time
from collections.abc import Generator, Iterator
from contextlib import nullcontext, suppress
from email.utils import parsedate_to_datetime

import requests
import urllib3

from streamparse._sources.pieces import CHUNK_SIZE, split
from streamparse._sources.responses import (
    READ_AS_SENT,
    content_encoding,
    status_text,
)
from streamparse._support.backoff import TRANSIENT_STATUSES, Backoff, retry_after
from streamparse._support.urls import redact_url
from streamparse.errors import SourceError, TruncatedError

# Doubled after each failure in a row: the default four retries wait 2 to 4 seconds in all.
_FIRST_PAUSE = 0.125
_LONGEST_PAUSE = 15.0
# A server that asks for more patience than this is reported: the program would seem to hang.
_LONGEST_RETRY_AFTER = 300.0


def read_response(response: requests.Response) -> Iterator[bytes]:
    """Read the body of a response that the caller asked for."""
    _check_status(response)
    yield from _body(response)


def download(
    url: str,
    session: requests.Session | None,
    timeout: float | tuple[float, float] | None,
    retries: int,
) -> Generator[bytes, None, None]:
    """Yield each byte of one version of a resource once, over as many requests as that takes."""
    progress = _Progress(url)
    backoff = Backoff(_FIRST_PAUSE, _LONGEST_PAUSE)
    with nullcontext(session) if session else requests.Session() as client:
        while True:
            try:
                with _get(client, url, progress.request_headers(), timeout) as response:
                    progress.accept(response)
                    for chunk in _body(response):
                        progress.offset += len(chunk)
                        backoff.reset()
                        yield chunk
                    progress.check_complete()
                    return
            except requests.RequestException as error:
                if progress.offset and not progress.validator:
                    raise progress.cannot_resume("the server gave no strong validator") from error
                asked = _asked_wait(error)
                if asked is None or backoff.failures >= retries:
                    raise
            time.sleep(backoff.next_wait(asked))


class _Progress:
    """How much of which version has been delivered, and whether a response continues it."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.offset = 0
        self.size: int | None = None
        self.encoding = ""
        self.validator: tuple[str, str] | None = None  # a header's name and value

    def request_headers(self) -> dict[str, str]:
        # A body that a server compresses on the fly cannot be resumed.
        headers = {"Accept-Encoding": "identity"}
        if self.offset and self.validator:
            headers |= {"Range": f"bytes={self.offset}-", "If-Range": self.validator[1]}
        return headers

    def accept(self, response: requests.Response) -> None:
        _check_status(response)
        if self.offset and self.validator:
            self._check_continues(response, *self.validator)
            return
        self.encoding = content_encoding(response)
        self.size = self.validator = None
        if response.status_code == 200 and self.encoding in READ_AS_SENT:
            self.validator = _strong_validator(response)
            self.size = getattr(response.raw, "length_remaining", None)

    def _check_continues(self, response: requests.Response, header: str, version: str) -> None:
        if response.headers.get(header) != version or content_encoding(response) != self.encoding:
            raise self.cannot_resume("the resource has changed")
        span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        if response.status_code != 206 or not span or int(span[1]) != self.offset:
            raise self.cannot_resume("the server does not send the range that is missing")
        if self.size not in (None, int(span[2])):
            raise self.cannot_resume("the resource has changed")
        self.size = int(span[2])

    def check_complete(self) -> None:
        """A server may answer with less than the range that was asked for."""
        if self.size is not None and self.offset < self.size:
            raise requests.ConnectionError(f"{redact_url(self.url)}: the body ended early")

    def cannot_resume(self, reason: str) -> SourceError:
        return SourceError(
            f"the download of {redact_url(self.url)} broke off at byte {self.offset} "
            f"and cannot resume: {reason}"
        )


def _strong_validator(response: requests.Response) -> tuple[str, str] | None:
    """The header that changes whenever a byte does, as RFC 9110 asks of If-Range."""
    headers = response.headers
    if etag := headers.get("ETag"):
        return None if etag.startswith("W/") else ("ETag", etag)
    with suppress(KeyError, TypeError, ValueError):
        # A file sent in the second of its last change can change again under the same date.
        if parsedate_to_datetime(headers["Date"]) > parsedate_to_datetime(headers["Last-Modified"]):
            return "Last-Modified", headers["Last-Modified"]
    return None


def _asked_wait(error: requests.RequestException) -> float | None:
    """The seconds that the server wants us to wait, or None where trying again is of no use."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        asked = retry_after(error.response.headers)
        is_transient = error.response.status_code in TRANSIENT_STATUSES
        return asked if is_transient and asked <= _LONGEST_RETRY_AFTER else None
    if isinstance(error, requests.exceptions.SSLError):
        return None
    return 0 if isinstance(error, (requests.ConnectionError, requests.Timeout)) else None


def _get(
    client: requests.Session,
    url: str,
    headers: dict[str, str],
    timeout: float | tuple[float, float] | None,
) -> requests.Response:
    try:
        return client.get(url, headers=headers, stream=True, timeout=timeout)
    except requests.RequestException as error:
        # Its message, and those of its causes, quote the URL whole.
        failure = type(error)(f"{redact_url(url)}: {_reason(error)}", request=error.request)
    raise failure


def _body(response: requests.Response) -> Iterator[bytes]:
    raw = response.raw
    if not isinstance(raw, urllib3.HTTPResponse) or raw.closed or raw.tell():
        # requests has already read it, as it does without stream=True.
        for piece in response.iter_content(CHUNK_SIZE):
            yield from split(piece)
        return
    decode = content_encoding(response) not in READ_AS_SENT
    offset = 0
    try:
        # iter_content would wait until it had a full chunk.
        while chunk := raw.read1(CHUNK_SIZE, decode_content=decode):
            yield chunk
            offset += len(chunk)
    except urllib3.exceptions.DecodeError as error:
        raise SourceError(f"the body of {redact_url(response.url)} is damaged: {error}") from error
    except urllib3.exceptions.HTTPError as error:
        raise requests.ConnectionError(
            f"{redact_url(response.url)}: the body broke off: {_reason(error)}"
        ) from error
    # urllib3 does not ask its deflate decoder whether it saw the end.
    if not getattr(getattr(getattr(raw, "_decoder", None), "_obj", None), "eof", True):
        raise TruncatedError(f"the {content_encoding(response)} data is cut short", offset)


def _check_status(response: requests.Response) -> None:
    if not 200 <= response.status_code < 300:
        message = status_text(response.url, response.status_code, response.reason)
        raise requests.HTTPError(message, response=response)


def _reason(error: BaseException) -> str:
    """The system's own words for a failure, which never quote a URL."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, OSError) and not isinstance(cause, requests.RequestException):
            return cause.strerror or str(cause)
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, urllib3.exceptions.ProtocolError):
        return "the connection closed early"
    return type(error).__name__
