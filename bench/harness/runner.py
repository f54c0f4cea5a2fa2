"""Running one case of a scenario: its time, its memory, and the gates on memory."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bench.harness.needs import missing
from bench.harness.scenario import FIXED, MB, Contender, Scenario
from streamparse.benchkit import OverBudget
from streamparse.benchkit.figures import SLACK
from streamparse.benchkit.fixture import Kit, bytes_in
from streamparse.benchkit.jobs import Job
from streamparse.benchkit.results import Result

SMALL = 2 * MB


@dataclass(frozen=True)
class Plan:
    size: int | str | None
    """Bytes, "full" for each scenario's own size, or None: full for an incident, and else small."""
    passes: frozenset[str]
    peers: frozenset[str]
    """The peers to run, or none for all of them."""
    rounds: int | None

    def size_for(self, scenario: Scenario) -> int:
        asked = self.size or ("full" if scenario.incident else SMALL)
        if asked == "full" or scenario.size == FIXED:
            return scenario.size
        return max(int(asked * scenario.scale), scenario.at_least)


def run(kit: Kit, scenario: Scenario, case: str, plan: Plan) -> None:
    result, size = kit.result, plan.size_for(scenario)
    contenders = _contenders(scenario, plan, result)
    result.about, result.clock = scenario.about, scenario.clock
    result.rivals = {c.name for c in contenders if c.target}
    result.unguarded = {c.name for c in contenders[1:] if not (c.flat or c.budget)}
    if size == scenario.size:
        _set_targets(result, scenario, contenders)

    def measure(contender: Contender, value: Any, other_size: int | None = None) -> None:
        heap = "heap" in plan.passes and _traces_heap(scenario, contender)
        kit.memory(_job(contender, value), other_size, heap=heap)

    with _input(scenario, case, size) as (value, result.size):
        calls = max(scenario.repeat_to // max(result.size, 1), 1)
        kit.time(
            [_job(contender, value)._replace(calls=calls) for contender in contenders],
            scenario.answer,
            rounds=plan.rounds or scenario.rounds or (1 if scenario.incident else None),
            gc_off=[contender.name for contender in contenders if contender.gc_off],
        )
        if plan.passes == {"time"}:
            return
        contenders = [contender for contender in contenders if not contender.time_only]
        for contender in contenders:
            measure(contender, value)

    flat = [contender for contender in contenders if contender.flat and "growth" in plan.passes]
    if flat:
        # On a megabyte or so a stream's buffers are not yet full, so a small input is gated
        # against a larger one.
        other_size = size * 10 if size < 20 * MB else size // 10
        with _input(scenario, case, other_size) as (value, actual_size):
            for contender in flat if actual_size != result.size else ():
                measure(contender, value, actual_size)

    for contender in contenders:
        _check_gates(result, contender, flat=contender in flat)
    if result.incident and result.incident.limit:
        result.memories()[contenders[0].name].assert_within(rss=result.incident.limit)
    if scenario.check:
        scenario.check(result)


def _contenders(scenario: Scenario, plan: Plan, result: Result) -> list[Contender]:
    ours, *peers = scenario.contenders
    chosen = [ours]
    for peer in peers:
        if plan.peers and peer.name not in plan.peers:
            continue
        if absent := missing(peer.needs):
            result.notes.append(f"{peer.name} is left out, as it needs {absent}.")
        else:
            chosen.append(peer)
    return chosen


def _set_targets(result: Result, scenario: Scenario, contenders: list[Contender]) -> None:
    result.incident = scenario.incident
    result.targets = {c.name: c.target for c in contenders if c.target}
    result.mean_targets = {c.name: c.mean_target for c in contenders if c.mean_target}
    result.rss_targets = {c.name: c.rss_target for c in contenders if c.rss_target}


def _traces_heap(scenario: Scenario, contender: Contender) -> bool:
    """Tracing is slow at full size, and an incident shows only two flamegraphs."""
    if not scenario.incident or contender.flat or "heap" in contender.budget:
        return True
    return contender.name in (scenario.contenders[0].name, scenario.incident.before)


def _check_gates(result: Result, contender: Contender, flat: bool) -> None:
    entry = result.entry(contender.name)
    try:
        entry.memory[result.size].assert_within(**contender.budget)
        if flat:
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
