"""The comparisons and functions that filters call, as RFC 9535 defines them."""

import operator
from functools import lru_cache
from typing import Any

import regex

from streamparse._reader.path.steps import NOTHING
from streamparse.errors import PathError

_NUMBERS = frozenset({int, float})

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ESCAPE_CLASS_OR_DOT = regex.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]|\.", regex.DOTALL)


def compare(first: Any, symbol: str, second: Any) -> bool:
    is_ordered = {type(first), type(second)} <= _NUMBERS or type(first) is type(second) is str
    if is_ordered and symbol in _ORDERINGS:
        return bool(_ORDERINGS[symbol](first, second))
    return "=" in symbol and _equal(first, second)


def _equal(first: Any, second: Any) -> bool:
    """As `==`, except that `true` is not 1."""
    pairs = [(first, second)]
    while pairs:
        first, second = pairs.pop()
        if type(first) is type(second) is list and len(first) == len(second):
            pairs += zip(first, second, strict=True)
        elif type(first) is type(second) is dict and first.keys() == second.keys():
            pairs += [(value, second[name]) for name, value in first.items()]
        elif (type(first) is bool) != (type(second) is bool) or first != second:
            return False
    return True


def length(value: Any) -> Any:
    return len(value) if type(value) in (str, list, dict) else NOTHING


def only_value(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else NOTHING


def match(text: Any, pattern: Any) -> bool:
    compiled = type(text) is type(pattern) is str and _pattern_or_none(pattern)
    return bool(compiled and compiled.fullmatch(text))


def search(text: Any, pattern: Any) -> bool:
    compiled = type(text) is type(pattern) is str and _pattern_or_none(pattern)
    return bool(compiled and compiled.search(text))


def compile_pattern(pattern: Any) -> Any:
    """An I-Regexp (RFC 9485), or a pattern that uses more of Python's syntax, such as `\\d`."""
    if not isinstance(pattern, str):
        raise PathError(f"the pattern for match or search must be a string, not {pattern!r}")
    # In an I-Regexp a dot matches neither kind of line break. Python's `(?s)` lifts that.
    meant = _ESCAPE_CLASS_OR_DOT.sub(
        lambda part: r"[^\r\n]" if part[0] == "." else part[0], pattern
    )
    try:
        return regex.compile(pattern if pattern.startswith("(?s") else meant)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        problem = getattr(error, "msg", error)
        raise PathError(f"{pattern!r} is not a regular expression: {problem}") from None


@lru_cache(maxsize=256)
def _pattern_or_none(pattern: str) -> Any:
    """A broken pattern that comes from the document matches nothing, as the RFC asks."""
    try:
        return compile_pattern(pattern)
    except PathError:
        return None
