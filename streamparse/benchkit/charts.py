"""Results as SVG charts. They carry their own colours, so they read the same on any page."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from html import escape
from itertools import chain, cycle

from streamparse.benchkit.results import Result
from streamparse.benchkit.units import memory_text, ratio_text, time_text

WIDTH = 880
INK, FAINT, GRID = "#1f2328", "#59636e", "#e4e8ec"
FIRST, OTHER = "#0b62d6", "#aab3bd"
# Mostly Okabe and Ito's colours, which readers with colour blindness can tell apart.
LINES = ("#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#59636e", "#000000")
ROW = 26


def bar_chart(result: Result) -> str:
    """Time on the left and peak RSS on the right, with a bar for each contender."""
    rss = {name: memory.peak_rss for name, memory in result.memories().items()}
    times = result.times()
    names = [name for name in times if name in rss or not rss]
    left = 42 + 7.2 * min(max(map(len, names)), 40)
    clock = "CPU time" if result.clock == "cpu" else "Wall time"
    panels: list[tuple[str, Mapping[str, float], Callable[[float], str]]]
    panels = [(clock, times, time_text)]
    if rss:
        panels.append(("Peak RSS", rss, memory_text))
    width = (WIDTH - left) / len(panels)

    size = f" ({result.size_text(result.size)})" if result.size else ""
    about = result.about.removesuffix(".") if 0 < len(result.about) < 100 else result.title
    parts = [_text(16, 26, about + size, size=15, weight=600)]
    for row, name in enumerate(names):
        parts.append(_text(left - 12, 79 + row * ROW, name, "end", weight=400 if row else 600))
    for column, (heading, values, spell) in enumerate(panels):
        x = left + column * width
        parts.append(_text(x, 54, f"{heading} (less is better)", fill=FAINT))
        parts += _bars(x, width - 140, [values[name] for name in names], spell)
    return _svg(result.title + ": time and peak memory", 76 + len(names) * ROW, parts)


def _bars(
    x: float, room: float, values: list[float], spell: Callable[[float], str]
) -> Iterator[str]:
    for row, value in enumerate(values):
        y, length = 66 + row * ROW, max(room * value / max(values), 1.5)
        yield (
            f'<rect x="{x:.1f}" y="{y}" width="{length:.1f}" height="18" rx="2" '
            f'fill="{OTHER if row else FIRST}"/>'
        )
        label = spell(value) + (f" · {ratio_text(value / values[0])}" if row else "")
        yield _text(x + length + 6, y + 13, label, weight=400 if row else 600)


def growth_chart(result: Result) -> str | None:
    """Peak heap against input size, both logarithmic: a stream is level, and loading is a slope."""
    series = {}
    for name, entry in result.entries.items():
        points = [(size, m.peak_heap) for size, m in sorted(entry.memory.items()) if m.peak_heap]
        if len(points) > 1:
            series[name] = points
    if not series:
        return None
    sizes = sorted({size for points in series.values() for size, _ in points})
    powers = [math.log(heap, 4) for points in series.values() for _, heap in points]
    heaps = [4**power for power in range(math.floor(min(powers)), math.floor(max(powers)) + 2)]
    x, y = _log_scale(sizes, 110, 600), _log_scale(heaps, 260, 50)

    parts = [_text(16, 26, "Peak heap against input size", size=15, weight=600)]
    for heap in heaps:
        parts.append(f'<path d="M96 {y(heap):.1f}H614" stroke="{GRID}"/>')
        parts.append(_text(88, y(heap) + 4, memory_text(heap).replace(".0 ", " "), "end", FAINT))
    parts += (_text(x(size), 282, result.size_text(size), "middle", FAINT) for size in sizes)
    colours = dict(zip(series, chain([FIRST], cycle(LINES)), strict=False))
    for row, name in enumerate(sorted(series, key=lambda name: -series[name][0][1])):
        colour = colours[name]
        line = " ".join(f"{x(size):.1f},{y(heap):.1f}" for size, heap in series[name])
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += (_dot(x(size), y(heap), colour) for size, heap in series[name])
        parts += (_dot(644, 56 + 20 * row, colour), _text(656, 60 + 20 * row, name))
    return _svg(result.title + ": peak heap against input size", 298, parts)


def _log_scale(ticks: list[int], start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (end - start) * math.log(value / ticks[0], ticks[-1] / ticks[0])


def _dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{colour}"/>'


def _text(
    x: float,
    y: float,
    text: str,
    anchor: str = "start",
    fill: str = INK,
    size: int = 13,
    weight: int = 400,
) -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{fill}" font-size="{size}" '
        f'font-weight="{weight}">{escape(text)}</text>'
    )


def _svg(title: str, height: int, parts: Iterable[str]) -> str:
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        f'height="{height}" role="img" font-family="system-ui, Helvetica, Arial, sans-serif">'
    )
    paper = f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>'
    return "\n".join((opening, f"<title>{escape(title)}</title>", paper, *parts, "</svg>\n"))
