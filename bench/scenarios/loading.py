"""Programs written for `json.load`, as they are and with that one word changed to `sp.load`."""

import json
import random
from functools import partial
from itertools import count

import streamparse as sp
from bench.harness.scenario import GB, MB, MiB, Scenario, scratch
from bench.inputs.cache import cached
from bench.inputs.documents import joined, up_to
from bench.inputs.flat import ROWS
from bench.inputs.offers import offer_file
from bench.inputs.products import PRODUCTS
from bench.peers.offers import prices_of_loaded

SMALL = {"rss": 30 * MiB}
WITH_VIEWS = 5 * MB  # A smaller document is plain.


def run(program, load, path):
    with open(path, "rb") as file:
        data = load(file)
    return program(data)


def compare(name, about, inputs, program, *, target, budget=None):
    scenario = Scenario(name, about, inputs, at_least=WITH_VIEWS, memory="rss")
    scenario.contender("sp.load", budget=budget)(partial(run, program, sp.load))
    scenario.contender("json.load", target=target, gc_off=True)(partial(run, program, json.load))
    return scenario


prices = compare(
    "load-ec2-prices",
    "An autoscaler's program: load an offer file, and join its products to their prices.",
    offer_file,
    prices_of_loaded,
    target=2.5,
    budget=SMALL,
)


def total_score(data):
    return sum(row["score"] for row in data["rows"] if row["active"])


loop = compare(
    "load-loop", "A loop over every row.", ROWS.file, total_score, target=2.5, budget=SMALL
)


@loop.contender("json-stream", target=8, needs=["json_stream"])
def loop_with_json_stream(path):
    import json_stream

    with open(path, "rb") as file:
        return total_score(json_stream.load(file))


def every_key(data):
    table = data["terms"]["OnDemand"] or data["products"]
    keys = list(table)
    random.Random(1).shuffle(keys)
    return sum(len(table[key]) for key in keys)


keys = compare(
    "load-keys",
    "A lookup of every key of a large object, in another order.",
    {"an offer's terms": offer_file, "a whole document": PRODUCTS.file},
    every_key,
    target=2,
)


def at_random(data):
    rows, draw = data["rows"], random.Random(1).random
    size = len(rows)
    return sum(rows[int(draw() * size)]["id"] for _ in range(min(size, 300_000)))


indexes = compare(
    "load-indexes", "300,000 random indexes into a large array.", ROWS.file, at_random, target=0.7
)


def mark_rows(data):
    for row in data["rows"]:
        row["rank"] = row["id"] % 7
    return data


def read_back(path):
    return json.loads(path.read_bytes())


change = Scenario(
    "load-change",
    "Change every row, and write the document.",
    ROWS.file,
    at_least=WITH_VIEWS,
    answer=read_back,
    memory="rss",
)


@change.contender("sp.load", budget=SMALL)
def change_with_streamparse(path):
    sp.dump(run(mark_rows, sp.load, path), target := scratch("changed.json"))
    return target


@change.contender("json.load", target=1.5, gc_off=True)
def change_with_json(path):
    # `dumps` is several times as fast as `dump`, which does not use the C encoder.
    (target := scratch("changed.json")).write_text(json.dumps(run(mark_rows, json.load, path)))
    return target


def table_file(size):
    """An object with a member for every 200 bytes."""
    member = b'"key-%09d":{"n":%9d,"text":"' + b"x" * 158 + b'"}'
    members = (member % (number, number) for number in count())
    return cached(f"table-{size}.json", lambda: _in_braces(up_to(size, joined(b",", members))))


def _in_braces(members):
    yield b"{"
    yield from members
    yield b"}"


huge = Scenario(
    "load-huge",
    "An object of 5 million members: load it, and then look one up, which makes its index.",
    table_file,
    size=GB,
    at_least=WITH_VIEWS,
    rounds=1,
    memory="rss",
)


@huge.contender("loaded", budget=SMALL)
def only_loaded(path):
    return bool(sp.load(path))


@huge.contender("indexed", budget={"rss": 30 * MiB + 24 * 5_000_000})
def indexed(path):
    return sp.load(path)["key-000000007"]["n"] == 7
