"""The small member that comes after all the records."""

import json
from collections import deque
from functools import partial

import msgspec

import streamparse as sp
from bench.harness.scenario import MiB, Scenario
from bench.peers import records

late = Scenario(
    "late-section", "One small member at the end of the file.", records.CASES, memory="first"
)


def last_name(file):
    return next(iter(file.kind.document.after))


@late.contender("streamparse", flat=True, budget={"extra_rss": 4 * MiB})
def streamed(file):
    return sp.first(file.path, f"$.{last_name(file)}")


@late.contender("ijson", mean_target=9)
def with_ijson(file):
    return next(records.ijson_items(file.path, last_name(file)))


@late.contender("json-stream")
def with_json_stream(file):
    import json_stream

    with open(file.path, "rb") as stream:
        return json_stream.to_standard_types(json_stream.load(stream)[last_name(file)])


@late.contender("json.load", gc_off=True)
def with_json(file):
    with open(file.path, encoding="utf-8") as stream:
        return json.load(stream)[last_name(file)]


@late.contender("msgspec", gc_off=True)
def with_msgspec(file):
    document = msgspec.defstruct("Whole", [last_name(file)])
    return getattr(msgspec.json.decode(records.mapped(file.path), type=document), last_name(file))


@late.contender(
    "ceiling", prepare=partial(records.Runs.cut, 65536), mean_target=0.8, time_only=True
)
def cut_in_advance(runs):
    """Only the skipping is timed: the answer is the generator's."""
    deque(map(msgspec.json.Decoder(msgspec.Raw).decode, runs.runs), maxlen=0)
    return runs.records.kind.document.after[last_name(runs.records)]
