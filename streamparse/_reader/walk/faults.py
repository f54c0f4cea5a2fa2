"""The errors that the walk raises, each placed at the window's position."""

import re

from streamparse._reader.scan.encoding import SUBSTITUTE, end_of_utf8
from streamparse._reader.scan.window import Waiting, Window
from streamparse.errors import LimitError, Location, ParseError, TruncatedError

_LEVELS_SHOWN = 16
_LONGEST_WORD = 32
_WORD = re.compile(rb"<?[!?/]?[\w.$-]*>?")


def unexpected(
    window: Window, expected: str, path: Location, advice: str = "", *, may_quote: bool = False
) -> Waiting[ParseError]:
    """It waits for the rest of what it shows, so that the message is the same for any split.

    A whole word is shown only if it `may_quote`: elsewhere it could be the inside of a string.
    """
    while not (found := _found(bytes(window.view(_LONGEST_WORD)), may_quote, window.has_ended)):
        if window.has_ended:
            return TruncatedError(f"expected {expected}, but the input ends", _offset(window), path)
        yield from window.gather(1)
    if not end_of_utf8(found, 0, len(found)):
        reason = f"0x{found[0]:02x} is not valid UTF-8"
    elif found == SUBSTITUTE.encode():
        reason = "the bytes here are not a character that JSON can have"
    else:
        reason = (
            f"expected {expected}, but found {found.decode('utf-8', 'surrogatepass')!r}{advice}"
        )
    return ParseError(reason, _offset(window), path)


def _found(ahead: bytes, may_quote: bool, has_ended: bool) -> bytes:
    """The word or character that `ahead` begins with, or nothing if more of it may be coming."""
    size = _WORD.match(ahead).end() * may_quote  # type: ignore[union-attr]
    if size == len(ahead) < _LONGEST_WORD and not has_ended:
        return b""
    if size and ahead[size : size + 1] not in (b'"', b"\\"):  # Else a string may end there.
        return ahead[:size]
    size = 1 + sum(ahead[:1] >= lead for lead in (b"\xc2", b"\xe0", b"\xf0"))
    return ahead[:size] if len(ahead) >= size or has_ended else b""


def without_word(reason: str) -> str:
    """For a fault that may lie inside a string after all, whose text could be a secret."""
    return re.sub(r"(, but found '[\w.$<-])[^']+", r"\1", reason)


def too_large(window: Window, limit: int, path: Location) -> LimitError:
    reason = f"an item is larger than max_item_size ({limit} bytes; select its members instead)"
    return LimitError(reason, _offset(window), path)


def too_long(window: Window, limit: int, index: int) -> LimitError:
    reason = f"a line is longer than max_item_size ({limit} bytes), and on_error must hold it"
    return LimitError(reason, _offset(window), (index,))


def too_deep(window: Window, path: Location) -> LimitError:
    return LimitError("the input is nested too deeply", _offset(window), path[:_LEVELS_SHOWN])


def _offset(window: Window) -> int:
    return window.source_offset(window.offset)
