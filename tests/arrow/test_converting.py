"""Sources, targets, carried fields, batches, and rows that the caller has."""

import dataclasses
import datetime
import gzip
import http.server
import inspect
import io
import json
import os
import random
import threading
from decimal import Decimal

import msgspec
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import streamparse as sp
from streamparse import arrow
from streamparse.arrow.batches import plain_batches
from tests.arrow.support import connect, types_of

LATE = [{"n": n} for n in range(9)] + [{"n": 2.5}]
LATE_JSON = json.dumps(LATE).encode()
PLANS = b"""{"plans": [
    {"rates": [{"n": 1}, {"n": 2}], "code": 10},
    {"code": "B", "rates": [{"n": 3}]},
    {"rates": [{"n": 4}]}
], "day": "2020-05-01"}"""
RATES = "$.plans[*].rates[*]"


class Row(msgspec.Struct):
    n: int


class Pipe:
    """A target that can only be written to."""

    def __init__(self):
        self.data = b""

    def write(self, data):
        self.data += bytes(data)


def rows_in(data):
    return pq.read_table(pa.BufferReader(data) if isinstance(data, bytes) else data).to_pylist()


def test_duckdb_polars_and_pandas_take_the_reader():
    def batches():
        return arrow.read(LATE_JSON, "$[*]", batch_size=4)

    assert connect().from_arrow(batches()).sum("n").fetchall() == [(38.5,)]
    assert pl.DataFrame(batches()).to_dicts() == LATE
    assert pd.DataFrame.from_arrow(batches()).to_dict("records") == LATE


@pytest.mark.parametrize("kind", ["path", "gzip", "file", "chunks"])
def test_a_late_change_in_any_source(tiny_batches, tmp_path, kind):
    def source():
        path = tmp_path / "in"
        path.write_bytes(gzip.compress(LATE_JSON) if kind == "gzip" else LATE_JSON)
        chunks = (bytes([byte]) for byte in LATE_JSON)
        return {"file": io.BytesIO(LATE_JSON), "chunks": chunks}.get(kind, path)

    assert arrow.to_parquet(source(), "$[*]", tmp_path / "t.parquet") == len(LATE)
    assert rows_in(tmp_path / "t.parquet") == LATE
    assert arrow.read(source(), "$[*]").read_all().to_pylist() == LATE


@pytest.mark.parametrize(("items", "passes"), [(LATE[:-1], 1), ([*LATE, {"a": 1}, *LATE, 7], 2)])
def test_two_passes_at_most(tiny_batches, tmp_path, monkeypatch, items, passes):
    calls, read = [], sp.items
    monkeypatch.setattr(sp, "items", lambda *a, **k: calls.append(1) or read(*a, **k))
    arrow.to_parquet(json.dumps(items).encode(), "$[*]", tmp_path / "t.parquet")
    assert len(calls) == passes


def test_on_error_hears_of_each_bad_line_once(tiny_batches, tmp_path):
    lines, errors = b"\noops\n".join(json.dumps(row).encode() for row in LATE), []
    arrow.to_parquet(lines, "$", tmp_path / "t.parquet", multiple=True, on_error=errors.append)
    assert (rows_in(tmp_path / "t.parquet"), len(errors)) == (LATE, 9)


def test_a_source_that_changes_between_passes_is_an_error(tiny_batches, tmp_path):
    path = tmp_path / "in.json"
    path.write_bytes(LATE_JSON)
    batches = arrow.read(path, "$[*]")
    path.write_bytes(b'[{"n": 1}]')
    with pytest.raises(sp.SourceError, match="changed while it was being read"):
        batches.read_all()

    file = io.BytesIO(LATE_JSON)
    batches = arrow.read(file, "$[*]")
    file.getbuffer()[3] = ord("m")
    with pytest.raises(sp.SourceError, match="changed between its first and second reading"):
        batches.read_all()


def test_without_a_type_read_checks_everything_first(tiny_batches):
    with pytest.raises(sp.TruncatedError):
        arrow.read(LATE_JSON[:-1], "$[*]")


def test_with_a_type_batches_come_as_the_source_is_read(tiny_batches):
    batches = arrow.read(LATE_JSON, "$[*]", type=Row, batch_size=2)
    assert batches.read_next_batch().to_pylist() == LATE[:2]
    with pytest.raises(sp.ValidationError):
        batches.read_all()


def test_batches_and_row_groups_have_batch_size_rows(tiny_batches, tmp_path):
    assert list(map(len, arrow.read(LATE_JSON, "$[*]", batch_size=3))) == [3, 3, 3, 1]
    arrow.to_parquet(LATE_JSON, "$[*]", tmp_path / "t.parquet", batch_size=5)
    assert pq.read_metadata(tmp_path / "t.parquet").num_row_groups == 2
    with pytest.raises(ValueError, match="batch_size must be at least 1, not 0"):
        arrow.read(LATE_JSON, "$[*]", batch_size=0)


