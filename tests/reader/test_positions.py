"""What a ParseError says of where it is, and of what is there."""

import gzip
import io
import json
import pickle

import pytest

import streamparse as sp
from tests.reader.support import pieces, until_fault

BAD = [
    '{\n "é🦉": [1,\r\n  2 3]}',
    '[\n\n "a", oops]',
    "{}\n\n x",
    '["é",\n' + '"x", ' * 60_000 + "}",
]


def error_of(read):
    with pytest.raises(sp.ParseError) as caught:
        list(read())
    return caught.value


@pytest.fixture(params=["bytes", "path", "gzip", "file", "text"])
def stored(request, tmp_path):
    """Makes a source that can be read again."""

    def store(data):
        file = tmp_path / "input"
        file.write_bytes(gzip.compress(data) if request.param == "gzip" else data)
        if request.param in ("file", "text"):
            opened = file.open("rb")
            request.addfinalizer(opened.close)
            is_text = request.param == "text" and b"\0" not in data
            return io.TextIOWrapper(opened, "utf-8") if is_text else opened
        return data if request.param == "bytes" else file

    return store


@pytest.mark.parametrize("text", BAD, ids=range(len(BAD)))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_line_and_column_are_those_of_json(stored, text, encoding):
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(text)
    place = expected.value.lineno, expected.value.colno
    error = error_of(lambda: sp.items(stored(text.encode(encoding)), "$[*]"))
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert (each.lineno, each.colno) == place
        assert "(line {}, column {})".format(*place) in str(each)


@pytest.mark.parametrize(
    "read",
    [
        lambda source: sp.rewrite(source, io.BytesIO(), {"$.a[*]": sp.DROP}),
        lambda source: sp.rows(source, "$.a[*]", carry={}),
        sp.shape,
        sp.loads,
    ],
)
def test_every_way_of_reading_gives_them(read):
    error = error_of(lambda: read(b'{\n"a":[1 2]}'))
    assert str(error).endswith("but found '2' at byte 9 (line 2, column 8), in $.a")


def test_they_are_none_where_they_cannot_be_known():
    error = error_of(lambda: sp.items(iter([b"[1,\n", b"x]"]), "$[*]"))
    assert (error.lineno, error.colno) == (None, None)
    assert str(error) == "expected a value, but found 'x' at byte 4, in $[1]"


@pytest.mark.parametrize("when", ["at once", "afterwards"])
def test_each_bad_line_knows_its_number(stored, when):
    errors = []
    note = errors.append if when == "afterwards" else lambda e: errors.append(e.lineno and e)
    source = stored(b'{"n": 1}\n\n{"n": 2}\n  oops\n' * 9000)
    assert list(sp.items(source, "$.n", multiple=True, on_error=note)) == [1, 2] * 9000
    assert [(each.lineno, each.colno) for each in errors] == [(n, 3) for n in range(4, 36001, 4)]
    assert errors[0].lineno == 4


def test_a_file_that_has_changed_gives_no_false_line(tmp_path):
    file, errors = tmp_path / "log", []
    file.write_bytes(b"1\n2\nx\n3\n")
    list(sp.items(file, "$", multiple=True, on_error=errors.append))
    file.write_bytes(b"1234567890\n")
    assert (errors[0].lineno, errors[0].offset) == (None, 4)


@pytest.mark.parametrize(
    ("data", "found"),
    [
        (b'window.YTD.notes.part0 = [{"a": 1}]', "window.YTD.notes.part0"),
        (b'<!DOCTYPE html>\n<html lang="en">', "<!DOCTYPE"),
        (b"<html><body>502</body></html>", "<html>"),
        (b'{"a": None}', "None"),
        (b"x" * 100, "x" * 32),
        # None of these can be known to lie outside a string.
        (b'{"password": "abc"hunter2"}', "h"),
        (b'{"password": "abc",hunter2 two"}', "h"),
        (b'["abc",hunter2"]', "h"),
        (b'"abc"hunter2 two"', "h"),
    ],
)
def test_the_message_quotes_a_word_but_not_the_inside_of_a_string(feed, data, found):
    _, message = until_fault(sp.items(feed(data), "$"), sp.ParseError)
    assert f"but found {found!r} at byte" in message


def test_a_line_that_begins_inside_a_string_is_not_quoted():
    errors = []
    list(sp.items(b'hunter2 two"}\n{}\n', "$", multiple=True, on_error=errors.append))
    assert errors[0].reason == "expected a value, but found 'h'"


def test_a_file_that_was_not_at_its_start_is_said_to_be(tmp_path):
    file = tmp_path / "input.json"
    file.write_text(json.dumps({"next": 1, "rows": ["a secret " * 30] * 9000}))
    with file.open("rb") as opened:
        assert sp.first(opened, "$.next") == 1
        error = error_of(lambda: sp.items(opened, "$.rows[*]"))
    assert "the file was not at its start: seek(0) first" in str(error)
    assert "cret" not in str(error)


def test_a_header_may_be_read_first():
    file = io.BytesIO(b"# header\n[1, 2]")
    file.readline()
    assert list(sp.items(file, "$[*]")) == [1, 2]


@pytest.mark.parametrize("nuls", [1, 2, 3, 4, 7, 4096])
@pytest.mark.parametrize("size", [1, 1000])
def test_nuls_from_a_log_rotation_cost_no_whole_line(nuls, size):
    errors, lines = [], b'{"n":1}\n' * 300
    data = bytes(nuls) + lines + b'{"n":' + bytes(nuls) + lines.rstrip() + bytes(nuls)
    found = list(sp.items(pieces(data, size), "$.n", multiple=True, on_error=errors.append))
    assert found == [1] * 600
    assert errors[0].reason == f"expected a value, but found {nuls} NUL bytes"
    assert [error.data[:5].strip(b"\0") for error in errors] == [b"", b'{"n":', b"", b""]


def test_nuls_are_not_held():
    source, errors = [bytes(1000)] * 100 + [b"1\n"], []
    found = sp.items(source, "$", multiple=True, on_error=errors.append, max_item_size=100)
    assert (list(found), len(errors)) == ([1], 1)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("on_error", [None, pytest.fail])
def test_a_sequence_with_record_separators(feed, indent, on_error):
    documents = [{"n": number} for number in range(200)] + [7]
    data = "".join(f"\x1e{json.dumps(each, indent=indent)}\n" for each in documents).encode()
    assert list(sp.items(feed(data), "$", multiple=True, on_error=on_error)) == documents


def test_a_separator_inside_a_document_is_a_fault(feed):
    data = b"\x1e[0]\n" * 50 + b'\x1e{"n":\n\x1e1}\n' + b"\x1e[0]\n" * 50
    found, _ = until_fault(sp.items(feed(data), "$", multiple=True), sp.ParseError)
    assert found == [[0]] * 50
