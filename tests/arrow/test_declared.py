"""Tables whose schema comes from `type=`."""

import dataclasses
import datetime as dt
import enum
import json
import uuid
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, NotRequired

import msgspec
import polars as pl
import pyarrow as pa
import pydantic
import pytest
from typing_extensions import TypedDict

import streamparse as sp
from streamparse import arrow
from tests.arrow.support import connect, table_of, types_of


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


class Level(enum.IntEnum):
    LOW = 1


class Point(NamedTuple):
    x: int
    y: float


@dataclasses.dataclass
class Tree:
    children: "list[Tree]"


NAIVE = Annotated[dt.datetime, msgspec.Meta(tz=False)]
ID = "c9eebb2c-f2d4-4649-8c53-1a3f1d1a6f00"
FIELDS = {
    # name: its type, its JSON, its column, and what is read back
    "n": (int, 2**63 - 1, pa.int64(), 2**63 - 1),
    "f": (float, 2, pa.float64(), 2.0),
    "number": (int | float, 2.5, pa.float64(), 2.5),
    "s": (str | None, None, pa.string(), None),
    "b": (bool, True, pa.bool_(), True),
    "price": (Decimal, "0.0000000001", pa.decimal128(38, 18), Decimal("1e-10")),
    "cents": (Annotated[Decimal, arrow.Places(2)], 3.1, pa.decimal128(38, 2), Decimal("3.10")),
    "day": (dt.date, "2020-05-01", pa.date32(), dt.date(2020, 5, 1)),
    "at": (
        dt.datetime,
        "2020-05-01T12:00:00.5+02:00",
        pa.timestamp("us", "UTC"),
        dt.datetime(2020, 5, 1, 10, 0, 0, 500_000, dt.UTC),
    ),
    "local": (NAIVE, "2020-05-01T12:00:00", pa.timestamp("us"), dt.datetime(2020, 5, 1, 12)),
    "time": (dt.time, "12:30:00", pa.time64("us"), dt.time(12, 30)),
    "id": (uuid.UUID, ID, pa.string(), ID),
    "size": (Size, "l", pa.string(), "l"),
    "level": (Level | None, 1, pa.int64(), 1),
    "mode": (Literal["a", "b"], "b", pa.string(), "b"),
    "sizes": (list[Size | None], ["s", None], pa.list_(pa.string()), ["s", None]),
    "pair": (tuple[float, float], [1, 2.5], pa.list_(pa.float64()), [1.0, 2.5]),
    "point": (Point, [1, 2], pa.struct({"x": pa.int64(), "y": pa.float64()}), {"x": 1, "y": 2.0}),
    "stock": (dict[str, int], {"tea": 4}, pa.map_(pa.string(), pa.int64()), [("tea", 4)]),
    "no_map": (dict[int, str] | None, None, pa.map_(pa.int64(), pa.string()), None),
    "extra": (list[Any], [[1], None], pa.list_(pa.json_()), ["[1]", None]),
    "anything": (Any, {"a": 10**30}, pa.json_(), f'{{"a":{10**30}}}'),
}
ANNOTATIONS = {name: field[0] for name, field in FIELDS.items()}


@pytest.mark.parametrize(
    "row_type",
    [
        dataclasses.make_dataclass("Row", ANNOTATIONS.items()),
        TypedDict("Row", ANNOTATIONS),
        msgspec.defstruct("Row", ANNOTATIONS.items()),
        pydantic.create_model("Row", **{name: (each, ...) for name, each in ANNOTATIONS.items()}),
    ],
    ids=["dataclass", "TypedDict", "Struct", "pydantic"],
)
def test_the_schema_comes_from_the_type(row_type, tmp_path):
    item = {name: field[1] for name, field in FIELDS.items()} | {"not_named": 1}
    table = table_of([item], type=row_type)
    assert types_of(table) == {name: field[2] for name, field in FIELDS.items()}
    assert table.to_pylist() == [{name: field[3] for name, field in FIELDS.items()}]
    assert table_of([], type=row_type).schema == table.schema

    path = tmp_path / "t.parquet"
    arrow.to_parquet(json.dumps([item]).encode(), "$[*]", path, type=row_type)
    assert pl.read_parquet(path)["cents"].to_list() == [Decimal("3.10")]
    assert connect().sql(f"select cents, stock from '{path}'").fetchall() == [
        (Decimal("3.10"), {"tea": 4})
    ]


