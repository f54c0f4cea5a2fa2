"""Which failures are worth another try, and how long to wait first."""

import random
import ssl
from collections.abc import Callable
from typing import TypeVar

import urllib3

import streamparse as sp
from streamparse.kube.errors import ApiError, causes
from streamparse.kube.stop import Stop

T = TypeVar("T")

# Waits double from the first to the longest, and each is stretched by up to 100%, so that the
# clients of a restarted server do not all return at once.
FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
# A 429 is a healthy server pacing its clients, so it gets more patience than a failure does.
THROTTLED_RETRIES = 10

_CUT = (OSError, EOFError, urllib3.exceptions.HTTPError, sp.TruncatedError, sp.SourceError)


def is_transient(error: BaseException) -> bool:
    if isinstance(error, ApiError):
        return error.status in (408, 429) or error.status >= 500
    untrusted = any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes(error))
    # requests makes a malformed address or header a ValueError as well as an OSError.
    malformed = isinstance(error, OSError) and isinstance(error, ValueError)
    return isinstance(error, _CUT) and not (untrusted or malformed)


class Backoff:
    """Counts failures in a row, and waits longer after each."""

    def __init__(self, stop: Stop | None) -> None:
        self.failures = 0
        self._stop = stop or Stop()

    def reset(self) -> None:
        self.failures = 0

    def allows(self, error: BaseException, retries: int) -> bool:
        """Whether a request that is tried again `retries` times should go on after `error`."""
        if retries and isinstance(error, ApiError) and error.status == 429:
            retries = max(retries, THROTTLED_RETRIES)
        return is_transient(error) and self.failures < retries

    def wait(self, error: BaseException | None) -> None:
        usual = min(FIRST_WAIT * 2 ** min(self.failures, 32), LONGEST_WAIT)
        asked = error.retry_after if isinstance(error, ApiError) else 0
        self.failures += 1
        self._stop.sleep(max(usual, asked) + usual * random.random())


def retrying(attempt: Callable[[], T], retries: int) -> T:
    backoff = Backoff(None)
    while True:
        try:
            return attempt()
        except Exception as error:
            if not backoff.allows(error, retries):
                raise
            backoff.wait(error)
