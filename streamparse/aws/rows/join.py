"""Joining the price dimensions of any service's offer to their products, as flat rows."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from itertools import chain, count
from typing import Any, NamedTuple, TypeAlias

import msgspec

import streamparse as sp
from streamparse.aws.errors import OfferError, SelectionError, unknown
from streamparse.aws.offer import TERM_KINDS, OfferReader
from streamparse.aws.options import Options, opened
from streamparse.aws.places import check_found
from streamparse.aws.records import BaseProduct, Rate, Term, by_key, price_of

Row: TypeAlias = dict[str, Any]
Condition: TypeAlias = str | int | Decimal | Iterable[str | int | Decimal] | Callable[[Any], object]
_Tests: TypeAlias = list[tuple[str, Callable[[Any], object]]]

_TERM_ATTRIBUTES = {
    "LeaseContractLength": "lease_contract_length",
    "OfferingClass": "offering_class",
    "PurchaseOption": "purchase_option",
}
_PRODUCT_COLUMNS = ("sku", "product_family")
_PRICE_COLUMNS = (
    *("term", "price", "currency", "unit", "begin_range", "end_range"),
    *_TERM_ATTRIBUTES.values(),
    "other_term_attributes",
    *("price_description", "effective_date", "offer_term_code", "rate_code", "applies_to"),
)
_COLUMNS = (*_PRODUCT_COLUMNS, *_PRICE_COLUMNS)


class Selection(NamedTuple):
    where: Mapping[str, Condition]
    term: str | None
    columns: tuple[str, ...]  # empty for all
    service: str | None = None
    regions: frozenset[str] = frozenset()


class _Product(BaseProduct):
    attributes: dict[str, str] = msgspec.field(default_factory=dict)

    def service(self) -> str | None:
        return self.attributes.get("servicecode")


class _Rate(Rate):
    description: str = ""
    end_range: str = ""
    applies_to: tuple[str, ...] = ()


class _Term(Term[_Rate]):
    offer_term_code: str = ""
    effective_date: str = ""
    term_attributes: dict[str, str] = msgspec.field(default_factory=dict)


class _Products:
    """Products by SKU, at four bytes an attribute: a few thousand values make up all of them."""

    def __init__(self) -> None:
        self.packed: dict[str, bytes] = {}
        # Numbers each value, and each tuple of attribute names, when it is first seen.
        self._codes: defaultdict[Any, int] = defaultdict(count().__next__)

    def add(self, product: _Product) -> None:
        attributes = product.attributes
        values = (tuple(attributes), product.product_family, *attributes.values())
        self.packed[product.sku] = array("I", map(self._codes.__getitem__, values)).tobytes()

    def unpacker(self) -> Callable[[str], Row]:
        """End the adding. The function returned makes a SKU's row, with every column in it."""
        values: list[Any] = [
            ("product_family", *map(_column, value)) if isinstance(value, tuple) else value
            for value in self._codes
        ]
        self._codes.clear()
        names = {name for value in values if isinstance(value, tuple) for name in value}
        blank = dict.fromkeys((*_COLUMNS, *sorted(names)), "")

        def unpack(sku: str) -> Row:
            decoded = map(values.__getitem__, memoryview(self.packed[sku]).cast("I"))
            row = blank.copy()
            row.update(zip(next(decoded), decoded, strict=True))
            row["sku"] = sku
            return row

        return unpack


def join(
    source: sp.Source, selection: Selection, options: Options, seen: set[str] | None = None
) -> Generator[Row, None, None]:
    """Yield the rows of one offer.

    For one offer of several, `seen` gathers the attribute names for a later `check_columns`.
    """
    tests = [(name, _test(name, condition)) for name, condition in selection.where.items()]
    price_tests = [test for test in tests if test[0] in _PRICE_COLUMNS]
    product_tests = [test for test in tests if test[0] not in _PRICE_COLUMNS]
    service, kind = selection.service, selection.term
    with (
        opened(source, options) as stream,
        OfferReader(stream, _Product, dict[str, _Term], service=service, term_kind=kind) as offer,
    ):
        products = _Products()
        names = set() if seen is None else seen
        for product in _matching(offer, product_tests, selection, names):
            products.add(product)
        if seen is None:
            check_columns(selection, names)
        unpack = products.unpacker()
        for kind, sku, terms in offer.terms(products.packed):
            rows = _rows(unpack(sku), kind, terms)
            if price_tests:
                rows = [row for row in rows if all(test(row[name]) for name, test in price_tests)]
            if selection.columns:
                rows = [{name: row.get(name, "") for name in selection.columns} for row in rows]
            yield from rows
        offer.finish()


