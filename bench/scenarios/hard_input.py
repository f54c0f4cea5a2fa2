"""Input that arrives, or is written, in a way that a reader of runs finds hard."""

import json
from functools import partial

import orjson

import streamparse as sp
from bench.harness.scenario import Scenario, scratch
from bench.inputs.shapes import CLICKS, EXPORTS, TRIPS, samples_with_nan, spoiled_lines
from bench.peers.records import c_ijson, ijson_items


def live(path):
    """Chunks as a socket gives them, so that nothing can be read ahead."""
    with open(path, "rb") as file:
        yield from iter(partial(file.read, 65536), b"")


def lines(path):
    with open(path, "rb") as file:
        yield from file


def pulled_by_ijson(chunks, prefix):
    import ijson

    return c_ijson().items(ijson.from_iter(chunks), prefix, use_float=True)


escapes = Scenario(
    "live-escapes", "Members of 1 MB full of escaped strings, from a live stream.", EXPORTS.file
)


@escapes.contender("streamparse")
def exports(path):
    return sp.items(live(path), "$.exports[*]")


@escapes.contender("ijson", target=1)
def exports_with_ijson(path):
    return pulled_by_ijson(live(path), "exports.item")


by_line = Scenario(
    "line-at-a-time", "Indented JSON, fed by lines.", partial(TRIPS.file, pretty=True), scale=0.2
)


@by_line.contender("streamparse", flat=True)
def trips(path):
    return sp.items(lines(path), "$.trips[*]")


@by_line.contender("ijson", target=0.3)
def trips_with_ijson(path):
    return pulled_by_ijson(lines(path), "trips.item")


def good_lines(path):
    return sp.items(path, "$", multiple=True, on_error=lambda error: None)


def good_lines_with_json(path):
    with open(path, encoding="utf-8") as file:
        for line in file:
            try:
                yield json.loads(line)
            except ValueError:
                continue


def spoiled(how, about, target):
    scenario = Scenario(f"{how}-lines", about, partial(spoiled_lines, how))
    scenario.contender("streamparse", flat=True)(good_lines)
    scenario.contender("json.loads", target=target)(good_lines_with_json)
    return scenario


text = spoiled("text", "JSON Lines of which a tenth are text.", 1.4)
cut = spoiled("cut", "JSON Lines of which a tenth are cut short.", 1)

nan = Scenario(
    "typed-nan",
    "`type=list[float]`, with one NaN in each list.",
    samples_with_nan,
    scale=0.2,
    answer=lambda lists: map(repr, lists),
)
nan.contender("streamparse", flat=True)(partial(sp.items, path="$[*]", type=list[float]))


@nan.contender("json.loads", target=0.5)
def samples_with_json(path):
    return json.loads(path.read_bytes())


tiny = Scenario(
    "rewriting-tiny",
    "A member added to each of 700,000 tiny records.",
    CLICKS.file,
    scale=0.33,
    answer=lambda path: sp.items(path, "$.clicks[*]"),
)


def mark(click):
    click["seen"] = True
    return click


@tiny.contender("streamparse", flat=True)
def rewritten(path):
    sp.rewrite(path, scratch("out.json"), {"$.clicks[*]": mark})
    return scratch("out.json")


@tiny.contender("ijson with orjson", target=1.3)
def rewritten_with_ijson(path):
    with scratch("out.json").open("wb") as file:
        before = b'{"clicks":['
        for click in ijson_items(path, "clicks.item"):
            file.write(before + orjson.dumps(mark(click)))
            before = b","
        file.write(b"]}")
    return scratch("out.json")
