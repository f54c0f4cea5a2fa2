"""Short programs in the styles that people write give the same with one word changed."""

import bisect
import collections
import copy
import csv
import dataclasses
import functools
import heapq
import io
import itertools
import json
import multiprocessing
import random
import statistics
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal
from operator import itemgetter

import jsonschema
import numpy as np
import pandas as pd
import pydantic
import pytest

import streamparse as sp
from tests.api.load.support import is_view, load_tiny, plain, shop

PROGRAMS = []
program = PROGRAMS.append


@program
def a_data_frame(data):
    return pd.DataFrame(data["orders"]).to_csv()


@program
def a_flattened_data_frame(data):
    return pd.json_normalize(data["orders"]).to_csv()


@program
def a_data_frame_of_nested_records(data):
    return pd.json_normalize(data["orders"], "lines", ["id"]).to_csv()


@program
def a_data_frame_by_key(data):
    return pd.DataFrame.from_dict(data["customers"], orient="index").to_csv()


@program
def series(data):
    return pd.Series(data["prices"]).to_csv(), pd.Series(data["levels"]).to_csv()


@program
def an_array(data):
    levels = data["levels"]
    return np.array(levels).tolist(), np.mean(levels), levels[np.argmax(levels)]


@program
def saving_with_numpy(data):
    np.save(out := io.BytesIO(), data["prices"])
    return np.load(io.BytesIO(out.getvalue()), allow_pickle=True).item()


@program
def a_pydantic_model(data):
    order = pydantic.create_model("Order", id=int, total=float)
    whole = pydantic.create_model("Shop", orders=list[order], prices=dict[str, float])
    return whole.model_validate(data).model_dump()


@program
def a_json_schema(data):
    orders = {"type": "array", "minItems": 1, "items": {"properties": {"id": {"maximum": 57}}}}
    prices = {"type": "object", "additionalProperties": {"minimum": 1}}
    validator = jsonschema.Draft202012Validator(
        {"properties": {"orders": orders, "prices": prices}}
    )
    return sorted((list(error.path), error.message) for error in validator.iter_errors(data))


@program
def a_csv_file(data):
    writer = csv.DictWriter(out := io.StringIO(), data["orders"][0].keys())
    writer.writerows(data["orders"])
    return out.getvalue()


@program
def sorting_and_then_ranking(data):
    for rank, order in enumerate(sorted(data["orders"], key=itemgetter("total"))):
        order["rank"] = rank


@program
def marking_the_best(data):
    max(data["orders"], key=itemgetter("total"))["best"] = True
    for order in heapq.nsmallest(3, data["orders"], key=itemgetter("total")):
        order["ship"]["notes"].append("small")


@program
def an_index_by_id(data):
    by_id = {order["id"]: order["ship"] for order in data["orders"] if order["id"] % 7 == 0}
    total = sum(order["total"] for order in data["orders"])
    for ship in by_id.values():
        ship["total"] = total


@program
def holding_only_the_innermost(data):
    notes = [order["ship"]["notes"] for order in data["orders"]]
    for number, each in enumerate(notes):
        each.append(data["levels"][number])


@program
def nested_loops(data):
    for one in data["orders"]:
        for other in data["orders"]:
            if one is not other and one["total"] + other["total"] == 20:
                other.setdefault("partners", []).append(one["id"])


@program
def three_lookup_tables_in_turn(data):
    return [
        (data["cities"][data["customers"][order["customer"]]["city"]], data["prices"][line["sku"]])
        for order in data["orders"]
        for line in order["lines"]
    ]


@program
def totals_by_lookup(data):
    for _ in range(3):
        for order in data["orders"]:
            customer = data["customers"][order["customer"]]
            customer["spent"] = customer.get("spent", 0) + order["total"]


@program
def links_both_ways(data):
    for order in data["orders"]:
        order["customer"] = data["customers"][order["customer"]]
        order["customer"]["orders"] = [order, order]
    same = [order["customer"]["orders"][1] is order for order in data["orders"]]
    for customer in data["customers"].values():
        del customer["orders"]
    return same


@program
def a_shared_default(data):
    settings = {"rush": False}
    for order in data["orders"]:
        order["settings"] = settings
    del settings
    data["orders"][0]["settings"]["rush"] = True


