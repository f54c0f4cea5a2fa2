"""`streamparse select`: the values at a path, from files, URLs or stdin."""

import os
import warnings
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import click

import streamparse as sp
from streamparse.cli.inputs import find_files, is_live, max_item_size_option, member_option
from streamparse.cli.output import Output, stream_options
from streamparse.cli.select.reading import Selection
from streamparse.cli.select.skipping import Skipped


def _parse_carry(
    context: click.Context, option: click.Parameter, values: Sequence[str]
) -> dict[str, str]:
    carry: dict[str, str] = {}
    for value in values:
        name, equals, path = value.partition("=")
        if not (name and equals) or name.startswith("$"):
            raise click.BadParameter(f"expected NAME=PATH, such as 'id=$.plans[*].id', not {value}")
        if name in carry:
            raise click.BadParameter(f"the name {name} is given twice")
        carry[name] = path
    return carry


@click.command("select")
@click.argument("path")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--multiple", is_flag=True, help="Read JSON Lines, or documents back to back.")
@member_option
@click.option(
    "--carry",
    multiple=True,
    metavar="NAME=PATH",
    callback=_parse_carry,
    help="Add a field of each value's parents to it, as NAME. May be repeated.",
)
@click.option("--with-source", is_flag=True, help="Add the name of its file to each value.")
@click.option(
    "--source-column", metavar="NAME", help="As --with-source, under NAME.  [default: source]"
)
@click.option("--skip-bad", is_flag=True, help="Pass over bad lines and files, and count them.")
@max_item_size_option
@stream_options
def command(
    path: str,
    sources: Sequence[str],
    member: str | None,
    carry: dict[str, str],
    with_source: bool,
    source_column: str | None,
    skip_bad: bool,
    output: Output,
    **options: Any,
) -> None:
    """Print the values that the JSONPath PATH selects, one to a line.

    Each SOURCE is a file, a pattern or a URL, compressed or not, or - for stdin, which is the
    default.

    \b
    streamparse select '$.items[*]' pods.json.gz
    streamparse select '$.rows[?@.price > 5].name' --raw shop.json
    streamparse select '$' --multiple --skip-bad events.jsonl -o events.csv
    streamparse select '$.Records[*]' 'logs/**/*.json.gz' -o records.parquet
    """
    if not path.startswith("$") and os.path.isfile(path):
        raise click.UsageError(f"the JSONPath comes before the file: select '$[*]' {path}")
    source_column = source_column or ("source" if with_source else None)
    if source_column in carry:
        raise click.UsageError(f"the name {source_column} is given twice")
    if source_column and output.columns and source_column not in output.columns:
        output = replace(output, columns=[source_column, *output.columns])
    files, skipped = find_files(sources, member), Skipped()
    options |= {"missing_ok": output.missing_ok, "on_error": skipped.add if skip_bad else None}
    selection = Selection(files, path, carry, source_column, options)
    is_whole = not (output.columns or source_column) and output.limit is None
    try:
        if output.format == "parquet" and is_whole:
            _write_parquet(selection, output, skipped)
        else:
            with closing(_batches(selection, output, skipped)) as batches:
                output.write_batches(batches, live=is_live(sources, files))
    finally:
        skipped.report()


def _write_parquet(selection: Selection, output: Output, skipped: Skipped) -> None:
    """Arrow reads the source itself. It can read a file twice, in place of keeping a copy."""
    from streamparse import arrow

    with output.open() as file:
        source, path, carry = selection.source, selection.path, selection.carry
        options = selection.options  # A typo is left to `open`, which refuses it with advice.
        if not arrow.to_parquet(source, path, file, carry=carry, strict_paths=False, **options):
            _doubt_empty_result(output, skipped)


def _batches(
    selection: Selection, output: Output, skipped: Skipped
) -> Generator[Sequence[Any], None, None]:
    is_empty = True
    with closing(selection.batches(output)) as batches:
        for batch in batches:
            is_empty = is_empty and not batch
            yield batch
    if is_empty:
        _doubt_empty_result(output, skipped)


def _doubt_empty_result(output: Output, skipped: Skipped) -> None:
    """The wrong file, all of which is bad, must not empty the output."""
    if skipped and not output.missing_ok:
        warnings.warn("nothing is left without what was skipped", sp.PathWarning, stacklevel=1)
