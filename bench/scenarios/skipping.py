"""One value that is nearly the whole file, and is not wanted."""

import json
from collections import deque
from functools import partial

import streamparse as sp
from bench.harness.scenario import GB, MiB, Scenario
from bench.inputs.awkward import one_huge
from bench.peers.records import c_ijson

skip = Scenario(
    "huge-skip",
    "The small value that follows a huge one.",
    {part: partial(one_huge, part) for part in ("string", "subtree", "whitespace")},
    size=GB,
)


@skip.contender("streamparse", flat=True, budget={"extra_rss": 4 * MiB})
def streamed(path):
    return sp.first(path, "$.items[1]")


@skip.contender("ijson")
def with_ijson(path):
    """Events, because prefixes have no indexes and `items` would build the subtree."""
    with open(path, "rb") as file:
        (_, last), _, _ = deque(c_ijson().basic_parse(file, use_float=True), maxlen=3)
    return last


@skip.contender("json.load", gc_off=True)
def with_json(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)["items"][1]
