"""A controller that starts again. With a 500 MB offer, the first two must take under 100 ms."""

from pathlib import Path
from typing import NamedTuple

from bench.harness.scenario import Scenario
from bench.inputs.offers import offer_file
from streamparse import aws

REGION = "us-east-1"


class Saved(NamedTuple):
    cache: Path
    snapshot: Path
    endpoint: str  # has the indexes, but no offer to download
    cold_endpoint: str
    offer_size: int


def saved(size):
    from tempfile import TemporaryDirectory

    import streamparse as sp
    from tests.servers.price_list import price_list

    with price_list() as warm, price_list() as cold, TemporaryDirectory() as folder:
        cache, snapshot = Path(folder, "cache"), Path(folder, "prices.json")
        cold.publish(REGION, offer_file(size))
        offer = warm.publish(REGION, offer_file(size))
        prices = aws.prices_snapshot(region=REGION, endpoint=warm.url, cache=cache)
        sp.dump(prices.document(), snapshot, indent=2)
        offer.body = b"a warm cache must not ask for this"
        yield Saved(cache, snapshot, warm.url, cold.url, offer_file(size).stat().st_size)


restart = Scenario(
    "aws-restart",
    "One region's prices from a warm cache, from a snapshot, and downloaded again.",
    saved,
    size_of=lambda given: given.offer_size,
    clock="wall",
    memory="none",
)


@restart.contender("warm cache")
def cached(given):
    return aws.on_demand_prices(region=REGION, endpoint=given.endpoint, cache=given.cache)


@restart.contender("snapshot")
def from_snapshot(given):
    return aws.on_demand_prices(given.snapshot)


@restart.contender("download")
def downloaded(given):
    return aws.on_demand_prices(region=REGION, endpoint=given.cold_endpoint, cache=False)
