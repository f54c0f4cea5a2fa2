"""The report folder: index.html, summary.md, and each result's charts and flamegraphs."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path

import jinja2

from streamparse.benchkit import tables
from streamparse.benchkit.charts import bar_chart, growth_chart
from streamparse.benchkit.flamegraphs import write_flamegraph
from streamparse.benchkit.results import Result

PACKAGES = ("streamparse-json", "msgspec", "orjson", "ijson", "json-stream", "memray")


def write_report(results: Sequence[Result], folder: Path) -> Path:
    """Write the report, over any earlier one, and return the path of its index."""
    folder.mkdir(parents=True, exist_ok=True)
    scenarios = tables.by_scenario(results)
    places = iter(file_names(case.title for cases in scenarios.values() for case in cases))
    sections = [
        {
            "name": name,
            "about": cases[0].about,
            "overview": tables.overview_table(cases),
            "cases": [_write_case(case, folder, next(places)) for case in cases],
        }
        for name, cases in scenarios.items()
    ]
    setting = describe_setting()
    template = resources.files(__package__).joinpath("index.html.jinja").read_text("utf-8")
    page = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(
        template
    )
    index = folder / "index.html"
    index.write_text(page.render(sections=sections, setting=setting, legend=tables.LEGEND), "utf-8")
    summary = (
        f"{setting}\n",
        f"{tables.LEGEND}\n",
        *map(tables.as_markdown, tables.all_tables(results)),
    )
    (folder / "summary.md").write_text("\n".join(summary), "utf-8")
    return index


def _write_case(result: Result, folder: Path, place: str) -> dict[str, object]:
    charts, flamegraphs = {}, {}
    if result.memories():
        (folder / place).mkdir(exist_ok=True)
        charts[f"{place}/chart.svg"] = bar_chart(result)
    if growth := growth_chart(result):
        charts[f"{place}/growth.svg"] = growth
    for path, chart in charts.items():
        (folder / path).write_text(chart, "utf-8")
    for (name, entry), stem in zip(result.entries.items(), file_names(result.entries), strict=True):
        if entry.capture:
            flamegraphs[name] = f"{place}/{stem}.html"
            write_flamegraph(entry.capture, folder / flamegraphs[name], folder / "_scripts")
    return {"table": tables.result_table(result), "charts": charts, "flamegraphs": flamegraphs}


def file_names(titles: Iterable[str]) -> list[str]:
    """A different plain name for each title, whatever characters a test's id may hold."""
    names: list[str] = []
    for title in titles:
        name = "-".join(re.findall("[a-z0-9]+", title.lower()))[:100] or "unnamed"
        names.append(f"{name}_{len(names)}" if name in names else name)
    return names


def describe_setting() -> str:
    """The hardware and the versions, without which figures cannot be compared."""
    processor = platform.machine()
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = model[1]
    versions = [f"{platform.python_implementation()} {platform.python_version()}"]
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}; {', '.join(versions)}."
