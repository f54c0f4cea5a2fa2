"""Reading `sp.files`: the path applies to each file, and everything names its file."""

import gzip
import warnings

import pytest

import streamparse as sp


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(**contents):
        for name, data in contents.items():
            (tmp_path / f"{name}.json").write_bytes(data)
        return sp.files("*.json")

    return write


def test_every_way_of_reading_takes_them(files):
    source = files(a=b'{"r": [1, 2], "day": 7}', b=gzip.compress(b'{"r": [3]}'))
    assert list(sp.items(source, "$.r[*]")) == [1, 2, 3]
    assert sp.first(source, "$.r[*]") == 1
    assert [(m.file, m.path) for m in sp.select(source, {"n": "$.r[0]"})] == [
        ("a.json", ("r", 0)),
        ("b.json", ("r", 0)),
    ]
    rows = sp.rows(source, "$.r[*]", carry={"day": "$.day"}, missing_ok={"day"})
    assert [(rows.file, *row) for row in rows] == [
        ("a.json", 1, {"day": 7}),
        ("a.json", 2, {"day": 7}),
        ("b.json", 3, {"day": None}),
    ]
    assert sp.shape(source).count == 2


@pytest.mark.parametrize(
    ("data", "kind", "message"),
    [
        (b'{"r":\n[x]}', sp.ParseError, "expected a value, but found 'x' at byte 7 (line 2,"),
        (b'{"r": ["x"]}', sp.ValidationError, "Expected `int`, got `str`"),
        (b'{"s": []}', sp.PathNotFound, "$.r[*] leads nowhere"),
        (gzip.compress(b'{"r": []}')[:-3], sp.TruncatedError, ""),
    ],
)
def test_an_error_names_its_file_and_on_error_passes_over_it(files, data, kind, message):
    source = files(a=b'{"r": [1]}', b=data, c=b'{"r": [3]}')
    with pytest.raises(kind) as caught:
        list(sp.items(source, "$.r[*]", type=int))
    assert str(caught.value).startswith(f"b.json: {message}")
    errors = []
    assert list(sp.items(source, "$.r[*]", type=int, on_error=errors.append)) == [1, 3]
    assert [(type(error), error.file) for error in errors] == [(kind, "b.json")]


def test_a_file_that_has_gone_is_named(files, tmp_path):
    source, errors = files(a=b"[1]", b=b"[2]"), []
    (tmp_path / "a.json").unlink()
    assert list(sp.items(source, "$[*]", on_error=errors.append)) == [2]
    assert [(type(error), error.file) for error in errors] == [(FileNotFoundError, "a.json")]


def test_on_error_can_give_up(files):
    errors = []

    def give_up(error):
        errors.append(error)
        raise error

    with pytest.raises(sp.ValidationError):
        list(sp.items(files(a=b'["x"]', b=b"[1]"), "$[*]", type=int, on_error=give_up))
    assert len(errors) == 1


def test_a_name_is_mistyped_only_if_no_file_has_it(files):
    source = files(a=b'[{"n": 1}]', b=b'[{"error": 2}]', c=b"[]")
    with warnings.catch_warnings(action="error"):
        assert list(sp.items(source, "$[*].error")) == [2]
    with pytest.warns(sp.PathWarning, match="no member has 'eror'") as caught:
        assert list(sp.items(source, "$[*].eror")) == []
    assert len(caught) == 1
