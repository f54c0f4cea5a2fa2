"""Items from inside their parents, each with a field of its parent."""

import json

import streamparse as sp
from bench.harness.scenario import Scenario
from bench.inputs.rates import HUGE_PLANS, SMALL_PLANS
from bench.peers.records import c_ijson, ijson_items


def rates_and_codes(rows):
    return ((rate, code["code"] if isinstance(code, dict) else code) for rate, code in rows)


rows = Scenario(
    "nested-rows",
    "Each rate of an insurer's file with its plan's code. A huge plan is 1 to 2 MB.",
    {"huge-plans": HUGE_PLANS.file, "small-plans": SMALL_PLANS.file},
    answer=rates_and_codes,
    memory="first",
)


@rows.contender("streamparse", flat=True)
def streamed(path):
    return sp.rows(path, "$.plans[*].rates[*]", carry={"code": "$.plans[*].code"})


@rows.contender("ijson", target=2)
def with_ijson(path):
    """One rate in memory at a time: watch the events for codes, and leave the building to C."""
    ijson, code = c_ijson(), None

    def watched(events):
        nonlocal code
        for event in events:
            if event[0] == "plans.item.code":
                code = event[2]
            yield event

    with open(path, "rb") as file:
        for rate in ijson.items(
            watched(ijson.parse(file, use_float=True)), "plans.item.rates.item"
        ):
            yield rate, code


def flattened(plans):
    return ((rate, plan["code"]) for plan in plans for rate in plan["rates"])


@rows.contender("ijson, whole plans")
def with_whole_plans(path):
    return flattened(ijson_items(path, "plans.item"))


@rows.contender("json.load")
def with_json(path):
    with open(path, encoding="utf-8") as file:
        return flattened(json.load(file)["plans"])