def test_large_rows_make_shorter_batches(monkeypatch):
    monkeypatch.setattr("streamparse.arrow.table.GROUP_BYTES", 500_000)
    sizes = list(map(len, arrow.read(json.dumps(["x" * 100_000] * 40).encode(), "$[*]")))
    assert sum(sizes) == 40 and max(sizes) < 20


@pytest.mark.parametrize("options", [{}, {"type": Row}])
@pytest.mark.parametrize("once", [False, True])
def test_carried_fields_are_the_first_columns(tiny_batches, options, once):
    carry = {"code": "$.plans[*].code", "day": ("$.day", datetime.date)}
    table = arrow.read(iter([PLANS]) if once else PLANS, RATES, carry=carry, **options).read_all()
    assert list(types_of(table).items()) == [
        ("code", pa.json_()),
        ("day", pa.date32()),
        ("n", pa.int64()),
    ]
    assert table["code"].to_pylist() == ["10", "10", '"B"', None]
    assert table["n"].to_pylist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("source", "name", "options"),
    [
        (PLANS, "n", {}),
        (PLANS.replace(b'"n": 4', b'"late": 4'), "late", {}),
        (PLANS.replace(b'{"n": 4}', b"4"), "value", {}),
        ("never-opened.json", "n", {"type": Row}),
    ],
    ids=["early", "late", "value", "typed"],
)
def test_a_carried_field_cannot_take_a_column_s_name(tiny_batches, tmp_path, source, name, options):
    with pytest.raises(arrow.ColumnError) as caught:
        arrow.to_parquet(source, RATES, tmp_path / "t.parquet", carry={name: "$.day"}, **options)
    assert (
        str(caught.value) == f"the items have a column {name!r}: carry that field by another name"
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{}, {"type": Row}])
def test_a_failure_leaves_the_old_file(tiny_batches, tmp_path, options):
    target = tmp_path / "t.parquet"
    target.write_bytes(b"old")
    with pytest.raises(sp.TruncatedError):
        arrow.to_parquet(LATE_JSON[:-8], "$[*]", target, batch_size=2, **options)
    assert (target.read_bytes(), os.listdir(tmp_path)) == (b"old", ["t.parquet"])


def test_a_failure_leaves_no_footer_in_an_open_file(tiny_batches):
    pipe = Pipe()
    with pytest.raises(sp.ValidationError):
        arrow.to_parquet(LATE_JSON, "$[*]", pipe, type=Row, batch_size=2)
    with pytest.raises(pa.ArrowInvalid):
        rows_in(pipe.data)


def test_a_target_that_cannot_start_again_gets_one_file(tiny_batches, tmp_path):
    pipe = Pipe()
    arrow.to_parquet(LATE_JSON, "$[*]", pipe, batch_size=2)
    assert rows_in(pipe.data) == LATE
    (tmp_path / "log").write_bytes(b"before")
    with open(tmp_path / "log", "ab") as file:
        arrow.to_parquet(LATE_JSON, "$[*]", file, batch_size=2)
    assert (tmp_path / "log").read_bytes() == b"before" + pipe.data


def test_a_text_file_is_refused():
    with pytest.raises(TypeError, match="Parquet is not text: open the file with 'wb'"):
        arrow.to_parquet(LATE_JSON, "$[*]", io.StringIO())


@dataclasses.dataclass
class Price:
    name: str
    price: Decimal


def written(rows, **options):
    file = io.BytesIO()
    arrow.rows_to_parquet(iter(rows), file, **options)
    return pq.read_table(pa.BufferReader(file.getvalue()))


def test_rows_keep_their_decimals(tiny_batches):
    prices = [
        Price("a", Decimal("0.5")),
        Price("b", Decimal(9)),
        Price("c", Decimal("1.0000000001")),
    ]
    expected = list(map(dataclasses.asdict, prices))
    for rows in (prices, expected):
        table = written(rows)
        assert (table["price"].type, table.to_pylist()) == (pa.decimal128(38, 10), expected)
    assert written(prices, type=Price).to_pylist() == expected


def test_rows_may_be_json_text(tiny_batches):
    rows = [sp.Raw(json.dumps(row).encode()) for row in LATE]
    assert written(rows).to_pylist() == LATE
    assert written([*rows[:3], Row(3), *rows[4:]]).to_pylist() == LATE


def test_columns_are_chosen_and_ordered():
    rows = [{"a": 1, "b": 2, "c": 3}, sp.Raw(b'{"a": 4}')]
    assert written(rows, columns=["c", "a"]).to_pydict() == {"c": [3, None], "a": [1, 4]}
    assert written([], columns=["c", "a"]).column_names == ["c", "a"]
    assert written([], columns=["price"], type=Price).column_names == ["price"]
    with pytest.raises(TypeError, match="Price has no 'cost'; it has name, price"):
        written([], columns=["cost"], type=Price)


