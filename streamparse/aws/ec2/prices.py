"""On-demand prices: the one SKU, of a hundred for each type, that is the ordinary instance."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from sys import intern
from typing import Any, Final

import streamparse as sp
from streamparse.aws.ec2.products import Attributes, Product
from streamparse.aws.errors import OfferError, missing_prices, unknown
from streamparse.aws.offer import OfferReader
from streamparse.aws.records import Rate, Term, by_key, price_of

_SYSTEMS = ("Linux", "Windows", "RHEL", "SUSE", "Ubuntu Pro", "Red Hat Enterprise Linux with HA")
_TENANCIES = ("Shared", "Dedicated", "Host")


@dataclass(frozen=True, slots=True)
class InstancePrice:
    """The price of an hour. `region` is None in old files, which name only a location."""

    instance_type: str
    region: str | None
    location: str | None
    price: Final[Decimal]  # polars refuses a field that is declared as a bare Decimal.
    currency: str
    sku: str


class _Platform(Attributes, frozen=True):
    location: str | None = None
    location_type: str | None = None
    operating_system: str | None = None
    tenancy: str | None = None
    pre_installed_sw: str | None = None
    capacitystatus: str | None = None
    license_model: str | None = None
    marketoption: str | None = None


class PlatformProduct(Product):
    attributes: _Platform = _Platform()


_HourlyTerms = dict[str, Term[Rate]]


def read_prices(
    offer: OfferReader[Any, sp.Raw],
    lists: Iterable[list[PlatformProduct]],
    os: str,
    tenancy: str,
    notes: list[str],
) -> tuple[list[InstancePrice], bool]:
    """The prices, and whether the file had one for each instance."""
    places: dict[str, Any] = {}
    systems: set[str | None] = set(_SYSTEMS)
    for products in lists:
        if os not in systems:
            systems |= {product.attributes.operating_system for product in products}
        for product in [each for each in products if each.attributes.operating_system == os]:
            each = product.attributes
            if each.tenancy == tenancy and _is_ordinary(each) and product.is_instance():
                names = (each.instance_type, each.region_code, each.location)
                places[product.sku] = [name and intern(name) for name in names]
    if os not in systems and not offer.snapshot:
        raise unknown("os", os, filter(None, systems))
    prices: list[InstancePrice] = []
    unpriced = set(places)
    for _, sku, text in offer.terms(places):
        name, region, location = places[sku]
        terms = _decoded_terms(sku, text)
        if any(term.price_dimensions for term in terms.values()):
            unpriced.discard(sku)
        prices += (
            InstancePrice(name, region, location, price, intern(currency), sku)
            for currency, price in _hourly_prices(terms)
            if price  # Zero is what an instance that is billed through its host shows.
        )
    if unpriced:
        if len(unpriced) == len(places):
            raise OfferError(missing_prices(unpriced, len(places)))
        notes.append(missing_prices(unpriced, len(places)))
    _note_twins(prices, notes)
    return in_order(prices), not unpriced


def _hourly_prices(terms: _HourlyTerms) -> Iterator[tuple[str, Decimal]]:
    for term in by_key(terms):
        for rate_code, tier in term.tiers():
            if tier.unit == "Hrs":
                for currency, amount in sorted(tier.price_per_unit.items()):
                    yield currency, price_of(amount, rate_code)


def _decoded_terms(sku: str, text: sp.Raw) -> _HourlyTerms:
    """Only one SKU in a hundred is wanted, so the others' terms are never decoded."""
    try:
        return sp.loads(text, type=_HourlyTerms)
    except sp.ValidationError as error:
        reason = f"the terms of SKU {sku} are not an offer file's: {error.reason}"
        raise OfferError(reason) from None


def check_tenancy(tenancy: str) -> None:
    if tenancy not in _TENANCIES:
        raise unknown("tenancy", tenancy, _TENANCIES)


def in_order(prices: Iterable[InstancePrice]) -> list[InstancePrice]:
    return sorted(
        prices, key=lambda row: (row.region or "", row.location or "", row.instance_type, row.sku)
    )


def _is_ordinary(instance: _Platform) -> bool:
    """Older files lack the attributes that tell apart twins which did not exist yet."""
    return (
        instance.pre_installed_sw in ("NA", None)  # not with SQL Server
        and instance.capacitystatus in ("Used", None)  # not a capacity reservation
        and instance.license_model in ("No License required", None)  # not with one's own licence
        and instance.marketoption in ("OnDemand", None)  # not a capacity block
        and instance.location_type != "AWS Outposts"
    )


def _note_twins(prices: list[InstancePrice], notes: list[str]) -> None:
    first: dict[tuple[str | None, str], str] = {}
    twins: defaultdict[tuple[str | None, str], set[str]] = defaultdict(set)
    for row in prices:
        key = (row.location or row.region, row.instance_type)
        if first.setdefault(key, row.sku) != row.sku:
            twins[key] |= {first[key], row.sku}
    for (place, name), skus in twins.items():
        notes.append(f"{name} in {place} has a price in each of SKUs {', '.join(sorted(skus))}")
