import asyncio
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamparse as sp


async def each(values):
    for number, value in enumerate(values):
        if number % 7 == 0:
            await asyncio.sleep(0)
        yield value


def text(value, **options):
    async def run():
        return b"".join([chunk async for chunk in sp.aiterencode(value, **options)])

    return asyncio.run(run())


def made_async(value):
    if isinstance(value, list):
        return each(map(made_async, value))
    if isinstance(value, dict):
        pairs = [(name, made_async(member)) for name, member in value.items()]
        return sp.Object(each(pairs)) if len(pairs) % 2 else dict(pairs)
    return value


VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=3), st.sampled_from([{}, {"indent": 1}, {"lines": True}]))
def test_async_iterables_at_any_depth_give_the_same_text(values, layout):
    values, options = values * 12, {"allow_nan": True, **layout}  # Past 16, items are not gauged.
    assert text(made_async(values), **options) == b"".join(sp.iterencode(values, **options))


def test_an_error_has_its_path():
    with pytest.raises(sp.EncodeError) as caught:
        text({"rows": each([{"a": 1}] * 20_000 + [{"a": each([math.nan])}])})
    assert caught.value.path == ("rows", 20_000, "a", 0)


def test_each_item_is_written_before_the_next_is_taken():
    async def refilled():
        row = {}
        for row["n"] in range(40):
            yield row

    assert text(refilled()) == b"".join(sp.iterencode({"n": n} for n in range(40)))


def test_what_can_be_looped_over_both_ways_is_awaited():
    class Query:
        def __iter__(self):
            return iter(["blocking"])

        def __aiter__(self):
            return each(["awaited"])

    assert text([Query()], default=list) == b'[["awaited"]]'
    assert b"".join(sp.iterencode([Query()], default=list)) == b'[["blocking"]]'


def test_iterencode_says_which_function_awaits():
    for value in ([each([])], sp.Object(each([]))):
        with pytest.raises(sp.EncodeError, match="only aiterencode"):
            list(sp.iterencode(value, default=str))
    with pytest.raises(TypeError, match="only aiterencode"):
        list(sp.iterencode(each([]), lines=True))


def test_a_timeout_reaches_a_producer_that_waits_and_a_value_that_never_does():
    ended = []

    async def stuck():
        try:
            yield await asyncio.Event().wait()
        finally:
            ended.append(True)

    async def run(value):
        async with asyncio.timeout(0.01):
            async for _ in sp.aiterencode(value):
                pass

    for value in (stuck(), range(10**8)):
        with pytest.raises(TimeoutError):
            asyncio.run(run(value))
    assert ended == [True]
