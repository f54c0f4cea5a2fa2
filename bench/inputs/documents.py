"""An endless supply of records, laid out as a file of a given size."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from bench.inputs.cache import cached

SEED = 2718


def up_to(size: int, pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The first pieces that together reach `size` bytes."""
    for piece in pieces:
        yield piece
        size -= len(piece)
        if size <= 0:
            return


def joined(separator: bytes, pieces: Iterator[bytes]) -> Iterator[bytes]:
    """`separator.join(pieces)`, a piece at a time."""
    yield from islice(pieces, 1)
    for piece in pieces:
        yield separator + piece


@dataclass(frozen=True)
class Document:
    """A JSON object: the members `before`, then a long `container` of records, then `after`."""

    name: str
    container: str
    generate: Callable[[random.Random], Iterator[Any]]
    """Yields records without end; `(name, record)` pairs if `keyed`."""
    keyed: bool = False
    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)

    def records(self) -> Iterator[Any]:
        """The same endless records on every call."""
        return self.generate(random.Random(SEED))

    def file(self, size: int, pretty: bool = False) -> Path:
        """The document, with as many records as reach `size` bytes."""
        name = f"{self.name}-{'pretty' if pretty else 'compact'}-{size}.json"
        return cached(name, lambda: self.chunks(size, pretty), self.generate)

    def lines(self, size: int) -> Path:
        """The records alone, as JSON Lines."""
        lines = (orjson.dumps(record) + b"\n" for record in self.records())
        return cached(f"{self.name}-{size}.jsonl", lambda: up_to(size, lines), self.generate)

    def chunks(self, size: int, pretty: bool = False) -> Iterator[bytes]:
        """The bytes of `file`."""
        layout = orjson.OPT_INDENT_2 if pretty else 0
        line = b"\n    " if pretty else b""

        def encode(record: Any) -> bytes:
            if self.keyed:
                return (
                    orjson.dumps(record[0]) + (b": " if pretty else b":") + encode_value(record[1])
                )
            return encode_value(record)

        def encode_value(value: Any) -> bytes:
            return orjson.dumps(value, option=layout).replace(b"\n", line)

        hole = {"": "records"} if self.keyed else ["records"]
        outline = orjson.dumps({**self.before, self.container: hole, **self.after}, option=layout)
        head, tail = outline.split(encode(("", "records") if self.keyed else "records"))
        yield head
        members = joined(b"," + line, map(encode, self.records()))
        yield from up_to(size - len(head) - len(tail), members)
        yield tail + b"\n"
