"""A run: some members of a large container that lie side by side in the text."""

from array import array
from typing import Any

from streamparse._api.load.files import Place
from streamparse._api.load.tracking import Frozen
from streamparse._reader.scan import grammar


class Run:
    """`count` members, whose text is `prefix` and then `size` bytes at `offset`.

    The prefix is the first member's name, where only the place of its value is known.

    The cache owns the other fields. A member is in memory in at most one way: in `members` with
    the rest of the run, or in `singles`. Its snapshot is what reading it again would give.
    """

    __slots__ = (
        "changed",
        "count",
        "is_object",
        "members",
        "offset",
        "prefix",
        "singles",
        "size",
        "snapshots",
        "starts",
    )

    def __init__(
        self, is_object: bool, offset: int, size: int, count: int, prefix: bytes = b""
    ) -> None:
        self.is_object = is_object
        self.offset, self.size, self.count, self.prefix = offset, size, count, prefix
        self.starts: array[int] | None = None  # see `find_starts`
        self.changed: Place | None = None  # Once this is set, the text is out of date.
        self.members: Any = None  # a dict or a list
        self.snapshots: list[Frozen] | bytes = b""  # of `members`, each alone or all together
        # By index in the run: `{name or index: value}`, and the value's snapshot.
        self.singles: dict[int, tuple[dict[Any, Any], Frozen]] = {}

    @classmethod
    def holding(cls, is_object: bool, key: Any, value: Any) -> "Run":
        """A run with no text, of one large container. It is always in memory."""
        run = cls(is_object, 0, 0, 1)
        run.members = {key: value} if is_object else [value]
        return run

    def bracket(self, text: bytes) -> bytes:
        return (b"{%b%b}" if self.is_object else b"[%b%b]") % (self.prefix, text)

    def find_starts(self, text: bytes) -> "array[int]":
        """Where each member begins after `offset`, and where one more would.

        A member's text runs from its start to the byte before the next, which is a comma.
        """
        spans = grammar.split_container(text)
        values = spans[1::2] if self.is_object else spans
        skipped = len(self.prefix)
        starts = [text.index(b",", start + size) - skipped for start, size in values[:-1]]
        self.starts = array("I", [0, *starts, self.size + 1])
        return self.starts

    def part(self, first: int, stop: int) -> "Run":
        """A run of only these members. `starts` must be known, unless that is all of them."""
        if stop - first == self.count:
            return self
        assert self.starts
        start, end = self.starts[first], self.starts[stop] - 1
        prefix = b"" if first else self.prefix
        return Run(self.is_object, self.offset + start, end - start, stop - first, prefix)
