"""Reading from blocking sources."""

import builtins
from functools import lru_cache
from typing import Any, TypeVar, Unpack, overload

from streamparse._api.feeding import READ_DEFAULTS, ReadOptions, read
from streamparse._api.results import Results
from streamparse._reader.decode.matches import Match
from streamparse._reader.options import Paths, queries_for
from streamparse._reader.path.parsing import parse_path
from streamparse._reader.path.plan import Query, Shape
from streamparse._reader.path.steps import EVERY_MEMBER
from streamparse._sources import Source
from streamparse._support.signatures import shows_options
from streamparse.errors import PathNotFound

T = TypeVar("T")
D = TypeVar("D")


class _NoDefault:
    def __repr__(self) -> str:
        return "<none>"


NO_DEFAULT: Any = _NoDefault()

_shows_options = shows_options(ReadOptions, READ_DEFAULTS)


@overload
def items(
    source: Source, path: str, *, type: builtins.type[T], **options: Unpack[ReadOptions]
) -> Results[T]: ...
@overload
def items(
    source: Source, path: str, *, type: Any = Any, **options: Unpack[ReadOptions]
) -> Results[Any]: ...
@_shows_options
def items(
    source: Source, path: str, *, type: Any = Any, **options: Unpack[ReadOptions]
) -> Results[Any]:
    """Yield each value that the JSONPath `path` selects, as `type`, in document order.

    Holds a small window and the item under way. Raises PathError or TypeError at once; and
    ParseError, ValidationError, PathNotFound or LimitError after the items that come before.
    """
    return read(source, item_queries(path, type), Shape.VALUES, options)


@overload
def kvitems(
    source: Source, path: str, *, type: builtins.type[T], **options: Unpack[ReadOptions]
) -> Results[tuple[str, T]]: ...
@overload
def kvitems(
    source: Source, path: str, *, type: Any = Any, **options: Unpack[ReadOptions]
) -> Results[tuple[str, Any]]: ...
@_shows_options
def kvitems(
    source: Source, path: str, *, type: Any = Any, **options: Unpack[ReadOptions]
) -> Results[tuple[str, Any]]:
    """Yield `(name, value)` for each member of the object at `path`. Otherwise as `items`."""
    return read(source, member_queries(path, type), Shape.PAIRS, options)


@_shows_options
def select(
    source: Source, paths: Paths, *, offsets: bool = True, **options: Unpack[ReadOptions]
) -> Results[Match]:
    """Yield a `Match` for each value that any of `paths` selects, in one pass. See `items`.

    `offsets=False` leaves out the `offset` of each `Raw` match, which is a third of its time.
    """
    return read(source, queries_for(paths, offsets), Shape.MATCHES, options)


@overload
def first(
    source: Source, path: str, *, type: builtins.type[T], **options: Unpack[ReadOptions]
) -> T: ...
@overload
def first(
    source: Source, path: str, *, type: builtins.type[T], default: D, **options: Unpack[ReadOptions]
) -> T | D: ...
@overload
def first(
    source: Source,
    path: str,
    *,
    type: Any = Any,
    default: Any = ...,
    **options: Unpack[ReadOptions],
) -> Any: ...
@_shows_options
def first(
    source: Source,
    path: str,
    *,
    type: Any = Any,
    default: Any = NO_DEFAULT,
    **options: Unpack[ReadOptions],
) -> Any:
    """The first value that `path` selects, reading no further than that.

    For JSON with no such value it returns `default`, or else raises PathNotFound.
    """
    with items(source, path, type=type, **options_for_first(default, options)) as values:
        for value in values:
            return value
    return nothing_first(path, default)


def options_for_first(default: Any, options: Any) -> Any:
    has_default = default is not NO_DEFAULT
    return {"stop_early": True, "missing_ok": has_default, "checks_end": has_default, **options}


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
