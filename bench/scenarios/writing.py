"""Writing records, and reading, changing and writing them."""

import json
from functools import partial
from itertools import cycle, islice

import streamparse as sp
from bench.harness.scenario import MiB, Scenario, scratch
from bench.inputs.flat import LOGS, ROWS
from bench.inputs.kubernetes import PODS

DOCUMENTS = [ROWS, LOGS, PODS]
FLAT = {"flat": True, "budget": {"extra_rss": 4 * MiB}}


def written_records(path):
    (records,) = [value for value in json.loads(path.read_bytes()).values() if type(value) is list]
    return records


def records_in(document, holder, size):
    return document.file(size), document.container, holder


def load(job):
    path, container, holder = job
    return json.loads(path.read_bytes())[container], holder


writing = Scenario(
    "writing",
    "Records that are in memory, written to a file. We are given a list, or an iterator.",
    {
        f"{document.name}-{holder}": partial(records_in, document, holder)
        for document in DOCUMENTS
        for holder in ("list", "iterator")
    },
    answer=written_records,
    size_of=lambda job: job[0].stat().st_size,
    memory="first",
)


@writing.contender("streamparse", prepare=load, budget={"heap": 4 * MiB})
def dump(loaded):
    records, holder = loaded
    sp.dump({"items": iter(records) if holder == "iterator" else records}, scratch("out.json"))
    return scratch("out.json")


@writing.contender("json.dump", prepare=load, target=10)
def json_dump(loaded):
    with scratch("out.json").open("w") as file:
        json.dump({"items": loaded[0]}, file, separators=(",", ":"))
    return scratch("out.json")


@writing.contender("json.dumps", prepare=load, target=3)
def json_dumps(loaded):
    scratch("out.json").write_text(json.dumps({"items": loaded[0]}, separators=(",", ":")))
    return scratch("out.json")


@writing.contender("orjson.dumps", prepare=load, target=1 / 2.5)
def orjson_dumps(loaded):
    import orjson

    scratch("out.json").write_bytes(orjson.dumps({"items": loaded[0]}))
    return scratch("out.json")


exporting = Scenario(
    "exporting",
    "Records from a generator, written to a file.",
    lambda size: size,
    answer=lambda path: path.stat().st_size,
)


def generate(size):
    sample = list(islice(ROWS.records(), 100))
    count = size * len(sample) // len(json.dumps(sample, separators=(",", ":")))
    return map(dict, islice(cycle(sample), count))


@exporting.contender("streamparse", **FLAT)
def dump_generated(size):
    sp.dump({"items": generate(size)}, scratch("out.json"))
    return scratch("out.json")


@exporting.contender("orjson.dumps")
def orjson_dumps_generated(size):
    return orjson_dumps([list(generate(size))])


rewriting = Scenario(
    "rewriting",
    "A member added to every record of a file.",
    {document.name: partial(records_in, document, None) for document in DOCUMENTS},
    answer=written_records,
    size_of=lambda job: job[0].stat().st_size,
    memory="first",
)


def mark(record):
    record["reviewed"] = True
    return record


@rewriting.contender("streamparse", **FLAT)
def rewrite(job):
    path, container, _ = job
    sp.rewrite(path, scratch("out.json"), {f"$.{container}[*]": mark})
    return scratch("out.json")


@rewriting.contender("json.load", target=4)
def load_and_dump(job):
    path, container, _ = job
    with path.open("rb") as file:
        document = json.load(file)
    for record in document[container]:
        mark(record)
    with scratch("out.json").open("w") as file:
        json.dump(document, file, separators=(",", ":"))
    return scratch("out.json")
