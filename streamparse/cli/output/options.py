"""The options that say where and how results are written. A command gets them as `output`."""

import functools
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import click

from streamparse.cli.output.formats import FORMATS, check_json_name, format_for
from streamparse.cli.output.writing import Output

_Command = Callable[..., Any]
_Decorator = Callable[[_Command], _Command]

missing_ok_option: _Decorator = click.option(
    "--missing-ok", is_flag=True, help="Accept a name that matches nothing, also with -o."
)


def table_options(command: _Command) -> _Command:
    """Add `--format` and `-o`, with a table for a terminal."""
    return _with_output(command, on_terminal="table", extra=[])


def stream_options(command: _Command) -> _Command:
    """Add `--format`, `-o`, `--raw`, `--limit`, `--count`, `--columns` and `--missing-ok`."""
    extra: list[_Decorator] = [
        click.option("--raw", "-r", is_flag=True, help="Print strings without their quotes."),
        click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N values."),
        click.option("--count", is_flag=True, help="Print only how many values there are."),
        click.option(
            "--columns",
            "chosen_columns",
            metavar="A,B.C,...",
            help="The fields to keep, such as id,address.city,tags.0.  [default: all]",
        ),
        missing_ok_option,
    ]
    return _with_output(command, on_terminal="jsonl", extra=extra)


def json_output_option(help: str) -> _Decorator:
    """Add `-o FILE` for one JSON document. The command gets the path, or None, as `output`."""

    def check(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
        if path is not None:
            check_json_name(path)
        return path

    return click.option("-o", "--output", metavar="FILE", callback=check, help=help)


def _with_output(command: _Command, *, on_terminal: str, extra: list[_Decorator]) -> _Command:
    @functools.wraps(command)
    def run(*args: Any, output_path: str | None, **options: Any) -> Any:
        flags = ("format", "raw", "limit", "count", "missing_ok", "formula_guard")
        chosen = {name: options.pop(name) for name in flags if name in options}
        if columns := options.pop("chosen_columns", None):
            chosen["columns"] = columns.split(",")
        path = None if output_path == "-" else output_path
        try:
            output = _checked_output(path, on_terminal, **chosen)
        except click.UsageError as error:
            error.ctx = click.get_current_context()
            raise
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
        click.option(
            "--formula-guard/--no-formula-guard",
            default=True,
            help="In CSV and TSV, put a ' before text that a spreadsheet would run.  [default: on]",
        ),
    ]
    decorated: _Command = run
    for option in reversed(shared + extra):
        decorated = option(decorated)
    return decorated


def _checked_output(path: str | None, on_terminal: str, format: str | None, **rest: Any) -> Output:
    if rest.get("raw") or rest.get("count"):
        format = "jsonl" if format is None or rest.get("count") else format
    if path is not None:
        format = format_for(path, format)
    output = Output(format or (on_terminal if sys.stdout.isatty() else "jsonl"), path, **rest)
    if output.raw and output.format != "jsonl":
        raise click.UsageError(f"--raw prints lines, so it does not go with --format {format}")
    if output.raw and output.columns:
        raise click.UsageError("--raw does not go with --columns: use --format tsv")
    if output.format == "parquet":
        if path is None and sys.stdout.isatty():
            raise click.UsageError("Parquet is not text: write it to a file with -o")
        import_module("streamparse.arrow")  # A missing extra is reported before any download.
    return output
