"""The keyword options of the functions that can download."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, TypeAlias, TypedDict

import streamparse as sp
from streamparse._support.signatures import shows_options

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import requests

Opener: TypeAlias = Callable[[str], AbstractContextManager[sp.Source]]


class Options(TypedDict, total=False):
    endpoint: str | None
    session: "requests.Session | None"
    opener: Opener | None
    on_progress: Callable[[int], object] | None
    executor: "Executor | None"
    cache: str | os.PathLike[str] | bool
    offline: bool
    stale_ok: bool


with_options = shows_options(
    Options,
    dict.fromkeys(Options.__annotations__) | {"cache": True, "offline": False, "stale_ok": False},
)
"""Lets `help()` list the options of a function by name."""


def check_options(options: Options) -> None:
    for name in options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {name!r}")


def for_workers(options: Options) -> Options:
    """What a task needs of the options. The cache and the executor stay with the caller."""
    return {
        "session": options.get("session"),
        "opener": options.get("opener"),
        "on_progress": options.get("on_progress"),
    }
