"""Running one case of a scenario: its time, its memory, and the gates on memory."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bench.harness.scenario import MB, Contender, Scenario
from streamparse.benchkit import OverBudget
from streamparse.benchkit.figures import SLACK
from streamparse.benchkit.fixture import Kit, bytes_in
from streamparse.benchkit.jobs import Job
from streamparse.benchkit.results import Result


@dataclass(frozen=True)
class Plan:
    size: int
    passes: frozenset[str]
    peers: frozenset[str]
    """The peers to run, or none for all of them."""
    charts: bool


def run(kit: Kit, scenario: Scenario, case: str, plan: Plan) -> None:
    ours, *peers = scenario.contenders
    contenders = [ours, *(p for p in peers if p.name in plan.peers or not plan.peers)]
    size, heap = max(int(plan.size * scenario.scale), scenario.at_least), "heap" in plan.passes
    result = kit.result
    result.about, result.clock = scenario.about, scenario.clock
    result.targets = {c.name: c.target for c in contenders if c.target}
    result.mean_targets = {c.name: c.mean_target for c in contenders if c.mean_target}

    with _input(scenario, case, size) as (value, result.size):
        kit.time([_job(contender, value) for contender in contenders], scenario.answer)
        if plan.passes == {"time"}:
            return
        contenders = [contender for contender in contenders if not contender.time_only]
        for contender in contenders:
            kit.memory(_job(contender, value), heap=heap)

    if "growth" in plan.passes:
        for other_size, chosen in _other_sizes(size, contenders, plan.charts).items():
            with _input(scenario, case, other_size) as (value, actual_size):
                for contender in chosen if actual_size != result.size else ():
                    kit.memory(_job(contender, value), actual_size, heap=heap)

    for contender in contenders:
        _check_gates(result, contender, growth="growth" in plan.passes)
    if scenario.check:
        scenario.check(result)


def _other_sizes(
    size: int, contenders: list[Contender], charts: bool
) -> dict[int, list[Contender]]:
    """Where else to measure whom.

    On a megabyte or so a stream's buffers are not yet full, so a small input is gated against a
    larger one.
    """
    flat = [contender for contender in contenders if contender.flat]
    small = size < 20 * MB
    sizes = {
        size // 10: contenders if charts else [] if small else flat,
        size * 10: flat if small else [],
    }
    return {other: chosen for other, chosen in sizes.items() if chosen}


def _check_gates(result: Result, contender: Contender, growth: bool) -> None:
    entry = result.entry(contender.name)
    try:
        entry.memory[result.size].assert_within(**contender.budget)
        if contender.flat and growth:
            assert entry.growth, "memory cannot be shown to be flat: the input has only one size"
            entry.growth.assert_flat(SLACK if contender.slack is None else contender.slack)
    except OverBudget as error:
        raise OverBudget(f"{contender.name}: {error}") from None


@contextmanager
def _input(scenario: Scenario, case: str, size: int) -> Iterator[tuple[Any, int]]:
    """A case's input and its true size. A generator is a set-up and a tear-down around `yield`."""
    made = scenario.cases[case](size)
    values = made if inspect.isgenerator(made) else (value for value in [made])
    with contextmanager(lambda: values)() as value:
        parts = value if isinstance(value, tuple) else (value,)
        yield value, scenario.size_of(value) if scenario.size_of else bytes_in(*parts) or size


def _job(contender: Contender, value: Any) -> Job:
    argument = _Prepared(contender.prepare, value) if contender.prepare else value
    return Job(contender.name, contender.function, (argument,))


@dataclass
class _Prepared:
    """Arrives in the measured process as `prepare(value)`, before any clock starts."""

    prepare: Callable[[Any], Any]
    value: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return self.prepare, (self.value,)
