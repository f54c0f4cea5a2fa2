"""The caller's changes: decoding a value for them, calling them, and choosing an encoder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Final, TypeAlias, final

from streamparse.errors import EncodeError, ParseError
from streamparse.reader.codec import ParseFloat, codec_for
from streamparse.reader.matching import Match

if TYPE_CHECKING:
    pass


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
            if new is None and not number:
                self._check_forgotten_return(match, text, value)
        return new

    def apply_to_all(
        self, change: Callable[[Any], Any], matches: Sequence[Match], values: list[Any]
    ) -> Iterator[tuple[int, Any]]:
        """The number and new value of each of `values` that is not dropped."""
        for number, new in enumerate(map(change, values)):
            if new is None:
                self._check_forgotten_return(matches[number], matches[number].value, values[number])
            if new is not DROP:
                yield number, new

    def _check_forgotten_return(self, match: Match, text: Any, value: Any) -> None:
        """Writing null would quietly wipe out every record."""
        if repr(value) != repr(self.decode(text)):
            reason = f"the change for {match.name} altered its value but did not return it"
            raise EncodeError(reason, match.path)
