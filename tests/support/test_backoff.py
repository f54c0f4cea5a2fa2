import time
from email.utils import formatdate

import pytest

from streamparse._support.backoff import Backoff, retry_after


def test_waits_double_up_to_the_longest_and_start_again():
    backoff = Backoff(1, 4)
    for usual in [1, 2] + [4] * 2000:
        assert usual <= backoff.next_wait() <= 2 * usual
    backoff.reset()
    assert 60 <= backoff.next_wait(asked=60) <= 61
    assert backoff.failures == 1


def test_retry_after_is_seconds_or_a_date():
    assert retry_after({"Retry-After": " 7 "}) == 7
    assert 50 < retry_after({"Retry-After": formatdate(time.time() + 60, usegmt=True)}) <= 60
    assert retry_after({}) == 0


@pytest.mark.parametrize(
    "value", ["soon", "-1", "nan", "Mon, 01 Jan 2001 00:00:00 GMT", "1 Jan 99999 00:00:00 GMT"]
)
def test_a_malformed_or_past_retry_after_asks_for_nothing(value):
    assert retry_after({"Retry-After": value}) == 0
