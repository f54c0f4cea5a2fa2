"""A program written for ijson, with only its import changed."""

from functools import partial

from bench.harness.scenario import Scenario
from bench.inputs.flat import ROWS
from bench.inputs.kubernetes import PODS
from bench.peers import records


def ours(file, use_float):
    import streamparse.ijson

    return records.with_ijson(file, streamparse.ijson, use_float)


def scenario(name, about, use_float):
    both = Scenario(name, about, records.CASES, memory="first")
    both.contender("streamparse.ijson", flat=True)(partial(ours, use_float=use_float))
    both.contender("ijson", mean_target=2)(partial(records.with_ijson, use_float=use_float))
    return both


floats = scenario("ijson-floats", "ijson's items and kvitems, with use_float=True.", True)
decimals = scenario(
    "ijson-decimals", "ijson's items and kvitems, with its default Decimals.", False
)


DEEP_PREFIXES = {
    "field": (PODS, "items", "items.item.metadata.name"),
    "nested-array": (PODS, "items", "items.item.spec.containers.item"),
    "nested-pairs": (PODS, "kvitems", "items.item.metadata.labels"),
    "all-pairs": (ROWS, "kvitems", "rows.item"),
}


def deep_job(document, function, prefix, size):
    return document.file(size), function, prefix


deep = Scenario(
    "ijson-prefixes",
    "Prefixes that go on inside each record.",
    {case: partial(deep_job, *job) for case, job in DEEP_PREFIXES.items()},
    size_of=lambda job: job[0].stat().st_size,
    memory="first",
)


def run(ijson, path, function, prefix):
    return records.keeping_open(path, lambda file: getattr(ijson, function)(file, prefix))


@deep.contender("streamparse.ijson", flat=True)
def deep_ours(job):
    import streamparse.ijson

    return run(streamparse.ijson, *job)


@deep.contender("ijson")
def deep_theirs(job):
    return run(records.c_ijson(), *job)
