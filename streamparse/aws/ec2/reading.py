"""Answering a question about EC2: from one source, or from the offers of several regions."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import streamparse as sp
from streamparse.aws.cache import Entry
from streamparse.aws.catalog import Catalog, OfferFile
from streamparse.aws.ec2.prices import InstancePrice, PlatformProduct, in_order, read_prices
from streamparse.aws.ec2.products import EC2, product_lists
from streamparse.aws.ec2.snapshot import Question, Snapshot, read_snapshot
from streamparse.aws.ec2.types import HardwareProduct, InstanceType, read_types, settle
from streamparse.aws.offer import ON_DEMAND, OfferReader
from streamparse.aws.options import Options, for_workers, opened
from streamparse.aws.places import Regions

_CACHED_TYPES = {"types": Snapshot[InstanceType], "prices": Snapshot[InstancePrice]}


def read(
    question: Question, source: sp.Source, regions: frozenset[str], options: Options
) -> Snapshot[Any]:
    kind, os, tenancy = question
    product: Any = HardwareProduct if kind == "types" else PlatformProduct
    term_kind = "" if kind == "types" else ON_DEMAND
    notes: list[str] = []
    found: set[str] = set()
    rows: list[Any]
    with (
        opened(source, options) as stream,
        OfferReader(stream, product, sp.Raw, service=EC2, term_kind=term_kind) as offer,
    ):
        products = product_lists(offer, regions, found)
        if kind == "types":
            rows = read_types(products, notes)
        else:
            rows = read_prices(offer, products, str(os), str(tenancy), notes)
        offer.finish()
    if offer.snapshot:
        return read_snapshot(offer.snapshot, question, regions)
    published = offer.header.get("publicationDate")
    return Snapshot(rows, published, sorted(regions or found), os, tenancy, sorted(notes))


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
    key = (catalog.site(region).root, region, question)
    cached = catalog.cache.get(key, _CACHED_TYPES[question.kind])
    or_stale = partial(catalog.or_stale, f"the instance {question.kind} of {region}", cached)
    file = or_stale(partial(catalog.locate, EC2, region))
    if not isinstance(file, OfferFile):
        return lambda: file
    if cached and file.version and cached.version == file.version:
        return lambda: cached.value
    fetch = partial(read, question, file.url, frozenset(), for_workers(options))
    if executor := options.get("executor"):
        future = executor.submit(fetch)
        tasks.callback(future.cancel)
        fetch = partial(future.result)

    def fetch_and_keep() -> Snapshot[Any]:
        snapshot = replace(fetch(), regions=[region])
        catalog.cache.put(key, Entry(file.version, snapshot))
        return snapshot

    return partial(or_stale, fetch_and_keep)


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
