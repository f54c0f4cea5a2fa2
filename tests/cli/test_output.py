"""What all commands share: the file after -o, the formats, and --columns."""

import csv
import io
import json
import os
import stat
import tracemalloc

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamparse.cli.output import JSONLines, Output
from streamparse.cli.output.formats import check_json_name, format_for
from streamparse.cli.output.grids import write_grid
from tests.cli.running import printed, run

PEOPLE = json.dumps(
    [
        {"id": 1, "role": "admin", "home": {"city": "Oslo", "a.b": 1.5}, "tags": ["x", "y"]},
        {"id": 2, "role": "guest", "home": None, "tags": [], "v1.2": True},
    ]
)


def cells_of(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["$[*].idd"], "out.csv"),
        (["$[*].idd"], "out.jsonl.gz"),
        (["$[*].idd", "--count"], "out.txt"),
        (["$[*]", "--columns", "id,home.ctiy"], "out.csv"),
        (["$[*]", "--columns", "idd"], "out.json"),
        (["$[*].tags[*]", "--carry", "id=$[*].idd"], "out.csv"),
    ],
)
def test_a_typo_does_not_replace_a_file(tmp_path, arguments, name):
    (path := tmp_path / name).write_bytes(b"old")
    status, _, err = run("select", *arguments, "-o", name, stdin=PEOPLE, cwd=tmp_path)
    assert (status, path.read_bytes(), os.listdir(tmp_path)) == (1, b"old", [name])
    assert err.endswith(f" {name} was not written (--missing-ok allows it)\n")
    printed("select", *arguments, "-o", path, "--missing-ok", stdin=PEOPLE)
    assert path.read_bytes() != b"old"


def test_a_result_that_is_truly_empty_is_written(tmp_path):
    (path := tmp_path / "out.json").write_text("old")
    printed("select", "$[?@.id > 5]", "-o", path, stdin=PEOPLE)
    assert path.read_text() == "[]\n"


@pytest.mark.parametrize(
    ("name", "asked", "format"),
    [
        ("out.TSV", None, "tsv"),
        ("out.ndjson.zst", None, "jsonl"),
        ("out.parquet", None, "parquet"),
        ("s3://bucket/out.csv?versionId=1", None, "csv"),
        ("tmp.Xa81Kq0b", None, "jsonl"),
        ("out.txt", None, "jsonl"),
        ("./json", None, "jsonl"),
        ("out.json", "jsonl", "jsonl"),
        ("out.geojson", "jsonl", "jsonl"),
        ("out.bin", "parquet", "parquet"),
    ],
)
def test_the_format_for_a_name(name, asked, format):
    assert format_for(name, asked) == format


@pytest.mark.parametrize(
    ("name", "asked", "message"),
    [
        ("out.geojson", None, "cannot write out.geojson as .geojson: end the name in .json"),
        ("out.yaml.gz", None, "as .yaml"),
        ("out.xlsx", "csv", "as .xlsx"),
        ("out.json.lz4", "json", "use one of .gz"),
        ("out.7z", "json", "to compress, add one of .gz"),
        ("out.tar.gz", None, "as .tar"),
        ("out.parquet", "csv", "names a parquet file"),
        ("out.csv", "parquet", "names a csv file"),
        ("json", None, "not a format: use --format json; for a file of that name, say ./json"),
        ("=json", None, "use --format json"),
        ("yaml", "json", "not a format"),
        ("wide", None, "not a format"),
        ("jsonpath={.items[*].metadata.name}", None, "not a format"),
        ("custom-columns=NAME:.metadata.name", None, "not a format"),
    ],
)
def test_a_misleading_name_is_refused(name, asked, message):
    with pytest.raises(click.UsageError) as refusal:
        format_for(name, asked)
    assert message in refusal.value.message


@pytest.mark.parametrize("name", ["spec.yaml", "spec.csv.gz", "spec.parquet", "json"])
def test_a_json_document_does_not_take_another_formats_name(name):
    check_json_name("spec.json.gz")
    with pytest.raises(click.UsageError):
        check_json_name(name)


def test_a_refused_name_is_one_line_and_no_file(tmp_path):
    status, _, err = run("select", "$", "-o", "json", stdin="1", cwd=tmp_path)
    assert (status, err.count("\n"), os.listdir(tmp_path)) == (2, 1, [])


