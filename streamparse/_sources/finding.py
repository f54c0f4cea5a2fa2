"""From paths, URLs and patterns to the files that they name."""

import errno
import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Set
from itertools import chain
from typing import Any

from streamparse._sources.opening import Access, File
from streamparse._sources.responses import is_response
from streamparse._support.rereading import MayBeLocal
from streamparse._support.urls import is_http_url, is_url, redact_url, source_name
from streamparse.errors import SourceError

_has_wildcard = re.compile(r"[*?[]").search


class NoSuchFile(SourceError, FileNotFoundError):
    """A path or a pattern names no file."""


def find(sources: Iterable[Any], access: Access) -> list[File]:
    found = [file for source in sources for file in _files_of(source, access)]
    if not found:
        raise NoSuchFile("the list of files is empty")
    return found


def _files_of(source: Any, access: Access) -> Iterable[File]:
    if isinstance(source, MayBeLocal):
        return source if isinstance(source, Iterable) else [source]  # type: ignore[list-item]
    if is_url(source):
        return _at_url(source, access)
    if isinstance(source, (str, os.PathLike)):
        return _on_disk(os.fspath(source))
    is_stream = hasattr(source, "read") or hasattr(source, "extractfile") or is_response(source)
    if isinstance(source, Iterable) and not is_stream and not _is_bytes(source):
        entries = iter(sorted(source, key=str) if isinstance(source, Set) else source)
        if (first := next(entries, None)) is None:
            return []
        if not _is_bytes(first):
            return find(chain([first], entries), access)
        source = source if entries is not source else chain([first], entries)
    url = getattr(source, "url", None) if is_response(source) else None
    return [File(redact_url(url) if url else source_name(source), source, access)]


def _is_bytes(value: object) -> bool:
    return isinstance(value, (bytes, bytearray, memoryview))


def _at_url(url: str, access: Access) -> list[File]:
    if is_http_url(url) or not _has_wildcard(url):
        return [File(redact_url(url), url, access)]
    from streamparse._support.stores import locate

    filesystem, pattern = locate(url, access.get("storage_options"))
    filesystem.invalidate_cache()
    if not _has_wildcard(pattern) or ("*" not in pattern and filesystem.isfile(pattern)):
        return [File(redact_url(url), url, access)]
    # Only the part from the first wildcard on differs, so the URL keeps its host and its login.
    fixed = re.sub(r"[^/]*[*?[].*", "", pattern, flags=re.DOTALL)
    before, _, after = url.partition(pattern[len(fixed) :].rstrip("/"))
    urls = [
        before + path[len(fixed) :] + after
        for path, details in sorted(filesystem.glob(pattern, detail=True).items())
        if details["type"] != "directory" and not path.endswith("/")
    ]
    if not urls:
        raise NoSuchFile(errno.ENOENT, "no file matches this pattern", redact_url(url))
    return [File(redact_url(each), each, access) for each in urls]


def _on_disk(pattern: str) -> list[File]:
    """Each file keeps its absolute path, as it may be opened after a `chdir`, or by a worker."""
    folder = "" if os.path.isabs(pattern) else os.getcwd()
    if os.path.isdir(pattern):
        example = os.path.join(pattern, "**", "*.json")
        raise SourceError(f"{pattern} is a folder: give a pattern, such as {example!r}")
    if os.path.exists(pattern):
        is_local = os.path.isfile(pattern)
        return [File(pattern, os.path.join(folder, pattern), {}, is_local=is_local)]
    if not _has_wildcard(pattern):
        raise NoSuchFile(errno.ENOENT, os.strerror(errno.ENOENT), source_name(pattern))
    fixed = os.path.dirname(re.split(r"[*?[]", pattern)[0])
    steps = [step for step in pattern[len(fixed) :].replace(os.sep, "/").split("/") if step]
    paths = sorted(set(_matches(fixed, steps)))
    if not paths:
        raise NoSuchFile(errno.ENOENT, "no file matches this pattern", source_name(pattern))
    return [File(path, os.path.join(folder, path), {}, is_local=True) for path in paths]


def _matches(folder: str, steps: list[str]) -> Iterator[str]:
    """Match as bash does. `glob` would leave out a folder that it may not read, without a word,
    and would find a file twice through a link such as `latest`."""
    step, rest = steps[0], steps[1:]
    if rest and not _has_wildcard(step):
        yield from _matches(os.path.join(folder, step), rest)
        return
    try:
        with os.scandir(folder or os.curdir) as listing:
            entries = [each for each in listing if each.name[0] != "." or step[0] == "."]
    except (FileNotFoundError, NotADirectoryError):
        return
    if step == "**":
        yield from _matches(folder, rest or ["*"])
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _matches(os.path.join(folder, entry.name), steps)
        return
    is_match, prefix = re.compile(fnmatch.translate(step)).match, os.path.join(folder, "")
    for entry in entries:
        if not is_match(entry.name):
            continue
        if rest:
            yield from _matches(prefix + entry.name, rest)
        # A broken link is kept, so that reading it says that it is broken.
        elif entry.is_file() or not os.path.exists(entry.path):
            yield prefix + entry.name
