"""Cutting values out of JSON text, and putting others in their place."""

import enum
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from streamparse.errors import EncodeError, LimitError, ParseError
from streamparse.reader.codec import ParseFloat, codec_for
from streamparse.reader.grammar import CLOSE_ARRAY, CLOSE_OBJECT, COMMA, SPACES
from streamparse.reader.matching import Match

if TYPE_CHECKING:
    pass


class _Drop(enum.Enum):
    DROP = enum.auto()

    def __repr__(self) -> str:
        return "DROP"


DROP: Literal[_Drop.DROP] = _Drop.DROP
"""In `rewrite`, removes a value, with its name if it has one."""

Change: TypeAlias = Callable[[Any], Any] | Literal[_Drop.DROP]

# Dropping a member takes back its name and the comma before it, so this much output waits.
_HELD_BACK = 64 * 1024
_NEWLINE, _BACKSLASH = b"\n\\"
_SEPARATOR = re.compile(rb"[ \t\n\r,]*")
_FIRST_BREAK = re.compile(rb".[ \t]*(\r?\n[ \t]*)")


class Changes:
    """The caller's changes, and how values are decoded for them and encoded afterwards."""

    def __init__(
        self,
        by_path: Mapping[str, Change],
        parse_float: ParseFloat,
        default: Callable[[Any], Any] | None,
        multiple: bool,
    ) -> None:
        from streamparse.writer.pieces import PieceEncoder

        self.by_path = by_path
        self.multiple = multiple
        self.decode = codec_for(Any, parse_float).decode
        self.encoder: Callable[[bytes | None], PieceEncoder] = lru_cache(maxsize=8)(
            lambda indent: PieceEncoder(
                indent=None if indent is None else indent.decode(),
                default=default,
                allow_nan=True,
                one_line=multiple and indent is None,
            )
        )


