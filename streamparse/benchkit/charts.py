"""Results as SVG charts. They carry their own colours, so they read the same on any page.

A chart is made of panels that are narrow enough for a phone. A wide page sets two side by side.
"""

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from itertools import chain, cycle
from typing import NamedTuple

from streamparse.benchkit.results import Result
from streamparse.benchkit.units import memory_text, ratio_text, time_text

WIDTH = 440
INK, FAINT, GRID, LIMIT = "#1f2328", "#59636e", "#d1d9e0", "#b3261e"
# Mostly Okabe and Ito's colours, which readers with colour blindness can tell apart.
FIRST, BEFORE, OTHER = "#0b62d6", "#e69f00", "#aab3bd"
LINES = ("#009e73", "#cc79a7", "#56b4e9", "#59636e", "#d55e00", "#000000")
ROW = 24
TOP = 40


class Panel(NamedTuple):
    title: str
    height: int
    parts: list[str]

    def svg(self) -> str:
        return _svg(self.title, WIDTH, self.height, self.parts)


def panels(result: Result) -> list[Panel]:
    """The charts that tell more than the result's table does."""
    memories = result.memories()
    if len(memories) > 1:
        clock = "CPU time" if result.clock == "cpu" else "Wall time"
        times = {name: time for name, time in result.times().items() if name in memories}
        colours = {name: OTHER if row else FIRST for row, name in enumerate(memories)}
        rss = {name: memory.peak_rss for name, memory in memories.items()}
        return [
            _bars(clock, times, time_text, colours),
            _bars("Peak RSS", rss, memory_text, colours),
        ]
    growth = _growth(result) if len(result.entries) == 1 else None
    return [growth] if growth else []


def incident_panels(result: Result) -> list[Panel]:
    """Each contender's peak against the limit, and its memory over time."""
    assert result.incident
    memories, limit = result.memories(), result.incident.limit
    first, *rest = memories
    colours = dict(zip(memories, chain([FIRST], cycle(LINES)), strict=False))
    colours[result.incident.before] = BEFORE
    # In order of size, so that the one that loads everything stands out at the foot.
    rss = {
        n: memories[n].peak_rss for n in (first, *sorted(rest, key=lambda n: memories[n].peak_rss))
    }
    bars = _bars("Peak RSS", rss, memory_text, colours, limit, least_rows=3)
    timelines = {name: memories[name].timeline for name in reversed(rss) if memories[name].timeline}
    return [bars, _over_time(timelines, colours, limit, bars.height)] if timelines else [bars]


def incidents_chart(results: Sequence[Result]) -> str:
    """All the incidents in one picture, a row for each."""
    parts, y = [], 0
    for result in results:
        assert result.incident
        if y:
            parts.append(f'<path d="M12 {y}H{2 * WIDTH - 12}" stroke="{GRID}"/>')
        title = f"{result.incident.title} ({result.size_text(result.size)})"
        parts.append(_text(12, y + 22, title, size=15, weight=600))
        row = incident_panels(result)
        for column, panel in enumerate(row):
            parts += (f'<g transform="translate({column * WIDTH} {y + 22})">', *panel.parts, "</g>")
        y += 22 + row[0].height
    return _svg("Peak memory, streaming and loading everything", 2 * WIDTH, y, parts)


def _bars(
    title: str,
    values: Mapping[str, float],
    spell: Callable[[float], str],
    colours: Mapping[str, str],
    limit: int | None = None,
    least_rows: int = 0,
) -> Panel:
    left, first = 156, next(iter(values.values()))
    scale = (WIDTH - left - 16) / max(*values.values(), limit or 0)
    bottom = TOP + max(len(values), least_rows) * ROW
    parts = [_text(12, 20, title, fill=FAINT)]
    labels = []  # They go on top of the limit's line, which goes on top of the bars.
    for row, (name, value) in enumerate(values.items()):
        y, length = TOP - 6 + row * ROW, max(value * scale, 1.5)
        weight = 400 if row else 600
        shown = name if len(name) <= 22 else textwrap.shorten(name, 22, placeholder="…")
        parts.append(_text(left - 8, y + 13, shown, "end", weight=weight))
        parts.append(
            f'<rect x="{left}" y="{y}" width="{length:.1f}" height="18" rx="2" '
            f'fill="{colours[name]}"/>'
        )
        label = spell(value) + (f" · {ratio_text(value / first)}" if row else "")
        room = 7 * len(label) + 12
        if left + length + room > WIDTH:
            # Inside the bar, at the end that the limit's line leaves free.
            x, anchor = (
                (left + 6, "start") if (limit or 0) * scale > room else (left + length - 6, "end")
            )
            ink = INK if colours[name] in (BEFORE, OTHER) else "#fff"
            labels.append(_text(x, y + 13, label, anchor, ink, weight=weight))
        else:
            labels.append(_text(left + length + 6, y + 13, label, weight=weight, halo=True))
    if limit:
        x = left + limit * scale
        anchor = "end" if x > WIDTH - 70 else "middle"
        parts.append(_limit_line(f"M{x:.1f} {TOP - 14}V{TOP - 6 + len(values) * ROW}"))
        parts.append(_text(x, 20, f"killed at {_round_text(limit)}", anchor, LIMIT))
    return Panel(title, bottom + 4, parts + labels)


