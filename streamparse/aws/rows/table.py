"""`prices`: the rows of any service, from a source or from the offers of several regions."""

import marshal
import pickle
import zlib
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeAlias, Unpack

import streamparse as sp
from streamparse._support.spool import DiskQueue
from streamparse.aws.catalog import Catalog
from streamparse.aws.ec2.products import EC2
from streamparse.aws.errors import unknown
from streamparse.aws.offer import TERM_KINDS
from streamparse.aws.options import Options, check_options, for_workers, with_options
from streamparse.aws.places import Regions, to_download, to_keep
from streamparse.aws.rows.join import Row, join
from streamparse.aws.rows.selection import Condition, Findings, Selection

if TYPE_CHECKING:
    from concurrent.futures import Executor

_ROWS_IN_A_PACK = 1000

_Pack: TypeAlias = tuple[list[str], bytes]
"""The columns of some rows of one offer, and those rows, compressed."""


@with_options
def prices(
    source: sp.Source | None = None,
    *,
    service: str | None = None,
    region: Regions = None,
    where: Mapping[str, Condition] | None = None,
    term: str | None = None,
    columns: Sequence[str] | None = None,
    **options: Unpack[Options],
) -> Generator[Row, None, None]:
    """Yield a flat dict for each price of an offer: its term, its rate and its product.

    `where` maps columns to a value, several values, or a function that says which to keep. A
    value that nothing in the offer has gives a `NoMatchWarning`, after the last row.
    `term` is "OnDemand" or "Reserved". With no source, the offer of `service` (AmazonEC2 by
    default) is downloaded for `region`. All rows have the same columns, or just `columns`.
    `price` is a `Decimal`; the rest are strings, empty where the offer has no value.

    The products that match are held, at about 450 bytes each, and the rows are not. With an
    `executor`, each region's rows are held, compressed, until their turn. With several regions and
    no `columns`, rows wait in a temporary file until every column is known. Options and errors are
    those of `instance_types`, except that rows are never cached.
    """
    check_options(options)
    if options.get("offline") or options.get("stale_ok"):
        raise TypeError("the rows of prices are not cached, so offline and stale_ok do not apply")
    if term is not None and term not in TERM_KINDS:
        raise unknown("term", term, TERM_KINDS)
    # An iterator of values must last for more than one region.
    conditions = {
        name: list(condition) if isinstance(condition, Iterator) else condition
        for name, condition in (where or {}).items()
    }
    names = (columns,) if isinstance(columns, str) else tuple(columns or ())
    selection = Selection(conditions, term, names)
    if source is not None:
        return _read(source, selection._replace(service=service, regions=to_keep(region)), options)
    return _download(selection._replace(service=service or EC2), to_download(region), options)


def _read(source: sp.Source, selection: Selection, options: Options) -> Generator[Row, None, None]:
    findings = Findings()
    with closing(join(source, selection, options, findings)) as lists:
        yield from chain.from_iterable(lists)
    findings.warn()


def _download(
    selection: Selection, regions: list[str], options: Options
) -> Generator[Row, None, None]:
    catalog, service = Catalog(options), str(selection.service)
    regions = catalog.expand(service, regions)
    selection = selection._replace(is_only_offer=len(regions) == 1)
    offers = [
        (catalog.locate(service, region).url, selection._replace(downloaded_for=region))
        for region in regions
    ]
    if selection.is_only_offer:
        yield from _read(*offers[0], options)
        return
    # A small region lacks some attributes, so a column is unknown only if every region lacks it.
    findings = Findings()
    if executor := options.get("executor"):
        packs = _side_by_side(executor, offers, for_workers(options), findings)
    else:
        packs = (pack for offer in offers for pack in _packed(join(*offer, options, findings)))
    with closing(packs):
        yield from _unpacked(packs) if selection.columns else _with_every_column(packs)
    findings.check_columns(selection)
    findings.warn()


def _side_by_side(
    executor: "Executor", offers: list[tuple[str, Selection]], options: Options, findings: Findings
) -> Generator[_Pack, None, None]:
    waiting = deque(executor.submit(_read_in_worker, *offer, options) for offer in offers)
    try:
        while waiting:
            packs, found = waiting.popleft().result()
            findings.add(found)
            yield from packs
    finally:
        for future in waiting:
            future.cancel()


def _read_in_worker(
    url: str, selection: Selection, options: Options
) -> tuple[list[_Pack], Findings]:
    findings = Findings()
    return list(_packed(join(url, selection, options, findings))), findings


def _with_every_column(packs: Iterable[_Pack]) -> Iterator[Row]:
    """Regions differ in their attributes, and polars drops a column that the first rows lack."""
    blank: Row = {}
    with DiskQueue() as waiting:
        for pack in packs:
            blank |= dict.fromkeys(pack[0], "")
            waiting.put(marshal.dumps(pack))
        for row in _unpacked(map(marshal.loads, waiting.drain())):
            yield blank | row


def _packed(lists: Generator[list[Row], None, None]) -> Iterator[_Pack]:
    rows = chain.from_iterable(lists)
    with closing(lists):
        while some := list(islice(rows, _ROWS_IN_A_PACK)):
            yield list(some[0]), zlib.compress(pickle.dumps(some), 1)


def _unpacked(packs: Iterable[_Pack]) -> Iterator[Row]:
    for _, data in packs:
        yield from pickle.loads(zlib.decompress(data))
