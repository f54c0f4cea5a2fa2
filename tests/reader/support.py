"""The oracle, and ways to make tiny inputs take the routes that large ones do."""

import json
import random
import re
import tracemalloc
from unittest import mock

import jsonpath_rfc9535
import pytest

import streamparse as sp
from streamparse._reader import sizes


def small_windows(enter_size):
    """Shrink every size, so that runs, scans and the oversize route all come into play."""
    small = sizes.Sizes(
        small=min(enter_size, sizes.SIZES.small),
        enter=enter_size,
        skip=max(enter_size, 16),
        remeasure=4,
        recheck=64,
        shortest_reach=8,
        before_comma=1,
        after_comma=2,
    )
    return mock.patch.object(sizes, "SIZES", small)


def pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def split_at_random(data, seed):
    rng = random.Random(seed)
    ends = sorted(rng.randrange(len(data) + 1) for _ in range(rng.randrange(8)))
    return [data[start:end] for start, end in zip([0, *ends], [*ends, len(data)], strict=True)]


def splits(data):
    return [[data], pieces(data, 1), split_at_random(data, len(data))]


def outcome(chunks, paths, **options):
    """The matches, spelt so that NaN equals NaN and 1 is not 1.0, and the fault if there is one."""
    pushed = sp.Parser(paths, **{"missing_ok": True, **options})
    found = []
    try:
        for chunk in chunks:
            found += pushed.feed(chunk)
        found += pushed.close()
        fault = None
    except sp.Error as error:
        fault = type(error), str(error)
    return [(match.name, match.path, repr(match.value)) for match in found], fault


def expected_matches(document, path):
    """`(location, value)` for what `path` selects, in document order."""

    def place(location):
        value, order = document, []
        for step in location:
            order.append(list(value).index(step) if isinstance(value, dict) else step)
            value = value[step]
        return order

    nodes = jsonpath_rfc9535.find(path, document)
    return sorted(((node.location, node.value) for node in nodes), key=lambda n: place(n[0]))


def assert_agrees_with_json(data, chunks, paths=("$", "$[*]", "$.absent", "$..*")):
    """The same value or rejection as `json.loads`, however the bytes are split."""
    try:
        expected = repr(json.loads(data))
    except ValueError:
        expected = None
    for path in paths:
        found, fault = outcome(chunks, {"p": path})
        assert (found, fault) == outcome([data], {"p": path})
        assert (fault is None) == (expected is not None), fault
        if path == "$" and expected is not None:
            assert found == [("p", (), expected)]


def until_fault(results, kind):
    """What is delivered before an error of exactly this kind, and its message."""
    found = []
    with pytest.raises(kind) as caught:
        for value in results:
            found.append(value)
    assert caught.type is kind
    return found, message_of(caught.value)


def message_of(error):
    """Less the line and column, which only some sources have. test_positions.py checks those."""
    return re.sub(r" \(line \d+, column \d+\)", "", str(error))


def never_again(*chunks):
    """A source that fails the test if it is asked for more than these chunks."""
    yield from chunks
    pytest.fail("the reader asked for a chunk that it does not need")


def peak_heap(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def exhaust(results):
    return sum(1 for _ in results)
