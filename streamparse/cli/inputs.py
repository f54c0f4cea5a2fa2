"""SOURCE arguments as sources: paths, patterns, URLs, and `-` for stdin."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import IO

import click

import streamparse as sp
from streamparse._support.rereading import never_blocks
from streamparse._support.sizes import to_bytes
from streamparse._support.urls import source_name
from streamparse.cli.progress import WatchedFiles

_USUAL_MAX_ITEM_SIZE = "256MiB"


def _size(context: click.Context, option: click.Parameter, text: str) -> int:
    try:
        size = int(to_bytes(text))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if size < 1:
        raise click.BadParameter("the size must be at least 1 byte")
    return size


member_option = click.option(
    "--member",
    metavar="GLOB",
    help="Each SOURCE is a zip or tar archive: read the files in it that match, such as '*.json'.",
)
max_item_size_option = click.option(
    "--max-item-size",
    metavar="SIZE",
    default=_USUAL_MAX_ITEM_SIZE,
    show_default=True,
    callback=_size,
    help="The largest value or line to hold in memory.",
)


def sources_or_stdin(names: Sequence[str]) -> Sequence[str]:
    """With no names it is stdin, unless that is a keyboard, where waiting looks like a hang."""
    if not names and sys.stdin.isatty():
        raise click.UsageError(
            "give a file or a URL, or pipe JSON in", click.get_current_context(silent=True)
        )
    return names or ["-"]


def find_files(names: Sequence[str], member: str | None = None) -> WatchedFiles:
    """The files that `names` stand for, with a progress bar if stderr is a terminal."""
    names = sources_or_stdin(names)
    found = sp.files(*map(_source, names), member=member)
    return WatchedFiles(found, shows_progress=_shows_progress(names))


@contextmanager
def open_source(name: str | None) -> Iterator[sp.Source]:
    """As `find_files`, for a command that reads just one source, where `name` is no pattern."""
    (name,) = sources_or_stdin([] if name is None else [name])
    if not _shows_progress([name]):
        yield _source(name)
        return
    one = sp.Files([sp.File(source_name(name), _source(name), {})], None)
    with (
        closing(iter(WatchedFiles(one, shows_progress=True))) as watched,
        closing(sp.chunks(next(watched))) as chunks,
    ):
        yield chunks


def is_live(names: Sequence[str], found: sp.Files) -> bool:
    """Whether a source may keep us waiting, as anything but a regular file may."""
    return not (never_blocks(found) or (set(names) <= {"-"} and never_blocks(sys.stdin.buffer)))


def _source(name: str) -> str | IO[bytes]:
    return sys.stdin.buffer if name == "-" else name


def _shows_progress(names: Sequence[str]) -> bool:
    return sys.stderr.isatty() and not ("-" in names and sys.stdin.isatty())
