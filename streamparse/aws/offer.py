"""One pass over an offer file: all its products, then its terms, whichever the file has first."""

import marshal
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from decimal import Decimal, InvalidOperation
from itertools import chain
from typing import IO, Any, Generic, Self, TypeVar

import msgspec

import streamparse as sp
from streamparse.aws.errors import OfferError

Product = TypeVar("Product")

ON_DEMAND = "OnDemand"
SNAPSHOT_HEADER = "streamparseSnapshot"
SNAPSHOT_ROWS = {"types": "instanceTypes", "prices": "instancePrices"}

# A path that only another kind of Price List file has, and what to say of that file.
_OTHER_FILES = {
    "$.offers.*.offerCode": "the index of all services; an offer file is a currentVersionUrl in it",
    "$.regions.*.regionCode": "a region index; an offer file is a currentVersionUrl in it",
    "$.versions.*.offerVersionUrl": "a version index; an offer file is an offerVersionUrl in it",
}
_PATHS: dict[str, Any] = {
    "terms": ("$.terms.*.*", sp.Raw),
    "offerCode": ("$.offerCode", str),
    "publicationDate": ("$.publicationDate", str),
    **{name: (f"$.{name}", sp.Raw) for name in (SNAPSHOT_HEADER, *SNAPSHOT_ROWS.values())},
    **{path: (path, sp.Raw) for path in _OTHER_FILES},
}
_NO_OFFER = "this is not an AWS offer file: it has no object of products by SKU"
_SAVINGS_PLANS = "this is a Savings Plans file, which has another shape than an offer file"


class Dimension(msgspec.Struct, rename="camel", gc=False):
    """One price of a term: an hourly rate, an upfront fee or a tier."""

    price_per_unit: dict[str, str]
    unit: str = ""
    description: str = ""
    begin_range: str = ""
    end_range: str = ""
    applies_to: tuple[str, ...] = ()


class Term(msgspec.Struct, rename="camel", gc=False):
    price_dimensions: dict[str, Dimension]
    offer_term_code: str = ""
    effective_date: str = ""
    term_attributes: dict[str, str] = {}

    def tiers(self) -> list[tuple[str, Dimension]]:
        """Each rate code with its dimension, lowest tier first: files list them in any order."""
        tiers = list(self.price_dimensions.items())
        if len(tiers) > 1:
            tiers.sort(key=lambda tier: (number(tier[1].begin_range or "0", tier[0]), tier[0]))
        return tiers


_decode_terms = msgspec.json.Decoder(dict[str, Term]).decode


def number(text: str, rate_code: str) -> Decimal:
    try:
        if (value := Decimal(text)).is_finite():
            return value
    except InvalidOperation:
        pass
    raise OfferError(f"rate {rate_code} has {text!r} where a number belongs")


class OfferReader(Generic[Product]):
    """Call `products`, and then `terms` if they are wanted. Each reads no further than it must.

    `service` is the offer code to insist on. `term_kind` is the one that `terms` will yield:
    None for all, "" for none. A snapshot has no products, and its parts go to `snapshot`.
    """

    def __init__(
        self,
        source: sp.Source,
        product_type: type[Product],
        *,
        service: str | None,
        term_kind: str | None,
    ) -> None:
        self.header: dict[str, str] = {}
        self.snapshot: dict[str, bytes] = {}
        self._service = service
        self._term_kind = term_kind
        self._opened = ExitStack()
        self._early_terms: IO[bytes] | None = None
        paths = {"product": ("$.products.*", product_type), **_PATHS}
        self._matches: Iterator[Any] = iter(
            self._opened.enter_context(sp.select(source, paths, missing_ok=True))
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._opened.close()
        if isinstance(error, sp.ValidationError):
            raise OfferError(f"this is not an AWS offer file: {error}") from error

    def products(self) -> Iterator[Product]:
        found = False
        for match in self._matches:
            if match.name == "product":
                if not found and isinstance(match.path[1], int):
                    family = getattr(match.value, "product_family", None) or ""
                    raise OfferError(_SAVINGS_PLANS if "SavingsPlan" in family else _NO_OFFER)
                found = True
                yield match.value
            elif match.name != "terms":
                self._note(match)
            elif found:
                self._matches = chain([match], self._matches)
                return
            else:
                self._set_aside(match)
        if not (found or self.snapshot or "offerCode" in self.header):
            raise OfferError(_NO_OFFER)

    def terms(self, skus: Collection[str]) -> Iterator[tuple[str, str, list[Term]]]:
        """Yield (kind, SKU, terms) for each of `skus` that has any."""
        count = len(skus)
        raw_terms = self._terms_set_aside() if self._early_terms else self._later_terms()
        for kind, sku, raw in raw_terms if count else ():
            if sku in skus:
                try:
                    terms = _decode_terms(raw)
                except msgspec.DecodeError as error:
                    raise OfferError(f"the {kind} terms of {sku} are malformed: {error}") from None
                yield kind, sku, [terms[key] for key in sorted(terms)]
                # A SKU comes once in each kind, so with one kind the last SKU is the end.
                count -= self._term_kind is not None
                if not count:
                    return

    def finish(self) -> None:
        """Read on if the header has not been seen, since it might come last."""
        while len(self.header) < 2 and (match := next(self._matches, None)) is not None:
            if match.name != "terms":
                self._note(match)

    def _later_terms(self) -> Iterator[tuple[str, str, Any]]:
        wanted, started = self._term_kind, False
        for match in self._matches:
            if match.name != "terms":
                self._note(match)
                continue
            _, kind, sku = match.path
            if wanted is None or kind == wanted:
                started = True
                yield kind, sku, match.value
            elif started:
                return

    def _set_aside(self, match: Any) -> None:
        _, kind, sku = match.path
        if kind == "savingsPlan":
            raise OfferError(_SAVINGS_PLANS)
        if self._term_kind in (None, kind):
            if self._early_terms is None:
                from tempfile import TemporaryFile

                self._early_terms = self._opened.enter_context(TemporaryFile())  # noqa: SIM115
            marshal.dump((kind, sku, bytes(match.value)), self._early_terms)

    def _terms_set_aside(self) -> Iterator[tuple[str, str, Any]]:
        assert self._early_terms
        end = self._early_terms.tell()
        self._early_terms.seek(0)
        while self._early_terms.tell() < end:
            yield marshal.load(self._early_terms)

    def _note(self, match: Any) -> None:
        if match.name in _OTHER_FILES:
            raise OfferError(f"this is {_OTHER_FILES[match.name]}")
        if match.name == "offerCode" and self._service not in (None, match.value):
            raise wrong_service(match.value, self._service)
        if match.name in ("offerCode", "publicationDate"):
            self.header[match.name] = match.value
        elif match.name != "product":
            self.snapshot[match.name] = bytes(match.value)


def wrong_service(found: str, wanted: str | None) -> OfferError:
    return OfferError(f"this is the offer file of {found}, not of {wanted}")
