import collections
import dataclasses
import datetime
import enum
import itertools
import json
import math
import random
import struct
import types
import uuid
from decimal import Decimal
from typing import NamedTuple

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamparse import EncodeError, Raw
from streamparse._writer import Object, gauge, iterencode, walk


def encode(value, **options):
    return b"".join(iterencode(value, **options))


@pytest.fixture(params=["whole", "in pieces"])
def either_route(request, monkeypatch):
    """Values are written in one call, or taken apart down to the last scalar."""
    if request.param == "in pieces":
        monkeypatch.setattr(gauge, "ROOM", 0)


def documents(scalars):
    names = st.text(max_size=4) | st.sampled_from(["null", "\ud83d", "a  b"])
    return st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=24) | st.dictionaries(names, inner, max_size=6),
        max_leaves=60,
    )


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.text()
    | st.sampled_from([2**64, -(2**63) - 1, 10**40, "cut \ud83c", "\udc00", "null", "\n  x"])
)
# Very small floats have the same value but another spelling in `json`.
PLAIN_FLOATS = st.floats(0.001, 1e15) | st.sampled_from([math.nan, math.inf, -math.inf, -0.0])


def lazily(value, chance):
    """The same value, with some of its containers made lazy."""
    if isinstance(value, list):
        items = [lazily(item, chance) for item in value]
        return iter(items) if chance.random() < 0.4 else items
    if isinstance(value, dict):
        members = {name: lazily(item, chance) for name, item in value.items()}
        return Object(members) if chance.random() < 0.4 else members
    return value


@given(
    documents(SCALARS | st.floats(allow_nan=False, allow_infinity=False)),
    st.sampled_from([8, 64, gauge.ROOM]),
    st.integers(),
)
def test_what_is_written_reads_back_equal(value, room, seed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gauge, "ROOM", room)
        patch.setattr(walk, "CHUNK_SIZE", room)
        assert repr(json.loads(encode(lazily(value, random.Random(seed))))) == repr(value)


@given(
    documents(SCALARS | PLAIN_FLOATS),
    st.sampled_from([None, 0, 1, 2, 4, "\t"]),
    st.booleans(),
    st.sampled_from([8, 64, gauge.ROOM]),
    st.integers(),
)
def test_the_layout_is_that_of_json_dumps(value, indent, sort_keys, room, seed):
    options = {"indent": indent, "sort_keys": sort_keys, "allow_nan": True}
    separators = (",", ":") if indent is None else None
    expected = json.dumps(value, ensure_ascii=False, separators=separators, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gauge, "ROOM", room)
        written = encode(lazily(value, random.Random(seed)), **options)
    assert written == expected.encode("utf-8", "backslashreplace")


@pytest.mark.parametrize("indent", [None, 2, 3])
def test_long_lists_and_iterators_are_laid_out_as_short_ones(indent):
    rows = [{"id": n, "tags": ["a", None], "x": math.nan if n % 997 else 1.5} for n in range(9000)]
    expected = json.dumps({"a": rows}, indent=indent, separators=None if indent else (",", ":"))
    for value in (rows, iter(rows)):
        assert encode({"a": value}, indent=indent, allow_nan=True).decode() == expected


@pytest.mark.parametrize("indent", [None, 2])
def test_many_members_that_orjson_refuses(indent):
    rows = [{"id": 2**70 + n, "text": "\ud83d"} for n in range(300)]
    for value in (rows, dict(enumerate(rows))):
        expected = json.dumps(value, indent=indent, separators=None if indent else (",", ":"))
        assert encode(value, indent=indent).decode() == expected
    with pytest.raises(EncodeError, match=r"at \$\[300\]\[1\]$"):
        encode([*rows, [2**70, math.nan]], indent=indent)


@dataclasses.dataclass
class Reading:
    value: object
    _private: object = 0


class Sample(msgspec.Struct):
    value: object


class Point(NamedTuple):
    x: object
    y: object


class Metres(float):
    pass


ODD_NAN = struct.unpack(">d", b"\xff\xf0\x00\x00\x00\x00\x00\x01")[0]


