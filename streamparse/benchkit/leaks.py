"""What a repeated step leaves behind, line by line."""

import gc
import os
import threading
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from streamparse._support.sizes import to_bytes
from streamparse.benchkit.errors import OverBudget
from streamparse.benchkit.jobs import Job, finish
from streamparse.benchkit.probes import own_rss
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
    rss: int
    """Resident bytes, over the second half of the steps. Coarse, but it shows a leak in C."""
    threads: int
    descriptors: int
    """Open files and sockets."""
    lines: list[Line]
    """The lines whose live memory grew, largest first."""

    def __str__(self) -> str:
        total = (
            f"the heap grew by {memory_text(self.heap)}, threads by {self.threads}, "
            f"open files and sockets by {self.descriptors}, "
            f"and RSS by {memory_text(self.rss)} in the second half"
        )
        return total + "".join(
            f"\n{memory_text(line.size):>12} in {line.blocks:,} blocks  {line.file}:{line.number}"
            for line in self.lines[:10]
        )

    def assert_none(
        self, slack: float | str = "64 KiB", *, rss_slack: float | str = "16 MiB"
    ) -> None:
        """Raise `OverBudget` if threads or descriptors grew, or memory by more than its slack."""
        too_much = self.heap > to_bytes(slack) or self.rss > to_bytes(rss_slack)
        if too_much or self.threads > 0 or self.descriptors > 0:
            raise OverBudget(str(self))


def find_leaks(step: Callable[[], object], times: int = 100, *, warmup: int = 3) -> Leaks:
    """Call `step` `warmup` times to fill its caches, then `times` more, and see what grew.

    It runs in this process, so it can work on a live object, and other threads count too. Memory
    that is not from Python's allocators shows only in `rss`. Raises whatever `step` raises.
    """
    job = Job.of(step, ())
    was_tracing = tracemalloc.is_tracing()
    # Tracing covers the warm-up, so that a buffer that is replaced later cancels out.
    tracemalloc.start()
    try:
        _repeat(job, warmup)
        before, (threads, descriptors) = tracemalloc.take_snapshot(), _counts()
        # Allocators keep some of what is freed, so RSS takes a while to level off.
        _repeat(job, times - times // 2)
        rss = _resident()
        _repeat(job, times // 2)
        rss = _resident() - rss
        threads_after, descriptors_after = _counts()
        after = tracemalloc.take_snapshot()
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
        rss=rss,
        threads=threads_after - threads,
        descriptors=descriptors_after - descriptors,
        lines=[line for line in changes if line.size > 0],
    )


def _repeat(step: Job, times: int) -> None:
    for _ in range(times):
        finish(step.start())
    gc.collect()


def _resident() -> int:
    return own_rss("VmRSS") - tracemalloc.get_tracemalloc_memory()


def _counts() -> tuple[int, int]:
    return threading.active_count(), len(os.listdir("/dev/fd"))
