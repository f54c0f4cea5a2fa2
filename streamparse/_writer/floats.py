"""Reading a number as a float without losing it when it is written back."""

from collections.abc import Callable
from typing import Any

import msgspec
import orjson

_ALWAYS_EXACT = 16  # A float holds any 15 digits, and the point is one character more.

# With a point in every so many bytes, a look at the whole text costs less than a call for each.
_DENSE = 64
_SAMPLE = 2048
_AS_ZEROS = bytes.maketrans(b"123456789.E", b"0000000000e")
_TOO_LONG = b"0" * _ALWAYS_EXACT
_MAY_UNDERFLOW = b"0e-000"


class SpeltFloat(float):
    """A float that is written as the text it came from. Arithmetic gives ordinary floats."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


def lossless_float(text: str) -> float:
    """A `parse_float` whose results are written with the value that they were read with."""
    try:
        number: float = orjson.loads(text)  # `float` is several times slower.
    except orjson.JSONDecodeError:  # It is beyond the largest float.
        return SpeltFloat(text)
    if len(text) <= _ALWAYS_EXACT and "e" not in text and "E" not in text:
        return number
    return number if orjson.dumps(number).decode() == text else SpeltFloat(text)


def decode_losslessly(decode_each_float: Callable[[Any], Any], text: Any) -> Any:
    """`decode_each_float(text)`, which calls `lossless_float`, or its result found sooner."""
    if len(text) >= _SAMPLE and bytes(memoryview(text)[:_SAMPLE]).count(b".") > _SAMPLE // _DENSE:
        text = bytes(text)
        try:
            value = msgspec.json.decode(text)
            if _all_are_short(text) or _unspaced(orjson.dumps(value)) == _unspaced(text):
                return value
        except (ValueError, orjson.JSONEncodeError):  # Such as NaN, or a number past the range.
            pass
    return decode_each_float(text)


def _all_are_short(text: bytes) -> bool:
    zeros = text.translate(_AS_ZEROS)
    return _TOO_LONG not in zeros and zeros.rfind(_MAY_UNDERFLOW) < 0


def _unspaced(text: bytes) -> bytes:
    return text.translate(None, b" \t\r\n")
