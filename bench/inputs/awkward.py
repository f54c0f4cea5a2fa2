"""Documents that defeat a guess at where one record ends, and ones with a single huge part."""

import random
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from bench.inputs.cache import cached
from bench.inputs.documents import Document, up_to
from bench.inputs.flat import ROWS
from bench.inputs.text import WORDS, sentence


def lookalikes(rng: random.Random) -> Iterator[Any]:
    """Strings full of brackets and of the bytes that stand between two records."""
    bits = ['},{"id":', "},{", "],[", "}]}", '","', "[[{", "\\", ",", "}, {", *WORDS[:4]]
    while True:
        yield {"id": rng.getrandbits(20), "text": "".join(rng.choices(bits, k=rng.randint(5, 60)))}


def all_different(rng: random.Random) -> Iterator[Any]:
    """No two neighbours of the same kind or with the same first name."""

    def value(depth: int) -> Any:
        kind = rng.randrange(7 if depth else 4)
        if kind < 4:
            return (rng.getrandbits(30), rng.choice(WORDS), None, rng.getrandbits(16) / 8)[kind]
        members = [value(depth - 1) for _ in range(rng.randrange(6))]
        if kind == 4:
            return members
        return {f"{rng.choice(WORDS)}{rng.getrandbits(12)}": member for member in members}

    while True:
        yield value(3)


def readings(rng: random.Random) -> Iterator[Any]:
    while True:
        value = rng.getrandbits(16) / 100
        yield {"sensor": rng.choice(WORDS), "value": value, "unit": "kPa", "drift": 0.0}


def scalars(rng: random.Random) -> Iterator[Any]:
    while True:
        yield from rng.randbytes(4096)


def nested(rng: random.Random) -> Iterator[Any]:
    """Each record is 50 to 200 levels deep, with a neighbour at every level."""
    while True:
        record: Any = rng.choice(WORDS)
        for level in range(rng.randint(25, 100)):
            record = {"id": level, "children": [{"id": -1}, record]}
        yield record


LOOKALIKES = Document("lookalikes", "items", lookalikes)
ALL_DIFFERENT = Document("all-different", "items", all_different)
READINGS = Document("readings", "items", readings)
SCALARS = Document("scalars", "items", scalars)
NESTED = Document("nested", "items", nested)


def readings_with_nan(size: int) -> Path:
    """`READINGS`, with NaN for each drift."""
    chunks = (chunk.replace(b'"drift":0.0', b'"drift":NaN') for chunk in READINGS.chunks(size))
    return cached(f"readings-nan-{size}.json", lambda: chunks)


def one_huge(part: str, size: int) -> Path:
    """`{"items": [HUGE, "last"]}`, where HUGE is a `string`, a `subtree`, or 0 and `whitespace`."""

    def repeated(block: bytes) -> Iterator[bytes]:
        return up_to(size, repeat(block))

    prose = (sentence(random.Random(0), 2000) + ' \\"Zoë\\"\\n').encode()
    huge = {
        "string": chain([b'"'], repeated(prose), [b'"']),
        "subtree": ROWS.chunks(size),
        "whitespace": chain([b"0"], repeated(b"\n\t      " * 1024)),
    }[part]
    name = f"huge-{part}-{size}.json"
    return cached(name, lambda: chain([b'{"items":['], huge, [b',"last"]}']), ROWS.generate)
