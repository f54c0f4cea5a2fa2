"""What is in a document: its paths, with their types, counts and sizes."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from msgspec import Raw, Struct

from streamparse._api.reading import read
from streamparse._reader.decode.matching import Match
from streamparse._reader.path.plan import Query, Shape, Take
from streamparse._sources import Source
from streamparse.errors import Location, TruncatedError, format_path

if TYPE_CHECKING:
    import requests

    from streamparse._api.shape.tree import Node

DEPTH = 12
MAX_DEPTH = 64
LARGE_ITEM = 1024 * 1024
"""An item over this size is better read by its members."""

# Values are counted about this many bytes at a time, and a larger one is entered.
_BATCH_SIZE = 256 * 1024
_EVERYTHING = (Query(None, "$", (), Raw, Take.PIECES),)


class PathShape(Struct, frozen=True):
    """All the values at one path."""

    path: str
    """A JSONPath that selects them."""
    types: dict[str, int]
    """How many there are of each JSON type, the commonest first."""
    share: float
    """Their part of the input's bytes, with their names, white space aside."""
    largest: int | None
    """For the items that a reader would hold one at a time, the bytes of the largest."""
    children: "list[PathShape]"

    @property
    def count(self) -> int:
        return sum(self.types.values())

    def walk(self) -> "Iterator[PathShape]":
        """This path, and then every path below it."""
        yield self
        for child in self.children:
            yield from child.walk()


def shape(
    source: Source, *, depth: int = DEPTH, session: "requests.Session | None" = None
) -> PathShape:
    """The tree of paths in a document, or in JSON Lines, down to `depth` levels.

    The root's count is the number of documents. Objects that are keyed by ids fold into one `*`.
    Holds a small window and at most a few thousand paths. Raises ParseError or LimitError.
    """
    from streamparse._api.shape.tally import Tally

    if not 0 <= depth <= MAX_DEPTH:
        raise ValueError(f"depth must be between 0 and {MAX_DEPTH}")
    tally = Tally(depth)
    options = {
        "multiple": True,
        "missing_ok": True,
        "max_item_size": _BATCH_SIZE,
        "session": session,
    }
    with read(source, _EVERYTHING, Shape.MATCHES, options) as pieces:
        for parent, keys, values in _gathered(pieces.batches()):
            if isinstance(values[0], tuple):
                tally.add_large((*parent, keys[0]), *values[0])
            else:
                tally.add_members(parent, keys, values)
    root = tally.documents.items
    if root is None:
        raise TruncatedError("expected a value, but the input has none", 0)
    root.fold_maps()
    return _describe(root, "$", root.size(), is_item=root.count > 1, in_small_item=False)


def _gathered(batches: Iterable[list[Match]]) -> Iterator[tuple[Location, list[Any], list[Any]]]:
    """Siblings in groups of about `_BATCH_SIZE` bytes, and the end of each large value alone."""
    parent: Location = ()
    keys: list[Any] = []
    texts: list[Any] = []
    size = 0
    for batch in batches:
        for where, group in _siblings(batch):
            values = list(map(attrgetter("value"), group))
            is_end = isinstance(values[0], tuple)
            if texts and (is_end or where != parent or size >= _BATCH_SIZE):
                yield parent, keys, texts
                keys, texts, size = [], [], 0
            if is_end:
                yield from ((where, [end.path[-1]], [end.value]) for end in group)
            else:
                parent = where
                keys += [match.path[-1] for match in group]
                texts += values
                # A short text costs more to hold than its bytes.
                size += sum(map(len, values)) + 16 * len(values)
    if texts:
        yield parent, keys, texts


def _siblings(batch: list[Match]) -> Iterator[tuple[Location, list[Match]]]:
    first, last = batch[0], batch[-1]
    # A large value between two siblings would show by its end, which is not a Raw.
    if first.path[:-1] == last.path[:-1] and tuple not in map(
        type, map(attrgetter("value"), batch)
    ):
        yield first.path[:-1], batch
        return
    for (parent, _), group in groupby(batch, lambda match: (match.path[:-1], type(match.value))):
        yield parent, list(group)


def _describe(
    node: "Node", path: str, total: int, *, is_item: bool, in_small_item: bool
) -> PathShape:
    is_held = is_item and not in_small_item
    in_small_item = in_small_item or (is_held and node.largest <= LARGE_ITEM)
    steps = [(format_path((name,))[1:], member, False) for name, member in node.names.items()]
    steps += [(step, n, True) for step, n in ((".*", node.any_name), ("[*]", node.items)) if n]
    children = [
        _describe(child, path + step, total, is_item=is_wildcard, in_small_item=in_small_item)
        for step, child, is_wildcard in steps
    ]
    return PathShape(
        path,
        dict(sorted(node.types.items(), key=lambda pair: (-pair[1], pair[0]))),
        node.size() / total,
        node.largest if is_held and node.measured == node.count else None,
        children,
    )
