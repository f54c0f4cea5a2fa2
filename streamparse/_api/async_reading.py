"""Reading from async iterables, and from objects with an async `read`."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Unpack

from streamparse._api.reading import (
    NO_DEFAULT,
    item_queries,
    member_queries,
    nothing_first,
    options_for_first,
)
from streamparse._api.results import AsyncResults
from streamparse._reader.decode.matching import Match
from streamparse._reader.parser import ParserOptions, Paths, Reader, open_reader, queries_for
from streamparse._reader.path.plan import Shape
from streamparse._sources import AsyncSource, achunks


def aitems(
    source: AsyncSource, path: str, *, type: Any = Any, **options: Unpack[ParserOptions]
) -> AsyncResults[Any]:
    """`items`, for `async for`."""
    return _read(source, open_reader(item_queries(path, type), Shape.VALUES, **options))


def akvitems(
    source: AsyncSource, path: str, *, type: Any = Any, **options: Unpack[ParserOptions]
) -> AsyncResults[tuple[str, Any]]:
    """`kvitems`, for `async for`."""
    return _read(source, open_reader(member_queries(path, type), Shape.PAIRS, **options))


def aselect(
    source: AsyncSource, paths: Paths, **options: Unpack[ParserOptions]
) -> AsyncResults[Match]:
    """`select`, for `async for`."""
    return _read(source, open_reader(queries_for(paths), Shape.MATCHES, **options))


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


def _read(source: AsyncSource, reader: Reader) -> AsyncResults[Any]:
    return AsyncResults(batches(achunks(source), reader))


async def batches(
    source: AsyncGenerator[bytes, None], reader: Reader
) -> AsyncGenerator[list[Any], None]:
    async with aclosing(source):
        async for chunk in source:
            reader.add(chunk)
            for batch in reader.batches():
                yield batch
            if reader.done:
                return
    reader.end()
    for batch in reader.batches():
        yield batch
