"""What the passes give, and the assertions on it. Times are seconds, and sizes are bytes."""

import math
from dataclasses import dataclass, field

from streamparse._support.sizes import to_bytes
from streamparse.benchkit.errors import OverBudget
from streamparse.benchkit.units import memory_text

SLACK = 256 * 2**10
"""How much a flat heap may still grow: a longer input has a larger largest item."""


@dataclass(frozen=True)
class Timing:
    wall: float
    """The shortest round."""
    cpu: float
    """The least CPU time of a round, in all threads and in the processes that were waited for."""
    spread: float = field(default=0.0, kw_only=True)
    """By what fraction the median round's CPU time exceeds the least: a measure of noise."""


@dataclass(frozen=True)
class Memory:
    peak_heap: int | None
    """The most that the call had allocated at once, touched or not. None for a `Command`."""
    peak_rss: int
    """The peak resident size of the whole process: what a container's limit is compared with."""
    baseline_rss: int = field(default=0, kw_only=True)
    """Its resident size just before the call: the interpreter, imports and arguments."""
    final_rss: int = field(default=0, kw_only=True)
    """Its resident size once the result is freed."""
    peak_temp: int = field(default=0, kw_only=True)
    """The most bytes that were seen in open temporary files. On a tmpfs, they are memory too."""
    timeline: tuple[tuple[float, int], ...] = field(
        default=(), kw_only=True, repr=False, compare=False
    )
    """Samples of RSS during the call, each with its time in seconds."""

    @property
    def is_command(self) -> bool:
        """A command is seen from outside, so it has neither a heap nor a baseline."""
        return self.peak_heap is None and not self.baseline_rss

    @property
    def extra_rss(self) -> int:
        """How far the call raised RSS over the baseline."""
        return self.peak_rss - self.baseline_rss

    def assert_within(
        self,
        *,
        heap: float | str = math.inf,
        rss: float | str = math.inf,
        extra_rss: float | str = math.inf,
    ) -> None:
        """Raise `OverBudget` if a peak is over its budget: bytes, or text such as "4 MB"."""
        heap, rss, extra_rss = to_bytes(heap), to_bytes(rss), to_bytes(extra_rss)
        if self.is_command and heap < math.inf:
            raise ValueError("the heap of a Command cannot be measured: give a budget for rss")
        for what, used, budget in (
            ("peak heap", self.peak_heap or 0, heap),
            ("peak RSS", self.peak_rss, rss),
            ("RSS over the baseline", self.extra_rss, extra_rss),
        ):
            if used > budget:
                raise OverBudget(
                    f"{what} is {memory_text(used)}, over the budget of {memory_text(budget)}"
                )


@dataclass(frozen=True)
class Measurement(Memory, Timing):
    """`Measurement(wall, cpu, peak_heap, peak_rss)`, each from a pass of its own."""

    @classmethod
    def of(cls, timing: Timing, memory: Memory) -> "Measurement":
        return cls(**vars(timing), **vars(memory))


@dataclass(frozen=True)
class Growth:
    """Peak memory on a small input and on one `factor` times as large."""

    small: Memory
    large: Memory
    factor: float = 10

    @property
    def peaks(self) -> tuple[int, int]:
        """The two peaks of the heap; of RSS for a `Command`, whose heap is not seen."""
        if self.small.peak_heap is None or self.large.peak_heap is None:
            return self.small.peak_rss, self.large.peak_rss
        return self.small.peak_heap, self.large.peak_heap

    @property
    def exponent(self) -> float:
        """The k in `memory = size ** k`: 0 for a stream, and 1 for loading everything."""
        small, large = self.peaks
        return math.log(max(large, 1) / max(small, 1), self.factor)

    def assert_flat(self, slack: float | str = SLACK) -> None:
        """Raise `OverBudget` if the peak rose by more than a tenth plus `slack` bytes."""
        small, large = self.peaks
        if large > small * 1.1 + to_bytes(slack):
            raise OverBudget(
                f"peak memory grows with the input: from {memory_text(small)} to "
                f"{memory_text(large)} on {self.factor:.3g} times as much "
                f"(exponent {self.exponent:.2f})"
            )
