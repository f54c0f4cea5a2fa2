"""Every interface, on inputs that nothing was tuned to. Run it at 1KB, 1MB and 100MB."""

from functools import partial

from bench.harness.scenario import KB, Scenario
from bench.inputs.cache import cached
from bench.inputs.varied import VARIED, varied_file
from bench.peers.interfaces import INTERFACES, Input


def served(name, size):
    from isal import igzip

    from tests.servers.loopback import serve

    path = varied_file(name, size)
    gzipped = cached(
        f"{path.stem.replace('.', '-')}.json.gz", lambda: [igzip.compress(path.read_bytes())]
    )
    with serve({"/data.json": path}) as server:
        yield Input(path, gzipped, server.url("/data.json"))


def survey_of(number, name, interface):
    # Each starts at another input, so that a few cases of each (--bench-cases) cover them all.
    inputs, start = list(VARIED), 3 * number % len(VARIED)
    scenario = Scenario(
        f"survey-{name}",
        interface.about,
        {case: partial(served, case) for case in inputs[start:] + inputs[:start]},
        answer=interface.answer,
        size_of=lambda source: source.path.stat().st_size,
        repeat_to=0 if interface.is_command else 50 * KB,
        memory="none",
        needs=interface.needs,
    )
    scenario.contender("streamparse")(interface.ours)
    for peer, function in interface.rivals.items():
        scenario.contender(peer, target=2, gc_off=peer == "json.load")(function)
    for peer, function in interface.loaders.items():
        scenario.contender(peer, gc_off=not interface.is_command)(function)
    return scenario


surveys = [survey_of(number, *each) for number, each in enumerate(INTERFACES.items())]
