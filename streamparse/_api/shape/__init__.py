"""What is in a document: its paths, with their types, counts and sizes."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, Unpack

from msgspec import Raw, Struct

from streamparse._api.feeding import READ_DEFAULTS, AccessOptions, read
from streamparse._reader.decode.matches import End, Match, Members
from streamparse._reader.path.plan import Query, Shape, Take
from streamparse._sources import Source
from streamparse._support.signatures import shows_options
from streamparse.errors import LocatedError, Location, TruncatedError, format_path

if TYPE_CHECKING:
    from streamparse._api.shape.tree import Node

DEPTH = 12
MAX_DEPTH = 64
LARGE_ITEM = 1024 * 1024
"""An item over this size is better read by its members."""

# Values are counted about this many bytes at a time, and a larger one is entered.
_BATCH_SIZE = 256 * 1024
_EVERYTHING = (Query(None, "$", (), Raw, Take.PARTS),)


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


@shows_options(AccessOptions, READ_DEFAULTS)
def shape(source: Source, *, depth: int = DEPTH, **access: Unpack[AccessOptions]) -> PathShape:
    """The tree of paths in a document, or in JSON Lines, down to `depth` levels.

    The root's count is the number of documents. Objects that are keyed by ids fold into one `*`.
    Holds a small window and at most a few thousand paths. Raises ParseError or LimitError.
    """
    from streamparse._api.shape.tally import Tally

    if not 0 <= depth <= MAX_DEPTH:
        raise ValueError(f"depth must be between 0 and {MAX_DEPTH}")
    tally = Tally(depth)
    options = {"multiple": True, "missing_ok": True, "max_item_size": _BATCH_SIZE, **access}
    try:
        with read(source, _EVERYTHING, Shape.MEMBERS, options) as parts:
            for part in _gathered(chain.from_iterable(parts.batches())):
                if isinstance(part, End):
                    tally.add_large(part.path, part.first_byte, part.size)
                else:
                    tally.add_members(*part)
    except LocatedError as error:
        if error.path[:1] == (0,):  # The first document, which may well be the only one.
            error.path = error.path[1:]
        raise
    root = tally.documents.items
    if root is None:
        raise TruncatedError("expected a value, but the input has none", 0)
    root.fold_maps()
    return _describe(root, "$", root.size(), is_item=root.count > 1, in_small_item=False)


def _gathered(
    parts: Iterable[Match | Members | End],
) -> Iterator[tuple[Location, list[Any], list[Any]] | End]:
    """Siblings in groups of about `_BATCH_SIZE` bytes, and the end of each large value."""
    parent: Location = ()
    keys: list[Any] = []
    texts: list[Any] = []
    size = 0
    for part in parts:
        where = part.path if isinstance(part, Members) else part.path[:-1]
        if texts and (isinstance(part, End) or where != parent or size >= _BATCH_SIZE):
            yield parent, keys, texts
            keys, texts, size = [], [], 0
        parent = where
        if isinstance(part, End):
            yield part
            continue
        values = part.values if isinstance(part, Members) else [part.value]
        keys += part.keys if isinstance(part, Members) else part.path[-1:]
        texts += values
        # A short text costs more to hold than its bytes.
        size += sum(map(len, values)) + 16 * len(values)
    if texts:
        yield parent, keys, texts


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