def test_tsv(tmp_path):
    rows = [{"a": "x\ty", "b": 'q"'}, {"a": "=1", "b": "c\rd"}, {"a": "e\nf", "b": None}]
    printed("select", "$[*]", "-o", tmp_path / "out.tsv", stdin=json.dumps(rows))
    text = (tmp_path / "out.tsv").read_bytes().decode()
    assert text.startswith("a\tb\n")
    assert cells_of(text, delimiter="\t")[1:] == [["x\ty", 'q"'], ["'=1", "c\rd"], ["e\nf", ""]]


TEXT = st.text('a,"\r\n\t é', max_size=3)


@given(st.lists(st.lists(st.dictionaries(TEXT, TEXT | st.none(), max_size=3), max_size=3)))
def test_csv_is_what_the_csv_module_writes(batches):
    rows = [row for batch in batches for row in batch]
    names = list(dict.fromkeys(name for row in rows for name in row))
    expected, written = io.StringIO(newline=""), io.BytesIO()
    writer = csv.DictWriter(expected, names)
    if names:
        writer.writeheader()
    writer.writerows(rows)
    write_grid("csv", batches, written, None, live=False, formula_guard=False)
    assert written.getvalue().decode() == expected.getvalue()


def test_sparse_rows_are_not_laid_out_all_at_once():
    rows = [{f"c{n}": n} for n in range(1000)]
    with open(os.devnull, "wb") as null:
        tracemalloc.start()
        try:
            write_grid("csv", [rows * 2], null, None, live=False, formula_guard=True)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert peak < 5 * 2**20  # A pointer for each cell would take 16 MB.


def test_formulas_stay_text_and_numbers_stay_numbers():
    formulas = ["=1+1", "+1+1", "-1-1", "-A1", "@SUM(A1)", "\tx", "\t-1", "\r=1", " =1", "\uff1d1"]
    formulas += ["-1\n=1", "-1e", "-\u0661"]
    harmless = ["-73.98", "+4930123", "-1e-5", "-.5", " -1", "a=1", "a\r=1"]
    rows = json.dumps([{"=name": text} for text in [*formulas, *harmless, -1]])
    arguments = ["select", "$[*]", "--format", "csv"]
    guarded = [cell for (cell,) in cells_of(printed(*arguments, stdin=rows))]
    assert guarded == ["'=name", *(f"'{formula}" for formula in formulas), *harmless, "-1"]
    bare = [cell for (cell,) in cells_of(printed(*arguments, "--no-formula-guard", stdin=rows))]
    assert bare == ["=name", *formulas, *harmless, "-1"]


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("csv", "home.city,tags.0,id\r\nOslo,x,1\r\n,,2\r\n"),
        ("tsv", "home.city\ttags.0\tid\nOslo\tx\t1\n\t\t2\n"),
        ("table", "home.city  tags.0  id\nOslo       x        1\n                    2\n"),
        (
            "jsonl",
            '{"home.city":"Oslo","tags.0":"x","id":1}\n{"home.city":null,"tags.0":null,"id":2}\n',
        ),
        (
            "json",
            '[\n{"home.city":"Oslo","tags.0":"x","id":1},\n'
            '{"home.city":null,"tags.0":null,"id":2}\n]\n',
        ),
    ],
)
def test_columns_may_be_nested_in_every_format(format, expected):
    arguments = ["--columns", "home.city,tags.0,id", "--format", format]
    assert printed("select", "$[*]", *arguments, stdin=PEOPLE) == expected


def test_columns_take_names_with_dots_and_indexes_in_brackets():
    text = printed("select", "$[*]", "--columns", "v1.2,home.a.b,tags[-1],tags", stdin=PEOPLE)
    assert [list(json.loads(line).values()) for line in text.splitlines()] == [
        [None, 1.5, "y", ["x", "y"]],
        [True, None, None, []],
    ]


def test_a_private_file_is_for_its_owner_alone(tmp_path):
    (path := tmp_path / "secrets.jsonl").touch(0o644)
    Output("jsonl", str(path), private=True).write_batches([JSONLines([b'{"a":1}'])])
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (0o600, '{"a":1}\n')
