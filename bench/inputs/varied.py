"""Inputs that nothing was tuned to. Each is `{"items": [...]}`, written by the standard library."""

import json
import random
import sysconfig
from collections.abc import Callable, Iterator
from itertools import chain, cycle
from pathlib import Path
from typing import Any, NamedTuple

from bench.inputs.cache import cached
from bench.inputs.documents import joined, up_to
from bench.inputs.flat import rows
from bench.inputs.text import WORDS, sentence

ALPHABETS = (
    "абвгдежзиклмнопрст",
    "森川海山空雨風花鳥月",
    "αβγδεζηθλμπσω",
    "éàüßøñçabcdef",
    "🌲🦉🌊🔥",
)


def installed(rng: random.Random) -> Iterator[Any]:
    """The JSON files that installed packages ship, over and over: real, and not ours."""
    documents = []
    for path in sorted(Path(sysconfig.get_path("purelib")).rglob("*.json")):
        if path.stat().st_size < 200_000:
            try:
                documents.append(json.loads(path.read_bytes()))
            except ValueError:
                continue  # Some packages ship broken JSON for their own tests.
    rng.shuffle(documents)
    return cycle(documents)


def messages(rng: random.Random) -> Iterator[Any]:
    def word() -> str:
        return "".join(rng.choices(rng.choice(ALPHABETS), k=rng.randint(2, 9)))

    words = [word() for _ in range(5000)]
    while True:
        yield {
            "автор": rng.choice(words),
            "text": " ".join(rng.choices(words, k=rng.randint(3, 40))),
        }


def vectors(rng: random.Random) -> Iterator[Any]:
    while True:
        yield {"id": rng.getrandbits(40), "vector": [rng.gauss() for _ in range(24)]}


def sparse(rng: random.Random) -> Iterator[Any]:
    """Up to four of 2,000 fields, in any order."""
    names = [f"{rng.choice(WORDS)}_{number}" for number in range(2000)]
    while True:
        yield {name: rng.getrandbits(10) for name in rng.choices(names, k=rng.randrange(5))}


def wide(rng: random.Random) -> Iterator[Any]:
    """800 fields each."""
    names = [f"{rng.choice(WORDS)}_{number}" for number in range(800)]
    values = [None, True, *range(0, 9000, 97), *WORDS]
    while True:
        yield dict(zip(names, rng.choices(values, k=len(names)), strict=True))


def articles(rng: random.Random) -> Iterator[Any]:
    """Strings of up to 200 KB, with quotes and line breaks to escape."""
    paragraphs = [f'<p class="{word}">{sentence(rng, 60)}</p>\n' for word in WORDS]
    while True:
        yield {"html": "".join(rng.choices(paragraphs, k=int(2 ** rng.uniform(0, 9))))}


class Varied(NamedTuple):
    generate: Callable[[random.Random], Iterator[Any]]
    ascii: bool = False
    indent: str | None = None
    newline: str = ""


VARIED = {
    "installed": Varied(installed, indent="  ", newline="\n"),
    "non-ascii": Varied(messages),
    "escaped": Varied(messages, ascii=True),
    "long-floats": Varied(vectors),
    "one-line": Varied(rows),
    "crlf": Varied(rows, indent="\t", newline="\r\n"),
    "sparse": Varied(sparse),
    "wide": Varied(wide),
    "long-strings": Varied(articles),
}


def varied_file(name: str, size: int) -> Path:
    """At least one record, so a small `size` can be exceeded several times over."""
    generate, ascii, indent, newline = VARIED[name]
    encode = json.JSONEncoder(ensure_ascii=ascii, indent=indent).encode

    def chunks() -> Iterator[bytes]:
        texts = (encode(record).replace("\n", newline) for record in generate(random.Random(1)))
        members = joined(f",{newline or ' '}".encode(), map(str.encode, texts))
        return chain([b'{"items": ['], up_to(size, members), [b"]}"])

    return cached(f"varied-{name}-{size}.json", chunks, rows)
