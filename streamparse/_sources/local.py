"""Paths and open files."""

import codecs
import io
import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from streamparse._sources.pieces import CHUNK_SIZE, TEXT_CHUNK_SIZE, split
from streamparse._support.urls import is_url, source_name
from streamparse.errors import SourceError

IS_ASYNCHRONOUS = "this source is asynchronous: read it with aitems or aselect"
PATTERN_NEEDS_FILES = "To read every file that a pattern matches, pass sp.files(pattern)."


def open_path(path: str | os.PathLike[str]) -> io.FileIO:
    """Open a path; where that fails on something that never was a path, say what to pass."""
    try:
        return io.FileIO(path)
    except (OSError, ValueError) as error:
        if isinstance(error, FileNotFoundError):
            error.filename = source_name(path)  # It may be a URL that was made into a `Path`.
        if not isinstance(path, str):
            raise
        text = path.strip("\ufeff \t\r\n")
        if text.startswith(("{", "[", '"')) and (text.endswith(("}", "]", '"')) or '"' in text):
            raise SourceError(
                "a str source is a path or a URL, and this one looks like JSON text: "
                "pass text.encode() or io.StringIO(text)"
            ) from None
        if is_url(text):
            raise SourceError("the URL has white space or a byte order mark before it") from None
        if "*" in text:
            error.add_note(PATTERN_NEEDS_FILES)
        raise


def read_file(file: Any) -> Iterator[bytes]:
    """Read an object that has `read`, taking what has arrived wherever it can tell."""
    if isinstance(file, io.TextIOWrapper) and _is_unread_utf8(file):
        file = file.buffer
    read = partial(file.read, CHUNK_SIZE)
    if isinstance(file, io.TextIOBase):
        # On a pipe, `read` would wait for a full chunk; `readline` waits only for the line.
        read = partial(file.read if file.seekable() else file.readline, TEXT_CHUNK_SIZE)
    elif _has_read1(file):
        read = partial(file.read1, CHUNK_SIZE)
    while piece := read():
        if hasattr(piece, "__await__"):
            piece.close()
            raise TypeError(IS_ASYNCHRONOUS)
        yield from split(piece)
    if piece is None:
        raise SourceError("the file is non-blocking and has no data yet: feed a Parser instead")


def can_seek(file: object) -> bool:
    """Whether `file` is binary and surely can seek. A `GzipFile` over a pipe says so too."""
    try:
        return isinstance(file, (io.BufferedReader, io.BytesIO)) and file.seekable()
    except AttributeError:  # It is a member of a tar archive that was opened as a stream.
        return False


def _has_read1(file: object) -> bool:
    # Asked of the class: a wrapper that forwards unknown names must not be read past.
    method = getattr(type(file), "read1", io.BufferedIOBase.read1)
    # The base class's only raises, as does that of a SpooledTemporaryFile of text.
    return method is not io.BufferedIOBase.read1 and not hasattr(file, "encoding")


def _is_unread_utf8(file: io.TextIOWrapper) -> bool:
    """Whether the bytes under a text file can stand in for its text."""
    if codecs.lookup(file.encoding).name != "utf-8":
        return False
    if file.errors not in ("strict", "surrogateescape"):
        return False
    try:
        # Changes nothing, and is refused once the file holds text that it has read ahead.
        file.reconfigure(encoding=file.encoding, errors=file.errors)
    except io.UnsupportedOperation:
        return False
    return True
