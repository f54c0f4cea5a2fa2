"""A SOURCE argument as a source: a path, a URL, or `-` for stdin."""

import os
import stat
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import IO

import click

from streamparse._sources import Source, chunks
from streamparse.cli.failures import Failure
from streamparse.cli.terminal import Progress
from streamparse.errors import LocatedError, PathNotFound


@contextmanager
def open_source(name: str | None) -> Iterator[Source]:
    """Give the source that `name` stands for, with a progress bar if stderr is a terminal.

    None is stdin too, unless that is a keyboard, where waiting would look like a hang.
    """
    if name is None and sys.stdin.isatty():
        raise click.UsageError(
            "give a file or a URL, or pipe JSON in", click.get_current_context(silent=True)
        )
    source: str | IO[bytes] = sys.stdin.buffer if name is None or name == "-" else name
    if not sys.stderr.isatty() or (source is not name and sys.stdin.isatty()):
        yield source
        return
    with ExitStack() as stack:
        stack.callback(Progress.erase)
        if isinstance(source, str) and os.path.isfile(source):
            source = stack.enter_context(open(source, "rb"))
        yield stack.enter_context(closing(_with_progress(source)))


@contextmanager
def naming_failures(number: int, name: str | None) -> Iterator[None]:
    """Say which of several sources a fault is in. A URL, which may hold a secret, is not shown."""
    try:
        yield
    except (LocatedError, PathNotFound) as error:
        label = name if name and os.path.exists(name) else f"source {number}"
        raise Failure(f"{label}: {error}") from error


def is_live(name: str | None) -> bool:
    """Whether the source may keep us waiting, as anything but a regular file may."""
    if name is None or name == "-":
        return _file_size(sys.stdin.buffer) is None
    return not os.path.isfile(name)


def _with_progress(source: str | IO[bytes]) -> Generator[bytes, None, None]:
    total = None if isinstance(source, str) else _file_size(source)
    progress, done = Progress(total), 0
    with closing(chunks(source)) as stream:
        for chunk in stream:
            # A compressed file's position, not its output, is what compares with its size.
            done = source.tell() if total and not isinstance(source, str) else done + len(chunk)
            progress.update(done)
            yield chunk
    Progress.erase()


def _file_size(file: IO[bytes]) -> int | None:
    try:
        status = os.fstat(file.fileno())
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None
