"""The survey's inputs. Tune nothing to them: once something is, they need replacing.

Each is `{"items": [...]}`, written by the standard library. Every record has an integer `seq`, a
string `label` and a list `parts`, wherever its shape puts them, so that one path fits all.
"""

import base64
import json
import random
from collections.abc import Callable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from bench.inputs.cache import cached
from bench.inputs.documents import joined, up_to
from bench.inputs.text import WORDS, digits, sentence, timestamp, uuid

SEED = 86028157
# A larger file draws its records from this many bytes of them, which is far quicker to make.
POOL = 6_000_000
SCRIPTS = (
    "ابتثجحخدذرزسشصض",
    "कखगघचछजटडणतदनपम",
    "가나다라마바사아자차카",
    "ăâđêôơưạảấnght",
    "🚲🧭🪁",
)


def foreign_words(rng: random.Random) -> list[str]:
    return ["".join(rng.choices(rng.choice(SCRIPTS), k=rng.randint(2, 7))) for _ in range(3000)]


def spans(rng: random.Random) -> Iterator[Any]:
    """Traces, whose attributes are lists of tiny objects."""

    def attribute() -> Any:
        kind, value = rng.choice(
            [
                ("stringValue", sentence(rng, 2)),
                ("intValue", rng.getrandbits(14)),
                ("boolValue", True),
            ]
        )
        return {"key": ".".join(rng.choices(WORDS, k=2)), "value": {kind: value}}

    for seq in count():
        start = 1_790_000_000 * 10**9 + rng.getrandbits(44)
        yield {
            "traceId": digits(rng, 32),
            "label": f"GET /{rng.choice(WORDS)}/{{id}}",
            "startNanos": start,
            "endNanos": start + rng.getrandbits(28),
            "parts": [attribute() for _ in range(rng.randint(1, 9))],
            "status": {} if rng.random() < 0.9 else {"code": 2, "message": sentence(rng, 6)},
            "seq": seq,
        }


def entities(rng: random.Random) -> Iterator[Any]:
    """A knowledge base: objects that are keyed by ids, and text in many scripts."""
    words = foreign_words(rng)
    for seq in count():
        languages = rng.sample(["ar", "hi", "ko", "vi", "mr", "fa", "ur"], rng.randint(1, 5))
        yield {
            "seq": seq,
            "names": {language: " ".join(rng.choices(words, k=3)) for language in languages},
            "claims": {
                f"P{rng.getrandbits(12)}": [{"rank": "normal", "target": rng.getrandbits(24)}]
                for _ in range(rng.randrange(7))
            },
            "label": rng.choice(words),
            "parts": rng.choices(words, k=rng.randint(1, 3)),
        }


def threads(rng: random.Random) -> Iterator[Any]:
    """Chat, in which most characters are written as escapes."""
    words = foreign_words(rng) + WORDS * 20
    for seq in count():
        replies = [
            {"by": rng.choice(WORDS), "text": " ".join(rng.choices(words, k=rng.randint(1, 14)))}
            for _ in range(rng.randint(1, 4))
        ]
        yield {"label": rng.choice(words), "seq": seq, "at": timestamp(rng), "parts": replies}


def spectra(rng: random.Random) -> Iterator[Any]:
    """Measurements: pairs of floats of every magnitude, with gaps."""
    for seq in count():
        peaks = [
            [
                round(rng.uniform(50, 2000), 4),
                rng.lognormvariate(0, 12) if rng.random() < 0.97 else None,
            ]
            for _ in range(rng.randint(4, 30))
        ]
        yield {"parts": peaks, "label": uuid(rng), "seq": seq}


def syntax_trees(rng: random.Random) -> Iterator[Any]:
    """Nodes within nodes, which look like the records themselves."""

    def node(depth: int) -> Any:
        branches = rng.choice((0, 0, 1, 1, 1, 2)) if 0 < depth < 25 else int(not depth)
        return {
            "label": rng.choice(WORDS),
            "parts": [node(depth + 1) for _ in range(branches)],
            "seq": rng.getrandbits(16),
        }

    while True:
        yield node(0)


def webhooks(rng: random.Random) -> Iterator[Any]:
    """Events of many kinds, with their names in any order, and JSON inside strings."""
    kinds = [rng.sample(WORDS, rng.randint(2, 12)) for _ in range(30)]
    values = [0, -1, 2.5, None, False, "", "a,b", [], {}]
    for seq in count():
        body = {name: rng.choice(values) for name in rng.choice(kinds)}
        fields = [("seq", seq), ("label", rng.choice(WORDS)), ("parts", [json.dumps([body, body])])]
        fields += body.items()
        rng.shuffle(fields)
        yield dict(fields)


def captures(rng: random.Random) -> Iterator[Any]:
    """Recorded HTTP responses: most are small, and a few hold up to 1.4 MB of base64."""
    for seq in count():
        size = min(int(60 * rng.paretovariate(0.6)), 2**20)
        yield {
            "seq": seq,
            "label": f"https://example.org/{'/'.join(rng.choices(WORDS, k=3))}",
            "content": {"size": size, "text": base64.b64encode(rng.randbytes(size)).decode()},
            "parts": [{"name": name, "value": digits(rng, 12)} for name in rng.sample(WORDS, 4)],
        }


def ballots(rng: random.Random) -> Iterator[Any]:
    """About 45 bytes each."""
    for seq in count():
        ranking = rng.sample(range(12), rng.randint(1, 4))
        yield {"seq": seq, "label": rng.choice("NESW"), "parts": ranking}


class Varied(NamedTuple):
    generate: Callable[[random.Random], Iterator[Any]]
    ascii: bool = False
    compact: bool = False
    indent: str | None = None
    newline: str = ""


VARIED = {
    "spans": Varied(spans, compact=True),
    "threads": Varied(threads, ascii=True),
    "captures": Varied(captures, indent="    ", newline="\r\n"),
    "ballots": Varied(ballots, compact=True, newline="\n"),
    "entities": Varied(entities, indent=" ", newline="\n"),
    "spectra": Varied(spectra),
    "webhooks": Varied(webhooks, compact=True, newline="\n"),
    "trees": Varied(syntax_trees, compact=True),
}


def varied_file(name: str, size: int) -> Path:
    """At least one record, so a small `size` can be exceeded."""
    generate, ascii, compact, indent, newline = VARIED[name]
    separators = (",", ":") if compact else None
    encode = json.JSONEncoder(ensure_ascii=ascii, indent=indent, separators=separators).encode

    def records() -> Iterator[bytes]:
        rng, pool = random.Random(SEED), []
        texts = (encode(record).replace("\n", newline).encode() for record in generate(rng))
        for text in up_to(POOL, texts):
            pool.append(text)
            yield text
        while True:
            yield from rng.sample(pool, len(pool))

    def chunks() -> Iterator[bytes]:
        members = joined(f",{newline or ('' if compact else ' ')}".encode(), records())
        return chain([b'{"items": ['], up_to(size, members), [b"]}"])

    return cached(f"varied-{name}-{size}.json", chunks, sentence)
