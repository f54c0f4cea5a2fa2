"""The keyword options of the functions that can download."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import TYPE_CHECKING, TypeAlias, TypedDict

import streamparse as sp
from streamparse.aws.errors import NotCached

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import requests

Opener: TypeAlias = Callable[[str], AbstractContextManager[sp.Source]]


class Options(TypedDict, total=False):
    endpoint: str | None
    session: "requests.Session | None"
    opener: Opener | None
    executor: "Executor | None"
    cache: str | os.PathLike[str] | bool
    offline: bool
    stale_ok: bool


def check_options(options: Options) -> None:
    for name in options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {name!r}")


def opened(source: sp.Source, options: Options) -> AbstractContextManager[sp.Source]:
    """A source, with a path or URL opened as the options say."""
    if not isinstance(source, str):
        return nullcontext(source)
    if options.get("offline") and source.lower().startswith(("http://", "https://")):
        raise NotCached("offline, and only regions are cached: name a region in place of the URL")
    if opener := options.get("opener"):
        return opener(source)
    session = options.get("session")
    # Given a path and not its chunks, the reader knows that it may read ahead.
    return closing(sp.chunks(source, session=session)) if session else nullcontext(source)


def for_workers(options: Options) -> Options:
    """What a task needs of the options. The cache and the executor stay with the caller."""
    return {"session": options.get("session"), "opener": options.get("opener")}
