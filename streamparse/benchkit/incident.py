"""The story of a benchmark that replays an out-of-memory failure."""

from typing import NamedTuple


class Incident(NamedTuple):
    """A report opens with the benchmarks that have one of these."""

    number: int
    """Its place in the report."""
    title: str
    story: str
    """One sentence on what happened."""
    before: str
    """The name of the contender that loads everything, as the program that failed did."""
    limit: int | None = None
    """The bytes of RSS at which that program was killed, if that is known."""
