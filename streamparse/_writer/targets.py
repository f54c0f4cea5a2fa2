"""Where bytes go: a path or a URL that is replaced whole or not at all, or the caller's file."""

import codecs
import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, Protocol, TypeAlias, cast

from streamparse._support.rereading import MayBeLocal
from streamparse._support.urls import is_http_url, is_url, source_name

__all__ = ["Target", "is_replaceable", "open_target"]


class Writable(Protocol):
    def write(self, data: Any, /) -> Any: ...


Target: TypeAlias = str | os.PathLike[str] | Writable


@contextmanager
def open_target(
    target: Target,
    *,
    atomic: bool = True,
    private: bool = False,
    made_from: object = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Iterator[IO[bytes]]:
    """Give a binary file that writes to `target`: a path, an fsspec URL, or an open file.

    A path or a URL is compressed by its suffix. Its old contents stay in place until the block
    ends without an exception, unless `atomic=False`. With `private=True` only its owner can read
    a file, from its first byte on. If `made_from` is the source being read, and is the same file,
    it keeps the compression that it has, whatever its name. `storage_options` go to fsspec.
    A binary or text file is left open.
    """
    if is_url(target):
        with _open_url(target, atomic, private, made_from, storage_options) as file:
            yield file
    elif isinstance(target, str | os.PathLike):
        with _open_local(os.fsdecode(target), atomic, private, made_from) as file:
            yield file
    elif not hasattr(target, "write"):
        raise TypeError(f"a target is a path or an open file, not {type(target).__qualname__}")
    elif isinstance(target, io.TextIOBase | codecs.StreamWriter) or hasattr(target, "encoding"):
        yield cast(IO[bytes], _TextTarget(target))
    elif isinstance(target, io.RawIOBase):
        # An unbuffered file or socket may take only part of what it is given.
        buffered = io.BufferedWriter(target)
        try:
            yield buffered
        finally:
            buffered.detach()
    else:
        yield cast(IO[bytes], target)


def is_replaceable(target: str) -> bool:
    """Whether a path or a URL is replaced whole, and not written to as a pipe or a device is."""
    from streamparse._writer.local import is_regular

    return is_url(target) or is_regular(target)


@contextmanager
def _open_local(path: str, atomic: bool, private: bool, made_from: object) -> Iterator[IO[bytes]]:
    from streamparse._writer.compressing import by_content, by_suffix, compressing
    from streamparse._writer.local import is_regular, open_path

    if source_name(path) != path:
        raise ValueError(f"{source_name(path)} is a URL that has become a path: pass it as a str")
    compression = by_suffix(path)
    if made_from is not None and is_regular(path) and _is_same_file(made_from, path):
        _refuse_an_archive_for_its_member(made_from)
        with open(path, "rb") as old:
            compression = by_content(old) or compression
    with (
        open_path(path, atomic=atomic, private=private) as file,
        compressing(file, compression) as compressed,
    ):
        yield compressed


@contextmanager
def _open_url(
    url: str, atomic: bool, private: bool, made_from: object, options: Mapping[str, Any] | None
) -> Iterator[IO[bytes]]:
    from streamparse._support.stores import has_protocol, locate
    from streamparse._writer.compressing import by_content, by_suffix, compressing
    from streamparse._writer.uploads import upload

    if is_http_url(url):
        scheme = url.partition(":")[0]
        raise ValueError(f"cannot write to {scheme}:// URLs: send iterencode(value) as the body")
    filesystem, path = locate(url, options)
    if has_protocol(filesystem, "file"):
        with _open_local(path, atomic, private, path if made_from == url else made_from) as file:
            yield file
        return
    if private:
        raise ValueError("only a local file can be kept private: a store's own rules say who reads")
    compression = by_suffix(path)
    if url in _locations(made_from):
        _refuse_an_archive_for_its_member(made_from)
        with filesystem.open(path, "rb", cache_type="none") as old:
            compression = by_content(old) or compression
    has_part_size = any("block" in name for name in options or ())
    with (
        upload(filesystem, path, atomic=atomic, has_part_size=has_part_size) as file,
        compressing(file, compression) as compressed,
    ):
        yield compressed


def _locations(source: object) -> list[Any]:
    """The paths, URLs or descriptors that a source reads."""
    if isinstance(source, str | os.PathLike):
        return [source]
    if isinstance(source, MayBeLocal):
        whole = getattr(source, "_archive", source)
        return source._local_paths() or [getattr(whole, "location", "") or ""]
    try:
        # A GzipFile has its file's descriptor too, and what it reads is as compressed.
        return [source.fileno()]  # type: ignore[attr-defined]
    except (AttributeError, OSError, ValueError):
        return []


def _refuse_an_archive_for_its_member(source: Any) -> None:
    if isinstance(source, MayBeLocal) and hasattr(source, "_archive"):
        raise ValueError("cannot replace an archive with one of its members: write another file")


def _is_same_file(source: object, path: str) -> bool:
    return os.path.exists(path) and any(
        os.path.exists(each) and os.path.samefile(each, path) for each in _locations(source)
    )


class _TextTarget(io.BufferedIOBase):
    """Takes UTF-8 JSON for a text file."""

    def __init__(self, file: Writable) -> None:
        self._file = file
        self._decode = codecs.getincrementaldecoder("utf-8")("surrogatepass").decode
        # JSON is read as Unicode, so text bound for a legacy encoding must keep to ASCII.
        encoding = codecs.lookup(getattr(file, "encoding", None) or "utf-8").name
        self._unsafe = re.compile("[\ud800-\udfff]" if "utf" in encoding else "[^\x00-\x7f]")

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        text = self._decode(data)
        if not text.isascii():
            text = self._unsafe.sub(lambda found: json.dumps(found[0])[1:-1], text)
        self._file.write(text)
        return len(data)
