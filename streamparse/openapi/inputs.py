"""Sources as this package needs them: found in folders, named in messages, and read as UTF-8."""

import codecs
import json
import os
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import streamparse as sp

# The reader is fastest when a chunk holds several members, and a schema takes tens of kilobytes.
_CHUNK_SIZE = 192 << 10
_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_MANIFEST_FILE = re.compile(r"[^.].*\.(?:ya?ml|json)(?:\.(?:gz|bz2|xz|zst))?", re.IGNORECASE)


def each_of(source: sp.Source) -> Iterator[sp.Source]:
    """The files of `sp.files`, or else `source`."""
    return iter(source if isinstance(source, sp.Files) else [source])


def files_in(source: sp.Source) -> Iterator[sp.Source]:
    """A folder's YAML and JSON files in order of name, hidden ones aside, or else `each_of`."""
    if not isinstance(source, str | os.PathLike) or not os.path.isdir(source):
        yield from each_of(source)
        return
    # A server does this several times a second, and pathlib would take most of that time.
    with os.scandir(source) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        path = entry.name if os.fspath(source) == os.curdir else entry.path
        if not entry.is_dir():
            if _MANIFEST_FILE.fullmatch(entry.name):
                yield path
        elif not entry.name.startswith(".") and not (entry.is_symlink() and _leads_back(path)):
            yield from files_in(path)


def _leads_back(link: str) -> bool:
    return any(parent.samefile(link) for parent in Path(link).absolute().parents)


def utf8_chunks(source: sp.Source) -> Generator[bytes, None, None]:
    """A source without its byte order mark. The first chunk is enough to tell JSON from YAML."""
    with closing(sp.chunks(source)) as small:
        head, whole = peek(joined(small))
        if (encoding := json.detect_encoding(head)) == "utf-8":
            yield from whole
        else:
            yield from map(str.encode, codecs.iterdecode(whole, encoding))


def peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first chunk, and all of them."""
    head = next(chunks, b"")
    return head, chain([head], chunks)


def is_json(head: bytes) -> bool:
    """YAML can start as JSON does, but no line of JSON starts with a document marker."""
    return _JSON_START.match(head) is not None and b"\n---" not in head


def joined(chunks: Iterator[bytes]) -> Iterator[bytes]:
    pieces, size = [], 0
    for chunk in chunks:
        pieces.append(chunk)
        size += len(chunk)
        if size >= _CHUNK_SIZE:
            yield b"".join(pieces)
            pieces, size = [], 0
    if pieces:
        yield b"".join(pieces)
