"""The search for one ijson prefix in one stream. It does no I/O."""

from decimal import Decimal
from functools import lru_cache
from typing import Any

from ijson import IncompleteJSONError, JSONError
from msgspec.structs import replace

from streamparse._reader.parser import Reader
from streamparse._reader.path.plan import Plan, Query, Shape
from streamparse._reader.path.steps import EVERY_MEMBER, Step
from streamparse._reader.scan.grammar import SPACES
from streamparse._reader.sizes import SIZES
from streamparse._reader.walk.settings import Settings
from streamparse._sources.pieces import Piece, split
from streamparse.errors import LimitError, ParseError

# ijson is silent about a prefix that leads nowhere, and builds an item of any size.
_SETTINGS = Settings(missing_ok=True, max_item_size=1 << 60)
# It also gives a match as soon as that ends, so a member that is still arriving is entered.
_LIVE_SETTINGS = replace(_SETTINGS, sizes=replace(SIZES, wait=0))


class Search(Reader):
    """A reader that ends at an empty chunk and raises ijson's exceptions."""

    def __init__(self, shape: Shape, prefix: str, multiple: bool, use_float: bool) -> None:
        super().__init__(_plan_for(shape, prefix, multiple, use_float), _LIVE_SETTINGS)
        self._lacks_document = multiple

    def read_ahead(self) -> None:
        self.never_blocks, self.settings = True, _SETTINGS

    def feed(self, piece: Piece) -> None:
        for chunk in split(piece):
            self._lacks_document = self._lacks_document and not chunk.lstrip(SPACES)
            self.add(chunk)
        if not piece:
            self.end()

    def next_batch(self) -> list[Any] | None:
        if self.closed and self._lacks_document:
            raise IncompleteJSONError("expected a value, but the input ends")
        try:
            return super().next_batch()
        except ParseError as error:
            # ijson's C back end gives this class to every syntax error.
            message = str(error).replace("multiple=True", "multiple_values=True")
            raise IncompleteJSONError(message) from error
        except LimitError as error:
            raise JSONError(str(error)) from error


@lru_cache(maxsize=256)
def _plan_for(shape: Shape, prefix: str, multiple: bool, use_float: bool) -> Plan:
    steps = _steps_of(prefix)
    query = Query(None, prefix, (*steps, EVERY_MEMBER) if shape is Shape.PAIRS else steps)
    return Plan([query], shape, multiple, None if use_float else Decimal, repeats=True)


def _steps_of(prefix: str) -> tuple[Step, ...]:
    """ijson compares whole strings, so `item` is also a name, and a dot may be part of one."""
    parts = prefix.split(".") if prefix else []
    return tuple(
        Step(
            names=(part,),
            every_element=int(part == "item"),
            shortcuts=tuple(
                (".".join(parts[start:end]), end - start)
                for end in range(start + 2, len(parts) + 1)
            ),
        )
        for start, part in enumerate(parts)
    )