@pytest.mark.parametrize(
    ("value", "path"),
    [
        ({"t": [1.5, math.nan, None]}, "$.t[1]"),
        ([ODD_NAN], "$[0]"),
        ([Metres("inf")], "$[0]"),
        ([Decimal("NaN")], "$[0]"),
        ([Reading(1, -math.inf)], "$[0]._private"),
        ([Sample([math.nan])], "$[0].value[0]"),
        ([Point(0, math.nan)], "$[0][1]"),
        ([{math.nan}], "$[0][0]"),
        ([types.MappingProxyType({"a b": math.nan})], '$[0]["a b"]'),
        ([complex(1, math.nan)], "$[0][1]"),
        ({math.nan: 1}, "$"),
    ],
)
def test_nan_never_becomes_null(value, path):
    options = {"default": lambda number: [number.real, number.imag]}
    many = [0] * 50
    for document, where in [
        (lambda: value, path),
        (lambda: [*many, value], "$[50]" + path[1:]),
        (lambda: iter([*many, value]), "$[50]" + path[1:]),
    ]:
        with pytest.raises(EncodeError) as caught:
            encode(document(), **options)
        assert str(caught.value).endswith(f": pass allow_nan=True to write it anyway, at {where}")
        written = encode(document(), allow_nan=True, **options)
        assert b"NaN" in written or b"Infinity" in written


def test_nan_is_written_as_json_dump_writes_it():
    assert encode({"t": [1.5, math.nan, None]}, allow_nan=True) == b'{"t":[1.5,NaN,null]}'


def test_bytes_that_only_look_like_nan_are_written():
    assert encode([0xCB7FF8, None]) == b"[13336568,null]"


@pytest.mark.parametrize("text", ["1.10", "0.0000000000", "0.00000012", "1E+400", "-0", "1E-400"])
def test_decimals_keep_their_digits(text, either_route):
    assert encode({"n": Decimal(text)}) == b'{"n":%b}' % text.encode()


class Colour(enum.Enum):
    RED = "red"


class Everything(msgspec.Struct, rename="camel", tag="all", omit_defaults=True):
    created_at: datetime.datetime
    took: datetime.timedelta
    uid: uuid.UUID
    colour: Colour
    data: dict[str, bytes]
    counts: dict[int, frozenset[int]]
    point: Point
    extra: Raw
    unset: int | msgspec.UnsetType = msgspec.UNSET
    usual: int = 3
    labels: list[str] = msgspec.field(default_factory=list)


class Pair(msgspec.Struct, array_like=True, tag=7):
    left: int
    right: Reading


def test_typed_values_are_written_as_msgspec_reads_them(either_route):
    record = Everything(
        datetime.datetime(2024, 5, 1, 12, tzinfo=datetime.UTC),
        datetime.timedelta(seconds=90),
        uuid.UUID(int=5),
        Colour.RED,
        {"key": b"\x00\xff"},
        {1: frozenset([2])},
        Point(1, 2),
        Raw(b'{"a": 1}'),
    )
    assert encode(record) == msgspec.json.encode(record)
    assert msgspec.json.decode(encode(record), type=Everything) == record
    assert encode(Pair(1, Reading(2))) == b'[7,1,{"value":2,"_private":0}]'


def test_other_collections(either_route):
    moved = collections.OrderedDict(a=1, b=2)
    moved.move_to_end("a")
    value = [moved, range(2), collections.deque([3]), {"k": 4}.values(), {5: 0}.keys()]
    assert encode(value) == b'[{"b":2,"a":1},[0,1],[3],[4],[5]]'


@pytest.mark.parametrize("sort_keys", [False, True])
def test_names_that_are_not_text(sort_keys, either_route):
    value = [{10: 0, 9: 0, 2**70: 0, 1.5: 0}, {None: 0}, {True: 0}]
    expected = json.dumps(value, sort_keys=sort_keys, separators=(",", ":"))
    assert encode(value, sort_keys=sort_keys).decode() == expected


def test_lazy_pairs_keep_their_order_and_repeats():
    pairs = [("b", {"z": 1, "y": 2}), ("a", 2), ("a", 3)]
    assert encode(Object(pairs), sort_keys=True) == b'{"b":{"y":2,"z":1},"a":2,"a":3}'


def test_raw_is_spliced_as_it_is(either_route):
    raw = Raw(b'{\n  "ready": 1.10\n}')
    assert encode([raw]) == b'[{\n  "ready": 1.10\n}]'
    assert encode([raw], indent=4) == b'[\n    {\n  "ready": 1.10\n}\n]'
    assert encode([raw, [raw]], lines=True) == b'{  "ready": 1.10}\n[{  "ready": 1.10}]\n'


def test_json_lines():
    assert encode(({"n": n} for n in range(2)), lines=True) == b'{"n":0}\n{"n":1}\n'
    assert encode([iter([1, 2]), "a\nb"], lines=True) == b'[1,2]\n"a\\nb"\n'
    assert encode([], lines=True) == b""
    with pytest.raises(TypeError, match=r"got dict: for one line, pass \[value\]"):
        encode({"a": 1}, lines=True)
    with pytest.raises(ValueError, match="cannot have an indent"):
        iterencode([], lines=True, indent=2)


