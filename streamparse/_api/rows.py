"""Items from deep inside large parents, each with fields of its own parents."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from itertools import groupby, repeat
from operator import attrgetter
from typing import Any, Unpack

from msgspec.structs import replace

from streamparse._api.reading import ReadOptions, item_queries, read
from streamparse._api.results import Results
from streamparse._reader.decode.matching import Match
from streamparse._reader.parser import Paths, queries_for
from streamparse._reader.path.plan import Query, Shape, Take
from streamparse._reader.path.steps import WILDCARD
from streamparse._sources import Source
from streamparse._support.spool import Spool
from streamparse.errors import PathError

Fields = dict[str, Any]
Group = tuple[list[Any], Fields]
"""Items of one parent, and the fields that are known for them."""

_BATCH = 64

_value_of = attrgetter("value")
_name_of = attrgetter("name")


def rows(
    source: Source, path: str, *, carry: Paths, type: Any = Any, **options: Unpack[ReadOptions]
) -> Results[tuple[Any, Fields]]:
    """Yield `(value, fields)` for each value at `path`, with the `carry` fields of its parents.

    A field that a parent lacks is None. Items that come before their fields wait for them, in a
    temporary file once there are many. Raises as `items` does.
    """
    (item,) = item_queries(path, type)
    fields = [_narrowed(field, item) for field in queries_for(carry)]
    depths = {field.name: _parent_depth(item, field) for field in fields}
    ends = [Query(depth, path, item.steps[:depth], take=Take.END) for depth in set(depths.values())]
    matches = read(source, (*fields, item, *ends), Shape.MATCHES, options)
    return Results.of(_join(matches, depths))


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
    """The parent under way at one depth."""

    def __init__(self, names: list[str], waiting: Spool[Group]) -> None:
        self.names = names
        self.fields: Fields = {}
        self.waiting = waiting


def _join(
    matches: Results[Match], depths: dict[str, int]
) -> Generator[list[tuple[Any, Fields]], None, None]:
    with ExitStack() as stack:
        stack.enter_context(matches)
        parents = {
            depth: _Parent(
                [name for name in depths if depths[name] == depth],
                stack.enter_context(closing(Spool())),
            )
            for depth in sorted(set(depths.values()), reverse=True)
        }
        inner_first = list(parents.values())
        outside = {depth: inner_first[at + 1 :] for at, depth in enumerate(parents)}
        blank = dict.fromkeys(depths)
        ready: list[tuple[Any, Fields]] = []

        def pass_on(values: list[Any], fields: Fields, through: list[_Parent]) -> None:
            for parent in through:
                if len(parent.fields) < len(parent.names):
                    parent.waiting.append((values, fields))
                    return
                fields = fields | parent.fields
            ready.extend(zip(values, map(dict.copy, repeat(fields)), strict=False))

        def release(depth: int) -> Iterator[list[tuple[Any, Fields]]]:
            nonlocal ready
            for groups, was_stored in parents[depth].waiting.drain():
                for values, fields in groups:
                    pass_on(values, fields | parents[depth].fields, outside[depth])
                if was_stored:  # Or an outer parent would gather in memory all that was on disk.
                    for parent in outside[depth]:
                        parent.waiting.settle()
                if len(ready) > _BATCH:
                    yield ready
                    ready = []

        for batch in matches.batches():
            for name, group in groupby(batch, _name_of):
                if name is None:
                    pass_on(list(map(_value_of, group)), blank, inner_first)
                elif name in parents:
                    if parents[name].waiting:
                        yield from release(name)
                    parents[name].fields = {}
                else:
                    parent = parents[depths[name]]
                    parent.fields.setdefault(name, next(group).value)
                    if parent.waiting and len(parent.fields) == len(parent.names):
                        yield from release(depths[name])
            for parent in inner_first:
                parent.waiting.settle()
            if ready:
                yield ready
                ready = []
        for depth in parents:
            yield from release(depth)
        if ready:
            yield ready
