"""`streamparse validate`: is it JSON, and if not, where does it go wrong?"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO

import click

import streamparse as sp
from streamparse._support.aligned import display_width
from streamparse._support.urls import source_name
from streamparse.cli.advice import for_a_shell
from streamparse.cli.failures import describe, discard_stdout
from streamparse.cli.inputs import find_files, max_item_size_option, member_option, sources_or_stdin
from streamparse.cli.output import open_output
from streamparse.cli.terminal import note, safe_line
from streamparse.cli.validate.faults import Fault, find_faults
from streamparse.cli.validate.recent_text import Place

# With its indent and dots, an excerpt of ASCII fits in 80 columns.
_SHOWN_BEFORE = 44
_SHOWN_AFTER = 26


@click.command("validate")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--multiple", is_flag=True, help="Read JSON Lines, and report every bad line.")
@click.option("--strict", is_flag=True, help="Also refuse NaN, Infinity and lone surrogates.")
@member_option
@max_item_size_option
def command(
    sources: Sequence[str], multiple: bool, strict: bool, member: str | None, max_item_size: int
) -> None:
    """Check that each SOURCE is JSON, and show where it is not.

    Each SOURCE is a file, a pattern or a URL, compressed or not, or - for stdin, which is the
    default. Nothing is printed if all are valid. Otherwise each fault is printed as
    FILE:LINE:COLUMN: message, with the text there, and the exit status is 1.
    """
    check = partial(find_faults, multiple=multiple, strict=strict, max_item_size=max_item_size)
    names = sources_or_stdin(sources)
    report = _Report()
    try:
        with open_output(None) as stdout:
            for name in names:
                with report.going_on(source_name(name)):
                    for file in find_files([name], member):
                        with report.going_on(file.name):
                            check(file, partial(report.show, stdout, file.name))
    except BrokenPipeError:  # As under `| head`, which must not make a bad file look good.
        discard_stdout()
    if not report.all_valid:
        raise SystemExit(1)


class _Report:
    all_valid = True

    def show(self, stdout: IO[bytes], name: str, fault: Fault) -> None:
        self.all_valid = False
        place = fault.place
        heading = safe_line(f"{name}:{place.line}:{place.column}: {for_a_shell(fault.message)}")
        stdout.write(f"{heading}\n{_excerpt(place)}".encode())
        stdout.flush()

    @contextmanager
    def going_on(self, name: str) -> Iterator[None]:
        """A source that cannot be read does not keep the others from being checked."""
        try:
            yield
        except BrokenPipeError:
            raise
        except (sp.Error, OSError) as error:
            self.all_valid = False
            note(f"error: {describe(error, name)}")


def _excerpt(place: Place) -> str:
    """Two lines: the text around the place, and a caret under it."""
    before, after = (
        text.decode("utf-8", "replace").replace("\t", " ") for text in (place.before, place.after)
    )
    before = before.lstrip(" ")
    if len(before) > _SHOWN_BEFORE:
        before = "..." + before[-_SHOWN_BEFORE:]
    if len(after) > _SHOWN_AFTER:
        after = after[:_SHOWN_AFTER] + "..."
    if not (before or after):
        return ""
    before = safe_line(before)
    return f"    {before}{safe_line(after)}\n    {' ' * display_width(before)}^\n"