@program
def converting_types(data):
    for order in data["orders"]:
        order["id"] = float(order["id"])
        order["total"] = Decimal(str(order["total"]))
        order["day"] = date(2020, 1, 1) + timedelta(order["id"])
        order["lines"] = tuple(order["lines"])
    for customer in data["customers"].values():
        customer["score"] = np.float64(2)


@dataclasses.dataclass
class Tally:
    count: int = 0


@program
def attaching_objects(data):
    tallies = [Tally(), Tally()]
    for order in data["orders"]:
        order["tally"] = tallies[order["id"] % 2]
    for order in data["orders"]:
        order["tally"].count += 1
    return tallies


@program
def renaming_and_dropping_fields(data):
    for order in data["orders"]:
        order["delivery"] = order.pop("ship")
        del order["lines"]


@program
def replacing_values(data):
    for sku, price in data["prices"].items():
        data["prices"][sku] = price * 2
    for index in range(1, len(data["levels"])):
        data["levels"][index] += data["levels"][index - 1]
    return bisect.bisect(data["levels"], 300)


@program
def shuffling_and_sampling(data):
    generator = random.Random(1)
    generator.shuffle(data["orders"])
    return generator.sample(data["orders"], 5), generator.choice(data["levels"])


@program
def filtering_the_root(data):
    data["orders"] = [order for order in data["orders"] if order["lines"]]
    del data["cities"]
    data["count"] = len(data["orders"])


@program
def counting_and_grouping(data):
    groups = itertools.groupby(data["orders"], lambda order: order["id"] // 7)
    return (
        [len(list(group)) for _, group in groups],
        collections.Counter(data["levels"]),
        collections.Counter(data["prices"]).most_common(2),
        statistics.median(data["levels"]),
    )


@program
def pages_and_neighbours(data):
    orders = data["orders"]
    for start in range(0, len(orders), 25):
        for before, after in itertools.pairwise(orders[start : start + 25]):
            after["since"] = before["id"]


@program
def a_recursive_walk(data):
    @functools.singledispatch
    def leaves(value):
        return 1

    leaves.register(list, lambda value: sum(map(leaves, value)))
    leaves.register(dict, lambda value: sum(map(leaves, value.values())))
    return leaves(data)


@program
def a_copy_that_is_changed(data):
    other = copy.deepcopy(data)
    other["orders"][3]["id"] = -1
    other["orders"].pop()
    return json.dumps(other), other == data


@program
def writing_with_json(data):
    json.dump(data, out := io.StringIO(), indent=2, sort_keys=True)
    json.dump(data, out)
    return out.getvalue()


@program
def writing_with_streamparse(data):
    data["orders"][30]["id"] = "changed"
    options = [{}, {"indent": 2}, {"sort_keys": True}]
    texts = [b"".join(sp.iterencode(data, **each)) for each in options]
    return texts, b"".join(sp.iterencode(data["orders"], lines=True))


@program
def threads(data):
    def mark(name):
        for order in data["orders"]:
            order["ship"]["notes"].append(0)
            data["customers"][order["customer"]].setdefault("seen", set()).add(name)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(mark, range(4)))
    for customer in data["customers"].values():
        customer["seen"] = sorted(customer["seen"])


@program
def processes(data):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return pool.map(itemgetter("total"), data["orders"]), pool.apply(sum, [data["levels"]])


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("run", PROGRAMS)
def test_the_answer_and_the_data_are_the_same(run):
    ours, theirs = load_tiny(shop()), json.loads(json.dumps(shop()))
    assert [name for name, value in ours.items() if not is_view(value)] == ["version"]
    assert repr(run(ours)) == repr(run(theirs))
    assert repr(plain(ours)) == repr(theirs)


@pytest.mark.parametrize("writer", ["json", "streamparse"])
def test_writing_over_the_source(tmp_path, writer):
    path, expected = tmp_path / "shop.json", shop()
    path.write_text(json.dumps(expected))
    with open(path) as file:
        data = load_tiny(file)
    assert is_view(data["orders"])
    for order in expected["orders"]:
        order["paid"] = True
    for order in data["orders"]:
        order["paid"] = True
    if writer == "json":
        with open(path, "w") as file:
            json.dump(data, file)
    else:
        sp.dump(data, path)
    assert json.loads(path.read_bytes()) == expected == data
