import gzip
import json
import math
import zipfile

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from streamparse.cli.validate.faults import find_faults
from tests.cli.running import in_shell, on_terminal, printed, read_until, run, started

BAD = '{"café": [\n  {"id": 1},\n  {"é森": 2 "x": 3}\n]}\n'


def faults_in(data, size=10**6, *, multiple=False, strict=False):
    found = []
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    find_faults(chunks, found.append, multiple=multiple, strict=strict, max_item_size=10**8)
    return [(fault.place.line, fault.place.column, fault.message) for fault in found]


def test_valid_sources_print_nothing(tmp_path):
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(b'[NaN, "\\ud83d"]'))
    assert printed("validate", "a.json.gz", "-", stdin="{}", cwd=tmp_path) == ""


@pytest.mark.parametrize("name", ["bad.json", "<stdin>"])
def test_a_fault_in_a_file_or_a_pipe(tmp_path, name):
    (tmp_path / "bad.json").write_text(BAD)
    status, out, err = run("validate", name.replace("<stdin>", "-"), stdin=BAD, cwd=tmp_path)
    assert (status, err) == (1, "")
    heading, *excerpt = out.splitlines()
    assert heading.startswith(f"{name}:3:12: expected ',' or '}}', but found ")
    assert heading.endswith(', in $["caf\\u00e9"][1]')
    assert excerpt == ['    {"é森": 2 "x": 3}', "              ^"]


@pytest.mark.parametrize("size", [1, 3, 7, 10**6])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", [BAD, '["🌲", x]', '[\n"a",\n', "{}\n\n 7", " "])
def test_the_place_is_that_of_json_however_the_file_was_saved(text, encoding, line_end, size):
    text = text.replace("\n", line_end)
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(text)
    ((line, column, _),) = faults_in(text.encode(encoding), size)
    assert (line, column) == (expected.value.lineno, expected.value.colno)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_fault_after_many_chunks(indent):
    text = json.dumps([{"名": "é" * 50}] * 20_000, indent=indent, ensure_ascii=False)[:-1] + "x"
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(text)
    assert faults_in(text.encode(), 99_999)[0][:2] == (expected.value.lineno, expected.value.colno)


def test_a_long_line_is_cut_around_the_fault():
    out = run("validate", stdin=f"[{'1,' * 100}x{',2' * 100}]")[1]
    assert out.splitlines()[1:] == [f"    ...{'1,' * 22}x{',2' * 12},...", " " * 51 + "^"]


@pytest.mark.parametrize("size", [1, 5, 10**6])
def test_every_bad_line_is_reported(size):
    log = b'{"a":1}\nrestarted\n\n{"a":\n{"a":2}\n{"a":"\xff"}\n{"a":[1'
    places = [fault[:2] for fault in faults_in(log, size, multiple=True)]
    assert places == [(2, 1), (4, 6), (6, 7), (7, 8)]


def test_a_log_that_rotation_left_with_nuls_is_utf8():
    log = b"\0" * 100 + b'{"a":1}\n{"a":2}\n{"a":x}\n'
    assert faults_in(log, multiple=True)[-1][:2] == (3, 6)


def test_json_lines_without_the_option_are_told_of_it():
    assert "--multiple" in run("validate", stdin="{}\n{}\n")[1]


def test_a_live_stream_is_reported_as_it_comes():
    with started("validate", "--multiple", "--strict") as process:
        process.stdin.write(b'{"a":1}\n{"a":NaN,"note":"still open"}\n')
        assert read_until(process.stdout, b"^\n").startswith(b"<stdin>:2:6: NaN is not")


@pytest.mark.parametrize("size", [1, 2, 10**6])
@pytest.mark.parametrize(
    ("data", "column", "message"),
    [
        (b'{"isNaN": NaN}', 11, "NaN is not a number in strict JSON, in $.isNaN"),
        (b"[1, -Infinity]", 5, "-Infinity is not a number in strict JSON, in $[1]"),
        (b"Infinity", 1, "Infinity is not a number in strict JSON"),
        (rb'["\ud83d\ude00\ud83d"]', 15, "a lone surrogate"),
        (rb'["\\ud83d\ude00"]', 10, "a lone surrogate"),
        (rb'{"\uDC00": 1}', 3, "a lone surrogate"),
        (b'["a\xed\xa0\xbd"]', 4, "a lone surrogate"),
    ],
)
def test_strict(data, column, message, size):
    assert faults_in(data, size) == []
    ((*place, said),) = faults_in(data, size, strict=True)
    assert place == [1, column] and said.startswith(message)


WORDS = ["NaN", "Infinity", "N", "I", "\\", "ud83d", "\ud83d", "\ude00", "한", '"', "\n"]
VALUES = st.lists(
    st.lists(st.sampled_from(WORDS), max_size=5).map("".join)
    | st.sampled_from([1, 2, 3, 4, math.nan, -math.inf]),
    max_size=3,
)


def is_strict_json(values):
    try:
        json.dumps(json.loads(json.dumps(values)), allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        return False
    return True


@settings(max_examples=400)
@given(VALUES, st.integers(1, 14))
def test_strict_refuses_just_what_cannot_be_written_as_strict_utf8(values, size):
    faults = faults_in(json.dumps(values).encode(), size, strict=True)
    assert (faults == []) == is_strict_json(values)


def test_the_strict_property_meets_whole_pairs():
    assert find(VALUES, lambda values: is_strict_json(values) and r"\ude" in json.dumps(values))


def test_every_source_is_checked_and_named(tmp_path):
    (tmp_path / "cut.json.gz").write_bytes(gzip.compress(b"[1,\n2]")[:-4])
    (tmp_path / "empty.json").touch()
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("good.json", "1")
        archive.writestr("bad.json", "[1,]")
    status, out, err = run("validate", "cut.json.gz", "no.json", "empty.json", cwd=tmp_path)
    assert status == 1
    assert out.startswith("cut.json.gz:2:3: the gzip data is cut short\n")
    assert out.endswith("empty.json:1:1: expected a value, but the input ends\n")
    assert err == "streamparse: error: no.json: No such file or directory\n"
    status, out, _ = run("validate", "all.zip", "--member", "*.json", cwd=tmp_path)
    assert status == 1 and "bad.json:1:4: " in out and "good.json" not in out


def test_a_reader_that_leaves_does_not_make_a_bad_file_good(tmp_path):
    (tmp_path / "bad.jsonl").write_text("oops\n" * 20_000)
    script = "(streamparse validate --multiple bad.jsonl || echo $? >status) | head -1; cat status"
    assert in_shell(script, tmp_path).endswith("\n1\n")


def test_control_characters_do_not_reach_a_terminal():
    shown = on_terminal("validate", stdin='["a\x1b[2J"]')
    assert shown.splitlines()[1:] == [r'    ["a\u001b[2J"]', "       ^"]
