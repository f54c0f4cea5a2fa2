"""Every exception and warning of streamparse's own, and how a place in a document is spelt."""

import json
from collections.abc import Callable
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

    file: str | None = None
    """With `files`, the name of the one that was being read."""

    def __str__(self) -> str:
        return self._message() if self.file is None else f"{self.file}: {self._message()}"

    def _message(self) -> str:
        return super().__str__()


class LocatedError(Error):
    """An error at one place: `offset` bytes from the start of the stream, in the value `path`."""

    def __init__(self, reason: str, offset: int, path: Location = ()) -> None:
        Exception.__init__(self, reason)
        self.reason = reason
        self.offset = offset
        self.path = path

    def _message(self) -> str:
        return f"{self.reason} at {self._place()}, in {format_path(self.path)}"

    def _place(self) -> str:
        return f"byte {self.offset}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.reason!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.reason, self.offset, self.path), self.__dict__


class ParseError(LocatedError, json.JSONDecodeError):
    """The input is not JSON. `data` holds the line that `on_error` is told about.

    `lineno` and `colno` count as in `json`. They are None for a source that cannot be read again,
    such as a pipe or a download.
    """

    data = b""
    doc = ""  # A stream keeps no text.
    lineno: int | None  # type: ignore[assignment]
    colno: int | None  # type: ignore[assignment]

    # Most handlers of bad lines only count them, so the details are worked out when first read.
    _diagnose: "Callable[[], ParseError] | None" = None
    _locate: Callable[[int], tuple[int | None, int | None]] | None = None

    @classmethod
    def _deferred(cls, diagnose: "Callable[[], ParseError]") -> "ParseError":
        error = cls.__new__(cls)
        error._diagnose = diagnose
        return error

    def __getattr__(self, name: str) -> Any:
        if name in ("reason", "offset", "path") and self._diagnose:
            found = vars(self).pop("_diagnose")()
            vars(self).update(vars(found) | vars(self))
            self.args = found.args
        elif name in ("lineno", "colno"):
            locate = vars(self).pop("_locate", None)
            self.lineno, self.colno = locate(self.offset) if locate else (None, None)
        elif name in ("msg", "pos"):  # As handlers of JSONDecodeError know them.
            return self.reason if name == "msg" else self.offset
        return object.__getattribute__(self, name)

    def _place(self) -> str:
        line = f" (line {self.lineno}, column {self.colno})" if self.lineno else ""
        return f"byte {self.offset}{line}"

    def __reduce__(self) -> tuple[Any, ...]:
        str(self)  # Works out all that was put off.
        return super().__reduce__()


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
    """A path looks mistyped: no member had one of its names, or the kind that a step needs."""


class SourceError(Error):
    """A source cannot be read as one whole stream of bytes."""


class EncodeError(Error, ValueError):
    """The value at `path` cannot be written as JSON."""

    def __init__(self, reason: str, path: Location = ()) -> None:
        super().__init__(reason, path)
        self.reason = reason
        self.path = path

    def _message(self) -> str:
        return f"{self.reason}, at {format_path(self.path)}"


class MissingExtra(Error, ImportError):
    """A feature needs packages that are not installed."""
