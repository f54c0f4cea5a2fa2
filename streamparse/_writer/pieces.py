"""One value to JSON in one call, whenever that is sure to be right.

orjson writes NaN as null, and refuses big integers and lone surrogates; `json` is given those.
For a value that neither can write, or a large one, the answer is None, and the walk takes it apart.
"""

import json
import math
from collections.abc import AsyncIterable, Iterator
from typing import Any

import orjson
from msgspec import Raw

from streamparse._writer.conversions import Conversions
from streamparse._writer.convert import ARRAYS, Converter, convert_other, converter
from streamparse._writer.gauge import Gauge
from streamparse._writer.orjson_errors import is_about_a_name, is_too_deep
from streamparse.errors import EncodeError

# orjson's own handling loses an OrderedDict's order and a dataclass's private fields.
_PASS_THROUGH = (
    orjson.OPT_PASSTHROUGH_SUBCLASS
    | orjson.OPT_PASSTHROUGH_DATACLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
)
_SIMPLE = frozenset({dict, list, tuple, str, int, bool, type(None)})
_NEWLINE = ord("\n")
_LONG_LINE = 128
_LEVEL = b"\x01"  # Stands for one level of indentation. JSON text cannot contain it.


class _TakeApart(Exception):
    """Raised through an encoder by a value that only the walk can write."""


