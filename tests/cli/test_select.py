import gzip
import json
import signal

import pytest

from tests.cli.running import on_terminal, printed, read_until, run, started
from tests.servers.loopback import serve

ROWS = '{"rows": [{"id": 1, "name": "a b"}, {"id": 2, "name": "é", "tags": ["x"]}]}'
LINES = '{"id":1,"name":"a b"}\n{"id":2,"name":"é","tags":["x"]}\n'
CSV = 'id,name,tags\r\n1,a b,\r\n2,é,"[""x""]"\r\n'


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["$.rows[*]"], LINES),
        (["$.rows[*]", "-"], LINES),
        (["$.rows[*]", "--format", "csv"], CSV),
        (["$.rows[*]", "--format", "csv", "--columns", "name,id"], "name,id\r\na b,1\r\né,2\r\n"),
        (["$.rows[*]", "--format", "table"], 'id  name  tags\n 1  a b\n 2  é     ["x"]\n'),
        (["$.rows[*].id", "--format", "json"], "[\n1,\n2\n]\n"),
        (["$.rows[*].id", "--format", "csv"], "value\r\n1\r\n2\r\n"),
        (["$.rows[1].*", "--raw"], '2\né\n["x"]\n'),
        (["$.rows[*].id", "--limit", "1"], "1\n"),
        (["$.rows[*].id", "--limit", "0", "--format", "json"], "[]\n"),
        (["$.rows[*]", "--count"], "2\n"),
        (["$.rows[?@.id > 1].name"], '"é"\n'),
        (["$.nothing[*]", "--missing-ok"], ""),
        (["$.nothing[*]", "--missing-ok", "--count"], "0\n"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_options(arguments, expected):
    assert printed("select", *arguments, stdin=ROWS) == expected


def test_files_and_urls_however_they_were_saved(tmp_path):
    pretty = json.dumps(json.loads(ROWS), indent=4, ensure_ascii=False).replace("\n", "\r\n")
    files = {
        "bom.json": pretty.encode("utf-8-sig"),
        "utf16.json": pretty.encode("utf-16"),
        "rows.json.gz": gzip.compress(ROWS.encode()),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with serve({"/rows": ROWS.encode()}) as server:
        assert (
            printed("select", "$.rows[*]", *files, server.url("/rows"), cwd=tmp_path) == LINES * 4
        )


@pytest.mark.parametrize("options", [[], ["--raw"], ["--format", "csv"]])
def test_numbers_keep_their_value(options):
    numbers = ["1.10", "0.1234567890123456789012", "73000000000000000021", "NaN", "-0.0"]
    numbers += ["1e5", "1E+400", "1e99999999999999999999"]
    lines = printed("select", "$[*]", *options, stdin=f"[{', '.join(numbers)}]").split()
    assert lines[-len(numbers) :] == numbers


def test_values_that_msgspec_refuses_still_take_one_line():
    text = '[{\n "a \\" b": NaN,\n "c": "\\ud83d x"\n}]'
    assert printed("select", "$[*]", stdin=text) == '{"a \\" b":NaN,"c":"\\ud83d x"}\n'


@pytest.mark.parametrize("separators", [(", ", ": "), (",\n", ":"), (",\r", ":")])
def test_a_spaced_file_after_a_long_compact_one_is_compacted_too(tmp_path, separators):
    rows = [{"n": n, "text": 'a, b": c' * 20} for n in range(8000)]
    (tmp_path / "a.json").write_text(json.dumps(rows, separators=(",", ":")))
    (tmp_path / "b.json").write_text(json.dumps(rows[:50], separators=separators))
    lines = printed("select", "$[*]", "*.json", cwd=tmp_path).splitlines()
    assert lines == [json.dumps(row, separators=(",", ":")) for row in rows + rows[:50]]


@pytest.mark.parametrize("space", ["\n", " ", "\t", "\r"])
def test_one_spaced_value_among_compact_ones_is_compacted(tmp_path, space):
    compact = f'{{"text":"{"x " * 100}"}},' * 8000
    (path := tmp_path / "a.json").write_text(f'[{compact}{{"a":{space}1}},{compact}0]')
    assert printed("select", "$[*]", path).splitlines()[8000] == '{"a":1}'


def test_carry():
    text = '{"plans": [{"rates": [{"usd": 1.50}, 7], "code": "A"}, {"rates": [8], "code": "B"}]}'
    arguments = ["select", "$.plans[*].rates[*]", "--carry"]
    assert printed(*arguments, "code=$.plans[*].code", stdin=text).split() == [
        '{"code":"A","usd":1.50}',
        '{"code":"A","value":7}',
        '{"code":"B","value":8}',
    ]
    assert run(*arguments, "usd=$.plans[*].code", stdin=text)[::2] == (
        1,
        "streamparse: error: a value has its own 'usd': give the carried field another name\n",
    )


def test_the_suffix_of_the_output_file_chooses_format_and_compression(tmp_path):
    printed("select", "$.rows[*]", "-o", tmp_path / "out.csv.gz", stdin=ROWS)
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).decode() == CSV


def test_a_failure_keeps_the_old_output_file(tmp_path):
    (path := tmp_path / "out.jsonl").write_text("old")
    assert run("select", "$.rows[*]", "-o", path, stdin=ROWS[:-1])[0] == 1
    assert path.read_text() == "old"


def test_an_array_that_was_cut_short_is_not_closed():
    assert run("select", "$[*]", "--format", "json", stdin="[1,2,")[:2] == (1, "[\n1,\n2")


def test_limit_stops_reading():
    with started("select", "$", "--multiple", "--limit", 2) as process:
        process.stdin.write(b"1\n2\n")
        assert process.wait(20) == 0
        assert process.stdout.read() == b"1\n2\n"


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "table"])
def test_a_live_stream_is_not_held_back(format):
    with started("select", "$", "--multiple", "--format", format) as process:
        for word in (b"first", b"second"):
            process.stdin.write(b'{"word":"%b"}\n' % word)
            assert read_until(process.stdout, word)
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), process.stderr.read()) == (130, b"")


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_reader_that_leaves_ends_it_quietly(tmp_path, format):
    (path := tmp_path / "many.json").write_text(json.dumps(list(range(100_000))))
    with started("select", "$[*]", path, "--format", format) as process:
        read_until(process.stdout, b"\n")
        process.stdout.close()
        assert (process.wait(20), process.stderr.read()) == (0, b"")


