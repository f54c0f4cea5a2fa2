"""The pytest plugin. Every pytest run loads it, so it imports the kit only once a test uses it."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from streamparse._support.extras import needs_extra

if TYPE_CHECKING:
    from streamparse.benchkit.fixture import Kit
    from streamparse.benchkit.results import Result


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("benchkit", "time and peak memory (streamparse.benchkit)")
    group.addoption("--bench-rounds", type=int, metavar="N", help="timed rounds (default: 3)")
    group.addoption(
        "--bench-report",
        type=Path,
        metavar="DIR",
        help="write index.html, summary.md, charts and flamegraphs to this folder",
    )


def pytest_configure(config: Any) -> None:
    installed = hasattr(config.option, "benchmark_only")
    config.pluginmanager.register(Collector() if installed else WithoutBenchmark())


class WithoutBenchmark:
    @pytest.fixture
    def benchkit(self) -> None:
        """Time and peak memory. Needs pytest-benchmark, which is not loaded."""
        with needs_extra("bench"):
            import pytest_benchmark  # noqa: F401
        pytest.fail("the fixture benchkit needs pytest-benchmark, which is switched off")


class Collector:
    """Gathers each test's figures, and ends the run with their tables."""

    def __init__(self) -> None:
        self.results: list[Result] = []
        self.index: Path | None = None

    @pytest.fixture
    def benchkit(self, benchmark: Any, request: Any, tmp_path_factory: Any) -> Iterator["Kit"]:
        """Time and peak memory: .measure, .compare, .growth and .find_leaks."""
        from streamparse.benchkit.fixture import Kit
        from streamparse.benchkit.results import Result

        options = request.config.option
        scenario, _, case = request.node.name.partition("[")
        result = Result(scenario, case.removesuffix("]"))
        captures = tmp_path_factory.mktemp("captures") if options.bench_report else None
        kit = Kit(benchmark, result, options.bench_rounds, captures)
        yield kit
        filled = [each for each in kit.results if each.entries or each.notes]
        benchmark.extra_info["benchkit"] = [each.as_json() for each in filled]
        self.results += filled

    @pytest.hookimpl(tryfirst=True)  # Before pytest may remove the captures.
    def pytest_sessionfinish(self, session: Any) -> None:
        if self.results and (folder := session.config.option.bench_report):
            from streamparse.benchkit.report import write_report

            self.index = write_report(self.results, session.config.invocation_params.dir / folder)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self.results:
            return
        from streamparse.benchkit.tables import LEGEND, all_tables, as_text

        terminalreporter.section("time and peak memory")
        terminalreporter.line(textwrap.fill(LEGEND, 100))
        for table in all_tables(self.results):
            terminalreporter.line(f"\n{table.title}", bold=True)
            for line in as_text(table):
                terminalreporter.line(line, yellow="MISSED" in line)
        if self.index:
            terminalreporter.line(f"\nCharts and flamegraphs: {self.index}")
