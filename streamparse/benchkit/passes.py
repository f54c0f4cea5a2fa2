"""Time, RSS and heap, each in a process of its own.

Tracing the heap can triple the time and double the RSS, and an earlier call leaves memory behind
for a later one to use unseen.
"""

import os
import reprlib
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from streamparse._support.extras import needs_extra
from streamparse.benchkit import probes
from streamparse.benchkit.child import Child
from streamparse.benchkit.errors import AnswersDiffer
from streamparse.benchkit.figures import Memory, Timing
from streamparse.benchkit.jobs import Job
from streamparse.benchkit.patches import current_patches
from streamparse.benchkit.shipping import ship
from streamparse.benchkit.watching import Watch

ROUNDS = 3
TIMEOUT = 600.0

Step: TypeAlias = Callable[[], None]
Answer: TypeAlias = Callable[[Any], Any]


@contextmanager
def _child_for(jobs: Sequence[Job], timeout: float) -> Iterator[Child]:
    """A new process that has imported the jobs' modules, and patched them as this one has."""
    patches = current_patches(jobs)
    with Child(timeout) as child:
        for job in jobs:
            child.call(job.name, id, job.function)
        child.call("the patches of this process", probes.apply, patches)
        yield child


def take_turns(others: Step, first: Step, rounds: int) -> None:
    for _ in range(rounds):
        others()
        first()


def time_pass(
    jobs: Sequence[Job],
    *,
    answer: Answer | None = None,
    rounds: int = ROUNDS,
    timeout: float = TIMEOUT,
    loop: Callable[[Step, Step, int], None] = take_turns,
) -> dict[str, Timing]:
    """Time jobs in turn (A, B, A, B), so that a busy spell of the machine hits all of them.

    An untimed call of each comes first: it warms them up, and shows that their answers agree.
    """
    if rounds < 1 or not jobs:
        raise ValueError("timing takes at least one round and one function")
    samples: dict[str, list[tuple[float, float]]] = {job.name: [] for job in jobs}
    first, *others = samples
    with _child_for(jobs, timeout) as child:

        def sample(name: str) -> None:
            samples[name].append(child.call(name, probes.time_once))

        def sample_others() -> None:
            for name in others:
                child.call(name, probes.prepare, name)
                sample(name)
            child.call(first, probes.prepare, first)

        for job in jobs:
            arguments = ship((job.args, job.kwargs))
            child.call(job.name, probes.keep, job._replace(args=(), kwargs={}), arguments)
        if others:
            _check_answers(child, [job.name for job in jobs if not job.gc_off], answer)
        else:
            child.call(first, probes.prepare, first)
            child.call(first, probes.time_once)
        loop(sample_others, lambda: sample(first), rounds)
    return {name: _summarize(times) for name, times in samples.items()}


def _check_answers(child: Child, names: list[str], answer: Answer | None) -> None:
    def answer_of(name: str) -> Any:
        child.call(name, probes.prepare, name)
        return child.call(name, probes.answer_of, answer)

    first, *others = names
    expected = answer_of(first)
    for name in others:
        if (given := answer_of(name)) != expected:
            brief = reprlib.Repr()
            brief.maxstring = brief.maxother = 200
            raise AnswersDiffer(
                f"{name} gave {brief.repr(given)}, but {first} gave {brief.repr(expected)}"
            )


def _summarize(times: list[tuple[float, float]]) -> Timing:
    walls, cpus = zip(*times, strict=True)
    least = max(min(cpus), 1e-9)
    return Timing(min(walls), least, spread=max(statistics.median(cpus) / least - 1, 0))


def memory_passes(
    job: Job, *, heap: bool = True, capture: Path | None = None, timeout: float = TIMEOUT
) -> Memory:
    """Measure one job's RSS and heap. `capture` keeps memray's record, for a flamegraph."""
    with _child_for([job], timeout) as child:
        child.call(job.name, probes.accept, job)
        watch = Watch(child.pid, child.temp_folder)
        baseline, peak, final, imported = child.call(
            job.name, probes.resident_memory, meanwhile=watch.sample
        )
    peak_heap = None
    if heap and imported is not None:
        with needs_extra("bench"):
            import memray  # noqa: F401
        with _child_for([job], timeout) as child:
            child.call(job.name, probes.accept, job)
            path = str(capture or os.path.join(child.scratch, "capture.bin"))
            peak_heap = child.call(job.name, probes.peak_heap, imported, path)
    return Memory(
        peak_heap,
        peak,
        baseline_rss=baseline,
        final_rss=final,
        peak_temp=watch.peak_temp,
        timeline=() if imported is None else watch.timeline(),
    )
