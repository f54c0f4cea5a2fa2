"""The caller's changes: decoding a value for them, calling them, and choosing an encoder."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, Final, TypeAlias, final

from streamparse._reader.decode.codec import ParseFloat, codec_for
from streamparse._reader.decode.matches import Match, Members
from streamparse.errors import EncodeError, Location, ParseError


# Not an Enum, which would be written as its value if it were left inside a record.
@final
class Drop:
    def __repr__(self) -> str:
        return "DROP"

    def __reduce__(self) -> str:
        return "DROP"


DROP: Final = Drop()
"""In `rewrite`, removes a value, with its name if it has one."""

Change: TypeAlias = Callable[[Any], Any] | Drop


class Changes:
    def __init__(
        self,
        by_path: Mapping[str, Change],
        parse_float: ParseFloat,
        default: Callable[[Any], Any] | None,
        multiple: bool,
    ) -> None:
        from streamparse._writer.floats import decode_losslessly, lossless_float
        from streamparse._writer.pieces import PieceEncoder

        self.by_path = by_path
        self.multiple = multiple
        decode = codec_for(Any, parse_float or lossless_float).decode
        self.decode = decode if parse_float else partial(decode_losslessly, decode)
        self.encoder: Callable[[bytes | None], PieceEncoder] = lru_cache(maxsize=8)(
            lambda indent: PieceEncoder(
                indent=None if indent is None else indent.decode(),
                default=default,
                allow_nan=True,
                one_line=multiple and indent is None,
                spelt_floats=parse_float is None,
            )
        )

    def apply(self, match: Match, text: Any, paths: Sequence[str]) -> Any:
        """What the changes for `paths`, in turn, make of the value whose text is `text`."""
        new = DROP
        for number, path in enumerate(paths):
            change = self.by_path[path]
            if isinstance(change, Drop):
                return DROP
            try:
                value = new if number else self.decode(text)
            except ValueError as error:  # Such as an integer of thousands of digits.
                reason = f"cannot decode a value ({error})"
                raise ParseError(reason, match.offset or 0, match.path) from error
            new = change(value)
            if new is DROP:
                break
            if new is None:
                _check_forgotten_return(path, match.path, value)
        return new

    def apply_to_all(
        self, change: Callable[[Any], Any], members: Members, values: Iterable[tuple[int, Any]]
    ) -> Iterator[tuple[int, Any]]:
        """The number and new value of each of the numbered `values` that is not dropped."""
        # Not `map`, which would take a StopIteration in the change for the end of the values.
        for number, value in values:
            new = change(value)
            if new is None:
                _check_forgotten_return(members.name, (*members.path, members.keys[number]), value)
            if new is not DROP:
                yield number, new


def _check_forgotten_return(path: str, location: Location, old: Any) -> None:
    """Writing null would quietly wipe out every record."""
    if isinstance(old, dict | list):
        raise EncodeError(
            f"the change for {path} returned None for an object or array: "
            'return the value, sp.DROP, or sp.Raw(b"null") for null',
            location,
        )
