"""Joining the price dimensions of any service's offer to their products, as flat rows."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator
from itertools import compress, count
from operator import itemgetter
from typing import Any, TypeAlias

import msgspec

import streamparse as sp
from streamparse.aws.errors import OfferError, missing_prices
from streamparse.aws.offer import ON_DEMAND, OfferReader
from streamparse.aws.opening import OpenedOffer
from streamparse.aws.options import Options
from streamparse.aws.places import check_downloaded, check_found
from streamparse.aws.records import BaseProduct, Rate, Term, by_key, price_of
from streamparse.aws.rows.columns import (
    COLUMNS,
    PRICE_COLUMNS,
    PRODUCT_COLUMNS,
    TERM_ATTRIBUTES,
    attribute_of,
    column_of,
)
from streamparse.aws.rows.selection import Findings, Selection, Test, passing

Row: TypeAlias = dict[str, Any]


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


_Terms = dict[str, _Term]


class _Products:
    """Products by SKU, at four bytes an attribute: a few thousand values make up all of them."""

    def __init__(self) -> None:
        self.packed: dict[str, bytes] = {}
        # Numbers each value, and each tuple of attribute names, when it is first seen.
        self._codes: defaultdict[Any, int] = defaultdict(count().__next__)

    def add(self, product: _Product) -> None:
        attributes = product.attributes
        codes = itemgetter(tuple(attributes), product.product_family, *attributes.values())
        self.packed[product.sku] = array("I", codes(self._codes)).tobytes()

    def unpacker(self) -> Callable[[str], Row]:
        """End the adding. The function returned makes a SKU's row, with every column in it."""
        values: list[Any] = [
            ("product_family", *map(column_of, value)) if isinstance(value, tuple) else value
            for value in self._codes
        ]
        self._codes.clear()
        names = {name for value in values if isinstance(value, tuple) for name in value}
        blank = dict.fromkeys((*COLUMNS, *sorted(names)), "")

        def unpack(sku: str) -> Row:
            decoded = iter(itemgetter(*array("I", self.packed[sku]))(values))
            row = blank.copy()
            row.update(zip(next(decoded), decoded, strict=True))
            row["sku"] = sku
            return row

        return unpack


def join(
    source: sp.Source, selection: Selection, options: Options, findings: Findings
) -> Generator[list[Row], None, None]:
    """Yield the rows of one offer, a SKU at a time. What to warn of goes to `findings`."""
    tests = {name: findings.test(name, condition) for name, condition in selection.where.items()}
    price_tests = [test for test in tests.items() if test[0] in PRICE_COLUMNS]
    product_tests = [test for test in tests.items() if test[0] not in PRICE_COLUMNS]
    service, kind = selection.service, selection.term
    with (
        OpenedOffer(source, options) as opened,
        OfferReader(opened.source, _Product, _Terms, service=service, term_kind=kind) as offer,
    ):
        products = _Products()
        for product in _matching(offer, product_tests, selection, findings.attributes):
            products.add(product)
        if selection.is_only_offer:
            findings.check_columns(selection)
        unpack = products.unpacker()
        for kind, sku, terms in offer.terms(products.packed):
            rows = _rows(unpack(sku), kind, terms)
            if price_tests:
                rows = passing(rows, price_tests, _row_values)
            if selection.columns:
                rows = [{name: row.get(name, "") for name in selection.columns} for row in rows]
            yield rows
        offer.finish()
    # Most products cannot be reserved, but each has some price.
    if offer.unpriced and selection.term in (None, ON_DEMAND):
        note = missing_prices(offer.unpriced, len(products.packed))
        is_empty = selection.term is None and len(offer.unpriced) == len(products.packed)
        if selection.downloaded_for and is_empty:
            raise OfferError(note)
        findings.notes.append(note)


def _matching(
    offer: OfferReader[_Product, Any],
    tests: list[tuple[str, Test]],
    selection: Selection,
    names: set[str],
) -> Iterator[_Product]:
    """Adds attribute names to `names`, until it has those that the selection uses."""
    found: set[str] = set()
    region_counts: Counter[str | None] = Counter()
    regions = selection.regions
    unseen = {*selection.where, *selection.columns}.difference(COLUMNS)
    for products in offer.products():
        if selection.downloaded_for:
            region_counts.update([product.attributes.get("regionCode") for product in products])
        if unseen:
            names.update(*(product.attributes for product in products))
            unseen = {name for name in unseen if attribute_of(name) not in names}
        if regions:
            # Data transfer has no place of its own, and is billed where it starts.
            attributes = (product.attributes for product in products)
            codes = [each.get("regionCode") or each.get("fromRegionCode") for each in attributes]
            found.update(filter(None, codes))
            products = list(compress(products, map(regions.__contains__, codes)))
        yield from passing(products, tests, _product_values)
    if offer.snapshot:
        raise OfferError("this is not an offer file: a snapshot has only EC2 types or prices")
    check_found(regions, found)
    if selection.downloaded_for:
        check_downloaded(selection.downloaded_for, region_counts)


def _rows(product: Row, kind: str, terms: _Terms) -> list[Row]:
    rows = []
    product["term"] = kind
    for term in by_key(terms):
        shared = {"effective_date": term.effective_date, "offer_term_code": term.offer_term_code}
        for name, value in term.term_attributes.items():
            if name in TERM_ATTRIBUTES:
                shared[TERM_ATTRIBUTES[name]] = value
            else:
                # Earlier rows have gone out, so it is too late for a column of its own.
                others = shared.get("other_term_attributes", "")
                shared["other_term_attributes"] = f"{others}{others and ','}{name}={value}"
        for rate_code, tier in term.tiers():
            for currency, amount in tier.price_per_unit.items():
                row = product | shared
                row["price"] = price_of(amount, rate_code)
                row["currency"] = currency
                row["unit"] = tier.unit
                row["begin_range"] = tier.begin_range
                row["end_range"] = tier.end_range
                row["price_description"] = tier.description
                row["rate_code"] = rate_code
                row["applies_to"] = ",".join(tier.applies_to)
                rows.append(row)
    return rows


def _product_values(products: list[_Product], column: str) -> list[str]:
    if column in PRODUCT_COLUMNS:
        return [getattr(product, column) for product in products]
    attribute = attribute_of(column)
    return [product.attributes.get(attribute, "") for product in products]


def _row_values(rows: list[Row], column: str) -> list[Any]:
    return [row[column] for row in rows]
