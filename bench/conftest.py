"""Makes each case of each scenario a test, under `--benchmark-only` alone."""

import argparse
from dataclasses import replace
from pathlib import Path

import pytest

from bench.harness.options import allow_bytecode, parse_size
from bench.harness.scenario import Scenario

HERE = Path(__file__).parent
PASSES = ("time", "rss", "heap", "growth")
_memory_seen = set()


def parse_passes(text):
    passes = frozenset(text.split(",")) | {"time"}
    if not passes <= set(PASSES):
        raise argparse.ArgumentTypeError(f"expected some of {','.join(PASSES)}, not {text!r}")
    return passes


def pytest_addoption(parser):
    add = parser.getgroup("benchkit").addoption
    add("--bench-size", type=parse_size, default="2MB", help="of each input (default: 2MB)")
    add(
        "--bench-passes",
        type=parse_passes,
        default=",".join(PASSES),
        help=f"what to measure (default: {','.join(PASSES)})",
    )
    add("--bench-peers", default="", help="the only peers to run, with commas between")
    add("--bench-all", action="store_true", help="also run the scenarios that are slow to set up")


def pytest_configure(config):
    if config.getoption("benchmark_only", False):
        allow_bytecode()
        # pytest-benchmark's own table would rank unrelated jobs against each other.
        config.option.benchmark_quiet = True
        if config.args_source == pytest.Config.ArgsSource.TESTPATHS:
            config.args = [str(HERE)]


@pytest.hookimpl(optionalhook=True)
def pytest_benchmark_update_machine_info(machine_info):
    machine_info["node"] = ""


def pytest_collect_file(file_path, parent):
    is_scenario = file_path.parent == HERE / "scenarios" and file_path.suffix == ".py"
    wanted = is_scenario and parent.config.getoption("benchmark_only", False)
    # pytest itself collects a file that is named on the command line.
    if wanted and file_path.stem != "__init__" and not parent.session.isinitpath(file_path):
        return pytest.Module.from_parent(parent, path=file_path)
    return None


def pytest_pycollect_makeitem(collector, obj):
    if not isinstance(obj, Scenario):
        return None
    options = collector.config.option
    if not options.benchmark_only or not (obj.by_default or options.bench_all):
        return []
    return [
        pytest.Function.from_parent(
            collector, name=f"{obj.name}[{case}]" if case else obj.name, callobj=as_test(obj, case)
        )
        for case in obj.cases
    ]


def as_test(scenario, case):
    def test(benchkit, pytestconfig):
        from bench.harness.runner import Plan, run

        options = pytestconfig.option
        peers = frozenset(filter(None, options.bench_peers.split(",")))
        plan = Plan(options.bench_size, options.bench_passes, peers, bool(options.bench_report))
        if scenario.memory == "none" or (scenario.memory == "first" and scenario in _memory_seen):
            plan = replace(plan, passes=frozenset({"time"}))
        _memory_seen.add(scenario)
        run(benchkit, scenario, case, plan)

    return test
