"""Values as the text of cells."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

from msgspec import Raw

from streamparse._writer import iterencode
from streamparse._writer.convert import decimal_text
from streamparse._writer.pieces import PieceEncoder
from streamparse.cli.output.fields import plain


class Speller:
    """Text stays as it is, null is empty, and anything else is JSON."""

    def __init__(self) -> None:
        self._encoder = PieceEncoder(allow_nan=True)
        self._spellings: dict[type, Callable[[Any], str]] = {
            str: str,
            int: str,
            Decimal: decimal_text,
            Raw: partial(str, encoding="utf-8"),
            bool: {True: "true", False: "false"}.__getitem__,
            type(None): {None: ""}.__getitem__,
            **dict.fromkeys((float, list, dict), self._json),
        }

    def spell(self, values: list[Any]) -> list[str]:
        kinds = set(map(type, values))
        if kinds == {str}:
            return values
        spelling, other = self._spellings.get, self._other
        if len(kinds) == 1:
            return list(map(spelling(kinds.pop(), other), values))
        return [spelling(type(value), other)(value) for value in values]

    def _other(self, value: Any) -> str:
        value = plain(value)
        return self._spellings.get(type(value), self._json)(value)

    def _json(self, value: Any) -> str:
        text = self._encoder.encode(value, 0) or b"".join(iterencode(value, allow_nan=True))
        return text.decode("utf-8", "surrogatepass")
