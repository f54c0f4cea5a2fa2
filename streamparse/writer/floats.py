"""Reading a number as a float without losing it when it is written back."""

import orjson

_ALWAYS_EXACT = 16  # A float holds any 15 digits, and the point is one character more.


class SpeltFloat(float):
    """A float that is written as the text it came from. Arithmetic gives ordinary floats."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


def lossless_float(text: str) -> float:
    """A `parse_float` whose results are written with the value that they were read with."""
    if len(text) <= _ALWAYS_EXACT and "e" not in text and "E" not in text:
        return float(text)
    try:
        number: float = orjson.loads(text)  # On this many digits, `float` is several times slower.
    except orjson.JSONDecodeError:  # It is beyond the largest float.
        return SpeltFloat(text)
    return number if orjson.dumps(number).decode() == text else SpeltFloat(text)
