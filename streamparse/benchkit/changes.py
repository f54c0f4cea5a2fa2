"""This run's figures against those that an earlier run saved."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import msgspec

from streamparse.benchkit.figures import SLACK
from streamparse.benchkit.results import Result
from streamparse.benchkit.units import memory_text, time_text


class Metric(NamedTuple):
    title: str
    field: str
    spell: Callable[[float], str]
    noise: float
    """A rise of no more than this never fails, however large a share it is."""


METRICS = {
    "heap": Metric("heap", "peak_heap", memory_text, SLACK),
    "rss": Metric("RSS", "peak_rss", memory_text, 2 * 2**20),
    "cpu": Metric("CPU", "cpu", time_text, 0.02),
}


class _SavedMemory(msgspec.Struct):
    size: int
    peak_heap: int | None
    peak_rss: int


class _SavedContender(msgspec.Struct):
    memory_by_size: list[_SavedMemory]
    cpu: float | None = None


class _SavedTable(msgspec.Struct):
    size: int
    contenders: dict[str, _SavedContender]


class _SavedExtras(msgspec.Struct):
    benchkit: list[_SavedTable] = []


class _SavedTest(msgspec.Struct):
    fullname: str
    extra_info: _SavedExtras


class _SavedRun(msgspec.Struct):
    benchmarks: list[_SavedTest]


Baseline: TypeAlias = dict[str, list[_SavedTable]]
"""Each test's tables, by its pytest id."""


def read_baseline(path: Path) -> Baseline:
    """Read a file of `--benchmark-json` or `--benchmark-save`. Raises OSError or ValueError."""
    run = msgspec.json.decode(path.read_bytes(), type=_SavedRun)
    return {test.fullname: test.extra_info.benchkit for test in run.benchmarks}


def parse_limits(text: str) -> dict[str, float]:
    """`heap:10%,rss:5%` as fractions by metric."""
    limits = {}
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\w+):(\d+(?:\.\d+)?)%\s*", part.lower())
        if not match or match[1] not in METRICS:
            raise ValueError(
                f"expected one of {', '.join(METRICS)} and a percentage, "
                f"as in heap:10%,rss:10%, not {part!r}"
            )
        limits[match[1]] = float(match[2]) / 100
    return limits


class Change(NamedTuple):
    before: float
    after: float
    fails: bool

    @property
    def share(self) -> float:
        if not self.before:
            return math.inf if self.after else 0
        return self.after / self.before - 1


@dataclass
class Comparison:
    limits: Mapping[str, float]
    changes: dict[str, dict[str, Change]] = field(default_factory=dict)
    """By what was measured, then by metric."""
    unmatched: list[str] = field(default_factory=list)
    """What was measured now but not then, or on an input of another size."""

    def failures(self) -> list[str]:
        """Why the run fails, a line for each reason."""
        compared = {metric for changes in self.changes.values() for metric in changes}
        if self.limits and not compared & set(self.limits):
            return [
                f"nothing was compared: no benchmark has a figure for {' or '.join(self.limits)} "
                "in both runs, under the same test id and on an input of the same size"
            ]
        return [
            f"{what}: {METRICS[name].title} rose from {METRICS[name].spell(change.before)} to "
            f"{METRICS[name].spell(change.after)}, by {change.share:.0%}; "
            f"the limit is {self.limits[name] * 100:g}%"
            for what, changes in self.changes.items()
            for name, change in changes.items()
            if change.fails
        ]


def compare_runs(
    baseline: Baseline, results: Sequence[Result], limits: Mapping[str, float]
) -> Comparison:
    comparison = Comparison(limits)
    for result in results:
        now = msgspec.convert(result.as_json(), _SavedTable)
        for name in now.contenders:
            # A test that has gained a table still finds the others, by their names and sizes.
            tables = baseline.get(result.test_id, [])
            saved = [
                each
                for table in (*tables[result.number : result.number + 1], *tables)
                for each in _figures(table, name)
            ]
            for size, after in _figures(now, name):
                what = f"{result.title}: {name}"
                what += "" if size == result.size else f" at {result.size_text(size)}"
                if what in comparison.changes:  # Two files have a test of this name.
                    what += f" ({result.test_id})"
                # An input that is generated without a seed varies a little.
                before = next((b for s, b in saved if math.isclose(s, size, rel_tol=0.02)), None)
                if before is None:
                    comparison.unmatched.append(what)
                else:
                    held_to = {} if name in result.unguarded else limits
                    comparison.changes[what] = _changes(before, after, held_to)
    return comparison


def _figures(table: _SavedTable, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """A contender's figures at each size of input."""
    if contender := table.contenders.get(name):
        by_size = {each.size: msgspec.structs.asdict(each) for each in contender.memory_by_size}
        by_size.setdefault(table.size, {})["cpu"] = contender.cpu
        yield from by_size.items()


def _changes(
    before: Mapping[str, Any], after: Mapping[str, Any], limits: Mapping[str, float]
) -> dict[str, Change]:
    changes = {}
    for name, metric in METRICS.items():
        old, new = before.get(metric.field), after.get(metric.field)
        if old is not None and new is not None:
            fails = name in limits and new - old > max(old * limits[name], metric.noise)
            changes[name] = Change(old, new, fails)
    return changes
