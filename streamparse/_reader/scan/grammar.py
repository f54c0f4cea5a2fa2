"""Where JSON values begin and end in bytes, found without building them.

msgspec does the scanning. What `json.load` accepts and msgspec refuses (NaN, Infinity, lone
surrogates) is first masked with bytes of the same length, so every position stays true.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from json.decoder import scanstring  # type: ignore[attr-defined]
from operator import add
from typing import Any, TypeAlias

import msgspec
from msgspec import Raw

from streamparse._reader.scan import messages

Bytes: TypeAlias = bytes | memoryview
SCALAR = str | int | float | bool | None

OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT, QUOTE, COMMA, COLON = b'[]{}",:'
BACKSLASH = ord("\\")
SPACES = b" \t\n\r"

# What `measure` returns in place of a size.
INCOMPLETE = 0
MALFORMED = -1

# A fault this near the end may be a token that is still arriving, such as `-Infinit`.
LONGEST_TOKEN = 12

SPACE = re.compile(rb"[ \t\n\r]*")
STRING_BODY = re.compile(rb'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
NAME = re.compile(b'"(' + STRING_BODY.pattern + rb')"[ \t\n\r]*:[ \t\n\r]*')
NUMBER_OR_WORD = re.compile(
    rb"-?(?>0|[1-9][0-9]*)(?>\.[0-9]+)?+(?>[eE][-+]?[0-9]+)?+(?![0-9.eE])"
    rb"|true|false|null|NaN|-?Infinity"
)
UNFINISHED_NUMBER = re.compile(rb"-|-?(?>0|[1-9][0-9]*)(?:\.|(?>\.[0-9]+)?(?:[eE][-+]?[0-9]*+)?)")
_WORDS = (b"true", b"false", b"null", b"NaN", b"Infinity", b"-Infinity")

_MASKS = (
    (b"NaN", b"[ ]"),
    (b"-Infinity", b"[       ]"),
    (b"Infinity", b"[      ]"),
    (b"\\ud", b"\\u0"),
    (b"\\uD", b"\\u0"),
)
_MASKED = re.compile(b"|".join(re.escape(text) for text, _ in _MASKS))
_FEW_VALUES = 8
_SIMPLE_NAME = re.compile(r"[\w@$.-]+", re.ASCII)
_GAP = re.compile(rb"[ \t\n\r,]*")
_GAP_WITH_NAME = re.compile(rb'[^"]*+"[^"\\]*+(?:\\.[^"\\]*+)*+"[ \t\n\r:]*+')

# Read through this table, an object is an array of its names and values in turn.
AS_ARRAYS = bytes.maketrans(b"{}:", b"[],")

_skip = msgspec.json.Decoder(Raw).decode
_skip_elements = msgspec.json.Decoder(list[Raw]).decode
_skip_documents = msgspec.json.Decoder(Raw).decode_lines


def mask(data: bytes) -> bytes:
    """Bytes of the same length that msgspec accepts exactly if `json.load` accepts `data`."""
    for text, stand_in in _MASKS:
        data = data.replace(text, stand_in)
    return data


def needs_mask(data: bytes) -> bool:
    return any(text in data for text, _ in _MASKS)


def measure(data: bytes, start: int, stop: int) -> int:
    """The size of the value at `start`, looking no further than `stop`; or why it has none."""
    first = data[start]
    if first not in b'[{"':
        return _measure_scalar(data, start, stop)
    view: Bytes = memoryview(data)[start:stop]
    while True:
        try:
            return len(_skip(view))
        except msgspec.DecodeError as error:
            at, is_whole = messages.where_decoding_stopped(error)
        at = len(view) if at is None else at
        if is_whole:
            last = first if first == QUOTE else first + 2
            return data.rindex(last, start, start + at - 1) + 1 - start
        if not _MASKED.search(view, max(at - LONGEST_TOKEN, 0), at + LONGEST_TOKEN):
            return MALFORMED if at + LONGEST_TOKEN < len(view) else INCOMPLETE
        view = mask(bytes(view))


def _measure_scalar(data: bytes, start: int, stop: int) -> int:
    if token := NUMBER_OR_WORD.match(data, start, stop):
        may_go_on = token.end() == stop and data[stop - 1 : stop].isdigit()
        return INCOMPLETE if may_go_on else token.end() - start
    return INCOMPLETE if is_unfinished_scalar(data, start, stop) else MALFORMED


def is_unfinished_scalar(data: bytes, start: int, stop: int) -> bool:
    if UNFINISHED_NUMBER.fullmatch(data, start, stop):
        return True
    return stop - start < LONGEST_TOKEN and any(w.startswith(data[start:stop]) for w in _WORDS)


def locate(data: bytes, start: int, values: list[Raw], names: Sequence[str] = ()) -> list[int]:
    """Where each of `values` begins, given that they follow one another in `data` from `start`.

    The values of an object each come after their name.
    """
    skip_gap = (_GAP_WITH_NAME if names else _GAP).match
    starts: list[int] = []
    for value in values:
        end, start = start, skip_gap(data, start).end()  # type: ignore[union-attr]
        # Programs write the same gap every time, and then no loop of ours is needed.
        if len(starts) == 1 and len(values) > _FEW_VALUES:
            text, gap_sizes = _evenly_joined(values, names, data[end:start])
            if data.startswith(text, starts[0]):
                strides = map(add, map(len, values[:-1]), gap_sizes)
                return list(accumulate(strides, initial=starts[0]))
        starts.append(start)
        start += len(value)
    return starts


def _evenly_joined(
    values: list[Raw], names: Sequence[str], gap: bytes
) -> tuple[bytes, Iterable[int]]:
    """The text of `values` if every gap is like `gap`, and the size of each gap."""
    if not names:
        return gap.join(values), repeat(len(gap))
    before, after = gap[: gap.index(b'"') + 1].decode(), gap[gap.rindex(b'"') :].decode()
    joined = before + f"{after}\0{before}".join(names[1:]) + after
    gaps = joined.encode().split(b"\0")[: len(values) - 1]
    pieces: list[Any] = [b""] * (2 * len(values) - 1)
    pieces[::2], pieces[1::2] = values, gaps
    return b"".join(pieces), map(len, gaps)


def after_each_name(data: bytes, name: str) -> list[int] | None:
    """Where the value begins of every member called `name`, at any depth, and perhaps of others.

    Gives None if the name might also be spelt with escapes.
    """
    patterns = _name_patterns(name)
    if not patterns or (BACKSLASH in data and patterns[1].search(data)):
        return None
    return list(map(re.Match.end, patterns[0].finditer(data)))


def lacks_name(data: bytes, name: str) -> bool:
    return after_each_name(data, name) == []


@lru_cache(maxsize=256)
def _name_patterns(name: str) -> tuple[re.Pattern[bytes], re.Pattern[bytes]] | None:
    """A name with its colon, and an escape for any of its characters."""
    if not _SIMPLE_NAME.fullmatch(name):
        return None
    return (
        re.compile(rb'"%b"[ \t\n\r]*:[ \t\n\r]*' % re.escape(name).encode()),
        re.compile(rb"\\u00(?i:%b)" % name.encode().hex("|").encode()),
    )


def split_container(data: bytes) -> list[tuple[int, int]]:
    """The start and size of each element of a valid array, or name and value of an object."""
    flat = data.translate(AS_ARRAYS) if data[0] == OPEN_OBJECT else data
    try:
        values = _skip_elements(flat)
    except msgspec.DecodeError:
        values = _skip_elements(mask(flat))
    return list(zip(locate(flat, 1, values), map(len, values), strict=True))


def split_documents(data: bytes) -> list[tuple[int, int]] | None:
    """The start and size of each document, or None unless `data` is only whole documents."""
    try:
        values = _skip_documents(mask(data))
    except msgspec.DecodeError:
        return None
    return list(zip(locate(data, 0, values), map(len, values), strict=True))


def decode_name(body: bytes) -> str:
    """The text of a valid string, given without its quotes."""
    text = body.decode("utf-8", "surrogatepass")
    return scanstring(text + '"', 0)[0] if "\\" in text else text
