"""JSON Lines, beside the loop that everyone writes for it."""

import json
from functools import partial

import msgspec

import streamparse as sp
from bench.harness.scenario import Scenario
from bench.peers.records import KINDS, Records, keeping_open, leaves


def lines_of(kind, size):
    return Records(KINDS[kind].document.lines(size), kind)


CASES = {kind: partial(lines_of, kind) for kind in ("logs", "geojson", "pods")}

whole = Scenario("json-lines", "Every line, as a dict.", CASES, memory="first")


@whole.contender("streamparse", flat=True)
def streamed(file):
    return sp.items(file.path, "$", multiple=True)


@whole.contender("json.loads", target=2)
def with_json(file):
    # Given bytes, json.loads would look for the encoding of each line.
    with open(file.path, encoding="utf-8") as lines:
        yield from map(json.loads, lines)


@whole.contender("orjson.loads")
def with_orjson(file):
    import orjson

    return keeping_open(file.path, partial(map, orjson.loads))


typed = Scenario(
    "typed-json-lines", "A few fields of every line.", CASES, answer=leaves, memory="first"
)


@typed.contender("streamparse", flat=True)
def streamed_fields(file):
    return sp.items(file.path, "$", multiple=True, type=file.kind.type)


@typed.contender("orjson.loads", target=2)
def fields_with_orjson(file):
    return file.few_fields(with_orjson(file))


@typed.contender("msgspec")
def fields_with_msgspec(file):
    return keeping_open(file.path, partial(map, msgspec.json.Decoder(file.kind.type).decode))
