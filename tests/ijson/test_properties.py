"""Generated documents and prefixes give what ijson gives."""

import asyncio
import io
import json
from contextlib import nullcontext

import ijson
from hypothesis import given, settings
from hypothesis import strategies as st

import streamparse.ijson as ours
from tests.reader.support import small_windows

# Few names, so that they repeat and meet the prefix; some hold dots, and some need escapes.
NAMES = ["a", "b", "item", "a.b", "item.a", "a.item", "é", 'q"', "s/"]
SCALARS = ["0", "-0", "17", "1.10", "-2E+3", "1e-7", "null", "true", '""', '"x,]}"', '"é\\n"']

spaces = st.sampled_from(["", "", " ", "\n  "])


@st.composite
def spelt(draw, name):
    if draw(st.integers(0, 5)) == 0:
        return '"' + "".join(f"\\u{ord(character):04x}" for character in name) + '"'
    return json.dumps(name, ensure_ascii=False).replace("/", "\\/")


@st.composite
def values(draw, parts, depth=0):
    """JSON text that mostly follows the prefix made of `parts`."""
    kind = draw(st.integers(0, 9))
    if depth > 4 or kind == 0 or (not parts and kind < 6):
        return draw(st.sampled_from(SCALARS))
    comma, count = "," + draw(spaces), draw(st.integers(0, 3))
    if kind == 9 or (parts[:1] == ["item"] and kind < 7):
        return "[" + comma.join(draw(values(parts[1:], depth + 1)) for _ in range(count)) + "]"
    members = []
    for _ in range(count):
        taken = draw(st.sampled_from([0, 1, 1, 1, 2])) if parts else 0
        name = ".".join(parts[:taken]) if taken else draw(st.sampled_from(NAMES))
        value = draw(values(parts[taken:] if taken else [], depth + 1))
        members.append(f"{draw(spelt(name))}:{draw(spaces)}{value}")
    return "{" + comma.join(members) + "}"


@st.composite
def calls(draw):
    """A function's name, the data, a prefix and options."""
    parts = draw(st.lists(st.sampled_from([*NAMES, "item", "item", "item"]), max_size=3))
    options = {"use_float": draw(st.booleans()), "multiple_values": draw(st.booleans())}
    text = draw(values(parts))
    # Many copies, so that the reader learns where to cut and reads them in runs.
    copies = [text, draw(values(parts))] * draw(st.sampled_from([1, 20]))
    if options["multiple_values"]:
        text = draw(st.sampled_from(["\n", " "])).join(copies)
    elif draw(st.booleans()):
        parts, text = ["item", *parts], "[" + ",".join(copies) + "]"
    return draw(st.sampled_from(["items", "kvitems"])), text.encode(), ".".join(parts), options


sizes = st.sampled_from([1, 7, 300, 1 << 16])
windows = st.sampled_from([None, 8, 200])


def shrunk(size):
    return small_windows(size) if size else nullcontext()


def outcome(values):
    """Each value, spelt so that 1.10 is not 1.1, and the class of any error."""
    found = []
    try:
        found += map(repr, values)
    except ijson.JSONError as error:
        return found, type(error)
    return found, None


@settings(max_examples=600)
@given(calls(), sizes, windows)
def test_pulled_values_equal_ijsons(call, size, window):
    name, data, prefix, options = call
    expected = outcome(getattr(ijson, name)(data, prefix, **options))
    with shrunk(window):
        assert outcome(getattr(ours, name)(data, prefix, buf_size=size, **options)) == expected


@given(calls(), sizes)
def test_awaited_values_equal_ijsons(call, size):
    name, data, prefix, options = call
    file = io.BytesIO(data)

    class Source:
        async def read(self, size):
            return file.read(size)

    async def collect():
        return [v async for v in getattr(ours, name)(Source(), prefix, buf_size=size, **options)]

    expected = outcome(getattr(ijson, name)(data, prefix, **options))
    assert outcome(asyncio.run(collect())) == expected


@settings(max_examples=300)
@given(calls(), sizes)
def test_a_pushed_value_comes_no_later_than_ijsons(call, size):
    name, data, prefix, options = call
    expected, found = ijson.sendable_list(), ours.sendable_list()
    theirs = getattr(ijson, f"{name}_coro")(expected, prefix, **options)
    mine = getattr(ours, f"{name}_coro")(found, prefix, **options)
    for start in range(0, len(data), size):
        theirs.send(data[start : start + size])
        mine.send(data[start : start + size])
        assert len(found) >= len(expected)
    theirs.close()
    mine.close()
    assert repr(found) == repr(expected)


@settings(max_examples=400)
@given(calls(), sizes, st.data())
def test_damaged_input_fails_as_in_ijson(call, size, choices):
    name, data, prefix, options = call
    text = data.decode()
    at = choices.draw(st.integers(0, len(text)))
    junk = choices.draw(st.sampled_from([None, "x", ",", "]", "}", ":", "\x01"]))
    data = (text[:at] + junk + text[at:] if junk else text[:at]).encode()
    expected, expected_error = outcome(getattr(ijson, name)(data, prefix, **options))
    found, error = outcome(getattr(ours, name)(data, prefix, buf_size=size, **options))
    # ijson overlooks an unfinished string after a whole document.
    assert error == expected_error or (error and data.count(b'"') - data.count(b'\\"') & 1)
    # Only the value that touches the fault may differ: ijson gives a number that was cut short.
    shared = min(len(found), len(expected))
    assert found[:shared] == expected[:shared]
    assert abs(len(found) - len(expected)) <= bool(error)
