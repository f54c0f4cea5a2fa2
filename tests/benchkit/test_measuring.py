"""The kit against known truths."""

import asyncio
import io
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pytest

from streamparse.benchkit import (
    AnswersDiffer,
    ChildDied,
    ChildRaised,
    ChildTimedOut,
    Command,
    Growth,
    Leaks,
    Measurement,
    OverBudget,
    compare,
    growth,
    measure,
)
from streamparse.benchkit.figures import Memory
from streamparse.benchkit.jobs import Job
from streamparse.benchkit.passes import memory_passes

MiB = 2**20


def touch(size):
    return len(b"x" * size)


def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


def test_200_mib_measures_as_200_mib():
    cost = measure(touch, 200 * MiB, rounds=1)
    assert cost.peak_heap == pytest.approx(200 * MiB, rel=0.1)
    assert cost.extra_rss == pytest.approx(200 * MiB, rel=0.1)
    assert cost.final_rss < cost.baseline_rss + 4 * MiB


def test_an_empty_function_is_small_though_the_parent_holds_a_gibibyte():
    held = b"x" * 2**30
    cost = measure(lambda: None)
    assert cost.peak_heap < 64 * 1024
    assert cost.extra_rss < MiB
    assert cost.peak_rss < 40 * MiB < len(held)


def test_small_objects_count_in_the_heap():
    cost = measure(lambda: [str(number) for number in range(1000, 3000)], rounds=1)
    assert 2000 * 50 < cost.peak_heap < 2000 * 100


def test_imports_count_in_rss_but_not_in_the_heap():
    cost = measure(lambda: __import__("requests").codes.ok, rounds=1)
    assert cost.peak_heap < 64 * 1024
    assert cost.extra_rss > 4 * MiB


def test_waiting_is_wall_time_and_work_is_cpu_time():
    costs = compare({"waits": time.sleep, "works": spin}, 0.1, rounds=1)
    assert costs["waits"].cpu < 0.05 < 0.1 <= costs["waits"].wall
    assert costs["works"].cpu == pytest.approx(0.1, rel=0.3)


def lazily(size):
    yield touch(size)


async def asynchronously(size):
    await asyncio.sleep(0)
    return touch(size)


@pytest.mark.parametrize("function", [lazily, asynchronously])
def test_work_that_a_result_leaves_undone_is_measured(function):
    assert measure(function, 20 * MiB, rounds=1).peak_heap == pytest.approx(20 * MiB, rel=0.1)


def test_an_async_iterator_is_refused_rather_than_measured_as_nothing():
    async def items():
        yield 1

    with pytest.raises(ChildRaised, match="loop over it in an `async def`"):
        measure(items)


def test_a_command_has_its_own_figures():
    program = f"b'x' * {100 * MiB}; import time\nwhile time.process_time() < 0.2: pass"
    large = measure(lambda: Command([sys.executable, "-c", program]), rounds=1)
    assert 100 * MiB < large.peak_rss < 120 * MiB
    assert large.cpu >= 0.2
    assert large.peak_heap is None
    assert 0 < measure(lambda: Command(["sleep", "0.1"]), rounds=1).peak_rss < 6 * MiB


def test_a_heap_budget_cannot_pass_where_no_heap_was_measured():
    with pytest.raises(ValueError, match="the heap of a Command cannot be measured"):
        Measurement(1, 1, None, MiB).assert_within(heap=MiB)


def test_commands_must_print_the_same(tmp_path):
    def echo(text, *stdout):
        return lambda: Command(["echo", text], *stdout)

    assert len(compare({"a": echo("1"), "b": echo("1", tmp_path / "out")}, rounds=1)) == 2
    with pytest.raises(AnswersDiffer, match="b gave 'output with digest"):
        compare({"a": echo("1"), "b": echo("2")}, rounds=1)


