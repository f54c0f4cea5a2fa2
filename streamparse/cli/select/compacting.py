"""JSON texts as they stood in the input, each put on one line."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw

from streamparse.cli.output import JSONLines

_ALWAYS_MINIFIED = 1024 * 1024  # bytes
_SAMPLE_STEP = 31  # A prime, so that records that take turns are all sampled.
_STRING_OR_SPACE = re.compile(rb'("(?:[^"\\]++|\\.)*+")|\s++')

_minify: Any = partial(msgspec.json.format, indent=-1)


def compacted(batches: Iterable[list[Raw]]) -> Iterator[JSONLines]:
    """Take out the white space between tokens, unless the input proves to have none.

    Minifying costs more than reading. So once a megabyte has needed none, a batch passes as it is
    if it has no line break and a sample of it has no space between tokens. The values are the same
    either way: at worst a rare one keeps the spaces that it had.
    """
    compact_size = 0
    is_spaced = False
    for texts in batches:
        lines = JSONLines(texts)
        if is_spaced or compact_size < _ALWAYS_MINIFIED or not _seems_compact(lines):
            lines = _minified(texts)
            if not is_spaced:
                size = sum(map(len, texts))
                is_spaced = sum(map(len, lines)) < size
                compact_size += size
        yield lines


def _seems_compact(lines: JSONLines) -> bool:
    # `replace` uses memchr, which makes it several times as fast as `count`.
    if b"\r" in lines.text or len(lines.text.replace(b"\n", b"")) + len(lines) < len(lines.text):
        return False
    array = b"[%b]" % b",".join(lines[::-_SAMPLE_STEP])
    return len(_minified([array])[0]) == len(array)


def _minified(texts: list[Any]) -> JSONLines:
    try:
        return JSONLines(map(_minify, texts))
    except (ValueError, RecursionError):  # msgspec refuses NaN and lone surrogates.
        return JSONLines(b"".join(filter(None, _STRING_OR_SPACE.split(text))) for text in texts)
