"""Files that are to become tables."""

import random
import zlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import orjson

from bench.inputs.cache import cached
from bench.inputs.documents import Document, joined, up_to
from bench.inputs.text import WORDS, sentence

SPARSE_TYPES = {f"attribute_{n:03}": ("BIGINT", "DOUBLE", "VARCHAR")[n % 3] for n in range(300)}


def _services(rng: random.Random) -> Iterator[dict[str, Any]]:
    """A health insurer's file: services, their groups of providers, and each group's prices."""

    def price() -> dict[str, Any]:
        return {
            "type": rng.choice(("negotiated", "fee schedule", "percentage")),
            "rate": rng.getrandbits(18) / 100,
            "expires": "9999-12-31",
            "places": ["11", "22"][: rng.randint(1, 2)],
            "class": rng.choice(("professional", "institutional")),
        }

    for code in count(10_000):
        groups = [
            {"provider": rng.getrandbits(20), "prices": [price() for _ in range(rng.randint(1, 8))]}
            for _ in range(rng.randint(1, 40))
        ]
        yield {"code": str(code), "name": sentence(rng, 5), "groups": groups}


def _sparse(rng: random.Random) -> Iterator[dict[str, Any]]:
    """An id, and 4 to 12 of 300 attributes."""
    make = {
        "BIGINT": lambda: rng.getrandbits(16),
        "DOUBLE": lambda: rng.getrandbits(16) / 100,
        "VARCHAR": lambda: rng.choice(WORDS),
    }
    names = list(SPARSE_TYPES)
    for number in count():
        chosen = rng.sample(names, rng.randint(4, 12))
        yield {"id": number} | {name: make[SPARSE_TYPES[name]]() for name in chosen}


def _keyed(rng: random.Random) -> Iterator[dict[str, Any]]:
    """Each has the ratings of a few of a million users."""
    for number in count():
        users = (f"u{rng.randrange(10**6)}" for _ in range(rng.randint(1, 20)))
        ratings = {user: rng.randint(1, 5) for user in users}
        yield {"id": number, "title": sentence(rng, 3), "ratings": ratings}


SERVICES = Document("services", "services", _services, before={"insurer": "Example Health"})
SPARSE = Document("sparse", "rows", _sparse)
KEYED = Document("keyed", "rows", _keyed)


def array(document: Document, size: int) -> Path:
    """The records alone, as one array."""

    def chunks() -> Iterator[bytes]:
        yield b"["
        yield from up_to(size, joined(b",", map(orjson.dumps, document.records())))
        yield b"]"

    return cached(f"{document.name}-array-{size}.json", chunks, document.generate)


def gzipped(document: Document, size: int) -> Path:
    def chunks() -> Iterator[bytes]:
        packer = zlib.compressobj(wbits=zlib.MAX_WBITS | 16)
        yield from map(packer.compress, document.chunks(size))
        yield packer.flush()

    return cached(f"{document.name}-{size}.json.gz", chunks, document.generate)
