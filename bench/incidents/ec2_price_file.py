import streamparse as sp
from bench.harness.scenario import Incident, MiB, Scenario
from bench.inputs.offers import offer_file
from bench.peers import offers as peers
from streamparse import aws

price_file = Scenario(
    "ec2-price-file",
    "The Linux on-demand price of each instance type, from one region's offer file.",
    offer_file,
    size=94 * MiB,
    incident=Incident(
        1,
        "The EC2 price file",
        "A cluster autoscaler loaded AWS's 94 MiB price file at start-up, for a result of a few "
        "dozen KiB, and was killed at its limit of 300 MiB.",
        before="json.load",
        limit=300 * MiB,
    ),
)


@price_file.contender("streamparse")
def streamed(path):
    return [(row.region, row.instance_type, row.price) for row in aws.on_demand_prices(path)]


price_file.contender("json.load", rss_target=10)(peers.prices_with_json)


@price_file.contender("sp.load", budget={"rss": 300 * MiB})
def one_word_changed(path):
    with open(path, "rb") as file:
        return peers.prices_of_loaded(sp.load(file))