def test_missing_fields_are_null_or_their_default():
    class Inner(TypedDict):
        a: NotRequired[int]

    class Row(msgspec.Struct):
        inner: Inner | None = None
        unset: int | msgspec.UnsetType = msgspec.UNSET
        usual: int = 7
        raw: sp.Raw = sp.Raw()

    data = b'[{}, {"inner": {}, "unset": 1, "usual": 2, "raw": [ 1.10 ]}]'
    rows = table_of(data, type=Row).to_pylist()
    assert rows[0] == {"inner": None, "unset": None, "usual": 7, "raw": None}
    assert json.loads(rows[1].pop("raw"), parse_float=str) == ["1.10"]
    assert rows[1] == {"inner": {"a": None}, "unset": 1, "usual": 2}


def test_columns_have_the_names_that_the_json_has():
    class Renamed(msgspec.Struct, rename="camel"):
        node_name: str

    class Aliased(pydantic.BaseModel):
        node_name: str = pydantic.Field(alias="nodeName")

    for row_type in (Renamed, Aliased):
        assert table_of([{"nodeName": "a"}], type=row_type).to_pylist() == [{"nodeName": "a"}]


def test_pydantic_s_own_types():
    class Tag(pydantic.BaseModel):
        name: str

    class Row(pydantic.BaseModel):
        price: Decimal = pydantic.Field(decimal_places=3)
        at: pydantic.NaiveDatetime
        url: pydantic.HttpUrl | None
        count: pydantic.PositiveInt
        tags: list[Tag] | None
        numbers: pydantic.RootModel[list[int]]

    item = {"price": "1.5", "at": "2020-05-01T00:00", "url": "https://example.org/a", "count": 1}
    item |= {"tags": [{"name": "a"}], "numbers": [1]}
    table = table_of([item], type=Row)
    assert table["price"].type == pa.decimal128(38, 3)
    assert table.to_pylist() == [item | {"price": Decimal("1.5"), "at": dt.datetime(2020, 5, 1)}]


def test_a_type_that_is_no_object_is_the_column_value():
    assert table_of([[1], []], type=list[int]).to_pylist() == [{"value": [1]}, {"value": []}]


def test_a_map_may_hold_anything():
    table = arrow.read(b'[{"a": [1]}]', "$[*]", type=dict[str, Any]).read_all()
    assert types_of(table) == {"value": pa.map_(pa.string(), pa.json_())}
    assert table.to_pylist() == [{"value": [("a", "[1]")]}]


class Open(pydantic.BaseModel, extra="allow"):
    a: int


@pytest.mark.parametrize(
    ("field", "message"),
    [
        (int | str, "Row.v has no exact column, as its values are not of one kind"),
        (list[tuple[int, str]], "Row.v has no exact column, as its values are not of one kind"),
        (Tree, "Row.v.children has no exact column, as it holds its own type, to any depth"),
        (complex, "Row.v has no exact column, as Arrow has no type for complex"),
        (msgspec.defstruct("Empty", []), "Row.v has no exact column, as it has no fields"),
        (Open, "Row.v has no exact column, as Open allows fields that it does not name"),
    ],
)
def test_what_has_no_exact_column_is_refused_before_reading(field, message, tmp_path):
    row_type = dataclasses.make_dataclass("Row", [("v", field)])
    with pytest.raises(TypeError) as caught:
        arrow.to_parquet(tmp_path / "absent.json", "$[*]", tmp_path / "t.parquet", type=row_type)
    assert str(caught.value) == f"{message}; type it as Any to get JSON text"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("field", "good", "bad", "reason"),
    [
        (int, 1, 2**63, "int64 cannot hold this value exactly"),
        (int | float, 1, 2**53 + 1, "double cannot hold this value exactly"),
        (str, "a", "\ud83d", "string cannot hold a lone surrogate exactly"),
        (Decimal, "1", "1e-19", "1E-19 does not fit in 20 digits and 18 places"),
        (Decimal, "1", "1e20", "1E+20 does not fit in 20 digits and 18 places"),
        (Decimal, "1", "NaN", "NaN does not fit in 20 digits and 18 places"),
        (dt.datetime, "2020-05-01T00:00:00Z", "2020-05-01T00:00:00", "00:00 has no time zone"),
        (dt.time, "12:00:00", "12:00:00Z", "12:00:00+00:00 has a time zone"),
    ],
    ids=ascii,
)
def test_a_value_that_would_change_is_an_error(tiny_batches, field, good, bad, reason):
    row_type = msgspec.defstruct("Row", [("in", msgspec.defstruct("Inner", [("v", field)]))])
    with pytest.raises(arrow.ColumnError) as caught:
        table_of([{"in": {"v": value}} for value in (good, good, good, bad)], type=row_type)
    assert str(caught.value).startswith("row 3, column in.v: ")
    assert reason in str(caught.value)


def test_a_default_of_the_wrong_kind_is_not_truncated():
    class Row(msgspec.Struct):
        n: int = 2.5

    with pytest.raises(arrow.ColumnError, match=r"^row 1, column n: expected int, found float$"):
        table_of([{"n": 1}, {}], type=Row)
