"""Patterns, archives, --with-source, --skip-bad, and advice that works in a shell."""

import gzip
import json
import re
import tarfile
import zipfile

import pytest

from tests.cli.running import in_shell, on_terminal, printed, run


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs/b").mkdir(parents=True)
    (tmp_path / "logs/a.json").write_text('{"day": 1, "r": [{"n": 1.50}, {"n": 2}]}')
    (tmp_path / "logs/b/c.json").write_bytes(gzip.compress(b'{"r": [{"n": 3, "x": 0}], "day": 2}'))
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as zipped:
        for name in "a.json", "b/c.json":
            zipped.write(tmp_path / "logs" / name, name)
    with tarfile.open(tmp_path / "all.tgz", "w:gz") as tarred:
        tarred.add(tmp_path / "logs", "logs")
    return tmp_path


@pytest.mark.parametrize(
    "sources",
    [["logs/**/*.json"], ["all.zip", "--member", "*.json"], ["all.tgz", "--member", "*.json"]],
)
def test_patterns_and_archives(folder, sources):
    assert printed("select", "$.r[*].n", *sources, cwd=folder) == "1.50\n2\n3\n"


def test_an_archive_from_a_pipe(folder):
    data = (folder / "all.tgz").read_bytes()
    assert printed("select", "$.day", "--member", "*/c.json", stdin=data) == "2\n"


def test_a_progress_bar_changes_no_result(folder):
    arguments = ["select", "$.day", folder / "all.zip", folder / "all.tgz", "--member", "*.json"]
    assert on_terminal(*arguments) == "1\n2\n1\n2\n"


def test_a_field_that_only_some_files_have_is_no_typo(folder):
    printed("select", "$.r[*].x", "logs/**/*.json", "-o", "out.jsonl", cwd=folder)
    assert (folder / "out.jsonl").read_text() == "0\n"


def test_a_pattern_that_matches_nothing_is_an_error(folder):
    assert run("select", "$", "*.jsn", cwd=folder) == (
        1,
        "",
        "streamparse: error: *.jsn: no file matches this pattern\n",
    )


def test_with_source(folder):
    arguments = ["select", "$.r[*]", "logs/**/*.json", "--with-source", "--format", "csv"]
    assert printed(*arguments, "--carry", "day=$.day", cwd=folder).split() == [
        "source,day,n,x",
        "logs/a.json,1,1.50,",
        "logs/a.json,1,2,",
        "logs/b/c.json,2,3,0",
    ]
    assert printed("select", "$", "--with-source", stdin="7") == '{"source":"<stdin>","value":7}\n'
    chosen = printed("select", "$", "--with-source", "--columns", "a", stdin='{"a":1,"b":2}')
    assert chosen == '{"source":"<stdin>","a":1}\n'


def test_with_source_overwrites_no_field():
    status, _, err = run("select", "$", "--with-source", stdin='{"source": 1}')
    assert status == 1 and "--source-column" in err
    text = printed("select", "$", "--source-column", "file", stdin='{"source": 1}')
    assert json.loads(text) == {"file": "<stdin>", "source": 1}


def test_skip_bad_counts_what_it_passed_over(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"n":1}\noops\n{"n":\n{"n":2}\n')
    (tmp_path / "b.jsonl").write_bytes(gzip.compress(b"")[:-1] + b"\xff")
    (tmp_path / "c.jsonl").write_text('{"n":3}\n')
    arguments = ["select", "$.n", "--multiple", "*.jsonl"]
    assert run(*arguments, cwd=tmp_path)[:2] == (1, "1\n")
    status, out, err = run(*arguments, "--skip-bad", cwd=tmp_path)
    assert (status, out) == (0, "1\n2\n3\n")
    bad_file, count = err.splitlines()
    assert "b.jsonl" in bad_file
    assert count.startswith("streamparse: skipped 2 bad lines and 1 bad file; ")
    assert "a.jsonl" in count


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_skipping_everything_does_not_replace_a_file(tmp_path, name):
    (path := tmp_path / name).write_text("old")
    status, _, err = run("select", "$", "--multiple", "--skip-bad", "-o", path, stdin="a,b\n1,x\n")
    assert (status, path.read_text()) == (1, "old")
    assert "skipped 2 bad lines" in err


def test_max_item_size():
    text = json.dumps(["x" * 2000])
    status, _, err = run("select", "$[*]", "--max-item-size", "1kB", stdin=text)
    assert status == 1 and "--max-item-size" in err
    assert printed("select", "$[*]", "--max-item-size", "2KiB", "--count", stdin=text) == "1\n"
    assert run("select", "$", "--max-item-size", "much")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["select", "$", "all.zip"], "--member '*.json'"),
        (["select", "$", "all.tgz", "--skip-bad"], "--member '*.json'"),
        (["shape", "all.tgz"], "--member '*.json'"),
        (["validate", "all.zip"], "--member '*.json'"),
        (["aws", "prices", "all.zip"], "unzip -p ARCHIVE NAME | streamparse aws prices -"),
        (["ec2", "types", "all.tgz"], "tar -xOf ARCHIVE NAME | streamparse ec2 types -"),
        (["openapi", "schemas", "all.tgz", "-o", "out"], "helm template --include-crds"),
        (["select", "$", '{"a": 1}'], "No such file"),
        (["ec2", "types", '{"a": 1}'], "looks like JSON text"),
        (["select", "$.r[-1]", "logs/a.json"], "pipe the output to tail"),
        (["select", "$.r[?@.n == $.day]", "logs/a.json"], "select that value first"),
        (["select", "$", "logs"], "logs/**/*.json"),
    ],
)
def test_advice_is_for_a_shell(folder, arguments, advice):
    err = run(*arguments, cwd=folder)[2]
    assert advice in err
    assert not re.search(r"sp\.|\w\(|\w=|\w_\w", err)


def test_output_to_stdout_by_name_keeps_what_a_log_has(tmp_path):
    script = """
    echo old >log
    echo '[1]' | streamparse select '$[*]' -o /dev/stdout >>log
    { echo '[2]' | streamparse select '$[*]' -o /dev/fd/3; echo 3 >&3; } 3>>log
    cat log
    """
    assert in_shell(script, tmp_path) == "old\n1\n2\n3\n"
