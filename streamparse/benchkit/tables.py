"""Results as tables of text, and those tables for a terminal and in Markdown."""

import re
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamparse.benchkit.results import Result
from streamparse.benchkit.units import memory_text, ratio_text, time_text

LEGEND = (
    "Ratios are against the first contender: 3x is three times its time or memory. Times are the "
    "best round's, and noise is how much slower the median round was. RSS is the whole process's "
    "peak, and extra RSS is the part above its imports. Growth is k in memory = size^k: 0 is flat."
)


class Table(NamedTuple):
    title: str
    rows: list[list[str]]
    """The first is the header."""
    notes: Sequence[str] = ()


def by_scenario(results: Sequence[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.scenario, []).append(result)
    return groups


def all_tables(results: Sequence[Result]) -> Iterator[Table]:
    for cases in by_scenario(results).values():
        yield from map(result_table, cases)
        if overview := overview_table(cases):
            yield overview


def result_table(result: Result) -> Table:
    times, ratios, memories = result.times(), result.time_ratios(), result.memories()
    first = next(iter(memories.values()), None)
    rows = []
    for name, entry in result.entries.items():
        cells = {"contender": name}
        if entry.timing:
            cells["CPU"] = time_text(entry.timing.cpu)
            cells["wall"] = time_text(entry.timing.wall)
            cells["noise"] = f"{entry.timing.spread:.0%}"
            if result.size and result.in_bytes:
                cells["MB/s"] = f"{result.size / times[name] / 1e6:,.0f}"
            cells["ratio"] = ratio_text(ratios[name])
            cells["target"] = _verdict(ratios[name], result.targets.get(name))
        if entry.timing_gc_off:
            gc_off = getattr(entry.timing_gc_off, result.clock)
            cells["GC off"] = ratio_text(gc_off / next(iter(times.values())))
        if first and (memory := memories.get(name)):
            if memory.peak_heap is not None:
                cells["heap"] = memory_text(memory.peak_heap)
            if memory.peak_heap and first.peak_heap:
                cells["heap ratio"] = ratio_text(memory.peak_heap / first.peak_heap)
            cells["RSS"] = memory_text(memory.peak_rss)
            cells["RSS ratio"] = ratio_text(memory.peak_rss / first.peak_rss)
            cells["RSS target"] = _verdict(
                memory.peak_rss / first.peak_rss, result.rss_targets.get(name)
            )
            cells["extra RSS"] = "" if memory.is_command else memory_text(memory.extra_rss)
        if entry.growth:
            cells["growth"] = f"{entry.growth.exponent:z.2f}"
        rows.append(cells)
    columns = [column for column in _COLUMNS if any(row.get(column) for row in rows)]
    header = [f"{_CLOCKS[result.clock]} ratio" if c == "ratio" else c for c in columns]
    title = f"{result.title}, {result.size_text(result.size)}" if result.size else result.title
    return Table(
        title, [header, *([row.get(c, "") for c in columns] for row in rows)], result.notes
    )


_CLOCKS = {"cpu": "CPU", "wall": "wall"}
_COLUMNS = (
    *("contender", "CPU", "wall", "noise", "MB/s", "ratio", "GC off", "target"),
    *("heap", "heap ratio", "RSS", "RSS ratio", "RSS target", "extra RSS", "growth"),
)


def overview_table(cases: Sequence[Result]) -> Table | None:
    """The ratios of time in all cases of a scenario, with their geometric mean."""
    ratios = [case.time_ratios() for case in cases]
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


def _verdict(ratio: float, target: float | None) -> str:
    if target is None:
        return ""
    return f"{round(target, 2):g}x {'met' if ratio >= target else 'MISSED'}"


def as_text(table: Table) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table.rows, strict=True)]
    for row in filter(None, table.rows):
        figures = map(str.rjust, row[1:], widths[1:])
        yield "  ".join((row[0].ljust(widths[0]), *figures)).rstrip()
    yield from table.notes


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_|<>\[\]&]", r"\\\g<0>", " ".join(text.split()))

    header, *rows = ([escape(cell) for cell in row] for row in table.rows)
    lines = [header, [":--", *["--:"] * (len(header) - 1)], *rows] if rows else []
    grid = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    notes = "".join(f"\n{escape(note)}\n" for note in table.notes)
    return f"### {escape(table.title)}\n\n{grid}{notes}"
