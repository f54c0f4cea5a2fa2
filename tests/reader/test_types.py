import dataclasses
import datetime
from decimal import Decimal
from typing import TypedDict

import msgspec
import pytest

import streamparse as sp
from tests.reader.support import peak_heap, until_fault


@dataclasses.dataclass
class AsDataclass:
    name: str
    score: float


class AsDict(TypedDict):
    name: str
    score: float


class AsStruct(msgspec.Struct):
    name: str
    score: float


class Envelope(msgspec.Struct):
    body: sp.Raw
    price: Decimal = Decimal(0)


RECORDS = [AsDataclass, AsDict, AsStruct]


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize(
    ("item", "name", "score"),
    [
        (b'{"name":"a","score":1,"other":[{}]}', "a", 1.0),
        (b'{"name":"a","score":NaN}', "a", float("nan")),
        (b'{"name":"a","score":1e999}', "a", float("inf")),
        (rb'{"name":"\ud83d","score":2}', "\ud83d", 2.0),
        (rb'{"\ud83d":NaN,"name":"a","score":2}', "a", 2.0),
    ],
)
def test_records_take_their_fields_and_skip_the_rest(feed, record, item, name, score):
    found = list(sp.items(feed(b"[%b]" % b",".join([item] * 9)), "$[*]", type=record))
    assert repr(found) == repr([record(name=name, score=score)] * 9)


def test_fields_whose_names_are_not_ascii():
    data = '[{"höhe": 1, "länge": 2}]'.encode()
    height, length = "HÖHE".lower(), "LÄNGE".lower()  # Fresh strings, with no cached UTF-8.
    as_dict = TypedDict("as_dict", {height: int}, total=False)
    as_class = dataclasses.make_dataclass("Box", [(length, int, 0)])
    assert list(sp.items(data, "$[*]", type=as_dict)) == [{height: 1}]
    assert list(sp.items(data, "$[*]", type=as_class)) == [as_class(2)]


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize("other", [b"0.5", b"NaN"])
def test_a_misfit_names_its_item_and_field(feed, record, other):
    data = b'[{"name":"a","score":1},{"score":%b,"name":7}]' % other
    assert until_fault(sp.items(feed(data), "$[*]", type=record), sp.ValidationError) == (
        [record(name="a", score=1.0)],
        "Expected `str`, got `int` for its field name: the item does not fit at byte 24, in $[1]",
    )


@pytest.mark.parametrize("body", [b"[1.10, 2]", b"[1.10, NaN]", rb'"\ud83d"'])
def test_raw_keeps_its_bytes_and_decimal_its_digits(feed, body):
    item = b'{"body": %b, "price": 0.10000000000000000000000000000000010}' % body
    (found,) = sp.items(feed(b"[ %b ]" % item), "$[*]", type=Envelope)
    assert (bytes(found.body), str(found.price)) == (body, "0.10000000000000000000000000000000010")
    assert list(map(bytes, sp.items(feed(b"[ %b ]" % item), "$[*]", type=sp.Raw))) == [item]


@pytest.mark.parametrize("array_like", [False, True])
def test_a_tagged_union_is_the_same_with_nan_in_it(array_like):
    class Day(msgspec.Struct, tag=True, array_like=array_like):
        on: datetime.date
        counts: dict[int, tuple[bytes, Decimal]]
        level: float

    class Night(msgspec.Struct, tag=True, array_like=array_like):
        pass

    day = Day(datetime.date(2020, 2, 29), {3: (b"hi", Decimal("1.50"))}, 0.25)
    data = msgspec.json.encode([day]).replace(b"0.25", b"NaN")
    day.level = float("nan")
    assert repr(list(sp.items(data, "$[*]", type=Day | Night))) == repr([day])


@pytest.mark.parametrize(
    ("item", "wanted", "reason"),
    [
        (b"NaN", int, "Expected `int`, got `float`"),
        (rb'"\ud83d"', Decimal, r"'\ud83d' has a lone surrogate"),
        (b"[NaN,1e%b]" % (b"9" * 30), list[Decimal], "Number out of range"),
    ],
)
def test_misfits_that_only_the_standard_library_parses(item, wanted, reason):
    results = sp.items(b"[%b]" % item, "$[*]", type=wanted)
    message = f"{reason}: the item does not fit at byte 1, in $[0]"
    assert until_fault(results, sp.ValidationError) == ([], message)


def test_what_a_type_raises_by_itself_comes_in_its_turn(feed):
    class Checked(msgspec.Struct):
        n: int

        def __post_init__(self):
            self.n = 6 // self.n

    results = sp.items(feed(b'[{"n":1},{"n":2},{"n":0},{"n":3}]'), "$[*]", type=Checked)
    found, _ = until_fault(results, ZeroDivisionError)
    assert [each.n for each in found] == [6, 3]


def test_a_type_that_cannot_be_decoded_is_refused_before_reading():
    with pytest.raises(TypeError) as caught:
        sp.items(b"", "$", type=dict[str, list[range]])
    assert str(caught.value) == (
        "JSON cannot be decoded as range; "
        "use a dataclass, a TypedDict, a msgspec.Struct, a pydantic model or a built-in type"
    )


@pytest.mark.parametrize(
    ("path", "wanted"), [("$[*]", sp.Raw), ("$[*]", Envelope), ("$[*].body", sp.Raw)]
)
def test_a_kept_raw_does_not_keep_its_neighbours(path, wanted):
    chunks = [b"[", *[b'{"body":"%b"},' % (b"x" * 1000) * 100] * 200, b'{"body":0}]']
    kept = []

    def keep_a_few():
        kept.extend(
            item for n, item in enumerate(sp.items(chunks, path, type=wanted)) if n % 100 == 0
        )

    assert peak_heap(keep_a_few) < 3 << 20
    assert len(kept) == 201


@pytest.mark.parametrize("odd", ['"n": ', '"é" :', r'"\u00e9": ', r'"\u0000": ', r'"\": 1,\"": '])
def test_offsets_in_an_object_where_one_name_is_written_unlike_the_rest(odd):
    heads = [f'"{"n" * (number % 4)}{number}": ' for number in range(60)]
    heads[40] = odd
    data, offsets = b"{", []
    for head in heads:
        data += head.encode()
        offsets.append(len(data))
        data += b"1,"
    matches = sp.select(data[:-1] + b"}", {"one": ("$.*", sp.Raw)})
    assert [match.offset for match in matches] == offsets
