"""Small offers for tests."""

import json
from functools import cache
from pathlib import Path

from bench.inputs.offers import Offer

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "data" / "ec2-offer.json"


@cache
def generated(*regions, size=1_500_000, seed=0):
    """An `Offer`, which knows the right answers, and its bytes."""
    offer = Offer(size, seed, regions or ("us-east-1",))
    return offer, b"".join(offer.chunks())


def by_place(prices):
    table = {(row.region, row.instance_type): row.price for row in prices}
    assert len(table) == len(prices)
    return table


def instance(sku="A", price="0.5", **changes):
    """A product and its on-demand terms. None removes an attribute."""
    attributes = {
        "servicecode": "AmazonEC2",
        "instanceType": "m5.large",
        "location": "EU (Ireland)",
        "regionCode": "eu-west-1",
        "vcpu": "2",
        "memory": "8 GiB",
        "physicalProcessor": "Intel Xeon",
        "operatingSystem": "Linux",
        "tenancy": "Shared",
    } | changes
    product = {
        "sku": sku,
        "productFamily": "Compute Instance",
        "attributes": {name: value for name, value in attributes.items() if value is not None},
    }
    rate = {"unit": "Hrs", "pricePerUnit": {"USD": price}}
    return product, {f"{sku}.T": {"priceDimensions": {f"{sku}.T.R": rate}}}


def offer_of(*instances, **header):
    """An instance whose terms are None has none."""
    terms = {product["sku"]: terms for product, terms in instances if terms is not None}
    return json.dumps(
        {
            **header,
            "products": {product["sku"]: product for product, _ in instances},
            "terms": {"OnDemand": terms},
        }
    ).encode()
