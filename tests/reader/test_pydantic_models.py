import dataclasses
import datetime
import subprocess
import sys
from decimal import Decimal
from typing import Annotated, Any, Literal

import msgspec
import pydantic
import pydantic.dataclasses
import pytest
from pydantic import BaseModel, Field, TypeAdapter

import streamparse as sp
from tests.reader.support import until_fault


class Line(BaseModel):
    sku: str = Field(alias="SKU")
    count: int = Field(gt=0)

    @pydantic.field_validator("sku")
    @classmethod
    def in_capitals(cls, sku):
        return sku.upper()


@pydantic.dataclasses.dataclass
class Checked:
    count: pydantic.PositiveInt


@dataclasses.dataclass
class Order:
    lines: list[Line]


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]


@dataclasses.dataclass
class Owner:
    pet: Cat | Dog


class Strict(BaseModel, strict=True):
    on: datetime.date
    pair: tuple[int, int]


class Loose(BaseModel):
    level: float = 0
    price: Decimal = Decimal(0)
    other: Any = None


LINE, BAD_LINE = b'{"SKU": "tea", "count": "2"}', b'{"SKU": "tea", "count": 0}'
POSITIVE = "Input should be greater than 0"
CASES = [
    (Line, LINE, BAD_LINE, f"{POSITIVE} for its field count"),
    (Line, LINE, b"{}", "Field required (and 1 more) for its field SKU"),
    (Line | None, b"null", BAD_LINE, f"{POSITIVE} for its field count"),
    (list[Line], b"[%b]" % LINE, b"[%b]" % BAD_LINE, f"{POSITIVE} for its field [0].count"),
    (Checked, b'{"count": "1"}', b'{"count": 0}', f"{POSITIVE} for its field count"),
    (dict[str, Checked], b"{}", b'{"a": {"count": 0}}', f"{POSITIVE} for its field a.count"),
    (
        Order,
        b'{"lines": [%b]}' % LINE,
        b'{"lines": [%b]}' % BAD_LINE,
        f"{POSITIVE} for its field lines[0].count",
    ),
    (
        Owner,
        b'{"pet": {"kind": "dog"}}',
        b'{"pet": {}}',
        "Field required (and 1 more) for its field pet.Cat.kind",
    ),
    (
        Annotated[Cat | Dog, Field(discriminator="kind")],
        b'{"kind": "dog"}',
        b"{}",
        "Unable to extract tag using discriminator 'kind'",
    ),
    (
        Strict,
        b'{"on": "2020-02-29", "pair": [1, 2]}',
        b'{"on": "2020-02-29", "pair": [1, "2"]}',
        "Input should be a valid integer for its field pair[1]",
    ),
    (list[pydantic.PositiveInt], b"[1]", b"[0]", f"{POSITIVE} for its field [0]"),
    (
        pydantic.HttpUrl,
        b'"http://a.example"',
        b'"ftp://a"',
        "URL scheme should be 'http' or 'https'",
    ),
    (
        TypeAdapter(str, config={"str_max_length": 1}),
        b'"a"',
        b'"ab"',
        "String should have at most 1 character",
    ),
]


def by_pydantic(wanted, data):
    return (wanted if isinstance(wanted, TypeAdapter) else TypeAdapter(wanted)).validate_json(data)


@pytest.mark.parametrize(("wanted", "good", "bad", "reason"), CASES)
def test_values_are_pydantics_and_a_misfit_is_placed(feed, wanted, good, bad, reason):
    data = b"[%b]" % b",".join([good] * 20 + [bad] + [good] * 20)
    expected = by_pydantic(wanted, good)
    assert sp.loads(good, wanted) == expected
    assert until_fault(sp.items(feed(data), "$[*]", type=wanted), sp.ValidationError) == (
        [expected] * 20,
        f"{reason}: the item does not fit at byte {1 + 20 * (len(good) + 1)}, in $[20]",
    )
    errors = []
    assert (
        list(sp.items(feed(data), "$[*]", type=wanted, on_error=errors.append)) == [expected] * 40
    )
    assert [error.data for error in errors] == [bad]
    with pytest.raises(sp.ValidationError) as caught:
        sp.loads(bad, wanted)
    assert caught.value.reason.startswith(reason)


