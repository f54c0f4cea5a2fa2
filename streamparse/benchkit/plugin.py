"""The pytest plugin. Every pytest run loads it, so it imports the kit only once a test uses it."""

import pickle
import textwrap
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from streamparse._support.extras import needs_extra

if TYPE_CHECKING:
    from streamparse.benchkit.changes import Baseline, Comparison
    from streamparse.benchkit.fixture import Kit
    from streamparse.benchkit.results import Result


def pytest_addoption(parser: Any) -> None:
    add = parser.getgroup("benchkit", "time and peak memory (streamparse.benchkit)").addoption
    add("--bench-rounds", type=int, metavar="N", help="timed rounds (default: 3)")
    add(
        "--bench-report",
        type=Path,
        metavar="DIR",
        help="write index.html, summary.md, charts and flamegraphs to this folder",
    )
    add(
        "--bench-compare",
        type=Path,
        metavar="FILE",
        help="show what changed since the run that --benchmark-json or --benchmark-save wrote",
    )
    add(
        "--bench-fail",
        metavar="LIMITS",
        help="fail if a figure rose by more than its limit since that run: heap:10%%,rss:10%%",
    )


def pytest_configure(config: Any) -> None:
    options = config.option
    if options.bench_fail is not None and not options.bench_compare:
        raise pytest.UsageError("--bench-fail needs --bench-compare=FILE, the run to compare with")
    if hasattr(options, "benchmark_only"):
        config.pluginmanager.register(Collector(config))
    elif options.bench_compare:
        raise pytest.UsageError("--bench-compare needs pytest-benchmark, which is not loaded")
    else:
        config.pluginmanager.register(WithoutBenchmark())


class WithoutBenchmark:
    @pytest.fixture
    def benchkit(self) -> None:
        """Time and peak memory. Needs pytest-benchmark, which is not loaded."""
        with needs_extra("bench"):
            import pytest_benchmark  # noqa: F401
        pytest.fail("the fixture benchkit needs pytest-benchmark, which is switched off")


class Collector:
    """Gathers each test's figures, and ends the run with their tables."""

    def __init__(self, config: Any) -> None:
        self._config = config
        self._results: list[Result] = []
        self._baseline: Baseline | None = None
        self._limits: dict[str, float] = {}
        self._comparison: Comparison | None = None
        self._index: Path | None = None
        if config.option.bench_compare:
            self._load_baseline()

    def _load_baseline(self) -> None:
        """Before the run, so that a mistake costs no time, and the run may save over the file."""
        from streamparse.benchkit.changes import parse_limits, read_baseline

        options = self._config.option
        try:
            self._limits = {} if options.bench_fail is None else parse_limits(options.bench_fail)
        except ValueError as error:
            raise pytest.UsageError(f"--bench-fail: {error}") from None
        try:
            self._baseline = read_baseline(
                self._config.invocation_params.dir / options.bench_compare
            )
        except (OSError, ValueError) as error:
            raise pytest.UsageError(
                f"--bench-compare: {options.bench_compare} is not a file that --benchmark-json or "
                f"--benchmark-save wrote: {error}"
            ) from None

    @pytest.fixture
    def benchkit(self, benchmark: Any, request: Any, tmp_path_factory: Any) -> Iterator["Kit"]:
        """Time and peak memory: .measure, .compare, .growth and .find_leaks."""
        from streamparse.benchkit.fixture import Kit
        from streamparse.benchkit.results import Result

        options = request.config.option
        scenario, _, case = request.node.name.partition("[")
        result = Result(scenario, case.removesuffix("]"), test_id=request.node.nodeid)
        captures = tmp_path_factory.mktemp("captures") if options.bench_report else None
        kit = Kit(benchmark, result, options.bench_rounds, captures)
        yield kit
        filled = [each for each in kit.results if each.entries or each.notes]
        benchmark.extra_info["benchkit"] = [each.as_json() for each in filled]
        self._results += filled

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Take the results of a worker of pytest-xdist."""
        if sent := getattr(node, "workeroutput", {}).get("benchkit"):
            self._results += pickle.loads(sent)
            self._results.sort(key=lambda result: result.test_id)

    @pytest.hookimpl(wrapper=True, optionalhook=True)
    def pytest_benchmark_group_stats(self, benchmarks: list[Any]) -> Generator[None, Any, Any]:
        """Keep the kit's tests out of pytest-benchmark's table, which ranks unrelated jobs."""
        options = self._config.option
        if not (options.benchmark_compare or options.benchmark_histogram):
            benchmarks[:] = [b for b in benchmarks if "benchkit" not in b.get("extra_info", ())]
        return (yield)

    @pytest.hookimpl(tryfirst=True)  # Before pytest may remove the captures.
    def pytest_sessionfinish(self, session: Any) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput["benchkit"] = pickle.dumps(self._results)
            return
        if self._baseline is not None:
            from streamparse.benchkit.changes import compare_runs

            self._comparison = compare_runs(self._baseline, self._results, self._limits)
            if self._comparison.failures() and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if self._results and (folder := self._config.option.bench_report):
            from streamparse.benchkit.report import write_report

            folder = self._config.invocation_params.dir / folder
            self._index = write_report(self._results, folder, self._comparison)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not (self._results or self._comparison):
            return
        from streamparse.benchkit import tables

        terminalreporter.section("time and peak memory")
        terminalreporter.line(textwrap.fill(tables.LEGEND, 100))
        # A terminal shows the end of the output, so that is where the summaries go.
        for table in (
            *tables.details(self._results),
            *tables.summaries(self._results, self._comparison),
        ):
            terminalreporter.line(f"\n{table.title}", bold=True)
            for line in tables.as_text(table):
                terminalreporter.line(line, yellow="MISSED" in line, red="FAILED" in line)
        if self._index:
            terminalreporter.line(f"\nCharts and flamegraphs: {self._index}")
