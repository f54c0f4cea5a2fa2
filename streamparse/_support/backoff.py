"""How long to wait before a failed request is tried again."""

import random
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
"""HTTP statuses that the same request may not get a moment later."""


class Backoff:
    """Counts failures in a row. The wait doubles with each, from `first` to `longest` seconds."""

    def __init__(self, first: float, longest: float) -> None:
        self.failures = 0
        self._first = first
        self._longest = longest

    def reset(self) -> None:
        self.failures = 0

    def next_wait(self, asked: float = 0) -> float:
        """Count a failure, and give the seconds to wait: at least what the server `asked` for."""
        usual = min(self._first * 2.0 ** min(self.failures, 32), self._longest)
        self.failures += 1
        # Up to twice the usual, so that clients that failed together do not return together.
        return max(usual, asked) + usual * random.random()


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a `Retry-After` header asks for, or 0 if it is absent or malformed."""
    value = headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(mktime_tz(date) - time.time(), 0) if date else 0
    except (ValueError, OverflowError):
        return 0