def test_a_late_column_of_a_file_is_in_the_header(tmp_path):
    (path := tmp_path / "late.json").write_text(json.dumps([{"a": "x" * 50}] * 40_000 + [{"b": 2}]))
    lines = printed("select", "$[*]", path, "--format", "csv").split()
    assert (lines[0], lines[1], lines[-1], len(lines)) == ("a,b", "x" * 50 + ",", ",2", 40_002)


def test_a_late_column_of_a_long_table_starts_a_new_header(tmp_path):
    (path := tmp_path / "late.json").write_text(json.dumps([{"a": "x" * 50}] * 40_000 + [{"b": 2}]))
    lines = [
        line.split() for line in printed("select", "$[*]", path, "--format", "table").split("\n")
    ]
    assert (lines[0], lines[-2]) == (["a"], ["2"])
    assert (lines.count(["a", "b"]), lines.count(["x" * 50])) == (1, 40_000)


def test_a_late_column_of_a_live_stream_is_an_error():
    with started("select", "$", "--multiple", "--format", "csv") as process:
        process.stdin.write(b'{"a":1}\n')
        read_until(process.stdout, b"a\r\n1\r\n")
        process.stdin.write(b'{"a":2,"b":3}\n')
        assert process.wait(20) == 1
        assert process.stderr.read().decode() == (
            'streamparse: error: the column "b" first appeared after the CSV header was written: '
            "name the columns with --columns, or write to a file with -o\n"
        )


def test_a_chosen_column_that_no_value_has_gets_a_warning():
    assert run("select", "$.rows[*]", "--format", "csv", "--columns", "id,nmae", stdin=ROWS) == (
        0,
        "id,nmae\r\n1,\r\n2,\r\n",
        "streamparse: warning: no value had the column nmae\n",
    )


@pytest.mark.parametrize(
    "arguments",
    [["$[*]"], ["$[*].*", "--raw"], ["$[*]", "--format", "csv"], ["$[*]", "--format", "table"]],
)
def test_control_characters_do_not_reach_a_terminal(arguments):
    text = "a\x1b[2J\x9b\x7f\x07\rb\u202e"
    shown = on_terminal("select", *arguments, stdin=json.dumps([{text: text}], ensure_ascii=False))
    assert r"a\u001b[2J\u009b\u007f\u0007\rb\u202e" in shown
    assert shown.replace("\r\n", "").replace("\n", "").isprintable()


def test_a_pipe_gets_raw_text_unchanged():
    assert printed("select", "$[*]", "--raw", stdin=r'["a\u001b\tb"]') == "a\x1b\tb\n"
