"""An offer file's products alone, so that reading them is all that is timed."""

import random
from collections.abc import Iterator
from typing import Any

import orjson

from bench.inputs.documents import Document


def products(rng: random.Random) -> Iterator[tuple[str, Any]]:
    from bench.inputs.offers import Offer

    while True:
        offer = Offer(5_000_000, seed=rng.getrandbits(32))
        yield from orjson.loads(b"".join(offer.chunks()))["products"].items()


PRODUCTS = Document(
    "offer-products",
    "products",
    products,
    keyed=True,
    before={"formatVersion": "v1.0", "offerCode": "AmazonEC2"},
    after={"terms": {"OnDemand": {}}},
)
