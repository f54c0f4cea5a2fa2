"""The job that gets autoscalers killed. The largest real file for one region is about 500 MB."""

import sys
from pathlib import Path

from bench.harness.scenario import MiB, Scenario, scratch
from bench.inputs.offers import LOCATIONS, offer_file
from bench.peers import offers as peers
from streamparse import aws
from streamparse.benchkit import Command


def streamed(source):
    return [(row.region, row.instance_type, row.price) for row in aws.on_demand_prices(source)]


prices = Scenario(
    "ec2-prices", "The Linux on-demand price of each type in one region's offer file.", offer_file
)
prices.contender("streamparse", flat=True, budget={"extra_rss": 8 * MiB})(streamed)
prices.contender("ijson", target=6)(peers.prices_with_ijson)
prices.contender("json.load", target=10, gc_off=True)(peers.prices_with_json)
prices.contender("msgspec")(peers.prices_with_msgspec)
prices.contender("json-stream", needs=["json_stream"])(peers.prices_with_json_stream)


@prices.contender("orjson", gc_off=True)
def with_orjson(path):
    return peers.prices_of_loaded(peers.load_with_orjson(path))


def served(size):
    from tests.servers.loopback import serve

    path = offer_file(size)
    with serve({"/index.json": path}) as server:
        yield path, server.url("/index.json")


_PROGRAM = "import sys; from streamparse import aws; print(*aws.on_demand_prices(sys.argv[1]))"

process = Scenario(
    "ec2-process",
    "A whole Python process that prints those prices: start-up, imports and result included.",
    served,
    answer=Path.read_bytes,
)


@process.contender("from a file", budget={"rss": 24 * MiB})
def from_file(given):
    return Command([sys.executable, "-c", _PROGRAM, given[0]], stdout=scratch("prices"))


@process.contender("over HTTP", budget={"rss": 40 * MiB})
def over_http(given):
    return Command([sys.executable, "-c", _PROGRAM, given[1]], stdout=scratch("prices"))


def all_regions_file(size):
    return offer_file(size, tuple(LOCATIONS))


everywhere = Scenario(
    "ec2-all-regions",
    "Instance types, then a price for each type in each of 16 regions, from one file.",
    all_regions_file,
)


@everywhere.contender("streamparse", budget={"rss": 40 * MiB})
def types_and_prices(path):
    return [sorted(aws.instance_types(path)), streamed(path)]


@everywhere.contender("ijson")
def types_and_prices_with_ijson(path):
    types = peers.types_with_ijson(path)
    return [[name for name, *_ in types], peers.prices_with_ijson(path)]
