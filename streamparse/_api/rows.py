"""Items from deep inside large parents, each with fields of its own parents."""

import builtins
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import groupby, repeat
from operator import attrgetter, itemgetter
from typing import Any, TypeVar, Unpack, overload

from msgspec.structs import replace

from streamparse._api.feeding import READ_DEFAULTS, Batches, ReadOptions, read
from streamparse._api.reading import item_queries
from streamparse._api.results import Results
from streamparse._reader.decode.matches import Rows
from streamparse._reader.options import Paths, queries_for
from streamparse._reader.path.plan import Query, Shape, Take
from streamparse._reader.path.steps import WILDCARD
from streamparse._sources import Source
from streamparse._support.signatures import shows_options
from streamparse.errors import PathError

T = TypeVar("T")

Fields = dict[str, Any]
Row = tuple[Any, Fields]

_BATCH = 64

_name_of = attrgetter("name")
_fields_of = itemgetter(1)


@overload
def rows(
    source: Source,
    path: str,
    *,
    carry: Paths,
    type: builtins.type[T],
    **options: Unpack[ReadOptions],
) -> Results[tuple[T, Fields]]: ...
@overload
def rows(
    source: Source, path: str, *, carry: Paths, type: Any = Any, **options: Unpack[ReadOptions]
) -> Results[tuple[Any, Fields]]: ...
@shows_options(ReadOptions, READ_DEFAULTS)
def rows(
    source: Source, path: str, *, carry: Paths, type: Any = Any, **options: Unpack[ReadOptions]
) -> Results[tuple[Any, Fields]]:
    """Yield `(value, fields)` for each value at `path`, with the `carry` fields of its parents.

    A field that a parent lacks is None. Items of a large parent that come before its fields wait
    for them in a temporary file. Raises as `items` does.
    """
    (item,) = item_queries(path, type)
    narrowed = [_narrowed(field, item) for field in queries_for(carry)]
    fields = [replace(field, parent=_parent_depth(item, field)) for field in narrowed]
    depths = {field.name: field.parent or 0 for field in fields}
    ends = [Query(depth, path, item.steps[:depth], take=Take.END) for depth in set(depths.values())]
    return read(source, (*fields, item, *ends), Shape.ROWS, options, partial(_join, depths))


def _narrowed(field: Query, item: Query) -> Query:
    """The field of just those parents that the item's path picks, where it has a wildcard."""
    steps = list(field.steps)
    for at, (ours, theirs) in enumerate(zip(item.steps, field.steps, strict=False)):
        if theirs == WILDCARD and not ours.descendants and (ours.streams or ours.indexes):
            steps[at] = ours
        elif theirs != ours:
            break
    return replace(field, steps=tuple(steps))


def _parent_depth(item: Query, field: Query) -> int:
    """How many steps of the item's path lead to the value that holds the field."""
    shared = 0
    for ours, theirs in zip(item.steps, field.steps, strict=False):
        if ours != theirs:
            break
        shared += 1
    if any(step.descendants for step in item.steps[:shared]):
        raise PathError(f"{field.path} cannot be carried: with '..', parents can hold one another")
    for step in field.steps[shared:]:
        if step.streams or len(step.names) + len(step.indexes) != 1:
            raise PathError(
                f"{field.path} cannot be carried: after the part that it shares with {item.path}, "
                "it must be names and indexes, which select one value"
            )
    return shared


class _Parent:
    """The parent under way at one depth, if it is too large for the reader to join by itself."""

    def __init__(self, depth: int, depths: dict[str, int]) -> None:
        from streamparse._support.spool import Spool

        self.depth = depth
        self.fields: Fields = {}
        self.waiting: Spool[list[Row]] = Spool()
        self._wanted = list(depths.values()).count(depth)

    def is_complete(self) -> bool:
        return len(self.fields) == self._wanted

    def fill_in(self, rows: list[Row]) -> None:
        deque(map(dict.update, map(_fields_of, rows), repeat(self.fields)), maxlen=0)


def _join(depths: dict[str, int], batches: Batches) -> Batches:
    with ExitStack() as stack:
        stack.enter_context(closing(batches))
        inner_first = [
            _Parent(depth, depths) for depth in sorted(set(depths.values()), reverse=True)
        ]
        parents = {parent.depth: parent for parent in inner_first}
        for parent in inner_first:
            stack.callback(parent.waiting.close)
        blank = dict.fromkeys(depths)
        ready: list[Row] = []

        def pass_on(rows: list[Row], through: list[_Parent]) -> None:
            for parent in through:
                if not parent.is_complete():
                    parent.waiting.append(rows)
                    return
                parent.fill_in(rows)
            ready.extend(rows)

        def release(parent: _Parent) -> Iterator[list[Row]]:
            nonlocal ready
            outside = inner_first[inner_first.index(parent) + 1 :]
            for groups, was_stored in parent.waiting.drain():
                for rows in groups:
                    parent.fill_in(rows)
                    pass_on(rows, outside)
                if was_stored:  # Or an outer parent would gather in memory all that was on disk.
                    for outer in outside:
                        outer.waiting.settle()
                if len(ready) > _BATCH:
                    yield ready
                    ready = []

        # Events are told apart by name: None for an item, a number for the end of a parent.
        for batch in batches:
            for name, group in groupby(batch, _name_of):
                if name is None:
                    pass_on([(match.value, blank.copy()) for match in group], inner_first)
                elif name is Rows:
                    for joined in group:
                        pass_on(
                            joined.rows, [p for p in inner_first if p.depth not in joined.finished]
                        )
                elif name in parents:
                    if parents[name].waiting:
                        yield from release(parents[name])
                    parents[name].fields = {}
                else:
                    parent = parents[depths[name]]
                    parent.fields.setdefault(name, next(group).value)
                    if parent.waiting and parent.is_complete():
                        yield from release(parent)
            for parent in inner_first:
                parent.waiting.settle()
            if ready:
                yield ready
                ready = []
        for parent in inner_first:
            yield from release(parent)
        if ready:
            yield ready
