"""Tables whose schema is found from the items."""

import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from streamparse import arrow
from streamparse.arrow import inferred
from tests.arrow.support import assert_holds, connect, table_of, types_of

JSON = pa.json_()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 2.5], pa.float64()),
        ([2.5, 2.5, 2**53], pa.float64()),
        ([2.5, 2.5, 2**53 + 1], JSON),
        ([2.5, 2.5, 10**30 + 1], JSON),
        ([1, 2, 2**53 + 1, 3, 2.5], JSON),
        ([1, 2, 2**63 - 1, -(2**63)], pa.int64()),
        ([1, 2, 2**64 - 1], pa.uint64()),
        ([1, 2, -1, 3, 2**63], JSON),
        ([1, 2, 2**64], JSON),
        ([2**63, 1, 2, 3, -1], JSON),
        ([[{'"': 1}], [], [{'"': 2.5}]], pa.list_(pa.struct({'"': pa.float64()}))),
        ([1, 0, True], JSON),
        ([1.5, 2.5, float("nan")], pa.float64()),
        (["2020-05-01", "2020-05-02T10:00:00Z", "3"], pa.string()),
        (["a", "b", "\ud83d"], JSON),
        (["1", "2", 3], JSON),
        ([None, None, None], pa.null()),
        ([None, None, "late"], pa.string()),
        ([[], [], []], pa.list_(pa.null())),
        ([[], None, [1, None, 2.5]], pa.list_(pa.float64())),
        ([[1], [2], ["three"]], pa.list_(JSON)),
        ([{}, None, {}], JSON),
        ([{}, None, {"a": 1}], pa.struct({"a": pa.int64()})),
        ([{"a": None}, {"a": 1}, [1]], JSON),
        ([{"a": 1}, {"a": 2}, {"b\0": 3}], JSON),
        ([{"a": 1}, {"a": 2}, {'"': 3}], pa.struct({"a": pa.int64(), '"': pa.int64()})),
    ],
    ids=ascii,
)
def test_a_late_value_widens_its_column(tiny_batches, values, expected):
    table = table_of([{"v": value} for value in values])
    assert types_of(table) == {"v": expected}
    for cell, value in zip(table["v"].to_pylist(), values, strict=True):
        assert_holds(expected, cell, value)


def test_a_late_column_is_kept_at_the_usual_sizes():
    items = [{"n": n} for n in range(30_000)] + [{"n": 2.5, "late": "yes"}]
    table = table_of(items)
    assert table.slice(29_999).to_pylist() == [{"n": 29_999, "late": None}, items[-1]]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([1, 2, 3], pa.int64()),
        ([{"a": 1}, {"a": 2}, None], pa.struct({"a": pa.int64()})),
        ([{"value": 1}, {"value": "a"}, 5], JSON),
        ([{}, {}], JSON),
        ([], pa.null()),
        ([{f"id{n}": n} for n in range(200)], JSON),
    ],
    ids=["numbers", "a null", "a member called value", "empty objects", "none", "ids"],
)
def test_items_that_have_no_columns_are_the_column_value(tiny_batches, items, expected):
    table = table_of(items)
    assert types_of(table) == {"value": expected}
    for cell, item in zip(table["value"].to_pylist(), items, strict=True):
        assert_holds(expected, cell, item)


def test_an_object_keyed_by_ids_is_json_and_a_wide_record_is_not():
    wide = {f"f{n}": n for n in range(300)}
    table = table_of([{"by_id": {f"u{n}": 1}, "wide": wide} for n in range(200)])
    assert types_of(table) == {"by_id": JSON, "wide": pa.struct(dict.fromkeys(wide, pa.int64()))}


def test_sparse_members_of_items_are_columns():
    items = [{f"c{(row * 7 + n) % 300}": row for n in range(5)} for row in range(400)]
    table = table_of(items)
    assert table.num_columns == 300
    assert [{k: v for k, v in row.items() if v is not None} for row in table.to_pylist()] == items


def test_past_2000_columns_the_widest_value_is_json():
    grid = {f"x{x}": {f"y{y}": 1 for y in range(50)} for x in range(50)}
    table = table_of([{"id": 1, "meta": {"name": "a", "grid": grid}}])
    assert table["meta"].type == pa.struct({"name": pa.string(), "grid": JSON})
    assert json.loads(table["meta"][0]["grid"].as_py()) == grid


@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_deep_values_become_json_at_a_depth_that_readers_take(opening, closing):
    data = b'[{"v":%b1%b}]' % (opening * 400, closing * 400)
    table = table_of(data)
    assert_holds(pa.struct(table.schema), table.to_pylist()[0], json.loads(data)[0])
    assert len(connect().from_arrow(arrow.read(data, "$[*]")).fetchall()) == 1


def test_a_repeated_name_has_its_last_value(tiny_batches):
    table = table_of(b'[{"a":1},{"a":2},{"a":"x","a":3},{"a":4,"a":null}]')
    assert table["a"].to_pylist() == [1, 2, 3, None]


def test_json_text_is_compact():
    table = table_of(b'[{"v": { "a" : [1, "x y"] }}, {"v": 1}, {"v": null}, {}]')
    assert table["v"].to_pylist() == ['{"a":[1,"x y"]}', "1", None, None]


def test_duckdb_reads_json_as_json_unless_it_would_refuse_it(tmp_path):
    path = tmp_path / "t.parquet"
    arrow.to_parquet(rb'[{"mixed": 1, "cut": "\ud83d"}, {"mixed": "a"}]', "$[*]", path)
    relation = connect().read_parquet(str(path))
    assert list(map(str, relation.types)) == ["JSON", "VARCHAR"]
    assert relation.fetchall() == [("1", r'"\ud83d"'), ('"a"', None)]
    assert types_of(pq.read_table(path)) == {"mixed": JSON, "cut": JSON}


def test_parse_float_gives_exact_decimals(tiny_batches):
    data = b'[{"p":1,"q":1.5},{"p":2,"q":2.5},{"p":0.1234567890123456789012,"q":1e60}]'
    table = table_of(data, parse_float=Decimal)
    assert types_of(table) == {"p": pa.decimal128(38, 22), "q": JSON}
    assert table["p"].to_pylist() == [1, 2, Decimal("0.1234567890123456789012")]


def test_items_that_fit_are_not_decoded_as_plain_values(tiny_batches, monkeypatch):
    decoded = []
    decode = inferred.decode_plain
    monkeypatch.setattr(inferred, "decode_plain", lambda *a: decoded.append(a[0]) or decode(*a))
    row = {"n": 1, "f": 1.5, "s": "a", "l": [{"b": True}], "j": [1, "a"], "none": None}
    row |= {"unsigned": 2**63, "odd": [{'"': {}}]}
    arrow.read(json.dumps([row] * 20).encode(), "$[*]").read_all()
    assert len(decoded) == 1


def test_an_integer_that_python_refuses_is_an_error():
    with pytest.raises(arrow.ColumnError, match="digits"):
        arrow.read(b"[%b]" % (b"1" * 5000), "$[*]")
