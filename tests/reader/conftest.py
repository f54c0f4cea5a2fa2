import pytest

from tests.reader.support import pieces, split_at_random

FEEDS = {
    "whole": lambda data: data,
    "bytewise": lambda data: pieces(data, 1),
    "at-random": lambda data: split_at_random(data, len(data)),
}


@pytest.fixture(params=FEEDS)
def feed(request):
    """Makes a source of some bytes. Nothing that the reader gives may depend on which."""
    return FEEDS[request.param]
