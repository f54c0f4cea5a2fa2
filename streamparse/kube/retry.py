"""Which failures are worth another try, and how long to wait first."""

import ssl
from collections.abc import Callable
from typing import TypeVar

import urllib3

import streamparse as sp
from streamparse._support import backoff
from streamparse.kube.errors import ApiError, Unsettled, causes
from streamparse.kube.stop import Stop

T = TypeVar("T")

FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
# A 429 is a healthy server pacing its clients, so it gets more patience than a failure does.
THROTTLED_RETRIES = 10

_CUT = (OSError, EOFError, urllib3.exceptions.HTTPError, sp.TruncatedError, sp.SourceError)


def is_transient(error: BaseException) -> bool:
    if isinstance(error, ApiError):
        return error.status in (408, 429) or error.status >= 500 or isinstance(error, Unsettled)
    untrusted = any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes(error))
    # requests makes a malformed address or header a ValueError as well as an OSError.
    malformed = isinstance(error, OSError) and isinstance(error, ValueError)
    return isinstance(error, _CUT) and not (untrusted or malformed)


def is_throttling(error: BaseException | None) -> bool:
    return isinstance(error, ApiError) and error.status == 429


class Backoff(backoff.Backoff):
    """Waits longer after each failure in a row, unless it is told to stop."""

    def __init__(self, stop: Stop | None) -> None:
        super().__init__(FIRST_WAIT, LONGEST_WAIT)
        self._stop = stop or Stop()

    def allows(self, error: BaseException, retries: int) -> bool:
        """Whether a request that is tried again `retries` times should go on after `error`."""
        if retries and is_throttling(error):
            retries = max(retries, THROTTLED_RETRIES)
        return is_transient(error) and self.failures < retries

    def wait(self, error: BaseException | None) -> None:
        self._stop.sleep(self.next_wait(error.retry_after if isinstance(error, ApiError) else 0))


def retrying(attempt: Callable[[], T], retries: int, stop: Stop | None = None) -> T:
    waits = Backoff(stop)
    while True:
        try:
            return attempt()
        except Exception as error:
            if not waits.allows(error, retries):
                raise
            waits.wait(error)
