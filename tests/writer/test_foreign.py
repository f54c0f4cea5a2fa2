import json
import math
import subprocess
import sys
import tracemalloc
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pydantic
import pytest

import streamparse as sp


def text(value, **options):
    return b"".join(sp.iterencode(value, **options)).decode()


class Line(pydantic.BaseModel):
    price: Decimal
    at: datetime


class Order(pydantic.BaseModel):
    order_id: int = pydantic.Field(alias="orderId")
    site: pydantic.HttpUrl
    lines: list[Line]


@pydantic.dataclasses.dataclass
class Login:
    user_name: str = pydantic.Field(alias="userName")
    password: pydantic.SecretStr = pydantic.Field()
    note: str = pydantic.Field(default="private", exclude=True)


class Loose(pydantic.BaseModel, extra="allow"):
    number: float = 0
    anything: Any = None


@pytest.mark.parametrize("number", [1, 2**70])
def test_a_model_is_written_as_pydantic_does_and_reads_back(number):
    order = Order(orderId=number, site="https://a.example", lines=[{"price": "1.10", "at": 0}])
    assert text(order) == order.model_dump_json(by_alias=True)
    assert pydantic.TypeAdapter(list[Order]).validate_json(text(iter([order] * 50))) == [order] * 50
    assert text(pydantic.RootModel[list[int]]([1])) == "[1]"


def test_a_pydantic_dataclass_keeps_its_aliases_and_its_secrets():
    login = Login(userName="a", password="hunter2")
    assert text(login) == text(login, default=str) == '{"userName":"a","password":"**********"}'


def test_default_comes_first():
    assert text([Loose(), np.int8(1)], default=lambda value: "mine") == '["mine","mine"]'


@pytest.mark.parametrize(
    "value",
    [
        Loose(number=math.nan),
        Loose(anything={"a": [None, math.nan]}),
        Loose(anything=Loose(other=math.nan)),
        np.float32("nan"),
        np.longdouble("nan"),
        np.array([[1, np.nan]]),
        np.array([0.5] * 5000 + [np.nan]),
    ],
)
def test_nan_never_becomes_null(value):
    for holder in ([value], iter([0] * 20 + [value])):
        with pytest.raises(sp.EncodeError, match="JSON has no nan"):
            text(holder)
    assert text([value], allow_nan=True).count("NaN") == 1


def test_an_iterator_in_a_model_gives_all_its_items():
    class Page(pydantic.BaseModel):
        rows: Iterable[int]

    value = [Page(rows=iter([1, 2])), Loose(anything=(n for n in [3])), 2**70]
    assert json.loads(text(value)) == [{"rows": [1, 2]}, {"number": 0, "anything": [3]}, 2**70]


def test_what_pydantic_refuses_has_its_path():
    with pytest.raises(sp.EncodeError, match=r"pydantic cannot write a Loose .* at \$.a\[0\]"):
        text({"a": [Loose(anything=object())]})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.bool_(True), True),
        (np.float32(0.1), float(np.float32(0.1))),
        (np.longdouble("0.5"), 0.5),
        (np.str_("é"), "é"),
        ({np.int64(1): np.array(2)}, {"1": 2}),
        (np.arange(4).reshape(2, 2).T, [[0, 2], [1, 3]]),
        (np.zeros((2, 0)), [[], []]),
        (np.ones((2, 5000), int).view(np.matrix), [[1] * 5000] * 2),
        (np.ones((3000, 3), int), [[1] * 3] * 3000),
        (np.ma.array([1, 2], mask=[0, 1]), [1, None]),
        (np.array([(1, 0.5)], [("a", "i4"), ("b", "f8")]), [{"a": 1, "b": 0.5}]),
        (np.array([1, "NaT"], "M8[ns]"), ["1970-01-01T00:00:00.000000001", None]),
        (np.ma.array(np.array([0, 1], "M8[D]"), mask=[0, 1]), ["1970-01-01", None]),
        (np.array([-1, 10**9, "NaT"], "m8[ns]"), ["-PT0.000000001S", "PT1S", None]),
        (np.timedelta64(2, "M"), "P2M"),
        (pd.Timestamp(1, tz="UTC"), "1970-01-01T00:00:00.000000001Z"),
        (pd.Timestamp("2024-01-01 12:00+02:00"), "2024-01-01T12:00:00+02:00"),
        ([pd.NaT, pd.NA, pd.Timedelta(5)], [None, None, "PT0.000000005S"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_numpy_and_pandas_values(value, expected):
    assert text(value) == json.dumps(expected, separators=(",", ":"), ensure_ascii=False)


def test_pandas_times_are_written_as_pythons_are():
    time, duration = datetime(2024, 1, 1, 0, 0, 0, 5000, UTC), timedelta(-1, 5, 7)
    assert text([pd.Timestamp(time), pd.Timedelta(duration)]) == text([time, duration])


def test_a_large_array_is_not_copied_whole():
    array = np.arange(300_000)
    text(array[:1])
    tracemalloc.start()
    try:
        assert sum(map(len, sp.iterencode({"a": array}))) > 10**6
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("frame", "advice"),
    [(pd.DataFrame({"a": [1]}), "to_dict"), (pl.DataFrame({"a": [1]}), "iter_rows")],
)
def test_a_data_frame_is_told_to_pass_its_rows(frame, advice):
    with pytest.raises(TypeError, match=advice):
        text(frame, lines=True)
    with pytest.raises(sp.EncodeError, match=advice):
        text({"rows": frame})


@pytest.mark.parametrize("value", [Loose(), bytearray(b"ab")])
def test_one_value_is_not_taken_for_lines(value):
    with pytest.raises(TypeError, match=r"pass \[value\]"):
        text(value, lines=True)


@pytest.mark.filterwarnings("ignore:Core Pydantic V1")
def test_a_model_of_pydantic_1_is_not_taken_for_lines():
    from pydantic.v1 import create_model

    with pytest.raises(TypeError, match=r"pass \[value\]"):
        text(create_model("Old", id=(int, 1))(), lines=True)


def test_none_of_these_libraries_is_imported():
    code = (
        "import sys, datetime, streamparse as sp; list(sp.iterencode([datetime.date.min]));"
        "print({'numpy', 'pandas', 'pydantic'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
