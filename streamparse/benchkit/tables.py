"""Results as tables of text, and those tables for a terminal and in Markdown."""

import re
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from streamparse._support.aligned import aligned_lines
from streamparse.benchkit.changes import METRICS, Comparison
from streamparse.benchkit.results import Result
from streamparse.benchkit.units import memory_text, ratio_text, time_text

LEGEND = (
    "Ratios are against the first contender: 3x is three times its time or memory. Times are the "
    "best round's, and noise is how much slower the median round was. GC off is the ratio with the "
    "garbage collector off for that contender. RSS is the whole process's peak, and extra RSS is "
    "the part above its imports. Growth is k in memory = size^k: 0 is flat."
)
_CLOCKS = {"cpu": "CPU", "wall": "wall"}


class Table(NamedTuple):
    title: str
    rows: list[list[str]]
    """The first is the header."""
    notes: Sequence[str] = ()


def by_scenario(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.scenario, []).append(result)
    return groups


def incidents(results: Iterable[Result]) -> list[Result]:
    """Those that replay an incident and have the figures to show it, in order."""
    shown = [r for r in results if r.incident and r.incident.before in r.memories()]
    return sorted(shown, key=lambda result: result.incident.number if result.incident else 0)


def details(results: Sequence[Result]) -> Iterator[Table]:
    for cases in by_scenario(results).values():
        yield from map(result_table, cases)
        if overview := overview_table(cases):
            yield overview


def summaries(results: Sequence[Result], comparison: Comparison | None) -> list[Table]:
    tables = (incident_table(results), lowest_table(results), changes_table(comparison))
    return [table for table in tables if table]


def _grid(rows: Sequence[Mapping[str, str]], columns: Iterable[str]) -> list[list[str]]:
    """A header and the rows, without the columns that are empty."""
    header = [column for column in columns if any(row.get(column) for row in rows)]
    return [header, *([row.get(column, "") for column in header] for row in rows)]


def result_table(result: Result) -> Table:
    ratio = f"{_CLOCKS[result.clock]} ratio"
    rows = [
        {"contender": name, **_time_cells(result, name, ratio), **_memory_cells(result, name)}
        for name in result.entries
    ]
    columns = (
        *("contender", "CPU", "wall", "noise", "MB/s", ratio, "target", "GC off"),
        *("heap", "heap ratio", "RSS", "RSS ratio", "RSS target", "extra RSS", "temp files"),
        "growth",
    )
    title = f"{result.title}, {result.size_text(result.size)}" if result.size else result.title
    return Table(title, _grid(rows, columns), result.notes)


def _time_cells(result: Result, name: str, ratio_title: str) -> dict[str, str]:
    entry = result.entries[name]
    if not entry.timing:
        return {}
    ratio = result.time_ratios()[name]
    cells = {"CPU": time_text(entry.timing.cpu), "wall": time_text(entry.timing.wall)}
    if entry.timing.spread:
        cells["noise"] = f"{entry.timing.spread:.0%}"
    if result.size and result.in_bytes:
        cells["MB/s"] = f"{result.size / result.times()[name] / 1e6:,.0f}"
    if len(result.entries) > 1:
        cells[ratio_title] = ratio_text(ratio)
    cells["target"] = _verdict(ratio, result.targets.get(name))
    if gc_off := result.gc_off_ratios().get(name):
        cells["GC off"] = ratio_text(gc_off)
    return cells


def _memory_cells(result: Result, name: str) -> dict[str, str]:
    memories = result.memories()
    if not (memory := memories.get(name)):
        return {}
    first = next(iter(memories.values()))
    cells = {"RSS": memory_text(memory.peak_rss)}
    if memory.peak_heap is not None:
        cells["heap"] = memory_text(memory.peak_heap)
    if len(memories) > 1:
        if memory.peak_heap and first.peak_heap:
            cells["heap ratio"] = ratio_text(memory.peak_heap / first.peak_heap)
        ratio = memory.peak_rss / first.peak_rss
        cells["RSS ratio"] = ratio_text(ratio)
        cells["RSS target"] = _verdict(ratio, result.rss_targets.get(name))
    if not memory.is_command:
        cells["extra RSS"] = memory_text(memory.extra_rss)
    if memory.peak_temp:
        cells["temp files"] = memory_text(memory.peak_temp)
    if growth := result.entries[name].growth:
        cells["growth"] = f"{growth.exponent:z.2f}"
    return cells


