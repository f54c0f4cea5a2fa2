import json
import shlex

import pyarrow.parquet as pq
import pytest

from tests.cli.running import on_terminal, printed, run

PLANS = {"plans": [{"rates": [{"usd": 2, "at": {"zip": "01"}}, {"usd": 2.5}], "code": "A"}]}
RATES = [{"usd": 2, "at": {"zip": "01"}}, {"usd": 2.5, "at": None}]


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        (["plans.json"], RATES),
        (["-", "plans.json"], RATES * 2),
        (["plans.json", "--limit", "1"], RATES[:1]),
        (["plans.json", "--carry", "code=$.plans[*].code"], [{"code": "A"} | r for r in RATES]),
        (["plans.json", "--with-source"], [{"source": "plans.json"} | rate for rate in RATES]),
        (["--columns", "at.zip,usd"], [{"at.zip": "01", "usd": 2}, {"at.zip": None, "usd": 2.5}]),
    ],
)
def test_select_makes_a_table(tmp_path, options, rows):
    (tmp_path / "plans.json").write_text(text := json.dumps(PLANS))
    printed("select", "$.plans[*].rates[*]", *options, "-o", "t.parquet", stdin=text, cwd=tmp_path)
    table = pq.read_table(tmp_path / "t.parquet")
    assert (table.column_names, table.to_pylist()) == (list(rows[0]), rows)


def test_a_typo_keeps_the_old_table(tmp_path):
    (path := tmp_path / "t.parquet").write_text("old")
    status, _, err = run("select", "$.plans[*].cod", "-o", path, stdin=json.dumps(PLANS))
    assert (status, path.read_text()) == (1, "old")
    assert "was not written" in err


def test_a_terminal_gets_no_parquet():
    assert "write it to a file with -o" in on_terminal("select", "$", "--format", "parquet")


def test_the_table_that_shape_suggests(tmp_path):
    (tmp_path / "rates.jsonl").write_text("\n".join(map(json.dumps, RATES)))
    command = printed("shape", "rates.jsonl", cwd=tmp_path).splitlines()[-1]
    printed(*shlex.split(command)[1:], cwd=tmp_path)
    assert pq.read_table(tmp_path / "table.parquet").to_pylist() == RATES
