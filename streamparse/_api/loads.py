"""`loads`: one JSON document that is already in memory."""

import builtins
import json
import sys
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar, overload

from msgspec import Raw

from streamparse._api.locating import Locator
from streamparse._reader.decode.codec import ParseFloat, codec_for
from streamparse._reader.parser import Parser
from streamparse.errors import ParseError

T = TypeVar("T")

Text: TypeAlias = str | bytes | bytearray | memoryview | Raw


@overload
def loads(data: Text, type: type[T], *, parse_float: ParseFloat = None) -> T: ...
@overload
def loads(data: Text, type: Any = Any, *, parse_float: ParseFloat = None) -> Any: ...
def loads(data: Text, type: Any = Any, *, parse_float: ParseFloat = None) -> Any:
    """Decode one JSON document, given as text or bytes, to `type`: a faster `json.loads`.

    The whole value is built in memory. For a document that is too large for that, see `load`.
    Raises ParseError, ValidationError or LimitError; and TypeError for a type that JSON cannot
    be decoded as.
    """
    codec = codec_for(type, parse_float)
    if builtins.type(data) is not bytes and not isinstance(data, str):
        data = _as_bytes(data)
    try:
        if not (codec.is_plain or data.isascii() or isinstance(data, str)):
            data.decode()  # A type can skip fields, and msgspec does not check their UTF-8.
        return codec.decode_usual(data)
    except (ValueError, RecursionError):
        pass
    if codec.is_plain:  # Such as NaN, which this takes far sooner than a reader would.
        with suppress(ValueError, RecursionError):
            return json.loads(data, parse_float=parse_float)
    return _read_exactly(data, type, parse_float)


def _as_bytes(data: Any) -> bytes:
    try:
        return bytes(memoryview(data))
    except TypeError:
        advice = "; for a file or a path, use load" if _is_file(data) else ""
        raise TypeError(f"loads takes str or bytes, not {type(data).__name__}{advice}") from None


def _is_file(data: Any) -> bool:
    return hasattr(data, "read") or hasattr(data, "__fspath__")


def _read_exactly(data: str | bytes, wanted: Any, parse_float: ParseFloat) -> Any:
    """The reader takes all that `json.loads` takes, and says where any fault is."""
    if isinstance(data, str):
        data = data.encode("utf-8", "surrogatepass")
    parser = Parser({"value": ("$", wanted)}, parse_float=parse_float, max_item_size=sys.maxsize)
    try:
        (match,) = *parser.feed(data), *parser.close()
    except ParseError as error:
        Locator(data).explain(error)
        raise
    return match.value
