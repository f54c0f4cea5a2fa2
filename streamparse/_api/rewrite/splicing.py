"""Cutting values out of JSON text, and putting others in their place."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from operator import add, attrgetter, sub
from typing import Any

from streamparse._api.rewrite.changes import DROP, Changes, Drop
from streamparse._reader.decode.matching import Match
from streamparse._reader.scan.grammar import BACKSLASH, CLOSE_ARRAY, CLOSE_OBJECT, COMMA, SPACES
from streamparse.errors import EncodeError, LimitError

# Dropping a member takes back its name and the comma before it, so this much output waits.
_HELD_BACK = 64 * 1024
_NEWLINE = ord("\n")
_SEPARATOR = re.compile(rb"[ \t\n\r,]*")
_FIRST_BREAK = re.compile(rb".[ \t]*(\r?\n[ \t]*)")
_GAP = b"\0"  # Stands for the separator before a value. JSON text cannot contain it.
_OFFSET, _NAME, _VALUE = attrgetter("offset"), attrgetter("name"), attrgetter("value")

_Layout = tuple[bytes | None, bytes]
"""The indent of a value that spans lines, and the line break and margin of its last line."""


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
        if len(matches) > 2 and self._apply_to_run(matches):
            return
        index = 0
        while index < len(matches):
            match = matches[index]
            offset = _OFFSET(match)
            end = offset + len(match.value)
            index += 1
            if index < len(matches) and _OFFSET(matches[index]) < end:
                inner = matches[index : bisect_left(matches, end, index, key=_OFFSET)]
                index += len(inner)
                new = self._change_nested(match, inner)
            else:
                new = self._changes.apply(match, match.value, (match.name,))
            self._copy(offset - self._base)
            self._used = end - self._base
            if new is DROP:
                self._drop(match)
            else:
                self._put(match, new, _layout(self._input, offset - self._base, self._used))

    def _apply_to_run(self, matches: Sequence[Match]) -> bool:
        """A faster way, if the matches are alike and lie side by side as an array's records do."""
        changes, data = self._changes, self._input
        change = changes.by_path[matches[0].name]
        texts, offsets = list(map(_VALUE, matches)), list(map(_OFFSET, matches))
        ends = list(map(add, offsets, map(len, texts)))
        start, end = offsets[0] - self._base, ends[-1] - self._base
        gap = bytes(data[ends[0] - self._base : offsets[1] - self._base])
        if (
            not (gap and _SEPARATOR.fullmatch(gap))
            or isinstance(change, Drop)
            or set(map(sub, offsets[1:], ends)) != {len(gap)}
            or (len(changes.by_path) > 1 and len(set(map(_NAME, matches))) > 1)
            or (gap != b"," and not data.startswith(gap.join(texts), start))
        ):
            return False
        layout = indent, newline = _layout(data, start, ends[0] - self._base)
        if indent is None:
            breaks = data.find(_NEWLINE, start, end) >= 0 and data.count(_NEWLINE, start, end)
            is_alike = breaks == gap.count(_NEWLINE) * (len(texts) - 1)
        else:
            closing = newline + bytes(texts[0])[-1:]
            is_alike = data.count(closing, start, end) == len(texts)
        if not is_alike:
            return False
        array = data[offsets[1] - self._base : end] if COMMA in gap else b",".join(texts[1:])
        try:
            values = changes.decode(b"".join((b"[", array, b"]")))
        except (ValueError, RecursionError):
            return False

        # What stands before the first is unknown. The rest stay or go with their gaps.
        self.apply(matches[:1])
        rest = matches[1:]
        results = changes.apply_to_all(change, rest, values)
        encoder = changes.encoder(indent)
        while True:
            buffer = bytearray()
            stop = encoder.fill(buffer, _HELD_BACK, results, _GAP)
            text = bytes(buffer + _GAP if stop else buffer)
            if text and self._owes_comma:
                text, self._owes_comma = text[1:], False
            if indent is not None:
                text = encoder.reindent(text, 0).replace(b"\n", newline)
            self._output += text.replace(_GAP, gap)
            if not stop:
                break
            self._put(rest[stop[0]], stop[1], layout)
        self._used = end
        return True

    def _change_nested(self, outer: Match, others: Sequence[Match]) -> Any:
        """The new value of a match that the others coincide with, or lie inside."""
        by_path = self._changes.by_path
        names = {outer.name, *(match.name for match in others if match.offset == outer.offset)}
        if any(by_path[name] is DROP for name in names):
            return DROP
        text = bytearray()
        inside = Splicer(self._changes, text.extend, _OFFSET(outer))
        inside.add(bytes(outer.value))
        inside.apply([match for match in others if match.offset != outer.offset])
        inside.finish()
        return self._changes.apply(outer, bytes(text), [path for path in by_path if path in names])

    def _put(self, match: Match, value: Any, layout: _Layout) -> None:
        indent, newline = layout
        if self._is_document(match) and self._output[-1:].isalnum():
            self._output += b"\n"  # Or two numbers would run together.
        self._owes_comma = False
        encoder = self._changes.encoder(indent)
        text = encoder.encode(value, 0)
        for piece in self._walk(match, value, indent) if text is None else (text,):
            self._output += piece.replace(b"\n", newline) if newline else piece
            self._flush()

    def _walk(self, match: Match, value: Any, indent: bytes | None) -> Iterator[bytes]:
        from streamparse._writer.walk import Walk

        try:
            yield from Walk(self._changes.encoder(indent)).chunks(value)
        except EncodeError as error:
            raise EncodeError(error.reason, (*match.path, *error.path)) from error.__cause__

    def _is_document(self, match: Match) -> bool:
        return self._changes.multiple and len(match.path) == 1

    def _drop(self, match: Match) -> None:
        if not match.path:
            raise EncodeError("cannot drop the whole document")
        if self._is_document(match):
            self._owes_comma = True  # There is none, but the line break goes the same way.
            return
        output = self._output
        begin = len(output)
        if isinstance(match.path[-1], str):
            begin = output.rfind(b'"')
            begin = output.rfind(b'"', 0, max(begin, 0))
            while begin > 0 and output[begin - 1] == BACKSLASH:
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


def _layout(data: bytearray, start: int, end: int) -> _Layout:
    if first := _FIRST_BREAK.match(data, start, end):
        last = data.rfind(_NEWLINE, start, end) - first[1].startswith(b"\r")
        newline = bytes(data[last : end - 1])
        if first[1].startswith(newline):
            return bytes(first[1][len(newline) :]), newline
    return None, b""
