"""Downloads that outlast failed requests and dropped connections."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext, suppress
from email.utils import parsedate_to_datetime
from itertools import chain

import requests

from streamparse._sources.bodies import content_range, decoded, encodings
from streamparse._sources.clients import (
    check_requests,
    failure_reason,
    is_unread,
    read_raw,
    read_response,
)
from streamparse._support.backoff import TRANSIENT_STATUSES, Backoff, retry_after
from streamparse._support.urls import redact_url
from streamparse.errors import SourceError

# Doubled after each failure in a row: the default four retries wait 2 to 4 seconds in all.
_FIRST_PAUSE = 0.125
_LONGEST_PAUSE = 15.0
# A server that asks for more patience than this is reported: the program would seem to hang.
_LONGEST_RETRY_AFTER = 300.0


def download(
    url: str,
    session: requests.Session | None,
    timeout: float | tuple[float, float] | None,
    retries: int,
) -> Generator[bytes, None, None]:
    """Yield each byte of one version of a resource once, over as many requests as that takes."""
    progress = _Progress(url)
    with closing(_as_sent(progress, session, timeout, retries)) as body:
        if head := next(body, b""):
            yield from decoded(chain([head], body), progress.encodings)


def _as_sent(
    progress: "_Progress",
    session: requests.Session | None,
    timeout: float | tuple[float, float] | None,
    retries: int,
) -> Generator[bytes, None, None]:
    backoff = Backoff(_FIRST_PAUSE, _LONGEST_PAUSE)
    with nullcontext(session) if session else requests.Session() as client:
        while True:
            try:
                with _get(client, progress.url, progress.request_headers(), timeout) as response:
                    if progress.was_complete(response):
                        return
                    for chunk in progress.accept(response):
                        progress.offset += len(chunk)
                        backoff.reset()
                        yield chunk
                    progress.check_complete(response)
                    return
            except requests.RequestException as error:
                if progress.offset and progress.offset == progress.size:
                    return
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
        self.encodings: list[str] = []
        self.validator: tuple[str, str] | None = None  # a header's name and value

    def request_headers(self) -> dict[str, str]:
        # A body that a server compresses on the fly cannot be resumed.
        headers = {"Accept-Encoding": "identity"}
        if self.offset and self.validator:
            headers |= {"Range": f"bytes={self.offset}-", "If-Range": self.validator[1]}
        return headers

    def was_complete(self, response: requests.Response) -> bool:
        """Whether a body of unknown size turns out to have been cut after its last byte."""
        if not (self.offset and self.validator and self.size is None):
            return False
        (header, version), headers = self.validator, response.headers
        if response.status_code == 416:  # For another version, If-Range would have got us a 200.
            size = f"bytes */{self.offset}"
            if (
                headers.get("Content-Range", size) != size
                or headers.get(header, version) != version
            ):
                raise self.cannot_resume("the resource has changed")
            return True
        is_same = response.status_code == 200 and headers.get(header) == version
        return is_same and headers.get("Content-Length") == str(self.offset)

    def accept(self, response: requests.Response) -> Iterator[bytes]:
        """The bytes that a response adds."""
        check_requests(response)
        is_as_sent = is_unread(response.raw)  # A session's hook or cache may have decoded it.
        if self.offset and self.validator:
            self._check_continues(response, *self.validator)
        else:
            self.encodings = encodings(response.headers) if is_as_sent else []
            self.size = self.validator = None
            if response.status_code == 200 and is_as_sent:
                self.validator = _strong_validator(response)
                self.size = response.raw.length_remaining
        return read_raw(response.raw, self.url) if is_as_sent else read_response(response)

    def _check_continues(self, response: requests.Response, header: str, version: str) -> None:
        headers = response.headers
        # A 206 need not repeat these two: RFC 9110, section 15.3.7.
        implied = version if header == "Last-Modified" and response.status_code == 206 else None
        is_recoded = "Content-Encoding" in headers and encodings(headers) != self.encodings
        if headers.get(header, implied) != version or is_recoded:
            raise self.cannot_resume("the resource has changed")
        span = content_range(headers)
        if response.status_code != 206 or not span or span[0] != self.offset:
            raise self.cannot_resume("the server does not send the range that is missing")
        if self.size is None:
            self.size = span[2]
        elif span[2] not in (None, self.size) or span[1] > self.size:
            raise self.cannot_resume("the resource has changed")

    def check_complete(self, response: requests.Response) -> None:
        """A server may answer with less than the range that was asked for.

        Where it does not give the size of the whole, only asking for more can tell.
        """
        if self.size is None:
            is_short = response.status_code == 206 and self.validator is not None
        else:
            is_short = self.offset < self.size
        if is_short:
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
        failure = type(error)(f"{redact_url(url)}: {failure_reason(error)}", request=error.request)
    raise failure
