"""A health insurer's rate file: many rates inside each of a few, or many, plans."""

import random
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from bench.inputs.documents import Document
from bench.inputs.text import sentence


def _rates(name: str, most: int) -> Document:
    def plans(rng: random.Random) -> Iterator[dict[str, Any]]:
        rate = partial(_rate, rng)
        for number in count(10_000):
            rates = [rate() for _ in range(rng.randint(most // 2, most))]
            yield {"code": str(number), "name": sentence(rng, 5), "rates": rates}

    return Document(name, "plans", plans, before={"reporting_entity": "Example Health"})


def _rate(rng: random.Random) -> dict[str, Any]:
    return {
        "providers": [rng.getrandbits(20) for _ in range(1 + rng.getrandbits(2))],
        "type": "negotiated",
        "rate": rng.getrandbits(18) / 100,
        "expires": "9999-12-31",
        "places": ["11", "22"],
        "class": rng.choice(("professional", "institutional")),
    }


SMALL_PLANS = _rates("small-plans", 40)
HUGE_PLANS = _rates("huge-plans", 16_000)
