"""JSON texts as they stood in the input, each put on one line."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw

from streamparse.cli.output import JSONLines

_STRING_OR_SPACE = re.compile(rb'("(?:[^"\\]++|\\.)*+")|\s++')

_minify: Any = partial(msgspec.json.format, indent=-1)
_skip_lines = msgspec.json.Decoder(Raw).decode_lines


def compacted(batches: Iterable[list[Raw]]) -> Iterator[JSONLines]:
    """Take out the white space between tokens. Proving that there is none is faster, if so."""
    is_spaced = False
    for texts in batches:
        if is_spaced or not _is_compact(lines := JSONLines(texts)):
            lines = _minified(texts)
            is_spaced = sum(map(len, lines)) < sum(map(len, texts))
        yield lines


def _is_compact(lines: JSONLines) -> bool:
    text = lines.text
    # `replace` uses memchr, which makes it several times as fast as `count`.
    if b"\r" in text or b"\t" in text or len(text.replace(b"\n", b"")) + len(lines) < len(text):
        return False
    try:
        # With another character in place of each space, it is JSON only if all were in strings.
        return b" " not in text or bool(_skip_lines(text.replace(b" ", b"_")))
    except (ValueError, RecursionError):
        return False


def _minified(texts: list[Any]) -> JSONLines:
    try:
        return JSONLines(map(_minify, texts))
    except (ValueError, RecursionError):  # msgspec refuses NaN and lone surrogates.
        return JSONLines(b"".join(filter(None, _STRING_OR_SPACE.split(text))) for text in texts)
