"""Cutting values out of JSON text, and putting others in their place."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from streamparse._api.rewrite.changes import DROP, Changes, Drop
from streamparse._reader.decode.matches import Match, Members
from streamparse._reader.scan import grammar
from streamparse._reader.scan.grammar import BACKSLASH, CLOSE_ARRAY, CLOSE_OBJECT, COMMA, SPACES
from streamparse.errors import EncodeError, LimitError, Location

if TYPE_CHECKING:
    from streamparse._support.spool import DiskQueue

# Dropping a member takes back its name and the comma before it, so this much output waits.
_HELD_BACK = 64 * 1024
_MOST_IN_MEMORY = 8 * 1024 * 1024
_NEWLINE = ord("\n")
_SEPARATOR = re.compile(rb"[ \t\n\r,]*")
_FIRST_BREAK = re.compile(rb".[ \t]*(\r?\n[ \t]*)")
_GAP = b"\0"  # Stands for the separator before a value. JSON text cannot contain it.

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
        self._on_disk: DiskQueue | None = None  # what follows `_input`
        self._output = bytearray()
        self._base = base
        self._used = 0
        self._owes_comma = False  # A first member was dropped, so the comma after it must go.

    def add(self, text: bytes) -> None:
        if self._on_disk is None and len(self._input) < _MOST_IN_MEMORY:
            self._input += text
            return
        # The reader is gathering a huge value, which must not be held twice before it is refused.
        if self._on_disk is None:
            from streamparse._support.spool import DiskQueue

            self._on_disk = DiskQueue()
        self._on_disk.put(text)

    def _fetch(self) -> None:
        if self._on_disk is not None:
            with closing(self._on_disk) as waiting:
                self._on_disk = None
                for text in waiting.drain():
                    self._input += text

    def skip(self, size: int) -> None:
        self._used += size

    def copy_to(self, offset: int) -> None:
        """Copy the input up to `offset`, before which no match will begin, and let go of it."""
        if offset - self._base > self._used:
            self._fetch()
            self._copy(offset - self._base)
        del self._input[: self._used]
        self._base += self._used
        self._used = 0
        self._flush()

    def finish(self) -> None:
        self._fetch()
        self._copy(len(self._input))
        self._write(bytes(self._output))

    def apply(self, matches: Sequence[Any]) -> None:
        """Change the values of each `Match` and `Members`, whose bytes have all been added."""
        if matches:
            self._fetch()
        around: list[_Outer] = []  # the matches that hold the one at hand, the outermost first

        def innermost() -> Splicer:
            return around[-1].inside if around else self

        def close() -> None:
            outer = around.pop()
            innermost()._replace(outer.match, outer.new_value())

        for match, following in zip_longest(matches, matches[1:]):
            while around and match.offset >= around[-1].end:
                close()
            if around and match.offset == around[-1].match.offset:
                around[-1].paths.add(match.name)
            elif around and around[-1].is_dropped():
                continue
            elif type(match) is Members:
                if not innermost()._apply_to_run(match):
                    innermost().apply(_matches_of(match, self._changes.multiple))
            elif following and following.offset < match.offset + len(match.value):
                around.append(_Outer(match, self._changes))
            else:
                innermost()._replace(match, self._changes.apply(match, match.value, (match.name,)))
        while around:
            close()

    def _replace(self, match: Match, new: Any) -> None:
        start = (match.offset or 0) - self._base
        self._copy(start)
        self._used = start + len(match.value)
        if new is DROP:
            self._drop(match)
        else:
            self._put(match.path, new, _layout(self._input, start, self._used))

    def _apply_to_run(self, members: Members) -> bool:
        """A faster way, if the members have no names and are all laid out alike, as records are."""
        changes, data, texts = self._changes, self._input, members.values
        if isinstance(members.keys[0], str):
            return False
        is_array = bool(members.path) or not changes.multiple
        start = members.offset + is_array - self._base
        gap = bytes(_SEPARATOR.match(data, start + len(texts[0]))[0])  # type: ignore[index]
        evenly_spaced = gap.join(texts)
        end = start + len(evenly_spaced)
        if not gap or not data.startswith(evenly_spaced, start):
            return False
        layout = indent, newline = _layout(data, start, start + len(texts[0]))
        if indent is None:
            breaks = data.find(_NEWLINE, start, end) >= 0 and data.count(_NEWLINE, start, end)
            is_alike = breaks == gap.count(_NEWLINE) * (len(texts) - 1)
        else:
            closing = newline + bytes(texts[0])[-1:]
            is_alike = data.count(closing, start, end) == len(texts)
        if not is_alike:
            return False
        change = changes.by_path[members.name]
        results: Iterator[tuple[int, Any]] = iter(())
        if not isinstance(change, Drop):
            try:
                values = changes.decode(members.data if is_array else b"[%b]" % b",".join(texts))
            except (ValueError, RecursionError):
                return False
            results = changes.apply_to_all(change, members, enumerate(values[1:], 1))

        # What stands before the first is unknown. The rest stay or go with their gaps.
        first_path = (*members.path, members.keys[0])
        self.apply([Match(members.name, first_path, texts[0], start + self._base)])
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
            self._put((*members.path, members.keys[stop[0]]), stop[1], layout, stop[2])
        self._used = end
        return True

    def _put(self, path: Location, value: Any, layout: _Layout, text: bytes | None = None) -> None:
        indent, newline = layout
        if self._is_document(path) and self._output[-1:].isalnum():
            self._output += b"\n"  # Or two numbers would run together.
        self._owes_comma = False
        encoder = self._changes.encoder(indent)
        text = text or encoder.encode(value, 0)
        for chunk in self._walk(path, value, indent) if text is None else (text,):
            self._output += chunk.replace(b"\n", newline) if newline else chunk
            self._flush()

    def _walk(self, path: Location, value: Any, indent: bytes | None) -> Iterator[bytes]:
        from streamparse._writer.walk import Walk

        try:
            yield from Walk(self._changes.encoder(indent)).chunks(value)
        except EncodeError as error:
            raise EncodeError(error.reason, (*path, *error.path)) from error.__cause__

    def _is_document(self, path: Location) -> bool:
        return self._changes.multiple and len(path) == 1

    def _drop(self, match: Match) -> None:
        if not match.path:
            raise EncodeError("cannot drop the whole document")
        if self._is_document(match.path):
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


class _Outer:
    """A match that others coincide with, or lie inside. Those inside are changed first."""

    def __init__(self, match: Match, changes: Changes) -> None:
        self.match, self.paths, self._changes = match, {match.name}, changes
        self.end = (match.offset or 0) + len(match.value)
        self._text = bytearray()
        self.inside = Splicer(changes, self._text.extend, match.offset or 0)
        self.inside.add(bytes(match.value))

    def is_dropped(self) -> bool:
        return any(self._changes.by_path[path] is DROP for path in self.paths)

    def new_value(self) -> Any:
        if self.is_dropped():
            return DROP
        self.inside.finish()
        paths = [path for path in self._changes.by_path if path in self.paths]
        return self._changes.apply(self.match, bytes(self._text), paths)


def _matches_of(members: Members, multiple: bool) -> list[Match]:
    if multiple and not members.path:
        spans = grammar.split_documents(members.data) or []
    else:
        spans = grammar.split_container(members.data)
    values = zip(
        members.keys,
        members.values,
        spans[1::2] if len(spans) > len(members.keys) else spans,
        strict=True,
    )
    return [
        Match(members.name, (*members.path, key), value, members.offset + start)
        for key, value, (start, _) in values
    ]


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
