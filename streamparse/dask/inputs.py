"""The sources of a bag, each in a form that a worker can open, whatever its current folder."""

import os
import pickle
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias

import streamparse as sp
from streamparse._support.urls import is_url

Source: TypeAlias = str | os.PathLike[str] | bytes | sp.Files | sp.File

_IN_COMPRESSED_TAR = re.compile(r"\.(?:tar\.\w+|tgz|tbz2?|txz|tzst)/", re.IGNORECASE)


class Input(NamedTuple):
    source: sp.Source
    path: str | None = None  # if it is a local file, which might be split
    name: str | None = None  # for errors, if it is one of several files


def inputs(sources: Source | Iterable[Source], options: Mapping[str, Any]) -> Iterator[Input]:
    is_one = isinstance(sources, str | os.PathLike | bytes | sp.Files | sp.File)
    access = {name: options.get(name) for name in ("session", "storage_options")}
    for source in [sources] if is_one or hasattr(sources, "read") else sources:  # type: ignore[union-attr]
        if isinstance(source, bytes):
            yield Input(source)
        elif isinstance(source, sp.Files):
            yield from _each_file(_sendable(source), options)
        elif isinstance(source, str | os.PathLike | sp.File):
            files = list(_sendable(sp.files(source, **access)))
            is_alone = is_one and len(files) == 1
            for file in files:
                yield Input(file, _local_path(file), None if is_alone else file.name)
        else:
            raise TypeError(
                "a worker opens its own source: give a path, a URL, bytes or sp.files, "
                f"not {type(source).__name__}"
            )


def _each_file(files: sp.Files, options: Mapping[str, Any]) -> Iterator[Input]:
    """Each is itself `sp.files`, so that `on_error` can pass over it."""
    with closing(iter(files)) as found:
        first = next(found)
    # To reach its member, each worker would decompress all that comes before it.
    if first.location is None and _IN_COMPRESSED_TAR.search(first.name):
        yield Input(files)
        return
    # Passing over the rest of a bad document takes one reader for all of it.
    may_split = options.get("multiple") or not options.get("on_error")
    for file in files:
        yield Input(sp.files(file), _local_path(file) if may_split else None, file.name)


def _sendable(files: sp.Files) -> sp.Files:
    try:
        pickle.dumps(files)
    except TypeError as error:
        raise TypeError(
            f"a worker opens its own source: give sp.files paths or URLs ({error})"
        ) from None
    return files


def _local_path(file: sp.File) -> str | None:
    return None if is_url(file.location) else file.location
