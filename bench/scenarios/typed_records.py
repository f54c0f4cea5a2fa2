"""A few fields of every record. Those who know `type=` skip the rest."""

from functools import partial

from bench.harness.scenario import MiB, Scenario
from bench.peers import records

typed = Scenario(
    "typed-records",
    "Two or three fields of every record of a long list.",
    records.CASES,
    answer=records.leaves,
    memory="first",
)


@typed.contender("streamparse", flat=True, budget={"extra_rss": 4 * MiB})
def streamed(file):
    return records.with_streamparse(file, file.kind.type)


@typed.contender("ijson", target=3, mean_target=8)
def with_ijson(file):
    # Building each record in C and dropping most of it beats looking at its events in Python.
    return file.few_fields(records.with_ijson(file))


@typed.contender("json.load", gc_off=True)
def with_json(file):
    return file.few_fields(records.with_json(file))


@typed.contender("orjson.loads", gc_off=True)
def with_orjson(file):
    return file.few_fields(records.with_orjson(file))


@typed.contender("msgspec", gc_off=True)
def with_msgspec(file):
    return records.with_msgspec(file, file.kind.type)


typed.contender("DuckDB", needs=["duckdb"])(records.with_duckdb)


@typed.contender(
    "ceiling", prepare=partial(records.Runs.cut, 32768), mean_target=0.8, time_only=True
)
def cut_in_advance(runs):
    return runs.decode(runs.records.kind.type)
