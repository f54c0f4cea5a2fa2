"""Every exception and warning of streamparse's own, and how a place in a document is spelt."""

import json
from typing import Any, TypeAlias

Location: TypeAlias = tuple[str | int, ...]
"""The names and indexes that lead from a document's root to one value."""


def format_path(location: Location) -> str:
    """Spell a location as JSONPath, such as `$.items[3]["app.name"]`."""
    return "$" + "".join(
        f".{step}"
        if isinstance(step, str) and step.isascii() and step.isidentifier()
        else f"[{json.dumps(step)}]"
        for step in location
    )


class Error(Exception):
    """The base of all streamparse errors. I/O errors keep their own types."""


class LocatedError(Error):
    """An error at one place: `offset` bytes from the start of the stream, in the value `path`."""

    def __init__(self, reason: str, offset: int, path: Location = ()) -> None:
        Exception.__init__(self, reason)
        self.reason = reason
        self.offset = offset
        self.path = path

    def __str__(self) -> str:
        return f"{self.reason} at byte {self.offset}, in {format_path(self.path)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.reason, self.offset, self.path), self.__dict__


class ParseError(LocatedError, json.JSONDecodeError):
    """The input is not JSON. `data` holds the line that `on_error` is told about."""

    data = b""

    def __init__(self, reason: str, offset: int, path: Location = ()) -> None:
        super().__init__(reason, offset, path)
        # What handlers of JSONDecodeError read. A stream keeps no text and counts no lines.
        self.msg, self.doc, self.pos, self.lineno, self.colno = reason, "", offset, 1, offset + 1


class TruncatedError(ParseError):
    """The input ended before the document did."""


class ValidationError(LocatedError, ValueError):
    """The item at `path`, whose bytes are `data`, does not fit the type that was asked for."""

    data = b""


class LimitError(LocatedError):
    """An item is larger than `max_item_size`, or the input is nested too deeply."""


class PathError(Error, ValueError):
    """A path is not JSONPath, or cannot be answered in one pass."""


class PathNotFound(Error, LookupError):
    """The document has nothing, or the wrong kind of value, where a path leads."""


class PathWarning(UserWarning):
    """A name after a path's first wildcard was in none of the members."""


class SourceError(Error):
    """A source cannot be read as one whole stream of bytes."""


class EncodeError(Error, ValueError):
    """The value at `path` cannot be written as JSON."""

    def __init__(self, reason: str, path: Location = ()) -> None:
        super().__init__(reason, path)
        self.reason = reason
        self.path = path

    def __str__(self) -> str:
        return f"{self.reason}, at {format_path(self.path)}"


class MissingExtra(Error, ImportError):
    """A feature needs packages that are not installed."""