class PieceEncoder:
    """The options of one document, and the encoding of its pieces."""

    def __init__(
        self,
        *,
        indent: int | str | None = None,
        sort_keys: bool = False,
        default: Converter | None = None,
        allow_nan: bool = False,
        one_line: bool = False,
        spelt_floats: bool = False,
        can_await: bool = False,
    ) -> None:
        if isinstance(indent, int):
            indent = " " * indent
        self.indent = None if indent is None else indent.encode()
        self.sort_keys = sort_keys
        self.conversions = Conversions(default)
        self._repeatable = self.conversions.repeatable
        self.allow_nan = allow_nan
        self.one_line = one_line
        self._spelt_floats = spelt_floats
        self._can_await = can_await
        self.colon = b":" if indent is None else b": "
        self._gauge = Gauge()
        self._option = (
            _PASS_THROUGH
            | (orjson.OPT_SORT_KEYS if sort_keys else 0)
            | (0 if indent is None else orjson.OPT_INDENT_2)
        )

    def newline(self, depth: int) -> bytes:
        """What comes before a member, or a closing bracket, `depth` levels down."""
        return b"" if self.indent is None else b"\n" + self.indent * depth

    def is_awaited(self, value: Any) -> bool:
        """Whether the members of `value` are taken with `async for`."""
        return self._can_await and isinstance(value, AsyncIterable)

    def encode_if_small(self, value: Any, depth: int) -> bytes | None:
        """The text of `value`, `depth` levels down, unless it is large or needs the walk."""
        if not self._gauge.fits(value):
            return None
        return self.encode(value, depth, suspect=self._gauge.suspect)

    def encode(self, value: Any, depth: int, *, suspect: bool | None = None) -> bytes | None:
        """As `encode_if_small`, for a value that is expected to be small.

        `suspect` says whether it may have a NaN in it, if that is known.
        """
        text: bytes | None
        try:
            text = orjson.dumps(value, self._simplify, self._option)
        except orjson.JSONEncodeError as error:
            if self._should_retry(error):
                self.conversions.keep_for_retry()
                return self.encode(value, depth, suspect=suspect)
            # Endless nesting would take `json` far longer to give up on than it took orjson.
            is_hopeless = error.__cause__ or is_too_deep(error)
            text = None if is_hopeless else self._encode_slowly(value)
        else:
            if suspect is None:
                suspect = text.rfind(b"null") >= 0 and self._gauge.may_hold_nan(value)
            if suspect and text.rfind(b"null") >= 0:
                text = self._encode_slowly(value) if self.allow_nan else None
        if text is None:
            self.conversions.keep_for_retry()
            return None
        self.conversions.attempted.clear()
        return text if self.indent is None else self.reindent(text, depth)

    def fill(
        self, buffer: bytearray, room: int, items: Iterator[tuple[int, Any]], lead: bytes
    ) -> tuple[int, Any, bytes | None] | None:
        """Add numbered items, each after `lead`, until one does not fit or needs more care.

        Returns that item's number, its value, and what `encode` makes of it. This is `encode`
        unrolled, as on small records a call for each would cost as much as the encoding. With an
        indent, the buffer has yet to go through `reindent`.
        """
        dumps, simplify, option = orjson.dumps, self._simplify, self._option
        may_hold_nan, attempted = self._gauge.may_hold_nan, self.conversions.attempted
        for index, value in items:
            try:
                text = dumps(value, simplify, option)
            except orjson.JSONEncodeError as error:
                _raise_if_interrupted(error)
                return index, value, self._encode_again(value)
            # rfind is nearly three times as fast as find on a needle this short.
            if text.rfind(b"null") >= 0 and may_hold_nan(value):
                return index, value, self._encode_again(value, suspect=True)
            if attempted:
                attempted.clear()
            if len(buffer) + len(text) > room:
                return index, value, text if self.indent is None else self.reindent(text, 0)
            buffer += lead
            buffer += text
        return None

    async def afill(
        self, buffer: bytearray, room: int, items: AsyncIterable[Any], index: int, lead: bytes
    ) -> tuple[int, Any, bytes | None] | None:
        """`fill` without an indent, for items that are awaited, and numbered from `index`."""
        dumps, simplify, option = orjson.dumps, self._simplify, self._option
        may_hold_nan, attempted = self._gauge.may_hold_nan, self.conversions.attempted
        async for value in items:
            try:
                text = dumps(value, simplify, option)
            except orjson.JSONEncodeError as error:
                _raise_if_interrupted(error)
                return index, value, self._encode_again(value)
            if text.rfind(b"null") >= 0 and may_hold_nan(value):
                return index, value, self._encode_again(value, suspect=True)
            if attempted:
                attempted.clear()
            if len(buffer) + len(text) > room:
                return index, value, text
            buffer += lead
            buffer += text
            index += 1
        return None

    def encode_scalar(self, value: Raw | str | float | None) -> bytes:
        """The text of any scalar, or `EncodeError`."""
        if isinstance(value, Raw):
            if not value:
                raise EncodeError("cannot write an empty Raw")
            # In JSON a line break is only ever white space.
            return bytes(value).translate(None, b"\r\n") if self.one_line else bytes(value)
        if isinstance(value, float) and not math.isfinite(value):
            if not self.allow_nan:
                raise EncodeError(f"JSON has no {value}: pass allow_nan=True to write it anyway")
            return json.dumps(value).encode()
        try:
            return orjson.dumps(value)
        except orjson.JSONEncodeError:
            pass
        try:
            return _utf8(json.dumps(value, ensure_ascii=False))
        except ValueError:
            raise EncodeError("an integer has more digits than Python will convert") from None

    def encode_name(self, name: Any) -> bytes:
        """A member's name and its colon. A name that is not text is quoted, as `json` does."""
        if type(name) is str and name.isascii():
            return orjson.dumps(name) + self.colon
        if type(name) is not str:
            convert = converter(type(name))
            try:
                scalar = convert(name) if convert else convert_other(name, None)
            except EncodeError:
                scalar = ()
            if not isinstance(scalar, Raw | str | int | float | None):
                raise EncodeError(f"a name must be text or a number, not {type(name).__qualname__}")
            name = scalar if isinstance(scalar, str) else self.encode_scalar(scalar).decode()
        return self.encode_scalar(name) + self.colon

    def _encode_again(self, value: Any, *, suspect: bool | None = None) -> bytes | None:
        self.conversions.keep_for_retry()
        return self.encode(value, 0, suspect=suspect)

    def _should_retry(self, error: Exception) -> bool:
        _raise_if_interrupted(error)
        # This option slows every dict down, and would sort 10 before 9.
        if self.sort_keys or self._option & orjson.OPT_NON_STR_KEYS or not is_about_a_name(error):
            return False
        self._option |= orjson.OPT_NON_STR_KEYS
        return True

    def _simplify(self, value: Any) -> Any:
        """Turn a value into one of a type that orjson knows."""
        kind = type(value)
        if kind in self._repeatable:
            return self._repeatable[kind](value)
        convert = converter(kind)
        if convert:
            value = convert(value)
        elif self._can_await and self.is_awaited(value):
            raise _TakeApart
        else:
            value = self.conversions.attempt(value)
            if type(value) is str:
                return value
            if not self._gauge.fits(value) or self._gauge.suspect:
                raise _TakeApart
        if type(value) in _SIMPLE:
            return value
        if isinstance(value, Raw):
            text = self.encode_scalar(value)
            if self.indent is not None and text.find(b"\n") >= 0:
                raise _TakeApart  # Its own layout would be taken for ours.
            return orjson.Fragment(text)
        if isinstance(value, float) and math.isfinite(value):
            return value
        # Not `isinstance`: a view of `load` passes for a dict or a list, and may be huge.
        if issubclass(type(value), dict):
            return dict(value.items())
        if issubclass(type(value), ARRAYS):
            return list(value)
        raise _TakeApart

    def _encode_slowly(self, value: Any) -> bytes | None:
        """The standard library has NaN, big integers and lone surrogates, but no `Raw`."""
        if self._spelt_floats:
            return None  # It would write a `SpeltFloat` as it does any float.
        self.conversions.keep_for_retry()

        def simplify(value: Any) -> Any:
            if isinstance(simple := self._simplify(value), orjson.Fragment):
                raise _TakeApart
            return simple

        try:
            return _utf8(
                json.dumps(
                    value,
                    ensure_ascii=False,
                    allow_nan=self.allow_nan,
                    indent=None if self.indent is None else 2,
                    separators=(",", self.colon.decode()),
                    sort_keys=self.sort_keys,
                    default=simplify,
                )
            )
        except (_TakeApart, RecursionError, TypeError, ValueError):
            return None

    def reindent(self, text: bytes, depth: int) -> bytes:
        """Change orjson's only layout, two spaces from the margin, into ours."""
        if self.indent is not None and self.indent != b"  ":
            text = _with_indent(text, self.indent)
        return text.replace(b"\n", self.newline(depth)) if depth else text


def _with_indent(text: bytes, indent: bytes) -> bytes:
    lines = text.split(b"\n", len(text) // _LONG_LINE)
    if _NEWLINE not in lines[-1]:  # Few lines. Searching their long strings would cost more.
        bare = [line.lstrip(b" ") for line in lines]
        pairs = zip(lines, bare, strict=True)
        return b"\n".join([indent * ((len(line) - len(rest)) // 2) + rest for line, rest in pairs])
    marked = text.replace(b"\n  ", b"\n" + _LEVEL)
    while len(marked) != len(text):
        text, marked = marked, marked.replace(_LEVEL + b"  ", _LEVEL * 2)
    return marked.replace(_LEVEL, indent)


def _raise_if_interrupted(error: Exception) -> None:
    """orjson wraps whatever its hook raises, even a KeyboardInterrupt."""
    if error.__cause__ is not None and not isinstance(error.__cause__, Exception):
        raise error.__cause__


def _utf8(text: str) -> bytes:
    # Only lone surrogates fail to encode, and Python's escape for one is JSON's too.
    return text.encode("utf-8", "backslashreplace")