def test_a_larger_worker_gives_the_peak_rss():
    cost = measure(subprocess.call, [sys.executable, "-c", f"b'x' * {100 * MiB}"], rounds=1)
    assert 100 * MiB < cost.peak_rss < 130 * MiB


def test_every_call_gets_unused_arguments():
    cost = measure(lambda file: spin(0.05 * len(file.read())), io.BytesIO(b"x"), rounds=2)
    assert cost.cpu >= 0.05


def test_a_failing_command_is_an_error():
    with pytest.raises(ChildRaised, match="non-zero exit status 1"):
        measure(lambda: Command(["false"]))


def test_a_command_can_be_meant_to_fail(tmp_path):
    argv = ["sh", "-c", "echo no >&2; exit 3"]
    measure(lambda: Command(argv, tmp_path / "out", status=3, with_stderr=True), rounds=1)
    assert (tmp_path / "out").read_text() == "no\n"
    with pytest.raises(ChildRaised, match="exit status 0"):
        measure(lambda: Command(["true"], status=3))


def test_a_child_that_raises():
    with pytest.raises(ChildRaised) as failure:
        measure(int, "seven")
    assert str(failure.value).startswith("int raised ValueError: invalid literal")
    assert "Traceback" in str(failure.value)


@pytest.mark.parametrize(
    ("function", "fate"),
    [
        (lambda: os._exit(3), "exited with status 3"),
        (
            lambda: signal.raise_signal(signal.SIGKILL),
            "was killed by signal 9 (Killed), as happens when memory runs out",
        ),
    ],
)
def test_a_child_that_dies(function, fate):
    with pytest.raises(ChildDied) as failure:
        measure(function)
    assert str(failure.value) == f"the process of <lambda> {fate}"


def test_a_child_that_hangs_is_ended_with_what_it_started(tmp_path):
    def hang():
        sleeper = subprocess.Popen(["sleep", "100"])
        (tmp_path / "pid").write_text(str(sleeper.pid))
        sleeper.wait()

    with pytest.raises(ChildTimedOut, match="hang was still running after 2 s"):
        measure(hang, timeout=2)
    assert ends_soon((tmp_path / "pid").read_text())


def ends_soon(pid):
    for _ in range(50):
        try:
            if not Path("/proc", pid, "cmdline").read_bytes():
                return True
        except OSError:
            return True
        time.sleep(0.1)
    return False


