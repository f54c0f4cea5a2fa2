"""Where JSON values begin and end in bytes, found without building them.

msgspec does the scanning. What `json.load` accepts and msgspec refuses (NaN, Infinity, lone
surrogates) is first masked with bytes of the same length, so every position stays true.
"""

import enum
import re
from functools import lru_cache
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import Any, Final, TypeAlias

import msgspec
from msgspec import Raw

from streamparse._reader.scan import messages
from streamparse._reader.scan.encoding import end_of_utf8
from streamparse._reader.scan.positions import locate

Bytes: TypeAlias = bytes | memoryview

OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT, QUOTE, COMMA, COLON = b'[]{}",:'
DOCUMENTS = 0  # in place of an opening bracket, for a sequence of documents
BACKSLASH = ord("\\")
SPACES = b" \t\n\r"


class NoSize(enum.Enum):
    """Why a value could not be measured."""

    INCOMPLETE = enum.auto()
    MALFORMED = enum.auto()
    OVERSIZE = enum.auto()


INCOMPLETE: Final = NoSize.INCOMPLETE
MALFORMED: Final = NoSize.MALFORMED
OVERSIZE: Final = NoSize.OVERSIZE

# A fault this near the end may be a token that is still arriving, such as `-Infinit`.
LONGEST_TOKEN = 12

SPACE = re.compile(rb"[ \t\n\r]*")
STRING_BODY = re.compile(rb'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
NAME = re.compile(b'"(' + STRING_BODY.pattern + rb')"[ \t\n\r]*:[ \t\n\r]*')
NUMBER_OR_WORD = re.compile(
    rb"-?(?>0|[1-9][0-9]*)(?>\.[0-9]+)?+(?>[eE][-+]?[0-9]+)?+(?![0-9.eE])"
    rb"|true|false|null|NaN|-?Infinity"
)
_UNFINISHED_NUMBER = re.compile(rb"-|-?(?>0|[1-9][0-9]*)(?:\.|(?>\.[0-9]+)?(?:[eE][-+]?[0-9]*+)?)")
_WORDS = (b"true", b"false", b"null", b"NaN", b"Infinity", b"-Infinity")

_MASKS = (
    (b"NaN", b"[ ]"),
    (b"-Infinity", b"[       ]"),
    (b"Infinity", b"[      ]"),
    (b"\\ud", b"\\u0"),
    (b"\\uD", b"\\u0"),
)
_MASKED = re.compile(b"|".join(re.escape(text) for text, _ in _MASKS))

# Read through this table, an object is an array of its names and values in turn.
AS_ARRAYS = bytes.maketrans(b"{}:", b"[],")

skip = msgspec.json.Decoder(Raw).decode
_skip_elements = msgspec.json.Decoder(list[Raw]).decode
_skip_documents = msgspec.json.Decoder(Raw).decode_lines


def _mask(data: bytes) -> bytes:
    """Bytes of the same length that msgspec accepts exactly if `json.load` accepts `data`."""
    for text, stand_in in _MASKS:
        data = data.replace(text, stand_in)
    return data


def may_need_mask(data: bytes) -> bool:
    return any(text in data for text, _ in _MASKS)


def measure(data: bytes, start: int, limit: int, *, may_end_input: bool = False) -> int | NoSize:
    """The size of the valid value at `start`, if it has at most `limit` bytes.

    A number at the very end of `data` may have more digits to come, unless it `may_end_input`.
    """
    reach = start + limit + 2 * LONGEST_TOKEN
    stop = reach if reach < len(data) else len(data)
    size: int | NoSize
    if data[start] in b'[{"':
        size = _measure_delimited(data, start, stop)
        if type(size) is int and size <= limit:
            return size if end_of_utf8(data, start, start + size) == start + size else MALFORMED
    elif token := NUMBER_OR_WORD.match(data, start, stop):
        may_go_on = token.end() == stop and data[stop - 1 : stop].isdigit()
        size = INCOMPLETE if may_go_on and not may_end_input else token.end() - start
    else:
        size = INCOMPLETE if is_unfinished_scalar(data, start, stop) else MALFORMED
    if isinstance(size, int):
        return size if size <= limit else OVERSIZE
    return OVERSIZE if size is INCOMPLETE and reach <= len(data) else size


def _measure_delimited(data: bytes, start: int, stop: int) -> int | NoSize:
    view: Bytes = memoryview(data)[start:stop]
    while True:
        try:
            return len(skip(view))
        except msgspec.DecodeError as error:
            at, is_whole = messages.where_decoding_stopped(error)
        if at is None:
            at = len(view)
        elif is_whole:
            last = QUOTE if data[start] == QUOTE else data[start] + 2
            return data.rindex(last, start, start + at - 1) + 1 - start
        if not _MASKED.search(view, max(at - LONGEST_TOKEN, 0), at + LONGEST_TOKEN):
            return MALFORMED if at + LONGEST_TOKEN < len(view) else INCOMPLETE
        view = _mask(bytes(view))


def is_unfinished_scalar(data: bytes, start: int, stop: int) -> bool:
    if _UNFINISHED_NUMBER.fullmatch(data, start, stop):
        return True
    return stop - start < LONGEST_TOKEN and any(w.startswith(data[start:stop]) for w in _WORDS)


def split_container(data: bytes) -> list[tuple[int, int]]:
    """The start and size of each element of a valid array, or name and value of an object."""
    flat = data.translate(AS_ARRAYS) if data[0] == OPEN_OBJECT else data
    try:
        return _spans(_skip_elements, flat)
    except msgspec.DecodeError:
        return _spans(_skip_elements, _mask(flat))


def split_documents(data: bytes) -> list[tuple[int, int]] | None:
    """The start and size of each document, or None unless `data` is only whole documents."""
    try:
        spans = _spans(_skip_documents, _mask(data))
    except msgspec.DecodeError:
        return None
    return spans if end_of_utf8(data, 0, len(data)) == len(data) else None


def _spans(split: Any, data: bytes) -> list[tuple[int, int]]:
    buffer = bytearray(data)
    values = split(buffer)
    return list(zip(locate(values, buffer), map(len, values), strict=True))


def members_of(data: bytes, first_index: int = 0) -> list[tuple[Any, tuple[int, int]]]:
    """The key, start and size of each member of a valid array or object."""
    spans = split_container(data)
    if data[0] == OPEN_ARRAY:
        return list(enumerate(spans, first_index))
    names = [decode_name(data[at + 1 : at + size - 1]) for at, size in spans[::2]]
    return list(zip(names, spans[1::2], strict=True))


def decode_name(body: bytes) -> str:
    """The text of a valid string, given without its quotes."""
    text = body.decode("utf-8", "surrogatepass")
    return scanstring(text + '"', 0)[0] if "\\" in text else text


def lacks_name(data: bytes, name: str) -> bool:
    """Whether a quick search shows that no member at any depth has this name."""
    spelt, escapes = _spellings(name)
    return spelt not in data and not (BACKSLASH in data and escapes.search(data))


@lru_cache(maxsize=256)
def _spellings(name: str) -> tuple[bytes, re.Pattern[bytes]]:
    """A name in its quotes, and any escape that could stand for one of its characters."""
    spelt = name.encode("utf-8", "surrogatepass")
    is_simple = re.fullmatch(r"[\w@$.-]+", name, re.ASCII)
    escapes = rb"\\u00(?i:%b)" % spelt.hex("|").encode() if is_simple else rb"\\"
    return b'"%b"' % spelt, re.compile(escapes)
