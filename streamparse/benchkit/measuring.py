"""The measurements that users ask for."""

from collections.abc import Callable, Mapping
from typing import Any

from streamparse.benchkit.figures import Growth, Measurement
from streamparse.benchkit.jobs import Job
from streamparse.benchkit.passes import ROUNDS, TIMEOUT, Answer, memory_passes, time_pass


def measure(
    function: Callable[..., Any],
    /,
    *args: Any,
    rounds: int = ROUNDS,
    timeout: float = TIMEOUT,
    **kwargs: Any,
) -> Measurement:
    """Measure the wall time, CPU time, peak heap and peak RSS of `function(*args, **kwargs)`.

    It is called `rounds + 3` times, in three new processes, so the arguments must be picklable.
    An iterator that it returns is drained, and a coroutine is run. This process holds only the
    figures. Raises `ChildRaised`, `ChildDied`, `CannotPatch`, or `ChildTimedOut` after `timeout`
    seconds in one call.
    """
    (cost,) = _measure_all([Job.of(function, args, kwargs)], None, rounds, timeout).values()
    return cost


def compare(
    contenders: Mapping[str, Callable[..., Any]],
    /,
    *args: Any,
    answer: Answer | None = None,
    rounds: int = ROUNDS,
    timeout: float = TIMEOUT,
    **kwargs: Any,
) -> dict[str, Measurement]:
    """`measure` several ways to do one job, timed in turn so that their ratios hold.

    Raises `AnswersDiffer` unless all give the same result, or the same `answer(result)`. Lists and
    iterators are compared an item at a time, as JSON, and anything else with `==`.
    """
    jobs = [Job(name, function, args, kwargs) for name, function in contenders.items()]
    return _measure_all(jobs, answer, rounds, timeout)


def _measure_all(
    jobs: list[Job], answer: Answer | None, rounds: int, timeout: float
) -> dict[str, Measurement]:
    timings = time_pass(jobs, answer=answer, rounds=rounds, timeout=timeout)
    return {
        job.name: Measurement.of(timings[job.name], memory_passes(job, timeout=timeout))
        for job in jobs
    }


def growth(
    function: Callable[..., Any],
    make_input: Callable[[int], Any],
    size: int,
    *,
    timeout: float = TIMEOUT,
    **kwargs: Any,
) -> Growth:
    """Measure the peak memory of `function(make_input(size), **kwargs)`, and at ten times `size`.

    `make_input` runs in this process and is not measured. Raises as `measure` does.
    """
    small, large = (
        memory_passes(Job.of(function, (make_input(each),), kwargs), timeout=timeout)
        for each in (size, 10 * size)
    )
    return Growth(small, large)
