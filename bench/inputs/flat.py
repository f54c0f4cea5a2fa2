"""Flat records: tiny log entries, and rows of a table."""

import random
from collections.abc import Iterator
from itertools import count
from typing import Any

from bench.inputs.documents import Document
from bench.inputs.text import WORDS, sentence, timestamp, uuid


def entries(rng: random.Random) -> Iterator[dict[str, Any]]:
    """About 80 bytes each, so that the cost for each item shows."""
    messages = [sentence(rng, rng.randint(1, 4)) for _ in range(1000)]
    levels = ["info"] * 16 + ["debug", "debug", "warn", "error"]
    now = 1_740_000_000_000
    while True:
        for level, message in zip(levels, rng.choices(messages, k=len(levels)), strict=True):
            now += rng.getrandbits(6)
            yield {"ts": now, "level": level, "msg": message, "ms": rng.getrandbits(12) / 10}
        rng.shuffle(levels)


def rows(rng: random.Random) -> Iterator[dict[str, Any]]:
    """About 300 bytes each: a database export, with every kind of value."""
    for number in count():
        first, last = rng.choices(WORDS, k=2)
        yield {
            "id": number,
            "uuid": uuid(rng),
            "name": f"{first} {last}".title(),
            "email": f"{first}.{last}@example.org",
            "active": rng.random() < 0.8,
            "score": round(rng.random() * 100, 3),
            "created": timestamp(rng),
            "tags": rng.choices(WORDS, k=rng.getrandbits(2)),
            "address": {"city": rng.choice(WORDS).title(), "zip": f"{rng.getrandbits(16):05}"},
            "note": sentence(rng, 8) if rng.random() < 0.4 else None,
        }


LOGS = Document("logs", "entries", entries, after={"next": {"cursor": "c2VxOjk"}})
ROWS = Document("rows", "rows", rows, after={"summary": {"complete": True, "table": "customers"}})
