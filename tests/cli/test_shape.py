import json
import shlex
import zipfile

import pytest

import streamparse as sp
from tests.cli.running import on_terminal, printed


def test_the_tree():
    rows = [{"id": n, "tags": ["a", "b"], "note": None if n else "first"} for n in range(1200)]
    assert printed("shape", stdin=json.dumps({"v": 1, "rows": rows})) == (
        "path         type         count  bytes  largest\n"
        "$            object           1   100%\n"
        "  .v         number           1    <1%\n"
        "  .rows      array            1   100%\n"
        "    [*]      object       1,200   100%     46 B\n"
        "      .id    number       1,200    22%\n"
        "      .tags  array        1,200    43%\n"
        "        [*]  string       2,400    19%\n"
        "      .note  null|string  1,200    29%\n"
        "\n"
        "To read 1,200 items, one at a time:\n"
        "  streamparse select '$.rows[*]'\n"
        '  for item in sp.items(sys.stdin.buffer, "$.rows[*]"):\n'
        "To make a table, for DuckDB, polars or pandas:\n"
        "  streamparse select '$.rows[*]' -o table.parquet\n"
    )


@pytest.mark.parametrize(
    ("text", "count"),
    [
        pytest.param('{"it\'s \\"$x\\"": [1, 2, 3]}', 3, id="an awkward name"),
        pytest.param('{"by id": {"1001": {}, "1002": {}}}', 2, id="keyed by ids"),
        pytest.param('{"a": [1, 2, 3]}\n{"a": []}\n', 2, id="JSON Lines"),
        pytest.param('{"a": 1}', 1, id="no items"),
        pytest.param('{"a.*": 1, "b": [[1, 2], [3]]}', 2, id="nested arrays"),
        pytest.param(json.dumps([{"rates": ["x" * 999] * 1200}] * 2), 2400, id="huge parents"),
    ],
)
def test_the_advice_works(tmp_path, monkeypatch, text, count):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-my 'data'.json").write_text(text)
    check_advice(["--", "-my 'data'.json"], count)


@pytest.mark.parametrize(
    "sources", [["*.json"], ["a.json", "b.json"], ["all.zip", "--member", "*.json"]]
)
def test_the_advice_for_several_files_works(tmp_path, monkeypatch, sources):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("all.zip", "w") as archive:
        for name in "a.json", "b.json":
            (tmp_path / name).write_text('{"rows": ["one", "two", "three"]}')
            archive.write(name)
    check_advice(sources, 6)


def check_advice(arguments, count):
    _, command, loop, *_ = printed("shape", *arguments).split("\n\n")[1].splitlines()
    assert printed(*shlex.split(command)[1:], "--count") == f"{count}\n"
    names = {"sp": sp, "seen": []}
    exec(f"{loop.strip()} seen.append(1)", names)
    assert len(names["seen"]) == count


def test_json():
    assert printed("shape", "--json", stdin="[1, 22]").splitlines() == [
        '{"path":"$","types":{"array":1},"share":1.0,"largest":null}',
        '{"path":"$[*]","types":{"number":2},"share":0.625,"largest":2}',
    ]


def test_control_characters_in_names_do_not_reach_a_terminal():
    shown = on_terminal("shape", stdin='{"a\\u001b[2J\u009b\x7f": [1]}')
    assert r'["a\u001b[2J\u009b\u007f"]' in shown
    assert shown.replace("\n", "").isprintable()
