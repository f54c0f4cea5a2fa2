"""Values to chunks of JSON, and chunks to files."""

from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from typing import TYPE_CHECKING, Any

from streamparse._writer.lazy import Object
from streamparse._writer.targets import Target, open_target

if TYPE_CHECKING:
    from streamparse._writer.walk import Walk

__all__ = ["Object", "Target", "aiterencode", "dump", "iterencode", "open_target"]


def iterencode(
    value: Any,
    *,
    indent: int | str | None = None,
    sort_keys: bool = False,
    default: Callable[[Any], Any] | None = None,
    allow_nan: bool = False,
    lines: bool = False,
) -> Generator[bytes, None, None]:
    """Encode `value` as UTF-8 JSON in chunks of about 64 KiB, as for an HTTP body.

    At any depth, an iterator is an array, an `Object` is an object and a `Raw` is spliced in as
    it is. `indent` and `sort_keys` lay the text out as `json.dumps` does. `default` turns a value
    of an unknown type into one that can be written. With `lines=True`, `value` is an iterable,
    and each of its items is written on a line of its own.

    Holds one chunk, and one item of each iterator. Raises `EncodeError`, with the path, for a
    value that cannot be written; NaN and infinity are such values unless `allow_nan=True`.
    """
    return _walk(indent, sort_keys, default, allow_nan, lines).chunks(value, lines=lines)


def aiterencode(
    value: Any,
    *,
    indent: int | str | None = None,
    sort_keys: bool = False,
    default: Callable[[Any], Any] | None = None,
    allow_nan: bool = False,
    lines: bool = False,
) -> AsyncGenerator[bytes, None]:
    """`iterencode` for `async for`, as for the body of a response from an async web server.

    At any depth, an async iterable is an array too, and an `Object` may have async pairs. Other
    tasks get a turn after each chunk. The options, the memory held and the errors are those of
    `iterencode`.
    """
    from streamparse._writer.awaiting import with_waits

    walk = _walk(indent, sort_keys, default, allow_nan, lines, can_await=True)
    return with_waits(walk.steps(value, lines=lines))


def dump(
    value: Any,
    target: Target,
    *,
    indent: int | str | None = None,
    sort_keys: bool = False,
    default: Callable[[Any], Any] | None = None,
    allow_nan: bool = False,
    lines: bool = False,
    storage_options: Mapping[str, Any] | None = None,
) -> None:
    """Write `value` as JSON to a path, an fsspec URL, or a binary or text file, which stays open.

    A path or a URL is compressed by its suffix, and is replaced whole or not at all.
    `storage_options` go to fsspec. The other options, the memory held and the errors are those
    of `iterencode`; I/O errors keep their own types.
    """
    chunks = iterencode(
        value, indent=indent, sort_keys=sort_keys, default=default, allow_nan=allow_nan, lines=lines
    )
    with open_target(target, storage_options=storage_options) as file:
        for chunk in chunks:
            file.write(chunk)


def _walk(
    indent: int | str | None,
    sort_keys: bool,
    default: Callable[[Any], Any] | None,
    allow_nan: bool,
    lines: bool,
    *,
    can_await: bool = False,
) -> "Walk":
    # Programs that only read do not pay for importing orjson.
    from streamparse._writer.pieces import PieceEncoder
    from streamparse._writer.walk import Walk

    if lines and indent is not None:
        raise ValueError("JSON Lines has one value on each line, so it cannot have an indent")
    encoder = PieceEncoder(
        indent=indent,
        sort_keys=sort_keys,
        default=default,
        allow_nan=allow_nan,
        one_line=lines,
        can_await=can_await,
    )
    return Walk(encoder)