class Splicer:
    """Copies input to output, but for the values that are matched.

    `_input[0]` is byte `_base` of the stream, and `_input[:_used]` is copied or replaced.
    """

    def __init__(self, changes: Changes, write: Callable[[Any], object], base: int = 0) -> None:
        self._changes = changes
        self._write = write
        self._input = bytearray()
        self._output = bytearray()
        self._base = base
        self._used = 0
        self._owes_comma = False  # A first member was dropped, so the comma after it must go.

    def add(self, text: bytes) -> None:
        self._input += text

    def skip(self, size: int) -> None:
        self._used += size

    def copy_to(self, offset: int) -> None:
        """Copy the input up to `offset`, before which no match will begin, and let go of it."""
        if offset - self._base > self._used:
            self._copy(offset - self._base)
        del self._input[: self._used]
        self._base += self._used
        self._used = 0
        self._flush()

    def finish(self) -> None:
        self._copy(len(self._input))
        self._write(bytes(self._output))

    def apply(self, matches: Sequence[Match]) -> None:
        """Change the values of `matches`, whose bytes have all been added."""
        data, output, base = self._input, self._output, self._base
        by_path, decode = self._changes.by_path, self._changes.decode
        encode = self._changes.encoder(None).encode
        starts = [match.offset - base for match in matches]  # type: ignore[operator]
        following = [*starts[1:], len(data)]
        numbered = enumerate(zip(matches, starts, following, strict=False))
        for index, (match, start, next_start) in numbered:
            old = match.value
            end = start + len(old)
            if self._owes_comma:
                self._copy(start)
            else:
                output += data[self._used : start]
            self._used = end

            change = by_path[match.name]
            if next_start < end:
                count = bisect_left(starts, end, index) - index
                new = self._change_nested(matches[index : index + count])
                next(islice(numbered, count - 2, None))  # Those matches are dealt with.
            elif change is DROP:
                new = DROP
            else:
                try:
                    value = decode(old)
                except ValueError as error:
                    raise _undecodable(match, error) from error
                new = change(value)
                if new is None:
                    self._check_forgotten_return(match, old, value)

            if new is DROP:
                self._drop(match)
                continue
            self._owes_comma = False
            if data.find(_NEWLINE, start, end) >= 0:
                self._put(match, new, *_layout(data, start, end))
            elif (text := encode(new, 0)) is None:
                self._put(match, new, None, b"")
            else:
                output += text
            if len(output) > 4 * _HELD_BACK:
                self._flush()

    def _change_nested(self, matches: Sequence[Match]) -> Any:
        """The new value of the first match, which all the others coincide with or lie inside."""
        outer = matches[0]
        paths = {match.name for match in matches if match.offset == outer.offset}
        changes = [change for path, change in self._changes.by_path.items() if path in paths]
        if DROP in changes:
            return DROP
        text = bytearray()
        inside = Splicer(self._changes, text.extend, outer.offset or 0)
        inside.add(bytes(outer.value))
        inside.apply([match for match in matches if match.offset != outer.offset])
        inside.finish()
        try:
            new = self._changes.decode(bytes(text))
        except ValueError as error:
            raise _undecodable(outer, error) from error
        for number, change in enumerate(changes):
            assert change is not DROP
            value, new = new, change(new)
            if new is None and number == 0:
                self._check_forgotten_return(outer, bytes(text), value)
            if new is DROP:
                break
        return new

    def _check_forgotten_return(self, match: Match, old: Any, value: Any) -> None:
        """Writing null would quietly wipe out every record."""
        if repr(value) != repr(self._changes.decode(old)):
            reason = f"the change for {match.name} altered its value but did not return it"
            raise EncodeError(reason, match.path)

    def _put(self, match: Match, value: Any, indent: bytes | None, newline: bytes) -> None:
        from streamparse.writer.walk import Walk

        encoder = self._changes.encoder(indent)
        text = encoder.encode(value, 0)
        pieces: Iterator[bytes] = Walk(encoder).chunks(value) if text is None else iter([text])
        try:
            for piece in pieces:
                self._output += piece.replace(b"\n", newline) if newline else piece
                self._flush()
        except EncodeError as error:
            raise EncodeError(error.reason, (*match.path, *error.path)) from error.__cause__

    def _drop(self, match: Match) -> None:
        if not match.path:
            raise EncodeError("cannot drop the whole document")
        if self._changes.multiple and len(match.path) == 1:
            self._owes_comma = True  # There is none, but the line break goes the same way.
            return
        output = self._output
        begin = len(output)
        if isinstance(match.path[-1], str):
            begin = output.rfind(b'"')
            begin = output.rfind(b'"', 0, max(begin, 0))
            while begin > 0 and output[begin - 1] == _BACKSLASH:
                begin = output.rfind(b'"', 0, begin)
        lead = _before_spaces(output, begin)
        if lead <= 0:
            reason = f"cannot drop a member whose name and white space exceed {_HELD_BACK} bytes"
            raise LimitError(reason, match.offset or 0, match.path[:-1])
        self._owes_comma = output[lead - 1] != COMMA
        del output[begin if self._owes_comma else _before_spaces(output, lead - 1) :]

    def _copy(self, end: int) -> None:
        data, output = self._input, self._output
        if self._owes_comma:
            self._used = _SEPARATOR.match(data, self._used, end).end()  # type: ignore[union-attr]
            if self._used < end:
                self._owes_comma = False
                if data[self._used] in (CLOSE_ARRAY, CLOSE_OBJECT):
                    del output[_before_spaces(output, len(output)) :]
        output += data[self._used : end]
        self._used = end

    def _flush(self) -> None:
        output = self._output
        if len(output) > 2 * _HELD_BACK:
            self._write(output[:-_HELD_BACK])
            del output[:-_HELD_BACK]


def _before_spaces(text: bytearray, end: int) -> int:
    while end > 0 and text[end - 1] in SPACES:
        end -= 1
    return end


def _layout(data: bytearray, start: int, end: int) -> tuple[bytes | None, bytes]:
    """The indent of a value that spans lines, and the break before its closing bracket."""
    first = _FIRST_BREAK.match(data, start, end)
    last = data.rfind(_NEWLINE, start, end)
    if first:
        newline = bytes(data[last - first[1].startswith(b"\r") : end - 1])
        if first[1].startswith(newline):
            return bytes(first[1][len(newline) :]), newline
    return None, b""


def _undecodable(match: Match, error: ValueError) -> ParseError:
    """For valid JSON that Python refuses, such as an integer of thousands of digits."""
    return ParseError(f"cannot decode a value ({error})", match.offset or 0, match.path)
