import json
from decimal import Decimal
from typing import Any

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamparse as sp
from tests.reader.support import (
    assert_agrees_with_json,
    expected_matches,
    outcome,
    pieces,
    small_windows,
    split_at_random,
)

TRAPS = ['},{"a":', '","', "],[", "\\", '\\"', ",", "\n", "NaN", "é", "🦉", "\ud83c", "\\ud", ":"]
texts = st.lists(st.sampled_from([*TRAPS, "a", "xyz" * 9]), max_size=3).map("".join)
names = st.sampled_from(["a", "b", "c", "a", "b"]) | texts
scalars = st.one_of(st.none(), st.booleans(), st.integers(-3, 3), st.integers(), st.floats(), texts)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=8) | st.dictionaries(names, inner, max_size=6),
    max_leaves=25,
)
records = st.lists(st.fixed_dictionaries({"a": values}, optional={"b": scalars}), max_size=14)
containers = st.one_of(
    records,
    records.map(lambda rows: {"b": 1, "a": rows, "c": {str(n): r for n, r in enumerate(rows)}}),
    st.lists(values, max_size=12),
    st.dictionaries(names, values, max_size=10),
)
layouts = st.sampled_from(
    [{"separators": (",", ":")}, {}, {"indent": 1}, {"indent": "\t", "separators": (" ,", " : ")}]
)
STEPS = [".a", ".b", ".c", ".*", "[*]", "[*]", "[0]", "[3]", "[1:]", "[1:9:2]", "['a','b']"]
STEPS += ["[0,0]", "..a", "..*", "[?@.b]", "[?@.a>0]", "[*,'a']", "[*][-1]", "[*][-2:]"]
paths = st.lists(st.sampled_from(STEPS), max_size=3).map(lambda steps: "$" + "".join(steps))
enter_sizes = st.sampled_from([8, 40, 200, 1 << 20])
chunk_sizes = st.sampled_from([1, 3, 17, 64, 1 << 20])
examples = settings(max_examples=300)


@st.composite
def encoded(draw, documents=containers):
    text = json.dumps(draw(documents), ensure_ascii=draw(st.booleans()), **draw(layouts))
    return text.encode("utf-8", "surrogatepass")


@examples
@given(encoded(), paths, enter_sizes, chunk_sizes)
def test_items_are_json_load_with_the_path_applied(data, path, enter_size, chunk_size):
    expected = [value for _, value in expected_matches(json.loads(data), path)]
    with small_windows(enter_size):
        found = list(sp.items(pieces(data, chunk_size), path, missing_ok=True))
        early = list(sp.items(pieces(data, chunk_size), path, missing_ok=True, stop_early=True))
    assert repr(found) == repr(early) == repr(expected)


@examples
@given(
    encoded(),
    st.lists(st.tuples(paths, st.sampled_from([Any, Any, sp.Raw])), min_size=1, max_size=3),
    enter_sizes,
    chunk_sizes,
)
def test_select_answers_each_of_several_paths(data, queries, enter_size, chunk_size):
    with small_windows(enter_size):
        named = {str(number): query for number, query in enumerate(queries)}
        matches = list(sp.select(pieces(data, chunk_size), named, missing_ok=True))
    for match in matches:
        if isinstance(match.value, sp.Raw):
            assert data[match.offset : match.offset + len(match.value)] == bytes(match.value)
            match.value = json.loads(bytes(match.value))
    for name, (path, _) in named.items():
        found = [(match.path, match.value) for match in matches if match.name == name]
        assert repr(found) == repr(expected_matches(json.loads(data), path))


class Record(msgspec.Struct):
    a: Any
    b: Any = "absent"


@examples
@given(encoded(records), enter_sizes, chunk_sizes)
def test_types_and_exact_decimals(data, enter_size, chunk_size):
    expected = [Record(**row) for row in json.loads(data, parse_float=Decimal)]
    with small_windows(enter_size):
        found = list(sp.items(pieces(data, chunk_size), "$[*]", type=Record, parse_float=Decimal))
    assert repr(found) == repr(expected)


@examples
@given(
    st.lists(encoded(values), max_size=14),
    st.sampled_from([b"\n", b"\r\n", b" ", b"\n\n"]),
    paths,
    enter_sizes,
    chunk_sizes,
    st.booleans(),
)
def test_documents_in_sequence(documents, gap, path, enter_size, chunk_size, lenient):
    expected = [v for each in documents for _, v in expected_matches(json.loads(each), path)]
    chunks = pieces(b"  " + gap.join(documents), chunk_size)
    options = {"on_error": pytest.fail} if lenient else {}
    with small_windows(enter_size):
        found = list(sp.items(chunks, path, multiple=True, missing_ok=True, **options))
    assert repr(found) == repr(expected)


@settings(max_examples=40)
@given(encoded(), paths, enter_sizes)
def test_every_proper_prefix_is_truncated(data, path, enter_size):
    with small_windows(enter_size):
        for size in range(0, len(data), 1 + len(data) // 150):
            with pytest.raises(sp.TruncatedError):
                list(sp.items(data[:size], path))


@examples
@given(encoded(), paths, enter_sizes, st.randoms(use_true_random=True))
def test_damage_has_one_outcome_however_it_is_split(data, path, enter_size, rng):
    at = rng.randrange(len(data))
    damage = rng.choice([b"", b",", b"]", b"}", b"[", b'"', b"\\", b"\xff", b"0", b"x", b".", b":"])
    data = data[:at] + damage + data[at + rng.randrange(2) :]
    with small_windows(enter_size):
        assert_agrees_with_json(data, split_at_random(data, at), ["$", path])
        assert outcome(pieces(data, 1), {"p": path}) == outcome([data], {"p": path})


@settings(max_examples=60)
@given(
    encoded(),
    st.sampled_from(["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le"]),
    chunk_sizes,
)
def test_other_encodings(data, encoding, chunk_size):
    data = data.decode("utf-8", "surrogatepass").encode(encoding, "surrogatepass")
    assert_agrees_with_json(data, pieces(data, chunk_size), ["$", "$[*]"])
