"""What has been seen at one place in the items, and so which column holds all of it exactly."""

import enum
import re
from collections import defaultdict
from decimal import Decimal
from itertools import chain
from typing import Any

import msgspec

from streamparse.arrow.columns import DECIMAL_DIGITS, Values

# A table's columns, nested ones included. Each costs time for every row, filled or not.
MOST_COLUMNS = 2000
# Readers limit the depth of a schema, some to 64 levels, and Parquet spends two on a list.
MOST_DEPTH = 24

# Past this many names, an object's names are taken for ids if they far outnumber its members.
_FEW_NAMES = 100
_NAMES_PER_MEMBER = 10
_NAMES_PER_MEMBER_OF_ITEM = 100  # A table of one JSON column is the last resort.

_FLOAT_EXACT = 2**53
_INT_LOWS = (0, -_FLOAT_EXACT, -(2**63))
_INT_HIGHS = (_FLOAT_EXACT, 2**63 - 1, 2**64 - 1)

# Names pass between libraries as UTF-8 that ends at a NUL.
_NO_COLUMN_NAME = re.compile("[\0\ud800-\udfff]").search
_NONE = type(None)


class Kind(enum.Enum):
    NULL = enum.auto()
    BOOL = enum.auto()
    INT = enum.auto()
    UNSIGNED = enum.auto()
    FLOAT = enum.auto()
    DECIMAL = enum.auto()
    TEXT = enum.auto()
    LIST = enum.auto()
    OBJECT = enum.auto()
    JSON = enum.auto()


_KIND_OF_TYPES = {
    frozenset(types): kind
    for types, kind in [
        ((), Kind.NULL),
        ((bool,), Kind.BOOL),
        ((int,), Kind.INT),
        ((float,), Kind.FLOAT),
        ((float, int), Kind.FLOAT),
        ((Decimal,), Kind.DECIMAL),
        ((Decimal, int), Kind.DECIMAL),
        ((str,), Kind.TEXT),
        ((list,), Kind.LIST),
        ((tuple,), Kind.LIST),
        ((list, tuple), Kind.LIST),
        ((dict,), Kind.OBJECT),
    ]
}


