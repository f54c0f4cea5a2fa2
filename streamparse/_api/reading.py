"""Reading from blocking sources."""

import io
import os
from collections.abc import Generator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Unpack

from streamparse._api.results import Results
from streamparse._reader.decode.matching import Match
from streamparse._reader.parser import ParserOptions, Paths, Reader, open_reader, queries_for
from streamparse._reader.path.parsing import parse_path
from streamparse._reader.path.plan import Query, Shape
from streamparse._reader.path.steps import EVERY_MEMBER
from streamparse._sources import Source, chunks
from streamparse.errors import PathNotFound

if TYPE_CHECKING:
    import requests

NO_DEFAULT: Any = object()

_PLAIN_FILES = (io.BufferedReader, io.BytesIO, io.FileIO, io.StringIO)


class ReadOptions(ParserOptions, total=False):
    session: "requests.Session | None"


def items(
    source: Source, path: str, *, type: Any = Any, **options: Unpack[ReadOptions]
) -> Results[Any]:
    """Yield each value that the JSONPath `path` selects, as `type`, in document order.

    Holds a small window and the item under way. Raises PathError or TypeError at once; and
    ParseError, ValidationError, PathNotFound or LimitError after the items that come before.
    """
    return read(source, item_queries(path, type), Shape.VALUES, options)


def kvitems(
    source: Source, path: str, *, type: Any = Any, **options: Unpack[ReadOptions]
) -> Results[tuple[str, Any]]:
    """Yield `(name, value)` for each member of the object at `path`. Otherwise as `items`."""
    return read(source, member_queries(path, type), Shape.PAIRS, options)


def select(source: Source, paths: Paths, **options: Unpack[ReadOptions]) -> Results[Match]:
    """Yield a `Match` for each value that any of `paths` selects, in one pass. See `items`."""
    return read(source, queries_for(paths), Shape.MATCHES, options)


def first(
    source: Source,
    path: str,
    *,
    type: Any = Any,
    default: Any = NO_DEFAULT,
    **options: Unpack[ReadOptions],
) -> Any:
    """The first value that `path` selects, reading no further than that.

    With no such value it returns `default`, or else raises PathNotFound.
    """
    with items(source, path, type=type, **options_for_first(default, options)) as values:
        for value in values:
            return value
    return nothing_first(path, default)


def options_for_first(default: Any, options: Any) -> Any:
    return {"stop_early": True, "missing_ok": default is not NO_DEFAULT, **options}


def nothing_first(path: str, default: Any) -> Any:
    if default is NO_DEFAULT:
        raise PathNotFound(f"{path} selects nothing in this document")
    return default


@lru_cache(maxsize=256)
def item_queries(path: str, wanted: Any) -> tuple[Query, ...]:
    return (Query(None, path, parse_path(path), wanted),)


@lru_cache(maxsize=256)
def member_queries(path: str, wanted: Any) -> tuple[Query, ...]:
    return (Query(None, path, (*parse_path(path), EVERY_MEMBER), wanted),)


def read(source: Source, queries: tuple[Query, ...], shape: Shape, options: Any) -> Results[Any]:
    session = options.pop("session", None)
    reader = open_reader(queries, shape, **options)
    reader.may_read_ahead = _never_blocks(source)
    return Results.of(batches(chunks(source, session=session), reader))


def _never_blocks(source: Source) -> bool:
    if isinstance(source, (bytes, bytearray, memoryview)):
        return True
    if isinstance(source, (str, os.PathLike)):
        return os.path.isfile(source)
    # Not subclasses or wrappers: a GzipFile over a live pipe also says that it can seek.
    return type(source) in _PLAIN_FILES and source.seekable()  # type: ignore[union-attr]


def batches(
    source: Generator[bytes, None, None], reader: Reader
) -> Generator[list[Any], None, None]:
    try:
        while not reader.done:
            try:
                reader.add(next(source))
            except StopIteration:
                reader.end()
            except Exception:
                reader.window.may_read_ahead = False  # What did arrive is delivered first.
                yield from reader.batches()
                if not reader.done:
                    raise
            while batch := reader.next_batch():
                yield batch
                del batch
    finally:
        source.close()