@pytest.mark.parametrize("chunks", [1, 50, 4096])
def test_a_file_from_several_writers_is_one_file(monkeypatch, tmp_path, chunks):
    monkeypatch.setattr("streamparse.arrow.parquet.CHUNKS_PER_WRITER", chunks)
    items = [{"n": n, "text": [random.Random(n).randbytes(3000).hex()]} for n in range(300)]
    path = tmp_path / "t.parquet"
    arrow.to_parquet(json.dumps(items).encode(), "$[*]", path, batch_size=2)
    metadata = pq.read_metadata(path)
    assert (metadata.num_rows, metadata.num_row_groups) == (300, 150)
    assert rows_in(path) == pl.read_parquet(path).to_dicts() == items
    query = f"select text, file_row_number from read_parquet('{path}', file_row_number=true)"
    assert connect().sql(f"{query} where n = 299").fetchall() == [(items[299]["text"], 299)]


@pytest.mark.parametrize(
    ("path", "carry"), [("$.plans[*].rate[*]", None), (RATES, {"code": "$.plans[*].cod"})]
)
def test_a_mistyped_path_does_not_replace_a_file(tmp_path, path, carry):
    target = tmp_path / "t.parquet"
    target.write_bytes(b"old")
    with pytest.raises(sp.PathNotFound, match="matched nothing"):
        arrow.to_parquet(PLANS, path, target, carry=carry)
    assert target.read_bytes() == b"old"
    assert arrow.to_parquet(PLANS, path, target, carry=carry, missing_ok=True) == len(
        rows_in(target)
    )


def test_read_warns_of_a_mistyped_path_once(tiny_batches):
    with pytest.warns(sp.PathWarning) as caught:
        arrow.read(PLANS, RATES, carry={"code": "$.plans[*].cod"}).read_all()
    assert len(caught) == 1


def test_many_files_make_one_table(tiny_batches, tmp_path):
    for number, item in enumerate(LATE):
        (tmp_path / f"{number}.json.gz").write_bytes(gzip.compress(json.dumps([item]).encode()))
    assert arrow.to_parquet(sp.files(tmp_path / "*.gz"), "$[*]", tmp_path / "t.parquet") == 10
    assert rows_in(tmp_path / "t.parquet") == LATE


def test_a_url_is_downloaded_once(tiny_batches):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(LATE_JSON)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            table = arrow.read(f"http://127.0.0.1:{server.server_port}/a", "$[*]").read_all()
        finally:
            server.shutdown()
    assert (table.to_pylist(), requests) == (LATE, ["/a"])


def test_large_rows_of_the_caller_s_are_not_held_by_the_hundred():
    sizes = [len(batch.items) for batch in plain_batches([{"a": "x" * 100_000}] * 100, None)]
    assert sum(sizes) == 100 and max(sizes) <= 8


def test_help_names_the_reader_s_options():
    assert inspect.signature(arrow.read).parameters["multiple"].default is False
    assert inspect.signature(arrow.to_parquet).parameters["strict_paths"].default is True


def test_a_default_that_a_struct_omits_is_still_its_value():
    class Sparing(msgspec.Struct, omit_defaults=True, rename="camel"):
        max_size: int = 5

    rows = [{"inner": [Sparing()], 1: datetime.date(2020, 5, 1)}]
    assert written(rows).to_pylist() == [{"inner": [{"maxSize": 5}], "1": "2020-05-01"}]


@pytest.mark.parametrize("rows", [{"a": 1}, "rows.json", pd.DataFrame(LATE)], ids=type)
def test_what_would_give_only_names_or_letters_is_refused(rows):
    with pytest.raises(TypeError, match="rows must be an iterable of rows, not a "):
        arrow.rows_to_parquet(rows, io.BytesIO())


def test_rows_must_be_of_their_type():
    with pytest.raises(arrow.ColumnError, match="row 1, column n: expected the declared type"):
        written([Row(1), {"n": 2}], type=Row)


def test_a_row_that_the_caller_reuses_is_taken_as_it_was():
    row = {}
    assert written(row.update(n=n) or row for n in range(3)).to_pydict() == {"n": [0, 1, 2]}


def test_a_carried_field_may_be_called_value_even_if_there_are_no_rows():
    path, carry = "$[*].rates[*]", {"value": "$[*].code"}
    table = arrow.read(b'[{"code": 1, "rates": []}]', path, carry=carry).read_all()
    assert table.to_pydict() == {"value": []}
    with pytest.raises(arrow.ColumnError, match="'value'"):
        arrow.read(b'[{"code": 1, "rates": [null]}]', path, carry=carry)


def test_keys_that_are_the_same_as_text_are_refused(tmp_path):
    with pytest.raises(arrow.ColumnError, match="same name"):
        arrow.rows_to_parquet([{1: "a", "1": "b"}], tmp_path / "rows.parquet")
