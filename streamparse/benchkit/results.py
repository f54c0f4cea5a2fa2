"""The figures of one benchmark, gathered for tables, charts and JSON."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from streamparse.benchkit.figures import Growth, Memory, Timing
from streamparse.benchkit.incident import Incident
from streamparse.benchkit.units import input_text


@dataclass
class Entry:
    """One contender's figures."""

    timing: Timing | None = None
    timing_gc_off: Timing | None = None
    memory: dict[int, Memory] = field(default_factory=dict)
    """By the size of the input."""
    capture: Path | None = None

    @property
    def growth(self) -> Growth | None:
        """Between the two largest inputs."""
        if len(self.memory) < 2:
            return None
        small, large = sorted(self.memory)[-2:]
        return Growth(self.memory[small], self.memory[large], large / small)


@dataclass(eq=False)
class Result:
    """One job on one input. Ratios are against the first contender."""

    scenario: str
    case: str = ""
    about: str = ""
    size: int = 0
    """Of the input, or 0 if unknown."""
    in_bytes: bool = field(default=True, kw_only=True)
    """False if `size` counts something else, such as records."""
    clock: Literal["cpu", "wall"] = "cpu"
    targets: dict[str, float] = field(default_factory=dict)
    """The least ratio of time hoped for, by contender. A miss is shown, and fails nothing."""
    mean_targets: dict[str, float] = field(default_factory=dict)
    """The same for the geometric mean over the scenario's cases."""
    rss_targets: dict[str, float] = field(default_factory=dict)
    """The same for the ratio of peak RSS."""
    rivals: set[str] = field(default_factory=set)
    """The contenders that the first sets out to beat, at any size."""
    unguarded: set[str] = field(default_factory=set)
    """Other people's code: its changes are shown, and fail nothing."""
    incident: Incident | None = None
    test_id: str = ""
    number: int = 0
    """Its place among the results of that test."""
    entries: dict[str, Entry] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.scenario}[{self.case}]" if self.case else self.scenario

    def size_text(self, size: int) -> str:
        return input_text(size) if self.in_bytes else f"size {size:,}"

    def entry(self, name: str) -> Entry:
        return self.entries.setdefault(name, Entry())

    def times(self) -> dict[str, float]:
        """Seconds on this result's clock, by contender."""
        return {n: getattr(e.timing, self.clock) for n, e in self.entries.items() if e.timing}

    def memories(self) -> dict[str, Memory]:
        return {n: e.memory[self.size] for n, e in self.entries.items() if self.size in e.memory}

    def time_ratios(self) -> dict[str, float]:
        times = self.times()
        return {name: time / next(iter(times.values())) for name, time in times.items()}

    def gc_off_ratios(self) -> dict[str, float]:
        """As `time_ratios`, for those that were also timed with the garbage collector off."""
        return {
            name: getattr(entry.timing_gc_off, self.clock) / next(iter(self.times().values()))
            for name, entry in self.entries.items()
            if entry.timing_gc_off
        }

    def as_json(self) -> dict[str, Any]:
        """For `--benchmark-json`."""
        ratios, memories = self.time_ratios(), self.memories()
        contenders = {
            name: {
                **(vars(entry.timing) if entry.timing else {}),
                **(_figures(memories[name]) if name in memories else {}),
                "time_ratio": ratios.get(name),
                "gc_off_ratio": self.gc_off_ratios().get(name),
                "target": self.targets.get(name),
                "exponent": entry.growth.exponent if entry.growth else None,
                "memory_by_size": [
                    {"size": s, **_figures(m)} for s, m in sorted(entry.memory.items())
                ],
            }
            for name, entry in self.entries.items()
        }
        return {
            "size": self.size,
            "in_bytes": self.in_bytes,
            "clock": self.clock,
            "contenders": contenders,
            "notes": self.notes,
        }


def _figures(memory: Memory) -> dict[str, Any]:
    return {name: value for name, value in vars(memory).items() if name != "timeline"}