def overview_table(cases: Sequence[Result]) -> Table | None:
    """The ratios of time in all cases of a scenario, with their geometric mean."""
    ratios = [
        case.time_ratios() | {f"{n}, GC off": r for n, r in case.gc_off_ratios().items()}
        for case in cases
    ]
    first, *peers = list(dict.fromkeys(name for each in ratios for name in each)) or [""]
    if len(cases) < 2 or not peers:
        return None
    means = {p: statistics.geometric_mean(r[p] for r in ratios if p in r) for p in peers}
    verdicts = [_verdict(means[peer], cases[0].mean_targets.get(peer)) for peer in peers]
    rows = [["case", *peers]]
    for case, each in zip(cases, ratios, strict=True):
        rows.append([case.case, *(ratio_text(each[p]) if p in each else "" for p in peers)])
    rows.append(["geometric mean", *map(ratio_text, means.values())])
    if any(verdicts):
        rows.append(["target for the mean", *verdicts])
    return Table(f"{cases[0].scenario}: {_CLOCKS[cases[0].clock]} time against {first}", rows)


def incident_table(results: Sequence[Result]) -> Table | None:
    rows = []
    for result in incidents(results):
        assert result.incident
        memories, before = result.memories(), result.incident.before
        streaming = next(iter(memories.values()))
        growth = next(iter(result.entries.values())).growth
        ours, theirs = streaming.peak_rss, memories[before].peak_rss
        rows.append(
            {
                "incident": result.incident.title,
                "streaming": memory_text(ours),
                "loading all": memory_text(theirs),
                "killed at": memory_text(result.incident.limit) if result.incident.limit else "",
                "RSS ratio": ratio_text(theirs / ours),
                "target": _verdict(theirs / ours, result.rss_targets.get(before)),
                "growth": f"{growth.exponent:z.2f}" if growth else "",
                "input": result.size_text(result.size),
                "temp files": memory_text(streaming.peak_temp) if streaming.peak_temp else "",
                f"{_CLOCKS[result.clock]} ratio": ratio_text(result.time_ratios()[before]),
            }
        )
    columns = dict.fromkeys(column for row in rows for column in row)
    return Table("Peak RSS in each incident", _grid(rows, columns)) if rows else None


def lowest_table(results: Sequence[Result]) -> Table | None:
    """Each scenario's lowest ratio: where to look first, when there are too many tables to read."""
    lowest = []
    for cases in by_scenario(results).values():
        ratios = [
            (ratio, name, case.title, case.size_text(case.size))
            for case in cases
            for name, ratio in case.time_ratios().items()
            if name in case.rivals
        ]
        lowest += sorted(ratios)[:1]
    if len(lowest) < 3 or len(results) <= 5:
        return None
    rows = [[*where, rival, ratio_text(ratio)] for ratio, rival, *where in sorted(lowest)]
    return Table(
        "The lowest ratio of time in each scenario",
        [["benchmark", "input", "against", "ratio"], *rows],
    )


def changes_table(comparison: Comparison | None) -> Table | None:
    if not comparison:
        return None
    rows = []
    for what, changes in comparison.changes.items():
        cells = {"benchmark": what}
        for name, change in changes.items():
            title, spell = METRICS[name].title, METRICS[name].spell
            cells[title] = f"{spell(change.before)} to {spell(change.after)}"
            cells[f"{title} change"] = f"{change.share:+z.0%}{' FAILED' if change.fails else ''}"
        rows.append(cells)
    columns = [c for metric in METRICS.values() for c in (metric.title, f"{metric.title} change")]
    notes = [f"Not in the saved run at this size: {what}" for what in comparison.unmatched]
    notes += (f"FAILED {failure}" for failure in comparison.failures())
    return Table("Changes since the saved run", _grid(rows, ["benchmark", *columns]), notes)


def _verdict(ratio: float, target: float | None) -> str:
    if target is None:
        return ""
    return f"{round(target, 2):g}x {'met' if ratio >= target else 'MISSED'}"


def as_text(table: Table) -> list[str]:
    header, *rows = table.rows
    return [*(aligned_lines(table.rows, right=range(1, len(header))) if rows else ()), *table.notes]


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_|<>\[\]&]", r"\\\g<0>", " ".join(text.split()))

    header, *rows = ([escape(cell) for cell in row] for row in table.rows)
    lines = [header, [":--", *["--:"] * (len(header) - 1)], *rows] if rows else []
    grid = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    notes = "".join(f"\n{escape(note)}\n" for note in table.notes)
    return f"### {escape(table.title)}\n\n{grid}{notes}"