def test_a_child_does_not_outlive_a_parent_that_is_killed(tmp_path):
    program = (
        "import os, time; from streamparse.benchkit import measure\n"
        "measure(lambda: (print(os.getpid(), flush=True), time.sleep(30)))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program],
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as parent:
        child = parent.stdout.readline().decode().strip()
        parent.kill()
        assert ends_soon(child)


def test_a_measured_process_cannot_start_another():
    with pytest.raises(ChildRaised, match="a measured process cannot start a measurement"):
        measure(measure, int)


def test_printing_does_not_disturb_a_measurement(capfd):
    assert measure(print, "hello", rounds=1).peak_heap < MiB
    assert capfd.readouterr().out == "hello\n" * 4


def test_contenders_take_turns(tmp_path):
    def writes(letter):
        def write(path):
            with path.open("a") as log:
                log.write(letter)

        return write

    compare({"a": writes("a"), "b": writes("b")}, tmp_path / "log", rounds=3)
    assert (tmp_path / "log").read_text() == "ab" + "ba" * 3 + "aabb"


@dataclass
class Point:
    y: int
    x: int


def test_the_same_items_in_other_forms_are_the_same_answer():
    contenders = {"dicts": lambda: [{"x": 1, "y": 2}], "objects": lambda: iter([Point(2, 1)])}
    assert list(compare(contenders, rounds=1)) == ["dicts", "objects"]


@pytest.mark.parametrize(
    ("right", "wrong"), [([1, 2], [2, 1]), ([1, 2], [12]), ([1, 2], [1]), ({"a": 1}, {"a": 2})]
)
def test_different_answers_fail(right, wrong):
    with pytest.raises(AnswersDiffer, match=r"wrong gave .*, but right gave"):
        compare({"right": lambda: right, "wrong": lambda: wrong})


def test_what_cannot_go_to_a_child_is_refused():
    class Local(msgspec.Struct):
        name: str

    with pytest.raises(TypeError, match="define it at the top of a module"):
        measure(lambda: msgspec.json.decode(b"{}", type=Local))
    with pytest.raises(TypeError, match="pass a path or URL"):
        measure(list, (n for n in "abc"))


def test_keyword_arguments_reach_the_function():
    def sized(scale=1, *, size):
        return touch(scale * size)

    assert measure(sized, size=5 * MiB, rounds=1).peak_heap == pytest.approx(5 * MiB, rel=0.1)
    assert compare({"a": sized, "b": lambda size: size}, size=9, rounds=1).keys() == {"a", "b"}
    assert growth(lambda n, by: touch(n * by), int, 1, by=MiB).large.peak_heap > 10 * MiB


def test_memory_over_time_and_temporary_files_are_seen():
    def spill():
        with tempfile.TemporaryFile() as file:
            file.write(held := b"x" * (30 * MiB))
            time.sleep(0.5)
            del held
            time.sleep(0.5)

    cost = memory_passes(Job.of(spill, ()), heap=False)
    assert cost.peak_temp == pytest.approx(30 * MiB, rel=0.05)
    assert max(rss for _, rss in cost.timeline) == pytest.approx(cost.peak_rss, rel=0.1)
    assert cost.timeline[-1][0] > 0.7
    assert cost.timeline[-1][1] < cost.peak_rss - 20 * MiB


@pytest.mark.parametrize(
    ("text", "size"),
    [("4 MB", 4_000_000), ("4MiB", 4 * MiB), ("300Mi", 300 * MiB), ("1.5 kb", 1500), ("9 B", 9)],
)
def test_a_budget_can_be_text(text, size):
    Measurement(1, 1, size, size).assert_within(heap=text, rss=text, extra_rss=text)
    with pytest.raises(OverBudget):
        Measurement(1, 1, size + 1, 0).assert_within(heap=text)
    Growth(Memory(0, 0), Memory(size, 0)).assert_flat(text)
    with pytest.raises(OverBudget):
        Growth(Memory(0, 0), Memory(size + 1, 0)).assert_flat(text)
    with pytest.raises(OverBudget):
        Leaks(size + 1, 0, 0, 0, []).assert_none(text)


def test_a_budget_that_is_no_size_is_an_error():
    with pytest.raises(ValueError, match=r"such as \"4 MB\" or \"512 MiB\", not '4 megs'"):
        Measurement(1, 1, 1, 1).assert_within(heap="4 megs")


def test_budgets():
    cost = Measurement(1.0, 1.0, 3 * MiB, 20 * MiB, baseline_rss=15 * MiB)
    cost.assert_within(heap=3 * MiB, rss=20 * MiB, extra_rss=5 * MiB)
    for budget, message in [
        ("heap", "peak heap is 3.0 MiB, over the budget of 1.0 MiB"),
        ("rss", "peak RSS is 20.0 MiB, over the budget of 1.0 MiB"),
        ("extra_rss", "RSS over the baseline is 5.0 MiB, over the budget of 1.0 MiB"),
    ]:
        with pytest.raises(OverBudget, match=message):
            cost.assert_within(**{budget: MiB})


@pytest.mark.parametrize(
    ("function", "exponent"),
    [(lambda n: touch(MiB), 0), (lambda n: touch(n * 1000), 1), (lambda n: touch(n * n), 2)],
)
def test_the_exponent_of_growth(function, exponent):
    result = growth(function, int, 500)
    assert result.exponent == pytest.approx(exponent, abs=0.05)
    if exponent:
        with pytest.raises(OverBudget, match="peak memory grows with the input"):
            result.assert_flat()
    else:
        result.assert_flat()
