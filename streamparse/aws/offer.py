"""One pass over an offer file: all its products, then its terms, whichever the file has first."""

import marshal
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from itertools import chain, groupby
from typing import Any, Generic, Self, TypeVar

import msgspec

import streamparse as sp
from streamparse._support.spool import DiskQueue
from streamparse.aws.errors import OfferError
from streamparse.aws.other_files import SAVINGS_PLANS, describe, keeping_start
from streamparse.aws.records import BaseProduct

Product = TypeVar("Product", bound=BaseProduct)
Terms = TypeVar("Terms")

ON_DEMAND = "OnDemand"
TERM_KINDS = (ON_DEMAND, "Reserved")
SNAPSHOT_HEADER = "streamparseSnapshot"
SNAPSHOT_ROWS = {"types": "instanceTypes", "prices": "instancePrices"}

_HEADER_FIELDS = ("offerCode", "publicationDate")
_SMALL_PATHS = {
    **{name: (f"$.{name}", str) for name in _HEADER_FIELDS},
    **{name: (f"$.{name}", sp.Raw) for name in (SNAPSHOT_HEADER, *SNAPSHOT_ROWS.values())},
}
_NO_OFFER = "this is not an AWS offer file"


class OfferReader(Generic[Product, Terms]):
    """Call `products`, `terms` if they are wanted, and `finish`. Each reads no more than it must.

    `service` is the offer code to insist on. `term_kind` is the one that `terms` will yield: None
    for all, "" for none. A snapshot has no products, and its members go to `snapshot`.
    """

    def __init__(
        self,
        source: sp.Source,
        product_type: type[Product],
        terms_type: type[Terms],
        *,
        service: str | None,
        term_kind: str | None,
    ) -> None:
        self.header: dict[str, str] = {}
        self.snapshot: dict[str, bytes] = {}
        self.unpriced: set[str] = set()
        """The SKUs that were given to `terms` and have had none yet."""
        self._service = service
        self._services_seen: set[str | None] = set()  # until the file has said whose it is
        self._term_kind = term_kind
        self._terms_type = terms_type
        self._has_products = self._has_terms = False
        self._opened = ExitStack()
        self._early_terms = self._opened.enter_context(DiskQueue())
        paths: dict[str, Any] = {
            "product": ("$.products.*", product_type),
            **_term_paths(term_kind, terms_type),
            **_SMALL_PATHS,
        }
        source, self._start = keeping_start(source, self._opened)
        matches = sp.select(source, paths, missing_ok=True, offsets=False)
        self._opened.enter_context(matches)
        self._runs = _runs(matches.batches())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._opened.close()
        if isinstance(error, sp.ParseError | sp.ValidationError) and (ours := self._explain(error)):
            raise ours from error

    def products(self) -> Iterator[list[Product]]:
        """Yield the products, a list at a time."""
        for run in self._runs:
            first = run[0]
            if first.name == "product":
                if isinstance(first.path[1], int):
                    raise self._refusal(f"{_NO_OFFER}: its products are an array")
                self._has_products = True
                if "offerCode" not in self.header:
                    self._services_seen |= {match.value.service() for match in run}
                yield [match.value for match in run]
            elif first.path[0] != "terms":
                self._note(first)
            elif self._has_products:
                self._runs = chain([run], self._runs)
                return
            else:
                self._set_aside(run)
        if not self._has_products and not self.snapshot:
            whose = "this offer file has" if "offerCode" in self.header else f"{_NO_OFFER}: it has"
            raise self._refusal(f"{whose} no products")

    def terms(self, skus: Collection[str]) -> Iterator[tuple[str, str, Terms]]:
        """Yield (kind, SKU, terms) for each of `skus` that has any."""
        if not skus:
            return
        self.unpriced = set(skus)
        for found in self._terms_set_aside(skus) if self._early_terms else self._later_terms(skus):
            self.unpriced.difference_update([sku for _, sku, terms in found if terms])
            yield from found
            # A SKU comes once in each kind, so with one kind the last SKU is the end.
            if self._term_kind and not self.unpriced:
                return
        if not self._has_terms:
            self.finish()
            raise OfferError("this offer file has products, but no terms to give their prices")

    def finish(self) -> None:
        """Make sure whose offer this is, reading on if the header might yet come."""
        while len(self.header) < len(_HEADER_FIELDS) and (run := next(self._runs, None)):
            if run[0].path[0] != "terms":
                self._note(run[0])
        if self.snapshot or "offerCode" in self.header:
            return
        if not (services := set(filter(None, self._services_seen))):
            raise OfferError(f"{_NO_OFFER}: it has no offerCode, and no products of a service")
        if self._service and self._service not in services:
            raise self._wrong_service(", ".join(sorted(services)))

    def _later_terms(self, skus: Collection[str]) -> Iterator[list[tuple[str, str, Terms]]]:
        started = False
        for run in self._runs:
            if run[0].path[0] != "terms":
                self._note(run[0])
                continue
            self._has_terms = True
            if self._term_kind in (None, kind := run[0].path[1]):
                started = True
                yield [(kind, sku, each.value) for each in run if (sku := each.path[2]) in skus]
            elif started:
                return

    def _set_aside(self, run: list[Any]) -> None:
        kind = run[0].path[1]
        if kind == "savingsPlan":
            raise OfferError(f"this is {SAVINGS_PLANS}")
        self._has_terms = True
        if self._term_kind in (None, kind):
            encoded = [(each.path[2], msgspec.json.encode(each.value)) for each in run]
            self._early_terms.put(marshal.dumps((kind, encoded)))

    def _terms_set_aside(self, skus: Collection[str]) -> Iterator[list[tuple[str, str, Terms]]]:
        for kind, encoded in map(marshal.loads, self._early_terms.drain()):
            yield [
                (kind, sku, sp.loads(terms, type=self._terms_type))
                for sku, terms in encoded
                if sku in skus
            ]

    def _note(self, match: sp.Match) -> None:
        if match.name == "offerCode" and self._service not in (None, match.value):
            raise self._wrong_service(match.value)
        if match.name in _HEADER_FIELDS:
            self.header[match.name] = match.value
        elif match.name != "product":
            self.snapshot[match.name] = bytes(match.value)

    def _wrong_service(self, found: str) -> OfferError:
        return OfferError(f"this is the offer file of {found}, not of {self._service}")

    def _refusal(self, otherwise: str) -> OfferError:
        kind = None if self._has_products else describe(self._start())
        return OfferError(f"this is {kind}" if kind else otherwise)

    def _explain(self, error: sp.ParseError | sp.ValidationError) -> OfferError | None:
        """What to raise in place of the reader's error, unless the offer is just damaged."""
        if error.path[:2] == ("terms", "savingsPlan"):
            return OfferError(f"this is {SAVINGS_PLANS}")
        if isinstance(error, sp.ValidationError):
            return self._refusal(f"{_NO_OFFER}: {error}")
        if isinstance(error, sp.TruncatedError) or error.path:
            return None
        # The reader advises `multiple=True` for what follows a value, which we do not take.
        if "multiple=" in error.reason:
            return self._refusal(f"{_NO_OFFER}: more follows its JSON, at byte {error.offset}")
        return None if self._has_products else self._refusal(f"{_NO_OFFER}: {error}")


class _Skipped(msgspec.Struct, gc=False):
    """Terms of a kind that is not wanted. They only tell that the section before is over."""


def _term_paths(wanted: str | None, terms_type: Any) -> dict[str, Any]:
    # A section that is named is entered at once; one under a wildcard only after its first MiB.
    if wanted is None:
        naming = {kind: (f"$.terms.{kind}[0]", terms_type) for kind in TERM_KINDS}  # never match
        return {"terms": ("$.terms.*.*", terms_type), **naming}
    return {
        kind: (f"$.terms.{kind}.*", terms_type if kind == wanted else _Skipped)
        for kind in (*TERM_KINDS, "savingsPlan")
    }


def _runs(batches: Iterator[list[sp.Match]]) -> Iterator[list[Any]]:
    """Cut batches into lists of matches that are members of one container, or else single."""
    for batch in filter(None, batches):
        if _container(batch[0]) == _container(batch[-1]):
            yield batch
        else:
            yield from (list(run) for _, run in groupby(batch, _container))


def _container(match: sp.Match) -> object:
    return match.name, match.path[:-1]
