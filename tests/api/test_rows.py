import json
import threading
from dataclasses import dataclass
from itertools import chain, repeat

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamparse as sp
from tests.reader.support import (
    expected_matches,
    never_again,
    peak_heap,
    pieces,
    small_windows,
    until_fault,
)

RATES = "$.plans[*].rates[*]"
CODE = {"code": "$.plans[*].code"}


def test_a_field_is_right_wherever_it_stands_and_never_leaks():
    data = b"""{"plans": [{"code": "A", "rates": [1, 2]}, {"rates": [3]},
        {"rates": [4], "code": "C"}, {"code": "D", "rates": []}, {"rates": [5]}], "year": 2020}"""
    assert list(sp.rows(data, RATES, carry={**CODE, "year": "$.year"})) == [
        (rate, {"code": code, "year": 2020})
        for rate, code in [(1, "A"), (2, "A"), (3, None), (4, "C"), (5, None)]
    ]


def in_any_order(**members):
    objects = st.fixed_dictionaries({}, optional=members)
    return objects.flatmap(lambda found: st.permutations(list(found.items()))).map(dict)


fields = st.none() | st.integers(0, 3) | st.just({"id": 7})
groups = in_any_order(code=fields, rates=st.lists(in_any_order(code=fields), max_size=4))
plans = in_any_order(code=fields, kind=fields, groups=st.lists(groups, max_size=3))
files = in_any_order(code=fields, plans=st.lists(plans, max_size=5))
# For each field: how many steps lead to its parent, and the names from there.
PLACES = [(0, "code"), (2, "code"), (2, "kind.id"), (4, "code"), (6, "code")]


@settings(max_examples=250)
@given(
    st.lists(files, min_size=1, max_size=2),
    st.sampled_from(["[*]", "[1:]", "[0]", "[0,2]", "[?@.code > 0]", "[?@.groups[?@.code]]"]),
    st.lists(st.sampled_from(PLACES), unique=True),
    st.booleans(),
    st.sampled_from([1, 19, 1 << 20]),
    st.sampled_from([8, 60, 1 << 20]),
)
def test_rows_are_json_load_joined(documents, choice, places, wildcard, chunk_size, enter_size):
    steps = [".plans", choice, ".groups", "[*]", ".rates", "[*]"]
    path = "$" + "".join(steps)
    steps[1] = "[*]" if wildcard else choice
    carry = {str(place): "${}.{}".format("".join(steps[: place[0]]), place[1]) for place in places}

    def field(value, location, depth, names):
        for step in location[:depth]:
            value = value[step]
        for name in names.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    expected = [
        (value, {str(place): field(document, location, *place) for place in places})
        for document in documents
        for location, value in expected_matches(document, path)
    ]
    chunks = pieces("\n".join(map(json.dumps, documents)).encode(), chunk_size)
    with small_windows(enter_size):
        found = sp.rows(chunks, path, carry=carry, multiple=len(documents) > 1, missing_ok=True)
        assert list(found) == expected


def test_filters_that_differ_are_not_shared():
    with pytest.raises(sp.PathError, match="cannot be carried"):
        sp.rows(b"", "$[?@.a == 1].b[*]", carry={"c": "$[?@.a == true].c"})


@pytest.mark.parametrize(
    ("path", "field", "reason"),
    [
        ("$..a[*].b[*]", "$..a[*].c", "with '..', parents can hold one another"),
        (
            "$.a[*]",
            "$.b[*]",
            "after the part that it shares with $.a[*], "
            "it must be names and indexes, which select one value",
        ),
    ],
)
def test_a_field_with_no_one_value_is_refused(path, field, reason):
    with pytest.raises(sp.PathError) as caught:
        sp.rows(b"", path, carry={"field": field})
    assert str(caught.value) == f"{field} cannot be carried: {reason}"


def test_a_row_whose_fields_are_known_does_not_wait():
    rows = sp.rows(never_again(b'{"plans":[{"code":"A","rates":[1]}'), RATES, carry=CODE)
    assert next(rows) == (1, {"code": "A"})


def test_each_row_has_a_dict_of_its_own():
    one, other = sp.rows(b'{"plans":[{"code":"A","rates":[1,2]}]}', RATES, carry=CODE)
    one[1].clear()
    assert other == (2, {"code": "A"})


def test_rows_whose_field_was_cut_off_are_not_passed_off_as_lacking_it():
    data = b'{"plans":[{"rates":[1],"code":"A"},{"rates":[2],"co'
    found, _ = until_fault(sp.rows(data, RATES, carry=CODE), sp.TruncatedError)
    assert found == [(1, {"code": "A"})]


def test_a_mistyped_field_is_noticed():
    data = b'{"plans":[{"cod":"A","rates":[1]}]}'
    with pytest.warns(sp.PathWarning, match="no member has 'code'"):
        assert list(sp.rows(data, RATES, carry=CODE)) == [(1, {"code": None})]
    with pytest.raises(sp.PathNotFound):
        list(sp.rows(data, RATES, carry={"year": "$.year"}))
    optional = sp.rows(data, RATES, carry={"year": "$.year"}, missing_ok={"year"})
    assert list(optional) == [(1, {"year": None})]


def late_fields(rate, chunks, in_a_chunk=100):
    """One plan with many rates, after which come its code and the document's year."""
    rates = repeat((rate + b",") * in_a_chunk, chunks)
    return chain([b'{"plans":[{"rates":['], rates, [rate + b'],"code":"A"}],"year":2020}'])


@pytest.mark.parametrize("carry", [CODE, {**CODE, "year": "$.year"}], ids=["one", "two"])
def test_rows_wait_on_disk(carry):
    text = "x" * 600

    def check():
        rows = sp.rows(late_fields(json.dumps(text).encode(), 500), RATES, carry=carry)
        assert sum(rate == text and fields["code"] == "A" for rate, fields in rows) == 50_001

    assert peak_heap(check) < 6 << 20


def test_any_type_comes_back_from_the_disk_as_it_was_decoded():
    class Cents(msgspec.Struct, dict=True):
        price: str

        def __post_init__(self):
            self.written, self.price = self.price, int(self.price.replace(".", ""))

    class Frozen(msgspec.Struct, frozen=True):
        price: sp.Raw

        def __post_init__(self):
            msgspec.structs.force_setattr(self, "price", bytes(self.price)[1:-1])

    @dataclass
    class Locked:
        price: str

        def __post_init__(self):
            self.lock = threading.Lock()

    padding = b" " * 1000

    def read(wanted):
        chunks = late_fields(b'{"price":"1.50"%b}' % padding, 20)
        return [rate for rate, _ in sp.rows(chunks, RATES, carry=CODE, type=wanted)]

    assert [(rate.price, rate.written) for rate in read(Cents)] == [(150, "1.50")] * 2001
    assert [rate.price for rate in read(Frozen)] == [b"1.50"] * 2001
    assert [rate.price for rate in read(Locked)] == ["1.50"] * 2001
    assert list(map(bytes, read(sp.Raw))) == [b'{"price":"1.50"%b}' % padding] * 2001


def test_deep_items_can_wait():
    rate = b"[" * 508 + b"]" * 508
    rows = sp.rows(late_fields(rate, 120, in_a_chunk=10), RATES, carry=CODE)
    assert sum(msgspec.json.encode(value) == rate for value, _ in rows) == 1201
