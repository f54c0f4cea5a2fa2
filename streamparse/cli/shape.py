"""`streamparse shape`: what is in a file, and which path to use."""

import json
import os
import shlex
from collections.abc import Iterator

import click

from streamparse._api.shape import DEPTH, LARGE_ITEM, MAX_DEPTH, PathShape, shape
from streamparse._support.aligned import aligned_lines
from streamparse.cli.inputs import open_source
from streamparse.cli.output import Output, open_output
from streamparse.cli.terminal import safe_line, size_text

_LONGEST_LABEL = 48


@click.command("shape")
@click.argument("source", required=False)
@click.option(
    "--depth",
    type=click.IntRange(0, MAX_DEPTH),
    default=DEPTH,
    metavar="N",
    help=f"Show N levels.  [default: {DEPTH}]",
)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each path.")
def command(source: str | None, depth: int, as_json: bool) -> None:
    """Show the paths in SOURCE, with their types, counts and sizes, and which one to select.

    SOURCE is a file or a URL, compressed or not, or - for stdin, which is the default. It may be
    JSON Lines.
    """
    with open_source(source) as opened:
        root = shape(opened, depth=depth)
    if as_json:
        Output("jsonl").write(
            {"path": at.path, "types": at.types, "share": round(at.share, 4), "largest": at.largest}
            for at in root.walk()
        )
        return
    lines = [*_table(root), "", *_advice(root, source)]
    with open_output(None) as file:
        file.write("".join(safe_line(line) + "\n" for line in lines).encode())


def _table(root: PathShape) -> list[str]:
    rows = [("path", "type", "count", "bytes", "largest"), *_rows(root, "$", "")]
    return aligned_lines(rows, right=(2, 3, 4))


def _rows(at: PathShape, label: str, margin: str) -> Iterator[tuple[str, ...]]:
    label = safe_line(label)
    if len(label) > _LONGEST_LABEL:
        label = label[: _LONGEST_LABEL - 3] + "..."
    share = f"{at.share:.0%}" if at.share >= 0.01 else "<1%"
    largest = "" if at.largest is None else size_text(at.largest)
    yield margin + label, "|".join(at.types), f"{at.count:,}", share, largest
    for child in at.children:
        yield from _rows(child, child.path.removeprefix(at.path), margin + "  ")


def _advice(root: PathShape, source: str | None) -> Iterator[str]:
    best = _best_items(root) or root
    is_lines = root.count > 1
    # A URL may hold a secret, and people paste this output.
    name = source if source and os.path.exists(source) else None
    if name and name.startswith("-"):
        name = os.path.join(os.curdir, name)
    piped = source is None or source == "-"
    argument = f" {shlex.quote(name)}" if name else "" if piped else " URL"
    options = [_python_text(name) if name else "sys.stdin.buffer" if piped else "url"]

    by_name = best.path.endswith(".*")
    options.append(_python_text(best.path.removesuffix(".*")))
    options += ["multiple=True"] * is_lines
    call = "for name, value in sp.kvitems" if by_name else "for item in sp.items"
    if best is root and not is_lines:
        yield "To read it:"
    else:
        yield f"To read {best.count:,} item{'s' * (best.count > 1)}, one at a time:"
    yield f"  streamparse select {shlex.quote(best.path)}{' --multiple' * is_lines}{argument}"
    yield f"  {call}({', '.join(options)}):"


def _best_items(at: PathShape) -> PathShape | None:
    """The items with the most bytes; or, if they are large, the items that make them so."""
    is_item = at.path.endswith(("*", "*]")) or (at.path == "$" and at.count > 1)
    if is_item and at.largest is not None and at.largest <= LARGE_ITEM:
        return at
    found = filter(None, map(_best_items, at.children))
    inner = max(found, key=lambda items: items.share, default=None)
    return at if is_item and (inner is None or inner.share < at.share / 2) else inner


def _python_text(text: str) -> str:
    return repr(text) if '"' in text else json.dumps(text, ensure_ascii=False)
