"""Shapes that defeat the reader's guess at where a run of records ends."""

import json
from functools import partial

import streamparse as sp
from bench.harness.scenario import Scenario
from bench.inputs import awkward
from bench.peers.records import ijson_items


def same_for_all(document, size):
    return document.file(size), document.file(size)


def with_nan(size):
    """ijson cannot read NaN, so it gets a number of the same length there."""
    return awkward.readings_with_nan(size), awkward.READINGS.file(size)


def without_drift(items):
    return (
        item | {"drift": 0} if type(item) is dict and "drift" in item else item for item in items
    )


shapes = Scenario(
    "awkward-shapes",
    "Every record of a list in which boundaries are hard to find.",
    {
        "brackets-in-strings": partial(same_for_all, awkward.LOOKALIKES),
        "all-different": partial(same_for_all, awkward.ALL_DIFFERENT),
        "nan": with_nan,
        "tiny-scalars": partial(same_for_all, awkward.SCALARS),
        "deep-nesting": partial(same_for_all, awkward.NESTED),
    },
    answer=without_drift,
    size_of=lambda files: files[0].stat().st_size,
    memory="first",
)


@shapes.contender("streamparse", flat=True)
def streamed(files):
    return sp.items(files[0], "$.items[*]")


@shapes.contender("ijson", target=1)
def with_ijson(files):
    return ijson_items(files[1], "items.item")


@shapes.contender("json.load")
def with_json(files):
    with open(files[0], encoding="utf-8") as file:
        return json.load(file)["items"]
