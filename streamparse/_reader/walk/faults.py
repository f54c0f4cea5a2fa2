"""The errors that the walk raises, each placed at the window's position."""

from streamparse._reader.scan.window import Window
from streamparse.errors import LimitError, Location, ParseError, TruncatedError

_LEVELS_SHOWN = 16


def unexpected(window: Window, expected: str, path: Location, advice: str = "") -> ParseError:
    if window.pos == len(window.data):
        return TruncatedError(f"expected {expected}, but the input ends", _offset(window), path)
    if window.base + window.pos in window.text.stray_bytes:
        reason = window.text.describe_stray(window.base + window.pos)
    else:
        character = window.data[window.pos : window.pos + 4].decode("utf-8", "replace")[0]
        reason = f"expected {expected}, but found {character!r}{advice}"
    return ParseError(reason, _offset(window), path)


def too_large(window: Window, limit: int, path: Location) -> LimitError:
    reason = f"an item is larger than max_item_size ({limit} bytes; select its members instead)"
    return LimitError(reason, _offset(window), path)


def too_deep(window: Window, path: Location) -> LimitError:
    return LimitError("the input is nested too deeply", _offset(window), path[:_LEVELS_SHOWN])


def _offset(window: Window) -> int:
    return window.source_offset(window.base + window.pos)
