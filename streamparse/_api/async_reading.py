"""Reading from async iterables, and from objects with an async `read`."""

import builtins
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, TypeVar, Unpack, overload

from streamparse._api.reading import (
    NO_DEFAULT,
    item_queries,
    member_queries,
    nothing_first,
    options_for_first,
)
from streamparse._api.results import AsyncResults
from streamparse._reader.decode.matches import Match
from streamparse._reader.options import DEFAULTS, ParserOptions, Paths, prepare, queries_for
from streamparse._reader.parser import Reader
from streamparse._reader.path.plan import Query, Shape
from streamparse._sources import AsyncSource, read_async
from streamparse._support.signatures import shows_options

T = TypeVar("T")
D = TypeVar("D")

_shows_options = shows_options(ParserOptions, DEFAULTS)


@overload
def aitems(
    source: AsyncSource, path: str, *, type: builtins.type[T], **options: Unpack[ParserOptions]
) -> AsyncResults[T]: ...
@overload
def aitems(
    source: AsyncSource, path: str, *, type: Any = Any, **options: Unpack[ParserOptions]
) -> AsyncResults[Any]: ...
@_shows_options
def aitems(
    source: AsyncSource, path: str, *, type: Any = Any, **options: Unpack[ParserOptions]
) -> AsyncResults[Any]:
    """`items`, for `async for`."""
    return _read(source, item_queries(path, type), Shape.VALUES, options)


@overload
def akvitems(
    source: AsyncSource, path: str, *, type: builtins.type[T], **options: Unpack[ParserOptions]
) -> AsyncResults[tuple[str, T]]: ...
@overload
def akvitems(
    source: AsyncSource, path: str, *, type: Any = Any, **options: Unpack[ParserOptions]
) -> AsyncResults[tuple[str, Any]]: ...
@_shows_options
def akvitems(
    source: AsyncSource, path: str, *, type: Any = Any, **options: Unpack[ParserOptions]
) -> AsyncResults[tuple[str, Any]]:
    """`kvitems`, for `async for`."""
    return _read(source, member_queries(path, type), Shape.PAIRS, options)


@_shows_options
def aselect(
    source: AsyncSource, paths: Paths, **options: Unpack[ParserOptions]
) -> AsyncResults[Match]:
    """`select`, for `async for`."""
    return _read(source, queries_for(paths), Shape.MATCHES, options)


@overload
async def afirst(
    source: AsyncSource, path: str, *, type: builtins.type[T], **options: Unpack[ParserOptions]
) -> T: ...
@overload
async def afirst(
    source: AsyncSource,
    path: str,
    *,
    type: builtins.type[T],
    default: D,
    **options: Unpack[ParserOptions],
) -> T | D: ...
@overload
async def afirst(
    source: AsyncSource,
    path: str,
    *,
    type: Any = Any,
    default: Any = ...,
    **options: Unpack[ParserOptions],
) -> Any: ...
@_shows_options
async def afirst(
    source: AsyncSource,
    path: str,
    *,
    type: Any = Any,
    default: Any = NO_DEFAULT,
    **options: Unpack[ParserOptions],
) -> Any:
    """`first`, for `await`."""
    async with aitems(source, path, type=type, **options_for_first(default, options)) as values:
        async for value in values:
            return value
    return nothing_first(path, default)


def _read(
    source: AsyncSource, queries: tuple[Query, ...], shape: Shape, options: Any
) -> AsyncResults[Any]:
    plan, settings = prepare(queries, shape, **options)
    chunks = read_async(source, is_one_document=not plan.multiple)
    return AsyncResults(batches(chunks, Reader(plan, settings)))


async def batches(
    source: AsyncGenerator[bytes, None], reader: Reader
) -> AsyncGenerator[list[Any], None]:
    async with aclosing(source):
        async for chunk in source:
            for batch in reader.batches() if reader.add(chunk) else ():
                yield batch
            if reader.done:
                return
    reader.end()
    for batch in reader.batches():
        yield batch
