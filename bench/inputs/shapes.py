"""Inputs for paths and layouts other than a plain list of records."""

import json
import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import orjson

from bench.inputs.cache import cached
from bench.inputs.documents import SEED, Document, up_to
from bench.inputs.text import WORDS, sentence, timestamp

_BAYS_IN_8_MB = 10_000
_SMALL_DEPOTS_TO_A_LARGE_ONE = 3_000


def _parcel(rng: random.Random) -> dict[str, Any]:
    return {
        "barcode": f"{rng.getrandbits(48):015}",
        "kilos": rng.getrandbits(14) / 100,
        "size": [rng.randint(5, 120) for _ in range(3)],
        "service": rng.choice(("standard", "express", "freight")),
        "insured": rng.random() < 0.2,
    }


def _depots(rng: random.Random, code_comes_last: bool = False) -> Iterator[dict[str, Any]]:
    """Most have a few bays. A third of the bytes are in depots of 8 MB."""
    for number in count(1):
        is_large = number % _SMALL_DEPOTS_TO_A_LARGE_ONE == _SMALL_DEPOTS_TO_A_LARGE_ONE // 2
        bays = [
            {"bay": bay, "parcels": [_parcel(rng) for _ in range(rng.randint(1, 15))]}
            for bay in range(_BAYS_IN_8_MB if is_large else rng.randint(1, 12))
        ]
        rest = {"town": rng.choice(WORDS).title(), "bays": bays}
        code = {"code": f"D{number:06}"}
        yield rest | code if code_comes_last else code | rest


def _trips(rng: random.Random) -> Iterator[dict[str, Any]]:
    for number in count():
        yield {
            "trip": number,
            "began": timestamp(rng),
            "rider": {"name": " ".join(rng.choices(WORDS, k=2)).title(), "member": number % 3 > 0},
            "stations": [{"name": sentence(rng, 2), "dock": rng.getrandbits(5)} for _ in range(2)],
            "minutes": round(rng.expovariate(1 / 14), 1),
            "fare": rng.getrandbits(11) / 100,
            "bike": rng.choice(("classic", "electric")),
            "remark": sentence(rng, 10) if rng.random() < 0.3 else None,
        }


def _clicks(rng: random.Random) -> Iterator[dict[str, Any]]:
    for number in count():
        yield {"n": number, "page": rng.choice(WORDS), "x": rng.getrandbits(10), "ok": True}


def _exports(rng: random.Random) -> Iterator[dict[str, Any]]:
    """Members of 1 MB whose strings hold indented JSON, so they are full of escapes."""
    trips = _trips(rng)
    for number in count():
        pages = [json.dumps([next(trips) for _ in range(90)], indent=1) for _ in range(24)]
        yield {"export": number, "pages": pages}


def _samples(rng: random.Random) -> Iterator[list[float]]:
    while True:
        yield [rng.getrandbits(20) / 1000 for _ in range(500)]


DEPOTS = Document("depots", "depots", _depots)
DEPOTS_CODE_LAST = Document("depots-code-last", "depots", lambda rng: _depots(rng, True))
TRIPS = Document("trips", "trips", _trips)
CLICKS = Document("clicks", "clicks", _clicks)
EXPORTS = Document("exports", "exports", _exports)


def spoiled_lines(how: str, size: int) -> Path:
    """JSON Lines in which one line in ten is `text`, or a record that is `cut` short."""

    def lines() -> Iterator[bytes]:
        rng = random.Random(SEED)
        for line in map(orjson.dumps, TRIPS.records()):
            if rng.random() < 0.1:
                text = f"{timestamp(rng)} WARN {sentence(rng, 6)}".encode()
                line = text if how == "text" else line[: rng.randrange(1, len(line))]
            yield line + b"\n"

    return cached(f"trips-{how}-{size}.jsonl", lambda: up_to(size, lines()), _trips)


def samples_with_nan(size: int) -> Path:
    """Lists of numbers, with one NaN in each."""

    def lists() -> Iterator[bytes]:
        for number, values in enumerate(_samples(random.Random(SEED))):
            values[number % len(values)] = float("nan")
            yield b"," * bool(number) + json.dumps(values).encode()

    return cached(f"samples-{size}.json", lambda: [b"[", *up_to(size, lists()), b"]"], _samples)
