"""Imports of packages that only an optional extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from streamparse.errors import MissingExtra


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into a line that says what to install."""
    try:
        yield
    except ModuleNotFoundError as missing:
        raise MissingExtra(
            f"{missing.name} is not installed: in a clone of streamparse, run "
            f'pip install ".[{extra}]"',
            name=missing.name,
        ) from None
