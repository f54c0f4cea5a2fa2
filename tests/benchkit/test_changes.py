"""`--bench-compare` and `--bench-fail`."""

import shutil
from pathlib import Path

import pytest

from streamparse.benchkit.changes import compare_runs, read_baseline
from streamparse.benchkit.figures import Memory
from streamparse.benchkit.results import Entry, Result
from tests.benchkit.running import run_pytest

SAVED = Path(__file__).parent / "saved"
RELEASED = f"--bench-compare={SAVED / 'v0.1.0.json'}"
MiB = 2**20


@pytest.fixture
def user(tmp_path):
    shutil.copy(SAVED / "suite.py", tmp_path / "test_user.py")
    return tmp_path


def test_from_8_to_12_mib_fails_and_is_shown_everywhere(user, monkeypatch):
    assert run_pytest(user, "-k", "table", "--benchmark-save=main").returncode == 0
    (saved,) = user.glob(".benchmarks/*/0001_main.json")
    options = ["-k", "table", f"--bench-compare={saved}", "--bench-fail=heap:10%,rss:10%"]
    assert run_pytest(user, *options).returncode == 0

    monkeypatch.setenv("TABLE_MIB", "12")
    run = run_pytest(user, *options, "--bench-report=report")
    assert run.returncode == 1
    page, summary = ((user / "report" / name).read_text() for name in ("index.html", "summary.md"))
    for text in (run.stdout, page, summary):
        assert "heap rose from 8.0 MiB to 12.0 MiB, by 50%; the limit is 10%" in text
        assert "RSS rose from" in text
        assert "+50% FAILED" in text


def test_what_the_released_version_saved_is_compared(user, monkeypatch):
    monkeypatch.setenv("TABLE_MIB", "12")
    run = run_pytest(user, RELEASED)
    assert run.returncode == 0
    assert "8.0 MiB to 12.0 MiB" in run.stdout
    assert "test_growth: bytes at size 1,000,000" in run.stdout
    assert "Not in the saved run" not in run.stdout
    assert "Name (time in" in run.stdout  # The test that does not use the kit keeps its table.


def test_it_fails_when_nothing_was_compared(user):
    run = run_pytest(user, "-k", "without_the_kit", RELEASED, "--bench-fail=heap:10%")
    assert run.returncode == 1
    assert "FAILED nothing was compared" in run.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--bench-fail=heap:10%"], "--bench-fail needs --bench-compare=FILE"),
        ([RELEASED, "--bench-fail=heap:10"], "as in heap:10%,rss:10%, not 'heap:10'"),
        (["--bench-compare=gone.json"], "No such file"),
        (["--bench-compare=test_user.py"], "is not a file that --benchmark-json or"),
        ([RELEASED, "-p", "no:benchmark"], "needs pytest-benchmark"),
    ],
)
def test_a_guard_that_could_not_work_is_refused_before_the_run(user, options, message):
    run = run_pytest(user, *options)
    assert run.returncode == pytest.ExitCode.USAGE_ERROR
    assert message in run.stderr


def failures(test, name, heap_by_size, **more):
    entry = Entry(memory={size: Memory(heap, 1) for size, heap in heap_by_size.items()})
    result = Result(
        test, size=min(heap_by_size), entries={name: entry}, test_id=f"test_user.py::{test}", **more
    )
    return compare_runs(read_baseline(SAVED / "v0.1.0.json"), [result], {"heap": 0.1}).failures()


def test_a_rise_must_pass_both_the_limit_and_the_noise():
    assert not failures("test_table", "build_table", {0: int(8.7 * MiB)})
    assert failures("test_table", "build_table", {0: int(8.9 * MiB)})
    assert not failures("test_growth", "bytes", {100_000: 300_000})
    assert failures("test_growth", "bytes", {100_000: 400_000})


def test_the_larger_input_of_a_growth_is_guarded_too():
    (failure,) = failures("test_growth", "bytes", {100_000: 100_000, 1_000_000: 2 * MiB})
    assert failure.startswith("test_growth: bytes at 1 MB: heap rose")


def test_an_input_of_another_size_is_not_compared():
    (failure,) = failures("test_growth", "bytes", {500_000: 1})
    assert failure.startswith("nothing was compared")


def test_other_peoples_code_fails_nothing():
    assert not failures("test_table", "build_table", {0: 12 * MiB}, unguarded={"build_table"})
