"""`streamparse shape`: what is in a file, and which path to use."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence

import click

from streamparse._api.shape import DEPTH, LARGE_ITEM, MAX_DEPTH, PathShape, shape
from streamparse._support.aligned import aligned_lines
from streamparse._support.urls import is_http_url, is_url, source_name
from streamparse.cli.inputs import find_files, member_option
from streamparse.cli.output import Output, open_output
from streamparse.cli.terminal import safe_line, size_text

_LONGEST_LABEL = 48


@click.command("shape")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@member_option
@click.option(
    "--depth",
    type=click.IntRange(0, MAX_DEPTH),
    default=DEPTH,
    metavar="N",
    help=f"Show N levels.  [default: {DEPTH}]",
)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each path.")
def command(sources: Sequence[str], member: str | None, depth: int, as_json: bool) -> None:
    """Show the paths in SOURCE, with their types, counts and sizes, and which one to select.

    Each SOURCE is a file, a pattern or a URL, compressed or not, or - for stdin, which is the
    default. It may be JSON Lines. Several files are counted together.
    """
    files = find_files(sources, member)
    root = shape(files, depth=depth)
    if as_json:
        Output("jsonl").write(
            {"path": at.path, "types": at.types, "share": round(at.share, 4), "largest": at.largest}
            for at in root.walk()
        )
        return
    lines = [*_table(root), "", *_advice(root, sources, member, files.count)]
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


def _advice(
    root: PathShape, sources: Sequence[str], member: str | None, file_count: int
) -> Iterator[str]:
    is_lines = root.count > file_count
    best = _best_items(root, is_item=is_lines) or root
    if root.count > 1 and best.share < 1 / 2:  # Each file is a record.
        best = root
    words = [shlex.quote(best.path), *["--multiple"] * is_lines]
    words += ["--member", shlex.quote(member)] if member else []
    words += [] if set(sources) <= {"-"} else map(_shell_source, sources)
    command = f"streamparse select {' '.join(words)}"

    source = ", ".join(map(_python_source, sources or ["-"]))
    if member or len(sources) > 1 or any(map(_is_pattern, sources)):
        source = f"sp.files({source}{f', member={_python_text(member)}' if member else ''})"
    arguments = [source, _python_text(best.path.removesuffix(".*")), *["multiple=True"] * is_lines]
    call = "for name, value in sp.kvitems" if best.path.endswith(".*") else "for item in sp.items"

    is_one_value = best is root and root.count == 1
    if is_one_value:
        yield "To read it:"
    else:
        yield f"To read {best.count:,} item{'s' * (best.count > 1)}, one at a time:"
    yield f"  {command}"
    yield f"  {call}({', '.join(arguments)}):"
    if not is_one_value:
        yield "To make a table, for DuckDB, polars or pandas:"
        yield f"  {command} -o table.parquet"


def _shell_source(name: str) -> str:
    if (is_url(name) and source_name(name) != name) or is_http_url(name):
        return "URL"  # It may hold a secret, and people paste this output.
    return shlex.quote(os.path.join(os.curdir, name) if name[0] == "-" and name != "-" else name)


def _python_source(name: str) -> str:
    if name == "-":
        return "sys.stdin.buffer"
    return "url" if is_url(name) and _shell_source(name) == "URL" else _python_text(name)


def _is_pattern(name: str) -> bool:
    return not (is_http_url(name) or os.path.exists(name)) and bool(re.search(r"[*?[]", name))


def _best_items(at: PathShape, *, is_item: bool, is_small: bool = False) -> PathShape | None:
    """The items with the most bytes; or, if they are large, the items that make them so."""
    is_small = is_small or (at.largest is not None and at.largest <= LARGE_ITEM)
    if is_item and is_small:
        return at
    found = (
        _best_items(child, is_item=child.path.endswith(("*", "*]")), is_small=is_small)
        for child in at.children
    )
    inner = max(filter(None, found), key=lambda items: items.share, default=None)
    return at if is_item and (inner is None or inner.share < at.share / 2) else inner


def _python_text(text: str) -> str:
    return repr(text) if '"' in text else json.dumps(text, ensure_ascii=False)
