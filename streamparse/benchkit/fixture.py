"""The object that the pytest fixture `benchkit` gives to a test."""

import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from streamparse.benchkit.figures import Growth, Measurement, Memory, Timing
from streamparse.benchkit.jobs import Job, finish
from streamparse.benchkit.leaks import Leaks, find_leaks
from streamparse.benchkit.passes import ROUNDS, Answer, Step, memory_passes, take_turns, time_pass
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

    def measure(self, function: Callable[..., Any], *args: Any) -> Measurement:
        """As `streamparse.benchkit.measure`."""
        name = Job.of(function, args).name
        return self.compare({name: function}, *args)[name]

    def compare(
        self, contenders: Mapping[str, Callable[..., Any]], *args: Any, answer: Answer | None = None
    ) -> dict[str, Measurement]:
        """As `streamparse.benchkit.compare`. Ratios are against the first contender."""
        self._turn_to(bytes_in(*args))
        jobs = {name: Job(self._unused(name), each, args) for name, each in contenders.items()}
        timings = self.time(list(jobs.values()), answer)
        return {n: Measurement.of(timings[job.name], self.memory(job)) for n, job in jobs.items()}

    def growth(
        self, function: Callable[[Any], Any], make_input: Callable[[int], Any], size: int
    ) -> Growth:
        """As `streamparse.benchkit.growth`. The table's row has the figures at `size`."""
        job = Job.of(function, (make_input(size),))
        size_in_bytes = bytes_in(*job.args)
        self._turn_to(size_in_bytes or size)
        self.result.in_bytes = bool(size_in_bytes)
        job = job._replace(name=self._unused(job.name))
        self.time([job])
        small = self.memory(job)
        larger = job._replace(args=(make_input(10 * size),))
        return Growth(small, self.memory(larger, 10 * self.result.size))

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
        gc_off: Collection[str] = (),
    ) -> dict[str, Timing]:
        """The time pass alone. Jobs named in `gc_off` are also timed with the collector off."""
        twins = {
            job.name: job._replace(name=f"{job.name}, GC off", gc_off=True)
            for job in jobs
            if job.name in gc_off
        }
        timings = time_pass(
            [*jobs, *twins.values()], answer=answer, rounds=rounds or self._rounds, loop=self._loop
        )
        for job in jobs:
            self.result.entry(job.name).timing = timings[job.name]
        for name, twin in twins.items():
            self.result.entry(name).timing_gc_off = timings.pop(twin.name)
        return timings

    def memory(self, job: Job, size: int | None = None, *, heap: bool = True) -> Memory:
        """The memory passes alone. `size` is for an input other than the table's."""
        entry, capture = self.result.entry(job.name), None
        if self._captures and size is None:
            capture = Path(tempfile.mkdtemp(dir=self._captures), "capture.bin")
        memory = memory_passes(job, heap=heap, capture=capture)
        entry.memory[self.result.size if size is None else size] = memory
        if capture and capture.exists():
            entry.capture = capture
        return memory

    def _loop(self, others: Step, first: Step, rounds: int) -> None:
        if self._benchmark_used:
            take_turns(others, first, rounds)
        else:
            self._benchmark_used = True
            self._benchmark.pedantic(first, setup=others, rounds=rounds)

    def _turn_to(self, size: int) -> None:
        if self.result.entries and size != self.result.size:
            first = self.results[0]
            self.results.append(Result(f"{first.scenario} ({len(self.results) + 1})", first.case))
        self.result.size = size

    def _unused(self, name: str) -> str:
        while name in self.result.entries:
            name += "'"
        return name


def bytes_in(*args: Any) -> int:
    """The size of the files and bytes among `args`."""
    files = (arg for arg in args if isinstance(arg, os.PathLike | str) and os.path.isfile(arg))
    return sum(map(os.path.getsize, files)) + sum(len(a) for a in args if isinstance(a, bytes))
