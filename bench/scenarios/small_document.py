"""The cost of one call: a document of 1 KB, read again and again."""

import json
from functools import partial

import streamparse as sp
from bench.harness.scenario import FIXED, Scenario
from bench.inputs.flat import LOGS, ROWS
from bench.peers.records import c_ijson

CALLS = 1000


def one_kilobyte(document, _size):
    return document.file(1000).read_bytes(), document.container


small = Scenario(
    "small-document",
    f"{CALLS:,} calls, each for every record in 1 KB of bytes.",
    {"rows": partial(one_kilobyte, ROWS), "logs": partial(one_kilobyte, LOGS)},
    size=FIXED,
    size_of=lambda document: CALLS * len(document[0]),
    memory="first",
)


@small.contender("streamparse")
def streamed(document):
    data, path = document[0], f"$.{document[1]}[*]"
    return (list(sp.items(data, path)) for _ in range(CALLS))


@small.contender("ijson", target=1)
def with_ijson(document):
    items, data, prefix = c_ijson().items, document[0], f"{document[1]}.item"
    return (list(items(data, prefix, use_float=True)) for _ in range(CALLS))


@small.contender("json.loads")
def with_json(document):
    data, name = document
    return (json.loads(data)[name] for _ in range(CALLS))
