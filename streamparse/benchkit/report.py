"""The report folder: index.html, summary.md, and each result's charts and flamegraphs."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path

import jinja2

from streamparse.benchkit import charts, tables
from streamparse.benchkit.changes import Comparison
from streamparse.benchkit.flamegraphs import Flamegraph, Frame
from streamparse.benchkit.results import Result
from streamparse.benchkit.units import memory_text

PACKAGES = ("streamparse-json", "msgspec", "orjson", "ijson", "json-stream", "memray")


def write_report(results: Sequence[Result], folder: Path, comparison: Comparison | None) -> Path:
    """Write the report, over any earlier one, and return the path of its index."""
    folder.mkdir(parents=True, exist_ok=True)
    setting, incidents = describe_setting(), tables.incidents(results)
    others = [result for result in results if result not in incidents]
    places = dict(zip(results, file_names(result.title for result in results), strict=True))
    sections = [
        {
            "name": name,
            "about": cases[0].about,
            "overview": tables.overview_table(cases),
            "cases": [_write_case(case, folder, places[case]) for case in cases],
        }
        for name, cases in tables.by_scenario(others).items()
    ]
    page = _template().render(
        incident_table=tables.incident_table(results),
        incidents=[_write_case(case, folder, places[case], is_incident=True) for case in incidents],
        changes=tables.changes_table(comparison),
        failed=comparison and comparison.failures(),
        lowest=tables.lowest_table(results),
        sections=sections,
        setting=setting,
        legend=tables.LEGEND,
    )
    if incidents:
        (folder / "incidents.svg").write_text(charts.incidents_chart(incidents), "utf-8")
    all_tables = (*tables.summaries(results, comparison), *tables.details(results))
    summary = (*map(tables.as_markdown, all_tables), f"{tables.LEGEND}\n", f"{setting}\n")
    (folder / "summary.md").write_text("\n".join(summary), "utf-8")
    (folder / "index.html").write_text(page, "utf-8")
    return folder / "index.html"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["memory"] = memory_text
    source = resources.files(__package__).joinpath("index.html.jinja").read_text("utf-8")
    return environment.from_string(source)


def _write_case(
    result: Result, folder: Path, place: str, is_incident: bool = False
) -> dict[str, object]:
    """Write one result's charts and flamegraphs, and give what the page says of it."""
    panels = charts.incident_panels(result) if is_incident else charts.panels(result)
    if panels or any(entry.capture for entry in result.entries.values()):
        (folder / place).mkdir(exist_ok=True)
    chart_titles, flamegraphs = {}, {}
    trees: dict[str, Frame] = {}
    for panel, stem in zip(panels, file_names(panel.title for panel in panels), strict=True):
        chart_titles[f"{place}/{stem}.svg"] = panel.title
        (folder / place / f"{stem}.svg").write_text(panel.svg(), "utf-8")
    for (name, entry), stem in zip(result.entries.items(), file_names(result.entries), strict=True):
        if entry.capture:
            flamegraphs[name], flamegraph = f"{place}/{stem}.html", Flamegraph(entry.capture)
            flamegraph.write_page(folder / flamegraphs[name], folder / "_scripts")
            if result.incident and (not trees or name == result.incident.before):
                trees[name] = flamegraph.tree()
    size = result.size_text(result.size) if result.size else ""
    return {
        "label": ", ".join(filter(None, (result.case, size))),
        "about": result.about,
        "incident": result.incident,
        "table": tables.result_table(result),
        "charts": chart_titles,
        "flamegraphs": flamegraphs,
        "trees": trees,
    }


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
