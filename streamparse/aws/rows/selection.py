"""Which rows and columns the caller wants, and noticing a name or value that was mistyped."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal, InvalidOperation
from itertools import compress
from typing import Any, NamedTuple, TypeAlias, TypeVar

from streamparse.aws.errors import NoMatchWarning, OfferWarning, SelectionError, hint, unknown
from streamparse.aws.offer import TERM_KINDS
from streamparse.aws.rows.columns import COLUMNS, column_of

T = TypeVar("T")
Condition: TypeAlias = str | int | Decimal | Iterable[str | int | Decimal] | Callable[[Any], object]

# Enough for every instance type. A column such as `sku` has as many values as there are products.
_MOST_SUGGESTIONS = 2000


class Selection(NamedTuple):
    where: Mapping[str, Condition]
    term: str | None
    columns: tuple[str, ...]  # empty for all
    service: str | None = None
    regions: frozenset[str] = frozenset()  # those to keep; empty for all
    downloaded_for: str | None = None  # the region whose file this should be
    is_only_offer: bool = True


class OneOf:
    """A test for some values. It remembers those that it has not met, and what it met instead."""

    def __init__(self, column: str, condition: Any) -> None:
        several = isinstance(condition, Iterable) and not isinstance(condition, str)
        texts = set(map(str, condition if several else [condition]))
        if column == "term" and (others := texts.difference(TERM_KINDS)):
            raise unknown("term", min(others), TERM_KINDS)
        self.wanted: set[Any] = _prices(texts) if column == "price" else texts
        self.unmet = set(self.wanted)
        self.met: set[Any] = set()

    def note(self, values: list[Any]) -> None:
        self.unmet.difference_update(values)
        if len(self.met) < _MOST_SUGGESTIONS:
            self.met.update(values)


Test: TypeAlias = OneOf | Callable[[Any], object]


def passing(
    items: list[T], tests: list[tuple[str, Test]], values: Callable[[list[T], str], list[Any]]
) -> list[T]:
    """The items that pass each test of a column. A function sees those that passed the earlier."""
    kept = items
    for column, test in tests:
        if isinstance(test, OneOf):
            if test.unmet:
                test.note(values(items, column))
            test = test.wanted.__contains__
        kept = list(compress(kept, map(test, values(kept, column))))
    return kept


class Findings:
    """What was seen in one offer or in several, to warn of once all have been read."""

    def __init__(self) -> None:
        self.attributes: set[str] = set()
        self.notes: list[str] = []
        self._tests: dict[str, OneOf] = {}

    def test(self, column: str, condition: Condition) -> Test:
        if callable(condition):
            return condition
        return self._tests.setdefault(column, OneOf(column, condition))

    def add(self, other: "Findings") -> None:
        self.attributes |= other.attributes
        self.notes += other.notes
        for column, theirs in other._tests.items():
            ours = self._tests.setdefault(column, theirs)
            ours.unmet &= theirs.unmet
            ours.met |= theirs.met

    def check_columns(self, selection: Selection) -> None:
        """A mistyped column must not pass for one that is empty."""
        known = {*COLUMNS, *map(column_of, self.attributes)}
        if self.attributes and (unseen := {*selection.where, *selection.columns} - known):
            raise unknown("column", min(unseen), known)

    def warn(self) -> None:
        # A test that met nothing is on a price's column, and no product was left to have a price.
        unmet = [
            f"no row has {column}={value}: {hint(value, filter(None, map(str, test.met)))}"
            for column, test in self._tests.items()
            if test.met
            for value in sorted(map(str, test.unmet))
        ]
        for note in self.notes:
            warnings.warn(note, OfferWarning, stacklevel=3)
        for note in unmet:
            warnings.warn(note, NoMatchWarning, stacklevel=3)


def _prices(texts: set[str]) -> set[Decimal]:
    try:
        return set(map(Decimal, texts))
    except (InvalidOperation, TypeError):  # `sNaN` cannot be hashed.
        raise SelectionError(f"a price is a number, not {sorted(texts)}") from None