def test_default_comes_before_our_own_spelling_of_other_types(either_route):
    def default(value):
        if isinstance(value, datetime.date):
            return value.year
        if isinstance(value, complex):
            return (part for part in (value.real, value.imag))
        raise TypeError("no")

    value = [datetime.date(2020, 1, 1), 1j, datetime.time(3)]
    assert encode(value, default=default) == b'[2020,[0.0,1.0],"03:00:00"]'


def test_an_interrupt_inside_default_is_not_swallowed():
    interrupts = [KeyboardInterrupt]

    def default(value):
        if interrupts:
            raise interrupts.pop()
        return 0

    with pytest.raises(KeyboardInterrupt):
        encode([object()], default=default)


def test_a_generator_may_refill_one_dict():
    def rows():
        row = {}
        for row["n"] in range(100):
            yield row

    assert json.loads(encode(rows())) == [{"n": n} for n in range(100)]


def test_groups_are_written_before_the_next_is_taken():
    groups = itertools.groupby(range(100), lambda n: n // 2)
    written = encode({"key": key, "items": items} for key, items in groups)
    assert json.loads(written) == [{"key": n, "items": [2 * n, 2 * n + 1]} for n in range(50)]


def test_an_endless_iterator_is_taken_as_it_is_needed():
    numbers = itertools.count()
    assert next(iterencode({"n": numbers})).startswith(b'{"n":[0,1,2,')
    assert next(numbers) < 20_000


def cycle():
    value = {"a": []}
    value["a"].append(value)
    return value


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        (
            {"rows": [*[{}] * 5000, {"at": object()}]},
            {},
            "cannot write a value of type object without default=, at $.rows[5000].at",
        ),
        (
            [object()],
            {"default": len},
            "default= refused a value of type object (object of type 'object' has no len()), "
            "at $[0]",
        ),
        (
            [object()],
            {"default": lambda value: value},
            "default= keeps returning values of type object, at $[0]",
        ),
        (
            object(),
            {"default": lambda value: [object()]},
            "a value is nested more than 1024 levels deep, at $" + "[0]" * 8,
        ),
        (cycle(), {}, "a value contains itself, at $.a[0]"),
        ({"a": {(1, 2): 0}}, {}, "a name must be text or a number, not tuple, at $.a"),
        ([Object(["ab"])], {}, "an Object needs (name, value) pairs, and got str, at $[0]"),
        ([Raw()], {}, "cannot write an empty Raw, at $[0]"),
        ([10**5000], {}, "an integer has more digits than Python will convert, at $[0]"),
        (
            [{1: 0, "a": 0}],
            {"sort_keys": True},
            "cannot sort the names ('<' not supported between instances of 'str' and 'int'), "
            "at $[0]",
        ),
    ],
)
def test_errors_say_what_and_where(value, options, message):
    with pytest.raises(EncodeError) as caught:
        encode(value, **options)
    assert str(caught.value) == message


def test_deep_nesting():
    value = []
    for _ in range(999):
        value = [value]
    assert encode(value) == b"[" * 1000 + b"]" * 1000


class Cursor:
    """Gives its rows once."""

    def __init__(self, rows):
        self.rows = rows

    def fetch(self):
        return vars(self).pop("rows")


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("holder", [list, iter])
@pytest.mark.parametrize(
    "awkward", [2**70, float("nan"), "\ud800", {1: 2}, ["x" * 999] * 300, range(2)], ids=type
)
def test_default_is_called_once_for_a_value_that_takes_several_attempts(awkward, holder, indent):
    def rows(wrap):
        return [0] * 20 + [[wrap([1]), awkward, wrap([wrap([2]), awkward])]] + [wrap([3])]

    options = {"default": Cursor.fetch, "allow_nan": True, "indent": indent}
    written = b"".join(iterencode(holder(rows(Cursor)), **options))
    assert written == b"".join(iterencode(rows(list), **options))


def test_a_refilled_object_is_converted_each_time():
    def refilled(cursor):
        for n in range(40):
            cursor.rows = [n, 2**70 * (n % 3 == 0)]
            yield cursor

    written = b"".join(iterencode(refilled(Cursor(None)), default=Cursor.fetch))
    assert [row[0] for row in json.loads(written)] == list(range(40))


@pytest.mark.parametrize("indent", [1, 4, "\t"])
def test_a_few_long_lines_are_indented_as_json_does_it(indent):
    value = [{"a": {"b": [" x  " * 2000, []]}, "c": "  "}] * 3
    for each in (value, iter(value)):
        assert b"".join(iterencode(each, indent=indent)).decode() == json.dumps(
            value, indent=indent
        )
