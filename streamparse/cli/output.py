"""The output options that commands share, and writing rows as they ask."""

import codecs
import functools
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby, islice
from typing import IO, Any, cast

import click

from streamparse._writer import dump, iterencode, open_target
from streamparse._writer.targets import COMPRESSIONS, is_replaceable
from streamparse.cli.terminal import Progress, safe_lines

FORMATS = ("table", "json", "jsonl", "csv")
_FORMAT_BY_SUFFIX = {".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}
_BATCH_COUNT = 64

_Command = Callable[..., Any]
_Batches = Iterable[Sequence[Any]]


@contextmanager
def open_output(path: str | None, *, atomic: bool = True) -> Iterator[IO[bytes]]:
    """Give a binary file for `-o PATH`, or for stdout. A terminal gets no control characters."""
    if path is not None and path != "-":
        with open_target(path, atomic=atomic) as file:
            yield cast(IO[bytes], _Screen(file)) if file.isatty() else file
        return
    stdout = sys.stdout.buffer
    yield cast(IO[bytes], _Screen(stdout)) if stdout.isatty() else stdout
    stdout.flush()


class _Screen(io.BufferedIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._decode = codecs.getincrementaldecoder("utf-8")("backslashreplace").decode

    def write(self, data: Any, /) -> int:
        Progress.erase()
        self._file.write(safe_lines(self._decode(data)).encode())
        self._file.flush()
        return len(data)


@dataclass(frozen=True)
class Output:
    """Where and how the user asked for a command's results."""

    format: str
    path: str | None = None
    raw: bool = False
    limit: int | None = None
    count: bool = False
    columns: Sequence[str] | None = None

    def write(self, rows: Iterable[Any], columns: Sequence[str] | None = None) -> None:
        """Write dicts, dataclasses or Structs. A table or CSV shows `columns`, or else all."""
        rest = iter(rows)
        self.write_batches(iter(lambda: list(islice(rest, _BATCH_COUNT)), []), columns)

    def write_batches(
        self,
        batches: _Batches,
        columns: Sequence[str] | None = None,
        *,
        live: bool = False,
        endless: bool = False,
    ) -> None:
        """Write lists of rows.

        With `live`, the next list may be long in coming, so no row waits for it. With `endless`,
        only an interruption ends the rows, so a file is written in place and keeps them.
        """
        if self.limit is not None:
            batches = _limited(batches, self.limit)
        with open_output(self.path, atomic=not endless) as file:
            watched = endless or (live and not _is_draft(self.path))
            if watched:
                batches = _flushing(batches, file)
            if self.count:
                file.write(b"%d\n" % sum(map(len, batches)))
            elif self.format in ("table", "csv"):
                from streamparse.cli.grids import write_grid

                write_grid(self.format, batches, file, self.columns or columns, live=watched)
            elif self.format == "json":
                _write_array(batches, file)
            else:
                for batch in batches:
                    file.writelines(_bare_lines(batch) if self.raw else _json_lines(batch))

    def write_document(self, value: Any) -> None:
        """Write one indented JSON document."""
        with open_output(self.path) as file:
            dump(value, file, indent=2, allow_nan=True)
            file.write(b"\n")


class JSONLines(list[bytes]):
    """A batch of rows that are encoded already, each as JSON on one line."""


def _json_lines(batch: Sequence[Any]) -> Iterable[bytes]:
    if isinstance(batch, JSONLines):
        return (b"\n".join(batch), b"\n") if batch else ()
    return iterencode(batch, lines=True, allow_nan=True)


def _bare_lines(batch: Sequence[Any]) -> Iterator[bytes]:
    for is_text, rows in groupby(batch, lambda row: isinstance(row, str)):
        if is_text:
            yield ("\n".join(rows) + "\n").encode("utf-8", "backslashreplace")
        else:
            yield from _json_lines(list(rows))


def _write_array(batches: _Batches, file: IO[bytes]) -> None:
    """One row to a line. The bracket is closed only after the last, so a failure shows."""
    lead = b"[\n"
    for batch in filter(None, batches):
        file.write(lead + b"".join(_json_lines(batch))[:-1].replace(b"\n", b",\n"))
        lead = b",\n"
    file.write(b"[]\n" if lead == b"[\n" else b"\n]\n")


def _limited(batches: _Batches, limit: int) -> _Batches:
    if limit == 0:
        return
    for batch in batches:
        if len(batch) >= limit:
            yield JSONLines(batch[:limit]) if isinstance(batch, JSONLines) else batch[:limit]
            return
        limit -= len(batch)
        yield batch


def _flushing(batches: _Batches, file: IO[bytes]) -> _Batches:
    for batch in batches:
        yield batch
        file.flush()


def _is_draft(path: str | None) -> bool:
    """Whether nobody can see the output before it is complete."""
    return path is not None and path != "-" and is_replaceable(path)


def table_options(command: _Command) -> _Command:
    """Add `--format` and `-o`, with a table for a terminal. The command gets `output`."""
    return _with_output(command, on_terminal="table", extra=[])


def stream_options(command: _Command) -> _Command:
    """Add `--format`, `-o`, `--raw`, `--limit`, `--count` and `--columns`, as `output`."""
    extra: list[Callable[[_Command], _Command]] = [
        click.option("--raw", "-r", is_flag=True, help="Print strings without their quotes."),
        click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N values."),
        click.option("--count", is_flag=True, help="Print only how many values there are."),
        click.option(
            "--columns",
            metavar="A,B,...",
            callback=lambda context, option, text: text and text.split(","),
            help="The members to show in CSV or a table.  [default: all]",
        ),
    ]
    return _with_output(command, on_terminal="jsonl", extra=extra)


def _with_output(
    command: _Command, *, on_terminal: str, extra: list[Callable[[_Command], _Command]]
) -> _Command:
    @functools.wraps(command)
    def run(*args: Any, format: str | None, output_path: str | None, **options: Any) -> Any:
        names = ("raw", "limit", "count", "columns") if extra else ()
        chosen = {name: options.pop(name) for name in names}
        if chosen.get("raw"):
            format = format or "jsonl"
        output = Output(format or _usual_format(output_path, on_terminal), output_path, **chosen)
        if output.raw and output.format != "jsonl":
            raise click.UsageError(f"--raw prints lines, so it does not go with --format {format}")
        if output.columns and output.format not in ("table", "csv"):
            raise click.UsageError("--columns needs --format csv or --format table")
        return command(*args, output=output, **options)

    usual = "jsonl" if on_terminal == "jsonl" else f"{on_terminal} on a terminal, else jsonl"
    shared = [
        click.option(
            "--format",
            type=click.Choice(FORMATS),
            help=f"How to print.  [default: by the suffix of -o, or {usual}]",
        ),
        click.option(
            "--output",
            "-o",
            "output_path",
            metavar="FILE",
            help="Write to FILE, compressed by its suffix, in place of stdout.",
        ),
    ]
    decorated: _Command = run
    for option in reversed(shared + extra):
        decorated = option(decorated)
    return decorated


def _usual_format(path: str | None, on_terminal: str) -> str:
    if path is None or path == "-":
        return on_terminal if sys.stdout.isatty() else "jsonl"
    stem, suffix = os.path.splitext(path.lower())
    if suffix in COMPRESSIONS:
        suffix = os.path.splitext(stem)[1]
    return _FORMAT_BY_SUFFIX.get(suffix, "jsonl")
