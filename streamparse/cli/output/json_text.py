"""Rows as JSON: one to a line, or in an array."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import IO, Any

from msgspec import Raw

from streamparse._writer import iterencode


class JSONLines(list[bytes | Raw]):
    """A batch of rows that are encoded already, each as JSON on one line."""

    @cached_property
    def text(self) -> bytes:
        """The rows, each with a line end."""
        return b"\n".join([*self, b""])


def json_lines(batch: Sequence[Any]) -> Iterable[bytes]:
    if isinstance(batch, JSONLines):
        return (batch.text,)
    return iterencode(batch, lines=True, allow_nan=True)


def bare_lines(batch: Sequence[Any]) -> Iterator[bytes]:
    """As `json_lines`, but a string is written as it is, with no quotes."""
    if isinstance(batch, JSONLines):
        yield from json_lines(batch)
        return
    for kind, rows in groupby(batch, type):
        if issubclass(kind, str):
            yield ("\n".join(rows) + "\n").encode("utf-8", "backslashreplace")
        else:
            yield from json_lines(list(rows))


def write_array(batches: Iterable[Sequence[Any]], file: IO[bytes]) -> None:
    """One row to a line. The bracket is closed only after the last, so a failure shows."""
    lead = b"[\n"
    for batch in filter(None, batches):
        file.write(lead + b"".join(json_lines(batch))[:-1].replace(b"\n", b",\n"))
        lead = b",\n"
    file.write(b"[]\n" if lead == b"[\n" else b"\n]\n")
