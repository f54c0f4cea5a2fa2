"""Makes each case of each scenario a test, under `--benchmark-only` alone."""

import argparse
from pathlib import Path

import pytest

from bench.harness.needs import missing, put_tools_on_path
from bench.harness.options import allow_bytecode, parse_size
from bench.harness.scenario import Scenario

HERE = Path(__file__).parent
PASSES = ("time", "rss", "heap", "growth")


def parse_passes(text):
    passes = frozenset(text.split(",")) | {"time"}
    if not passes <= set(PASSES):
        raise argparse.ArgumentTypeError(f"expected some of {','.join(PASSES)}, not {text!r}")
    return passes


def pytest_addoption(parser):
    add = parser.getgroup("benchkit").addoption
    add("--bench-all", action="store_true", help="run every scenario, not just the five incidents")
    add(
        "--bench-size",
        type=lambda text: text if text == "full" else parse_size(text),
        help="of each input, or `full` for the size that its targets were set for "
        "(default: full for the incidents, and 2MB for the rest)",
    )
    add(
        "--bench-passes",
        type=parse_passes,
        default=",".join(PASSES),
        help=f"what to measure (default: {','.join(PASSES)})",
    )
    add("--bench-cases", type=int, metavar="N", help="run only each scenario's first N cases")
    add("--bench-peers", default="", help="the only peers to run, with commas between")


def _benchmarking(config):
    return config.getoption("benchmark_only", False)


def pytest_configure(config):
    if _benchmarking(config):
        allow_bytecode()
        put_tools_on_path()
        if config.args_source == pytest.Config.ArgsSource.TESTPATHS:
            config.args = [str(HERE)]


@pytest.hookimpl(optionalhook=True)
def pytest_benchmark_update_machine_info(machine_info):
    machine_info["node"] = ""


def pytest_collect_file(file_path, parent):
    options, session, folder = parent.config.option, parent.session, file_path.parent
    wanted = folder == HERE / "incidents" or (
        folder == HERE / "scenarios" and (options.bench_all or session.isinitpath(folder))
    )
    is_module = file_path.suffix == ".py" and file_path.stem != "__init__"
    # pytest itself collects a file that is named on the command line.
    if _benchmarking(parent.config) and wanted and is_module and not session.isinitpath(file_path):
        return pytest.Module.from_parent(parent, path=file_path)
    return None


def pytest_pycollect_makeitem(collector, obj):
    scenarios = obj if isinstance(obj, list) else [obj]
    if not scenarios or not all(isinstance(each, Scenario) for each in scenarios):
        return None
    if not _benchmarking(collector.config):
        return []
    return [
        pytest.Function.from_parent(
            collector,
            name=f"{scenario.name}[{case}]" if case else scenario.name,
            callobj=as_test(scenario, case),
        )
        for scenario in scenarios
        for case in list(scenario.cases)[: collector.config.option.bench_cases]
    ]


def as_test(scenario, case):
    def test(benchkit, pytestconfig):
        from bench.harness.runner import Plan, run

        if absent := missing(scenario.needs):
            pytest.skip(f"needs {absent}")
        options = pytestconfig.option
        peers = frozenset(filter(None, options.bench_peers.split(",")))
        passes = options.bench_passes & passes_allowed(scenario, case)
        run(benchkit, scenario, case, Plan(options.bench_size, passes, peers, options.bench_rounds))

    return test


def passes_allowed(scenario, case):
    is_first = case == next(iter(scenario.cases))
    if scenario.memory == "none" or (scenario.memory == "first" and not is_first):
        return {"time"}
    return {"time", "rss", "growth"} if scenario.memory == "rss" else set(PASSES)
