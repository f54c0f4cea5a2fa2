"""The options of every function that reads: their names, defaults and checks."""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any, TypeAlias, TypedDict

from streamparse._reader.decode.codec import ParseFloat
from streamparse._reader.path.parsing import parse_path
from streamparse._reader.path.plan import Plan, Query, Shape
from streamparse._reader.walk.settings import MAX_ITEM_SIZE, Settings, raise_for

Paths: TypeAlias = Mapping[str, str | tuple[str, Any]]
"""For each name, a path, or a path and the type of what it selects."""


class MatchOptions(TypedDict, total=False):
    multiple: bool
    missing_ok: bool | Collection[str]
    parse_float: ParseFloat
    max_item_size: int


class ParserOptions(MatchOptions, total=False):
    strict_paths: bool
    stop_early: bool
    on_error: Callable[[Any], object] | None


DEFAULTS: ParserOptions = {
    "multiple": False,
    "missing_ok": False,
    "parse_float": None,
    "max_item_size": MAX_ITEM_SIZE,
    "strict_paths": False,
    "stop_early": False,
    "on_error": None,
}

_plan_for = lru_cache(maxsize=256)(Plan)
_USUAL = Settings()


def prepare(
    queries: tuple[Query, ...],
    shape: Shape,
    *,
    multiple: bool = False,
    parse_float: ParseFloat = None,
    strict_paths: bool = False,
    repeats: bool = False,
    **settings: Any,
) -> tuple[Plan, Settings]:
    """What a reader needs. Raises PathError or TypeError, before anything is read."""
    plan = _plan_for(queries, shape, multiple, parse_float, repeats)
    if strict_paths:
        settings["on_doubts"] = raise_for
    if not settings:
        return plan, _USUAL
    names = settings.get("missing_ok", False)
    if not isinstance(names, bool) and (
        isinstance(names, str)
        or not isinstance(names, Collection)
        or not set(names) <= {query.name for query in queries}
    ):
        raise TypeError(f"missing_ok is True or a set of the paths' names, not {names!r}")
    size = settings.get("max_item_size", 1)
    if not isinstance(size, int) or size < 1:
        raise TypeError(f"max_item_size is a positive number of bytes, not {size!r}")
    on_error = settings.get("on_error")
    if on_error is not None and not callable(on_error):
        raise TypeError(f"on_error is a function that takes the error, not {on_error!r}")
    return plan, Settings(**settings)


def queries_for(paths: Paths, has_offsets: bool = True) -> tuple[Query, ...]:
    if not isinstance(paths, Mapping):
        raise TypeError("paths are given by name, as in {'pod': '$.items[*]'}")
    queries = []
    for name, entry in paths.items():
        match entry:
            case str(path):
                queries.append(Query(name, path, parse_path(path)))
            case (str(path), wanted):
                queries.append(Query(name, path, parse_path(path), wanted, has_offsets=has_offsets))
            case _:
                raise TypeError(f"{name!r} needs a path, or a path and a type, not {entry!r}")
    return tuple(queries)