def check_columns(selection: Selection, attributes: set[str]) -> None:
    """A mistyped column must not pass for one that is empty."""
    known = {*_COLUMNS, *map(_column, attributes)}
    if attributes and (unseen := {*selection.where, *selection.columns} - known):
        raise unknown("column", min(unseen), known)


def _matching(
    offer: OfferReader[_Product, Any], tests: _Tests, selection: Selection, names: set[str]
) -> Iterator[_Product]:
    """Adds attribute names to `names`, until it has those that the selection uses."""
    found: set[str] = set()
    regions = selection.regions
    unseen = {*selection.where, *selection.columns}.difference(_COLUMNS)
    for product in chain.from_iterable(offer.products()):
        attributes = product.attributes
        if unseen:
            names.update(attributes)
            unseen = {name for name in unseen if _attribute(name) not in attributes}
        if regions:
            # Data transfer has no place of its own, and is billed where it starts.
            region = attributes.get("regionCode") or attributes.get("fromRegionCode")
            if region:
                found.add(region)
            if region not in regions:
                continue
        for name, test in tests:
            if not test(_value(product, name)):
                break
        else:
            yield product
    if offer.snapshot:
        raise OfferError("this is not an offer file: a snapshot has only EC2 types or prices")
    check_found(regions, found)


def _rows(product: Row, kind: str, terms: dict[str, _Term]) -> list[Row]:
    rows = []
    product["term"] = kind
    for term in by_key(terms):
        for rate_code, tier in term.tiers():
            for currency, amount in tier.price_per_unit.items():
                row = product.copy()
                for name, value in term.term_attributes.items():
                    if name in _TERM_ATTRIBUTES:
                        row[_TERM_ATTRIBUTES[name]] = value
                    else:
                        # Earlier rows have gone out, so it is too late for a column of its own.
                        others = row["other_term_attributes"]
                        row["other_term_attributes"] = f"{others}{others and ','}{name}={value}"
                row["price"] = price_of(amount, rate_code)
                row["currency"] = currency
                row["unit"] = tier.unit
                row["begin_range"] = tier.begin_range
                row["end_range"] = tier.end_range
                row["price_description"] = tier.description
                row["effective_date"] = term.effective_date
                row["offer_term_code"] = term.offer_term_code
                row["rate_code"] = rate_code
                row["applies_to"] = ",".join(tier.applies_to)
                rows.append(row)
    return rows


def _column(attribute: str) -> str:
    """An attribute's column: its own name, unless one of ours has that."""
    return f"product_{attribute}" if attribute in _COLUMNS else attribute


def _attribute(column: str) -> str:
    attribute = column.removeprefix("product_")
    return attribute if attribute in _COLUMNS else column


def _value(product: _Product, column: str) -> str:
    if column in _PRODUCT_COLUMNS:
        return str(getattr(product, column))
    return product.attributes.get(_attribute(column), "")


def _test(column: str, condition: Condition) -> Callable[[Any], object]:
    if callable(condition):
        return condition
    several = isinstance(condition, Iterable) and not isinstance(condition, str)
    texts = set(map(str, condition if several else [condition]))  # type: ignore[arg-type]
    if column == "term" and (others := texts.difference(TERM_KINDS)):
        raise unknown("term", min(others), TERM_KINDS)
    if column != "price":
        return texts.__contains__
    try:
        return set(map(Decimal, texts)).__contains__
    except (InvalidOperation, TypeError):  # `sNaN` cannot be hashed.
        raise SelectionError(f"a price is a number, not {sorted(texts)}") from None
