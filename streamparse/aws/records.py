"""The records of an offer file. Each job decodes a subclass that adds just the fields it uses."""

import re
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Any, Generic, TypeVar

import msgspec

from streamparse.aws.errors import OfferError

_FEWER_PLACES = re.compile(r"(-?\d+)(?:\.(\d{,9}))?").fullmatch


class BaseProduct(msgspec.Struct, rename="camel", gc=False):
    sku: str
    product_family: str = ""

    def service(self) -> str | None:
        raise NotImplementedError


class Rate(msgspec.Struct, rename="camel", gc=False):
    """A price dimension: an hourly rate, an upfront fee or a tier.

    Numbers are checked when used, so that an odd one under some other SKU stops nothing.
    """

    begin_range: Any = ""
    unit: Any = ""
    price_per_unit: dict[str, Any] = {}


AnyRate = TypeVar("AnyRate", bound=Rate)


class Term(msgspec.Struct, Generic[AnyRate], rename="camel", gc=False):
    price_dimensions: dict[str, AnyRate] = {}

    def tiers(self) -> list[tuple[str, AnyRate]]:
        """Each rate with its code, lowest tier first: files list them in any order."""
        tiers = list(self.price_dimensions.items())
        if len(tiers) > 1:
            tiers.sort(key=_lowest_first)
        return tiers


AnyTerm = TypeVar("AnyTerm")


def by_key(terms: Mapping[str, AnyTerm]) -> list[AnyTerm]:
    return [terms[key] for key in sorted(terms)] if len(terms) > 1 else [*terms.values()]


def number(text: object, rate_code: str) -> Decimal:
    try:
        if (value := Decimal(str(text))).is_finite():
            return value
    except InvalidOperation:
        pass
    raise OfferError(f"rate {rate_code} has {text!r} where a number belongs")


def price_of(text: object, rate_code: str) -> Decimal:
    """A price with the ten places of nearly all: polars rounds a column to its first rows'."""
    if isinstance(text, str) and text[-11:-10] != "." and (short := _FEWER_PLACES(text)):
        text = f"{short[1]}.{short[2] or '':0<10}"
    return number(text, rate_code)


def _lowest_first(tier: tuple[str, Rate]) -> tuple[Decimal | int, str]:
    rate_code, begin = tier[0], tier[1].begin_range
    return 0 if begin in ("", "0") else number(begin, rate_code), rate_code
