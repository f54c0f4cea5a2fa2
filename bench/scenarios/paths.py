"""Paths that go on past the wildcard: a field, a filter and a descendant."""

import json

import streamparse as sp
from bench.harness.scenario import Scenario
from bench.inputs.flat import ROWS
from bench.inputs.kubernetes import PODS
from bench.peers.records import c_ijson, ijson_items


def loaded(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)


field = Scenario("one-field", "$.rows[*].name", ROWS.file)


@field.contender("streamparse", flat=True)
def names(path):
    return sp.items(path, "$.rows[*].name")


@field.contender("ijson", target=5)
def names_with_ijson(path):
    return ijson_items(path, "rows.item.name")


@field.contender("json.load")
def names_with_json(path):
    return [row["name"] for row in loaded(path)["rows"]]


FILTER = "$.rows[?@.score > 90 && @.active == true]"
filtered = Scenario("filter", FILTER, ROWS.file)


def best(rows):
    return (row for row in rows if row["score"] > 90 and row["active"])


@filtered.contender("streamparse", flat=True)
def best_rows(path):
    return sp.items(path, FILTER)


@filtered.contender("ijson", target=2)
def best_with_ijson(path):
    return best(ijson_items(path, "rows.item"))


@filtered.contender("json.load")
def best_with_json(path):
    return best(loaded(path)["rows"])


descendant = Scenario("descendant", "$..image, in a list of Pods", PODS.file)


@descendant.contender("streamparse", flat=True)
def images(path):
    return sp.items(path, "$..image")


@descendant.contender("ijson", target=1.5)
def images_with_ijson(path):
    """Knowing that an image is a string, the event after its name is all that it takes."""
    with open(path, "rb") as file:
        events = c_ijson().basic_parse(file, use_float=True)
        for event, value in events:
            if value == "image" and event == "map_key":
                yield next(events)[1]


@descendant.contender("json.load")
def images_with_json(path):
    def search(container):
        named = container.items() if type(container) is dict else enumerate(container)
        for name, value in named:
            if name == "image":
                found.append(value)
            if type(value) is dict or type(value) is list:
                search(value)

    found = []
    search(loaded(path))
    return found