def test_every_reading_function_takes_a_model():
    data, line = b'{"day": {"count": 3}, "a": {"b": %b}}' % LINE, Line(SKU="TEA", count=2)
    assert list(sp.kvitems(data, "$.a", type=Line)) == [("b", line)]
    assert sp.first(data, "$..b", type=Line) == line
    assert [match.value for match in sp.select(data, {"n": ("$.a[?@.SKU]", Line)})] == [line]
    rows = sp.rows(data, "$.a.*", type=Line, carry={"day": ("$.day", Checked)})
    assert list(rows) == [(line, {"day": Checked(3)})]


def test_pydantic_is_called_once_for_many_items(monkeypatch):
    class Fresh(Line):
        pass

    calls, validate = [], TypeAdapter.validate_json
    monkeypatch.setattr(TypeAdapter, "validate_json", lambda *a: calls.append(1) or validate(*a))
    assert len(list(sp.items(b"[%b]" % b",".join([LINE] * 5000), "$[*]", type=Fresh))) == 5000
    assert 0 < len(calls) < 100


@pytest.mark.parametrize(
    "other", [b"NaN", b"1e999", rb'"\ud83d"', b"[" * 300 + b"]" * 300, b"9" * 30], ids=len
)
@pytest.mark.parametrize("parse_float", [None, Decimal])
def test_json_that_only_the_standard_library_takes(feed, other, parse_float):
    item = b'{"other": %b}' % other
    expected = repr(sp.loads(other, parse_float=parse_float))
    found = sp.items(feed(b"[%b,{}]" % item), "$[*]", type=Loose, parse_float=parse_float)
    assert [repr(each.other) for each in found] == [expected, "None"]
    assert repr(sp.loads(item, Loose, parse_float=parse_float).other) == expected


def test_parse_float_keeps_digits_that_pydantic_would_round():
    digits = "0.10000000000000000000000000000000010"
    data = f'[{{"price": {digits}, "level": 0.5}}]'.encode()
    (found,) = sp.items(data, "$[*]", type=Loose, parse_float=Decimal)
    assert (str(found.price), repr(found.level)) == (digits, "0.5")


def test_a_model_inside_a_struct_is_validated():
    class Envelope(msgspec.Struct):
        line: Line | None
        body: sp.Raw

    data = b'[{"line": %b, "body": [ ]}, {"line": %b, "body": 1}]' % (LINE, BAD_LINE)
    found, message = until_fault(sp.items(data, "$[*]", type=Envelope), sp.ValidationError)
    assert found == [Envelope(Line(SKU="TEA", count=2), sp.Raw(b"[ ]"))]
    assert message.startswith(f"{POSITIVE} in count for its field line: the item does not fit")


def test_what_could_not_be_validated_is_refused():
    class Envelope(msgspec.Struct):
        inner: Checked

    with pytest.raises(TypeError, match="Checked cannot be validated inside a msgspec"):
        sp.items(b"", "$", type=Envelope)
    with pytest.raises(TypeError, match="pydantic cannot validate"):
        sp.items(b"", "$", type=tuple[Line, range])


@pytest.mark.filterwarnings("ignore:.*Pydantic V1")
def test_pydantic_1_is_refused_by_name():
    from pydantic import v1

    for old in v1.create_model("Old"), v1.dataclasses.dataclass(type("Old", (), {})):
        with pytest.raises(TypeError, match="Old is built on pydantic 1"):
            sp.items(b"", "$", type=list[old])


def test_a_misfit_does_not_quote_the_value():
    with pytest.raises(sp.ValidationError) as caught:
        sp.loads('{"SKU": "a", "count": "hunter2"}', Line)
    assert "hunter2" not in str(caught.value) + str(caught.value.__cause__)


def test_neither_library_is_imported_for_other_types():
    code = (
        "import sys, streamparse as sp; assert sp.first(b'1', '$', type=int);"
        "assert not {'pydantic', 'kubernetes'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
