"""Paths that go on past the first wildcard: fields, filters, descendants and nested rows."""

from functools import partial

import msgspec

import streamparse as sp
from bench.harness.scenario import Scenario
from bench.inputs.shapes import DEPOTS, DEPOTS_CODE_LAST, TRIPS
from bench.peers.records import c_ijson, ijson_items, leaves

field = Scenario("one-field", "$.trips[*].fare", TRIPS.file)
field.contender("streamparse", flat=True)(partial(sp.items, path="$.trips[*].fare"))


@field.contender("ijson", target=5)
def fares_with_ijson(path):
    return ijson_items(path, "trips.item.fare")


THREE = {"trip": "$.trips[*].trip", "rider": "$.trips[*].rider.name", "fare": "$.trips[*].fare"}
three = Scenario(
    "three-paths",
    "Three fields of each record, in one pass.",
    TRIPS.file,
    answer=lambda found: (getattr(each, "value", each) for each in found),
)
three.contender("streamparse", flat=True)(partial(sp.select, paths=THREE))


@three.contender("ijson", target=2.5)
def three_with_ijson(path):
    # Building each record in C beats looking at its events in Python.
    for trip in ijson_items(path, "trips.item"):
        yield trip["trip"]
        yield trip["rider"]["name"]
        yield trip["fare"]


FILTER = "$.trips[?@.minutes > 45 && @.bike == 'electric']"


class Trip(msgspec.Struct):
    trip: int
    fare: float


def long_trips(path):
    trips = ijson_items(path, "trips.item")
    return (trip for trip in trips if trip["minutes"] > 45 and trip["bike"] == "electric")


filtered = Scenario("filter", f"{FILTER}, which keeps one in fifty.", TRIPS.file)
filtered.contender("streamparse", flat=True)(partial(sp.items, path=FILTER))
filtered.contender("ijson", target=6)(long_trips)

typed = Scenario("typed-filter", "The same with `type=`.", TRIPS.file, answer=leaves)
typed.contender("streamparse", flat=True)(partial(sp.items, path=FILTER, type=Trip))


@typed.contender("ijson", target=5)
def typed_with_ijson(path):
    return (Trip(trip["trip"], trip["fare"]) for trip in long_trips(path))


raw = Scenario(
    "raw-filter",
    "The same with `Raw`.",
    TRIPS.file,
    answer=lambda found: (each if type(each) is dict else sp.loads(each) for each in found),
)
raw.contender("streamparse", flat=True)(partial(sp.items, path=FILTER, type=sp.Raw))
raw.contender("ijson", target=5)(long_trips)

descendant = Scenario("descendant", "$..name", TRIPS.file)
descendant.contender("streamparse", flat=True)(partial(sp.items, path="$..name"))


@descendant.contender("ijson", target=1.6)
def names_with_ijson(path):
    """Knowing that a name is a string, the event after it is all that it takes."""
    with open(path, "rb") as file:
        events = c_ijson().basic_parse(file, use_float=True)
        for event, value in events:
            if value == "name" and event == "map_key":
                yield next(events)[1]


PARCELS = "$.depots[*].bays[*].parcels[*]"
nested = Scenario("three-wildcards", f"{PARCELS}, with some depots of 8 MB.", DEPOTS.file)
nested.contender("streamparse", flat=True, slack=2**21)(partial(sp.items, path=PARCELS))


@nested.contender("ijson", target=2)
def parcels_with_ijson(path):
    return ijson_items(path, "depots.item.bays.item.parcels.item")


def rows_with_ijson(path):
    """Holding each depot whole is faster than following ijson's events."""
    for depot in ijson_items(path, "depots.item"):
        for bay in depot["bays"]:
            for parcel in bay["parcels"]:
                yield parcel, {"depot": depot["code"], "bay": bay["bay"]}


def rows_scenario(name, about, document, target):
    carry = {"depot": "$.depots[*].code", "bay": "$.depots[*].bays[*].bay"}
    scenario = Scenario(name, about, document.file)
    scenario.contender("streamparse", flat=True, slack=2**21)(
        partial(sp.rows, path=PARCELS, carry=carry)
    )
    scenario.contender("ijson with loops", target=target)(rows_with_ijson)
    return scenario


rows = rows_scenario("nested-rows", "Each parcel with its depot's code and its bay.", DEPOTS, 3)
late = rows_scenario("late-field", "The same, where the code comes last.", DEPOTS_CODE_LAST, 2.5)
