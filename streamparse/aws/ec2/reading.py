"""Answering a question about EC2: from one source, or from the offers of several regions."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import streamparse as sp
from streamparse.aws.cache import Cache, Entry
from streamparse.aws.catalog import Catalog, OfferFile
from streamparse.aws.ec2.prices import InstancePrice, PlatformProduct, in_order, read_prices
from streamparse.aws.ec2.products import EC2, product_lists
from streamparse.aws.ec2.snapshot import Question, Snapshot, read_snapshot, up_to_date
from streamparse.aws.ec2.types import HardwareProduct, InstanceType, read_types, settle
from streamparse.aws.offer import ON_DEMAND, OfferReader
from streamparse.aws.opening import OpenedOffer
from streamparse.aws.options import Options, for_workers
from streamparse.aws.places import Regions, check_downloaded

_CACHED_TYPES = {"types": Snapshot[InstanceType], "prices": Snapshot[InstancePrice]}


class Reading(NamedTuple):
    """An answer, and what the cache needs to know of the file that gave it."""

    snapshot: Snapshot[Any]
    region_counts: Counter[str | None]
    is_whole: bool
    etag: str | None


def read(
    question: Question,
    source: sp.Source,
    regions: frozenset[str],
    options: Options,
    impatient: bool = False,
) -> Reading:
    kind, os, tenancy = question
    product: Any = HardwareProduct if kind == "types" else PlatformProduct
    term_kind = "" if kind == "types" else ON_DEMAND
    notes: list[str] = []
    found: Counter[str | None] = Counter()
    rows: list[Any]
    with (
        OpenedOffer(source, options, impatient=impatient) as opened,
        OfferReader(opened.source, product, sp.Raw, service=EC2, term_kind=term_kind) as offer,
    ):
        products = product_lists(offer, regions, found)
        if kind == "types":
            rows, is_whole = read_types(products, notes), True
        else:
            rows, is_whole = read_prices(offer, products, str(os), str(tenancy), notes)
        offer.finish()
    if offer.snapshot:
        snapshot = read_snapshot(offer.snapshot, question, regions)
        return Reading(snapshot, Counter(snapshot.regions), True, opened.etag)
    published, places = offer.header.get("publicationDate"), regions or filter(None, found)
    snapshot = Snapshot(rows, published, sorted(places), os, tenancy, sorted(notes))
    return Reading(snapshot, found, is_whole, opened.etag)


def download(question: Question, region: Regions, options: Options) -> Snapshot[Any]:
    catalog = Catalog(options)
    with ExitStack() as tasks:
        # Every region is looked up, and given to the executor, before any is waited for.
        started = [
            _start(question, name, catalog, options, tasks) for name in catalog.expand(EC2, region)
        ]
        return _merged([finish() for finish in started], question)


def _start(
    question: Question, region: str, catalog: Catalog, options: Options, tasks: ExitStack
) -> Callable[[], Snapshot[Any]]:
    """Begin on one region, and return the function that gives its result."""
    site = catalog.site(region)
    slot = _Slot(catalog.cache, site.root, region, question)
    cached = slot.get()
    impatient = bool(cached and catalog.stale_ok)
    or_stale = partial(catalog.or_stale, site, f"the instance {question.kind} of {region}", cached)
    file = or_stale(partial(catalog.locate, EC2, region, impatient=impatient))
    if not isinstance(file, OfferFile):
        return lambda: file
    # Version 0.1.0 cached the empty result of an incomplete file, so that is not relied on.
    if cached and file.version and cached.version == file.version and cached.value.rows:
        return lambda: cached.value
    fetch = partial(read, question, file.url, frozenset(), for_workers(options), impatient)
    if executor := options.get("executor"):
        future = executor.submit(fetch)
        tasks.callback(future.cancel)
        fetch = partial(future.result)
    return partial(or_stale, lambda: slot.keep(fetch(), file))


class _Slot(NamedTuple):
    """The place in the cache for one question about one region."""

    cache: Cache
    root: str
    region: str
    question: Question

    def get(self) -> Entry | None:
        entry = self.cache.get(self._key(), _CACHED_TYPES[self.question.kind])
        if entry is None:
            return None
        # Version 0.1.0 cached whichever region's file a mirror had at this region's path.
        places = {row.region for row in entry.value.rows if isinstance(row, InstancePrice)}
        if places - {None} and self.region not in places:
            return None
        return Entry(entry.version, up_to_date(entry.value))

    def keep(self, reading: Reading, file: OfferFile) -> Snapshot[Any]:
        """The answer to give for a download, which is cached if it is whole and the newest."""
        check_downloaded(self.region, reading.region_counts)
        snapshot = replace(reading.snapshot, regions=[self.region])
        cached = self.get()  # Another process may have been faster.
        if cached and cached.value.rows and _is_older(snapshot, cached.value):
            note = (
                f"the endpoint's offer for {self.region} is of {snapshot.publication_date}: using "
                f"the cached one, of {cached.value.publication_date}. To go back, clear the cache"
            )
            newer: Snapshot[Any] = cached.value
            return replace(newer, warnings=[*newer.warnings, note])
        if reading.is_whole:
            # Behind a CDN, the earlier HEAD may have seen another version than the download did.
            version = file.version if file.is_versioned else reading.etag
            self.cache.put(self._key(), Entry(version, snapshot))
        return snapshot

    def _key(self) -> object:
        return self.root, self.region, self.question


def _is_older(one: Snapshot[Any], other: Snapshot[Any]) -> bool:
    # The dates are all in UTC, in one format.
    return bool(one.publication_date and one.publication_date < (other.publication_date or ""))


def _merged(parts: list[Snapshot[Any]], question: Question) -> Snapshot[Any]:
    if len(parts) == 1:
        return parts[0]
    notes = [note for part in parts for note in part.warnings]
    every_row = (row for part in parts for row in part.rows)
    rows: list[Any]
    if question.kind == "types":
        rows = settle(Counter(every_row), notes)
    else:
        # A zone's prices can also stand in the file of the region that it belongs to.
        rows = in_order(dict.fromkeys(every_row))
    published = min(filter(None, (part.publication_date for part in parts)), default=None)
    regions = sorted({region for part in parts for region in part.regions})
    return Snapshot(rows, published, regions, question.os, question.tenancy, sorted(notes))
