"""What numbers and unquoted YAML scalars mean to Kubernetes, and to OpenAPI."""

import math
import re
from decimal import Decimal
from typing import Any

_WORDS: dict[str, bool | None] = {"": None, "~": None} | {
    spelling: meaning
    for meaning, words in {True: "y yes on true", False: "n no off false", None: "null"}.items()
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_CORE_WORDS = {
    word: _WORDS[word] for word in _WORDS if word.lower() in ("", "~", "null", "true", "false")
}
_CORE_INTEGER = re.compile(r"(?P<decimal>[-+]?[0-9]+)|0x[0-9a-fA-F]+|0o[0-7]+")
_NUMBER_STARTS = frozenset("+-.0123456789")
_INTEGER = re.compile(
    r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]*)|[1-9][0-9]{,19})"
)
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")


def through_float(number: float) -> float:
    """`number` after Go has held it in a float64 and written it as JSON, where 1.0 is 1."""
    rounded = float(number)
    if not math.isfinite(rounded):
        raise ValueError(f"{number} is not a JSON number")
    if rounded.is_integer() and abs(rounded) < 1e21:
        return int(Decimal(repr(rounded)))
    return rounded


def plain_scalar(text: str) -> Any:
    """The value of an unquoted YAML scalar. Raises ValueError for one that JSON cannot hold."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS:
        return text
    _refuse_not_finite(text)
    digits = text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if match["octal"] else 0)
        if -(2**63) <= integer < 2**64:
            return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return through_float(float(digits))
    return text


def core_scalar(text: str) -> Any:
    """As `plain_scalar`, by YAML 1.2, which OpenAPI asks for. There `no` and `y` are text."""
    if text in _CORE_WORDS:
        return _CORE_WORDS[text]
    _refuse_not_finite(text)
    if match := _CORE_INTEGER.fullmatch(text):
        return int(text, 10 if match["decimal"] else 0)
    return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else text


def _refuse_not_finite(text: str) -> None:
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(f"{text} is not a JSON number; quote it if it is text")