class Seen:
    """It only ever widens, and a value that fits what it describes changes nothing in it.

    So a batch that is known to fit need not be shown to it, and how the items are split into
    batches makes no difference.
    """

    def __init__(self, depth: int = 0) -> None:
        self.kind = Kind.NULL
        self.has_null = False
        self.has_surrogate = False
        self.low, self.high = _INT_LOWS[0], _INT_HIGHS[0]
        """Bounds on the integers: the nearest at which another column would be needed."""
        self.places = 0
        self.element: Seen | None = None
        self.members: dict[str, Seen] = {}
        self.most_members = 0
        """Of the objects that brought a new name."""
        self._depth = depth
        self._types: frozenset[type] = frozenset()
        self._digits = 0

    def add(self, values: Values) -> bool:
        """Widen to hold these values too. Returns whether anything changed."""
        before = self._state()
        types = set(map(type, values))
        if _NONE in types:
            types.remove(_NONE)
            self.has_null = True
            values = [value for value in values if value is not None]
        changed_inside = bool(values) and self.kind is not Kind.JSON and self._widen(values, types)
        if self.kind is Kind.JSON and not self.has_surrogate:
            self.has_surrogate = _holds_surrogate(values)
        return changed_inside or self._state() != before

    def _state(self) -> tuple[Any, ...]:
        numbers = self.low, self.high, self.places
        return self.kind, self.has_null, self.has_surrogate, numbers, len(self.members)

    def _widen(self, values: Values, types: set[type]) -> bool:
        self._types |= types
        self.kind = _KIND_OF_TYPES.get(self._types, Kind.JSON)
        if self.kind in (Kind.INT, Kind.FLOAT, Kind.DECIMAL):
            self.kind = self._add_numbers(values, types)
        elif self.kind is Kind.TEXT and _holds_surrogate("".join(values)):
            self.kind = Kind.JSON
        elif self.kind is Kind.LIST and self._depth < MOST_DEPTH:
            self.element = self.element or Seen(self._depth + 1)
            return self.element.add(list(chain.from_iterable(values)))
        elif self.kind is Kind.OBJECT and self._depth < MOST_DEPTH:
            return self._add_objects(values)
        if self.kind in (Kind.JSON, Kind.LIST, Kind.OBJECT):
            self._become_json()
        return False

    def _add_numbers(self, values: Values, types: set[type]) -> Kind:
        if int in types:
            ints = values if len(types) == 1 else [each for each in values if type(each) is int]
            low, high = min(self.low, min(ints)), max(self.high, max(ints))
            if low < _INT_LOWS[-1] or high > _INT_HIGHS[-1]:
                return Kind.JSON
            self.low = next(bound for bound in _INT_LOWS if bound <= low)
            self.high = next(bound for bound in _INT_HIGHS if bound >= high)
        largest = max(-self.low, self.high)
        if self.kind is Kind.FLOAT:
            return Kind.FLOAT if largest <= _FLOAT_EXACT else Kind.JSON
        if self.kind is Kind.DECIMAL:
            for value in values:
                if type(value) is Decimal:
                    if not value.is_finite():
                        return Kind.JSON
                    self.places = max(self.places, -int(value.as_tuple().exponent))
                    self._digits = max(self._digits, value.adjusted() + 1)
            digits = max(self._digits, len(str(largest)) if int in self._types else 0)
            return Kind.DECIMAL if digits + self.places <= DECIMAL_DIGITS else Kind.JSON
        if self.high == _INT_HIGHS[-1]:
            return Kind.JSON if self.low else Kind.UNSIGNED
        return Kind.INT

    def _add_objects(self, objects: list[dict[str, Any]]) -> bool:
        if not (self.members.keys() >= set().union(*objects) or self._add_names(objects)):
            self._become_json()
            return False
        cells = defaultdict(list)
        for each in objects:
            for name, value in each.items():
                cells[name].append(value)
        changes = [self.members[name].add(values) for name, values in cells.items()]
        return any(changes)

    def _add_names(self, objects: list[dict[str, Any]]) -> bool:
        """Returns whether the names can still be columns."""
        per_member = _NAMES_PER_MEMBER if self._depth else _NAMES_PER_MEMBER_OF_ITEM
        for each in objects:
            if new := [name for name in each if name not in self.members]:
                self.most_members = max(self.most_members, len(each))
                allowed = min(MOST_COLUMNS, max(_FEW_NAMES, per_member * self.most_members))
                if len(self.members) + len(new) > allowed or any(map(_NO_COLUMN_NAME, new)):
                    return False
                self.members.update((name, Seen(self._depth + 1)) for name in new)
        return True

    def _become_json(self) -> None:
        self.has_surrogate = any(each.has_surrogate for each in self._all_places())
        self.kind, self.element, self.members = Kind.JSON, None, {}

    def _inner(self) -> list["Seen"]:
        return [self.element] if self.element else list(self.members.values())

    def _all_places(self) -> list["Seen"]:
        found = [self]
        for each in found:
            found += each._inner()
        return found

    def _width(self) -> int:
        return sum(not each._inner() for each in self._all_places())

    def limit_width(self) -> None:
        """While there are too many columns, make JSON of the value that has most of them."""
        excess = self._width() - MOST_COLUMNS
        for member in sorted(self._inner(), key=Seen._width, reverse=True) if excess > 0 else ():
            while excess > 0 and member._width() > 1:
                place = member
                while 2 * (inner := max(place._inner(), key=Seen._width))._width() > place._width():
                    place = inner
                excess -= place._width() - 1
                place._become_json()


def _holds_surrogate(value: Any) -> bool:
    try:
        msgspec.json.encode(value)
    except UnicodeEncodeError:
        return True
    except (TypeError, ValueError, RecursionError):
        return True  # It cannot be told, and to say yes is harmless.
    return False
