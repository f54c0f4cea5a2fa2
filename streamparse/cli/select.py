"""`streamparse select`: the values at a path, from files, URLs or stdin."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from typing import Any

import click

import streamparse as sp
from streamparse._sources import Source
from streamparse.cli.failures import Failure
from streamparse.cli.inputs import is_live, naming_failures, open_source
from streamparse.cli.output import Output, stream_options
from streamparse.cli.output.json_text import minified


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
@click.option(
    "--carry",
    multiple=True,
    metavar="NAME=PATH",
    callback=_parse_carry,
    help="Add a field of each value's parents to it, as NAME. May be repeated.",
)
@stream_options
def command(
    path: str,
    sources: Sequence[str],
    multiple: bool,
    carry: dict[str, str],
    output: Output,
) -> None:
    """Print the values that the JSONPath PATH selects, one to a line.

    Each SOURCE is a file or a URL, compressed or not, or - for stdin, which is the default.

    \b
    streamparse select '$.items[*]' pods.json.gz
    streamparse select '$.rows[?@.price > 5].name' --raw shop.json
    streamparse select '$' --multiple --format csv events.jsonl
    """
    if not path.startswith("$") and os.path.isfile(path):
        raise click.UsageError(f"the JSONPath comes before the file: select '$[*]' {path}")
    names: Sequence[str | None] = sources or [None]

    def batches() -> Generator[Sequence[Any], None, None]:
        for number, name in enumerate(names, 1):
            naming = naming_failures(number, name) if len(names) > 1 else nullcontext()
            with open_source(name) as source, naming:
                yield from _read(
                    source, path, carry, output, multiple=multiple, missing_ok=output.missing_ok
                )

    with closing(batches()) as found:
        output.write_batches(found, live=any(map(is_live, names)))


def _read(
    source: Source, path: str, carry: dict[str, str], output: Output, **options: Any
) -> Iterator[Sequence[Any]]:
    if carry:
        with sp.rows(source, path, carry=carry, parse_float=sp.Raw, **options) as rows:
            for batch in rows.batches():
                yield [_with_carried(value, carried) for value, carried in batch]
    elif output.count or not (output.needs_fields or output.raw):
        # Values that are only passed on are not decoded, so their numbers cannot change.
        with sp.items(source, path, type=sp.Raw, **options) as texts:
            yield from texts.batches() if output.count else map(minified, texts.batches())
    else:
        with sp.items(source, path, parse_float=sp.Raw, **options) as values:
            yield from values.batches()


def _with_carried(value: Any, carried: dict[str, Any]) -> dict[str, Any]:
    members = value if isinstance(value, dict) else {"value": value}
    row = carried | members
    if len(row) < len(carried) + len(members):
        name = next(name for name in carried if name in members)
        raise Failure(f"a value has its own {name!r}: give the carried field another name")
    return row
