import json
import random
import tracemalloc
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamparse as sp
from streamparse import shape
from streamparse._api.shape import tally as shape_tally

TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}


def compact(value):
    return json.dumps(value, separators=(",", ":")).encode()


def by_path(value, **options):
    return {at.path: at for at in shape(compact(value), **options).walk()}


def assert_true_of(data, root):
    """Each path selects what the shape says, and between them the paths cover every value."""
    options = {"multiple": True, "missing_ok": True}
    for at in root.walk():
        # In JSONPath `.*` and `[*]` are the same, so tell them apart by the steps taken.
        steps = at.path.replace(".*", "\0").replace("[*]", "\1")
        kinds = [kind for kind in steps if kind in "\0\1.["]
        matches = [
            match
            for match in sp.select(data, {"": (at.path, sp.Raw)}, **options)
            if all(
                isinstance(step, int) == (kind == "\1")
                for step, kind in zip(match.path[1:], kinds, strict=True)
            )
        ]
        values = [json.loads(bytes(match.value)) for match in matches]
        assert at.types == Counter(TYPES.get(type(value), "number") for value in values), at.path
        members = sum(len(value) for value in values if isinstance(value, dict | list))
        assert sum(child.count for child in at.children) == members, at.path
        assert at.largest in (None, max(len(match.value) for match in matches))


VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, -1.5, float("nan"), "", "x", '"{', "\ud83d"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "b", 'q"', "é", "20240101"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(st.lists(VALUES, min_size=1, max_size=4), st.sampled_from([None, 2]), st.integers())
def test_counts_and_types_are_exact(samples, indent, seed):
    rows = [samples[0]] * 40 + random.Random(seed).choices(samples, k=40)
    data = json.dumps({"rows": rows}, indent=indent).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("streamparse._api.shape._BATCH_SIZE", 1000)
        patch.setattr(shape_tally, "_FEWEST_TO_FORECAST", 2)
        root = shape([data[at : at + 200] for at in range(0, len(data), 200)])
    assert_true_of(data, root)


def test_a_large_document_whose_records_change_late():
    def record(n):
        late = {"extra": [n], "owner": None} if n > 15_000 else {}
        return {"id": n, "owner": {"name": "x" * (n % 7)}, "tags": ["a"] * (n % 3), **late}

    document = {"blob": "x" * 600_000, "rows": [record(n) for n in range(20_000)]}
    data = compact(document)
    root = shape(data)
    assert_true_of(data, root)
    blob, rows = root.children
    assert rows.share == pytest.approx(len(compact(document["rows"])) / len(data), abs=0.02)
    assert blob.share + rows.share == pytest.approx(1, abs=0.001)
    assert rows.children[0].largest == max(len(compact(row)) for row in document["rows"])


def test_shares_do_not_depend_on_white_space():
    document = {"a": [{"b": [1, 2]}] * 50, "c": "x" * 500}
    pretty = shape(json.dumps(document, indent=8).encode())
    assert [at.share for at in pretty.walk()] == [at.share for at in by_path(document).values()]


@pytest.mark.parametrize(
    "names",
    [
        ["BYC2R83YKBRXBB6X"],
        ["1", "2"],
        ["2024-01-01", "2024-01-02"],
        ["3f2504e0-4f89-11d3-9a0c-0305e82c3301"],
        ["ann", "bo", "cy", "di", "ed", "flo", "gus", "hal"],
        [f"user-{chr(0x4E00 + n)}" for n in range(3000)],
    ],
    ids=lambda names: names[0],
)
def test_ids_fold(names):
    paths = by_path({"by_id": {name: {"n": 1} for name in names}})
    assert list(paths) == ["$", "$.by_id", "$.by_id.*", "$.by_id.*.n"]
    assert paths["$.by_id.*.n"].count == len(names)


def test_fields_do_not_fold():
    row = dict.fromkeys(["sha256", "ipv4", "sales2023", "sales2024", *"abcdefgh"], 1)
    assert len(by_path([row] * 100)) == 2 + len(row)


def test_depth_cuts_the_tree_but_not_the_shares():
    paths = by_path({"a": [{"b": "x" * 100}] * 9000, "c": [1]}, depth=1)
    assert list(paths) == ["$", "$.a", "$.c"]
    assert paths["$.a"].types == {"array": 1}
    assert paths["$.a"].share > 0.99


def test_json_lines_count_as_documents():
    root = shape(b'{"a":1}\n\n{"a":"xyz"}\n')
    assert (root.count, root.largest) == (2, 11)
    assert root.children[0].types == {"number": 1, "string": 1}


@pytest.mark.parametrize("data", [b"", b" \n", b'{"a":[1,', b'{"a":1}}'])
def test_bad_input_is_an_error(data):
    with pytest.raises(sp.ParseError):
        shape(data)


def test_a_document_whose_paths_all_differ_has_a_bounded_tree():
    def tree(chance, depth):
        names = ("".join(chance.choices("ghijklmnop", k=6)) for _ in range(5))
        return {name: tree(chance, depth - 1) for name in names} if depth else 0

    data = compact(tree(random.Random(1), 7))
    tracemalloc.start()
    try:
        root = shape(data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(list(root.walk())) <= shape_tally.MAX_NODES
    assert sum(child.count for child in root.children) == 5
    assert peak < 24 * 2**20
