"""The object that the pytest fixture `benchkit` gives to a test."""

import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from streamparse.benchkit.figures import Growth, Measurement, Memory, Timing
from streamparse.benchkit.jobs import Job, finish
from streamparse.benchkit.leaks import Leaks, find_leaks
from streamparse.benchkit.passes import (
    ROUNDS,
    TIMEOUT,
    Answer,
    Step,
    memory_passes,
    take_turns,
    time_pass,
)
from streamparse.benchkit.results import Result


class Kit:
    """`measure`, `compare`, `growth` and `find_leaks`, with their figures kept for the summary.

    A test makes one table, and another whenever the size of the input changes. pytest-benchmark's
    own statistics are those of the first function that the test times.
    """

    def __init__(
        self, benchmark: Any, result: Result, rounds: int | None, captures: Path | None
    ) -> None:
        self.results = [result]
        self._benchmark = benchmark
        self._rounds = ROUNDS if rounds is None else rounds
        self._captures = captures
        self._benchmark_used = False

    @property
    def result(self) -> Result:
        """The table that is being filled."""
        return self.results[-1]

    def measure(
        self,
        function: Callable[..., Any],
        /,
        *args: Any,
        rounds: int | None = None,
        timeout: float = TIMEOUT,
        **kwargs: Any,
    ) -> Measurement:
        """As `streamparse.benchkit.measure`."""
        (cost,) = self._measure_all([Job.of(function, args, kwargs)], None, rounds, timeout)
        return cost

    def compare(
        self,
        contenders: Mapping[str, Callable[..., Any]],
        /,
        *args: Any,
        answer: Answer | None = None,
        rounds: int | None = None,
        timeout: float = TIMEOUT,
        **kwargs: Any,
    ) -> dict[str, Measurement]:
        """As `streamparse.benchkit.compare`. Ratios are against the first contender."""
        jobs = [Job(name, function, args, kwargs) for name, function in contenders.items()]
        return dict(zip(contenders, self._measure_all(jobs, answer, rounds, timeout), strict=True))

    def _measure_all(
        self, jobs: list[Job], answer: Answer | None, rounds: int | None, timeout: float
    ) -> list[Measurement]:
        if jobs:
            self._turn_to(bytes_in(*jobs[0].args, *jobs[0].kwargs.values()))
        jobs = [job._replace(name=self._unused(job.name)) for job in jobs]
        timings = self.time(jobs, answer, rounds=rounds, timeout=timeout)
        return [Measurement.of(timings[j.name], self.memory(j, timeout=timeout)) for j in jobs]

    def growth(
        self,
        function: Callable[..., Any],
        make_input: Callable[[int], Any],
        size: int,
        *,
        timeout: float = TIMEOUT,
        **kwargs: Any,
    ) -> Growth:
        """As `streamparse.benchkit.growth`. The table's row has the figures at `size`."""
        job = Job.of(function, (make_input(size),), kwargs)
        size_in_bytes = bytes_in(*job.args)
        self._turn_to(size_in_bytes or size)
        self.result.in_bytes = bool(size_in_bytes)
        job = job._replace(name=self._unused(job.name))
        self.time([job], timeout=timeout)
        small = self.memory(job, timeout=timeout)
        larger = job._replace(args=(make_input(10 * size),))
        return Growth(small, self.memory(larger, 10 * self.result.size, timeout=timeout))

    def find_leaks(self, step: Callable[[], object], times: int = 100, *, warmup: int = 3) -> Leaks:
        """As `streamparse.benchkit.find_leaks`, after one step for pytest-benchmark to time."""
        self._loop(lambda: None, lambda: finish(Job.of(step, ()).start()), 1)
        leaks = find_leaks(step, times, warmup=warmup)
        self.result.notes.append(f"After step {times:,}, {str(leaks).splitlines()[0]}.")
        return leaks

    def time(
        self,
        jobs: Sequence[Job],
        answer: Answer | None = None,
        *,
        rounds: int | None = None,
        timeout: float = TIMEOUT,
        gc_off: Collection[str] = (),
    ) -> dict[str, Timing]:
        """The time pass alone. Jobs named in `gc_off` are also timed with the collector off."""
        twins = {
            job.name: job._replace(name=f"{job.name}, GC off", gc_off=True)
            for job in jobs
            if job.name in gc_off
        }
        timings = time_pass(
            [*jobs, *twins.values()],
            answer=answer,
            rounds=self._rounds if rounds is None else rounds,
            timeout=timeout,
            loop=self._loop,
        )
        for job in jobs:
            self.result.entry(job.name).timing = timings[job.name]
        for name, twin in twins.items():
            self.result.entry(name).timing_gc_off = timings.pop(twin.name)
        return timings

    def memory(
        self, job: Job, size: int | None = None, *, heap: bool = True, timeout: float = TIMEOUT
    ) -> Memory:
        """The memory passes alone. `size` is for an input other than the table's."""
        entry, capture = self.result.entry(job.name), None
        if self._captures and size is None:
            capture = Path(tempfile.mkdtemp(dir=self._captures), "capture.bin")
        memory = memory_passes(job, heap=heap, capture=capture, timeout=timeout)
        entry.memory[self.result.size if size is None else size] = memory
        if capture and capture.exists():
            entry.capture = capture
        return memory

    def _loop(self, others: Step, first: Step, rounds: int) -> None:
        # Where it is disabled, as under pytest-xdist, pytest-benchmark runs only one round.
        if self._benchmark_used or self._benchmark.disabled:
            take_turns(others, first, rounds)
        else:
            self._benchmark_used = True
            self._benchmark.pedantic(first, setup=others, rounds=rounds)

    def _turn_to(self, size: int) -> None:
        if self.result.entries and size != self.result.size:
            first = self.results[0]
            number = len(self.results)
            name = f"{first.scenario} ({number + 1})"
            self.results.append(Result(name, first.case, test_id=first.test_id, number=number))
        self.result.size = size

    def _unused(self, name: str) -> str:
        while name in self.result.entries:
            name += "'"
        return name


def bytes_in(*args: Any) -> int:
    """The size of the files and bytes among `args`."""
    files = (arg for arg in args if isinstance(arg, os.PathLike | str) and os.path.isfile(arg))
    return sum(map(os.path.getsize, files)) + sum(len(a) for a in args if isinstance(a, bytes))
