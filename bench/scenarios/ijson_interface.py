"""A program written for ijson, with only its import changed."""

from functools import partial

from bench import records
from bench.scenario import Scenario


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