def _over_time(
    timelines: Mapping[str, Sequence[tuple[float, int]]],
    colours: Mapping[str, str],
    limit: int | None,
    height: int,
) -> Panel:
    left, right, top, bottom = 84, WIDTH - 16, 30, height - 22
    longest = max(max(line[-1][0] for line in timelines.values()), 1e-3)
    highest = max(limit or 0, *(rss for line in timelines.values() for _, rss in line))

    def point(seconds: float, rss: float) -> tuple[float, float]:
        return left + (right - left) * seconds / longest, bottom - (bottom - top) * rss / highest

    parts = [
        _text(left, 20, "RSS over time", fill=FAINT),
        f'<path d="M{left} {top}V{bottom}H{right}" fill="none" stroke="{GRID}"/>',
        _text(left - 6, top + 6, _round_text(highest), "end", FAINT, 12),
        _text(left - 6, bottom + 4, "0", "end", FAINT, 12),
        _text(right, bottom + 15, time_text(longest), "end", FAINT, 12),
    ]
    if limit:
        parts.append(_limit_line(f"M{left} {point(0, limit)[1]:.1f}H{right}"))
    for name, line in timelines.items():
        parts += _line([point(*sample) for sample in line], colours[name], name)
    return Panel("RSS over time", height, parts)


def _growth(result: Result) -> Panel | None:
    """Peak heap against input size, both logarithmic: a stream is level, and loading is a slope."""
    ((name, entry),) = result.entries.items()
    heap_at = {size: m.peak_heap for size, m in sorted(entry.memory.items()) if m.peak_heap}
    if len(heap_at) < 2:
        return None
    powers = [math.log(heap, 4) for heap in heap_at.values()]
    ticks = [4**power for power in range(math.floor(min(powers)), math.floor(max(powers)) + 2)]
    x, y = _log_scale(list(heap_at), 130, WIDTH - 70), _log_scale(ticks, 160, TOP)

    title = "Peak heap against input size"
    parts = [_text(12, 20, title, fill=FAINT)]
    for heap in ticks:
        parts.append(f'<path d="M84 {y(heap):.1f}H{WIDTH - 16}" stroke="{GRID}"/>')
        parts.append(_text(78, y(heap) + 4, _round_text(heap), "end", FAINT))
    parts += (_text(x(size), 180, result.size_text(size), "middle", FAINT) for size in heap_at)
    parts += _line([(x(size), y(heap)) for size, heap in heap_at.items()], FIRST, name)
    return Panel(title, 192, parts)


def _log_scale(ticks: list[int], start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (end - start) * math.log(value / ticks[0], ticks[-1] / ticks[0])


def _round_text(size: float) -> str:
    return f"{size / 2**20:,.0f} MiB" if size >= 2**20 else memory_text(size)


def _limit_line(path: str) -> str:
    return f'<path d="{path}" stroke="{LIMIT}" stroke-width="1.5" stroke-dasharray="4 3"/>'


def _line(points: Sequence[tuple[float, float]], colour: str, name: str) -> list[str]:
    """A dot marks the end."""
    corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return [
        f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="2" '
        f'stroke-linejoin="round"><title>{escape(name)}</title></polyline>',
        f'<circle cx="{points[-1][0]:.1f}" cy="{points[-1][1]:.1f}" r="3" fill="{colour}"/>',
    ]


def _text(
    x: float,
    y: float,
    text: str,
    anchor: str = "start",
    fill: str = INK,
    size: int = 13,
    weight: int = 400,
    halo: bool = False,
) -> str:
    """A halo keeps it readable over a line."""
    outline = ' stroke="#fff" stroke-width="4" paint-order="stroke"' if halo else ""
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{fill}" font-size="{size}" '
        f'font-weight="{weight}"{outline}>{escape(text)}</text>'
    )


def _svg(title: str, width: int, height: int, parts: Iterable[str]) -> str:
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" role="img" font-family="Helvetica, Arial, sans-serif">'
    )
    paper = f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>'
    return "\n".join((opening, f"<title>{escape(title)}</title>", paper, *parts, "</svg>\n"))
