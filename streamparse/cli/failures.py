"""Whatever goes wrong becomes one line on stderr, and an exit status."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from streamparse._support.archives import ArchiveError
from streamparse.cli.advice import for_an_archive
from streamparse.cli.terminal import note
from streamparse.errors import Error

_INTERRUPTED = 130


class Failure(Error):
    """A command cannot go on, for a reason that its message gives."""


@contextmanager
def reporting_failures() -> Iterator[None]:
    try:
        yield
    except (click.exceptions.Exit, click.exceptions.NoArgsIsHelpError):
        raise
    except BrokenPipeError:
        # The reader has all that it wants, as with `| head`.
        discard_stdout()
        raise SystemExit(0) from None
    except KeyboardInterrupt:
        raise SystemExit(_INTERRUPTED) from None
    except click.ClickException as error:
        context = error.ctx if isinstance(error, click.UsageError) else None
        hint = f" (see {context.command_path} --help)" if context else ""
        note(f"error: {error.format_message()}{hint}")
        raise SystemExit(error.exit_code) from None
    except Exception as error:
        if os.environ.get("STREAMPARSE_TRACEBACK"):
            raise
        try:
            sys.stdout.flush()
        except OSError:
            discard_stdout()
        note(f"error: {describe(error)}")
        raise SystemExit(1) from None


def describe(error: Exception, file: str | None = None) -> str:
    """What went wrong, after the name of the `file` where it did, if that is given."""
    message = _message(error)
    return f"{file}: {message}" if file and file not in message else message


def _message(error: Exception) -> str:
    for cause in error, error.__cause__:
        if isinstance(cause, ArchiveError):
            in_python = ArchiveError.__str__(cause)
            return str(error).replace(in_python, f"{cause.problem}: {for_an_archive(cause.format)}")
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, Error | OSError | ValueError) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def discard_stdout() -> None:
    """Keep the interpreter's last flush from failing again, aloud."""
    with suppress(OSError), open(os.devnull, "wb") as null:
        os.dup2(null.fileno(), sys.stdout.fileno())
