"""What a repeated step leaves behind, line by line."""

import gc
import os
import threading
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from streamparse.benchkit.errors import OverBudget
from streamparse.benchkit.jobs import Job, finish
from streamparse.benchkit.units import memory_text


class Line(NamedTuple):
    """A line of code, and how many more bytes and blocks that it allocated are alive."""

    file: str
    number: int
    size: int
    blocks: int


@dataclass(frozen=True)
class Leaks:
    """What grew between the end of the warm-up and the end of the last step."""

    heap: int
    """Bytes, net of what was freed."""
    threads: int
    descriptors: int
    """Open files and sockets."""
    lines: list[Line]
    """The lines whose live memory grew, largest first."""

    def __str__(self) -> str:
        total = (
            f"the heap grew by {memory_text(self.heap)}, threads by {self.threads}, "
            f"and open files and sockets by {self.descriptors}"
        )
        return total + "".join(
            f"\n{memory_text(line.size):>12} in {line.blocks:,} blocks  {line.file}:{line.number}"
            for line in self.lines[:10]
        )

    def assert_none(self, slack: float = 64 * 2**10) -> None:
        """Raise `OverBudget` if threads or descriptors grew, or the heap by over `slack` bytes."""
        if self.heap > slack or self.threads > 0 or self.descriptors > 0:
            raise OverBudget(str(self))


def find_leaks(step: Callable[[], object], times: int = 100, *, warmup: int = 3) -> Leaks:
    """Call `step` `warmup` times to fill its caches, then `times` more, and see what grew.

    It runs in this process, so it can work on a live object, and other threads count too. Only
    memory from Python's allocators is seen. Raises whatever `step` raises.
    """
    job = Job.of(step, ())
    was_tracing = tracemalloc.is_tracing()
    # Tracing covers the warm-up, so that a buffer that is replaced later cancels out.
    tracemalloc.start()
    try:
        before, threads, descriptors = _state_after(job, warmup)
        after, threads_after, descriptors_after = _state_after(job, times)
    finally:
        if not was_tracing:
            tracemalloc.stop()
    changes = [
        Line(
            change.traceback[0].filename,
            change.traceback[0].lineno,
            change.size_diff,
            change.count_diff,
        )
        for change in after.compare_to(before, "lineno")
        if change.traceback[0].filename not in (tracemalloc.__file__, __file__)
    ]
    return Leaks(
        heap=sum(line.size for line in changes),
        threads=threads_after - threads,
        descriptors=descriptors_after - descriptors,
        lines=[line for line in changes if line.size > 0],
    )


def _state_after(step: Job, times: int) -> tuple[tracemalloc.Snapshot, int, int]:
    for _ in range(times):
        finish(step.start())
    gc.collect()
    return tracemalloc.take_snapshot(), threading.active_count(), len(os.listdir("/dev/fd"))
