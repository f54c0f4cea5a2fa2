"""`prices`: the rows of any service, from a source or from the offers of several regions."""

import zlib
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, Unpack

import streamparse as sp
from streamparse.aws.catalog import Catalog
from streamparse.aws.ec2_products import EC2
from streamparse.aws.errors import unknown
from streamparse.aws.join import Condition, Row, Selection, join
from streamparse.aws.offer import TERM_KINDS
from streamparse.aws.options import Options, check_options, for_workers
from streamparse.aws.places import Regions, to_download, to_keep

if TYPE_CHECKING:
    from concurrent.futures import Executor

_ROWS_IN_A_PACK = 1000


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

    `where` maps columns to a value, several values, or a function that says which to keep.
    `term` is "OnDemand" or "Reserved". With no source, the offer of `service` (AmazonEC2 by
    default) is downloaded for `region`. The rows of one offer all have the same columns, or just
    `columns`. `price` is a `Decimal`; the rest are strings, empty where the offer has no value.

    The products that match are held, at about 300 bytes each, and the rows are not. With an
    `executor`, each region's rows are held, compressed, until their turn. Options and errors are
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
    selection = Selection(conditions, term, tuple(columns or ()))
    if source is not None:
        return join(source, selection._replace(service=service, regions=to_keep(region)), options)
    return _download(service or EC2, to_download(region), selection, options)


def _download(
    service: str, regions: list[str], selection: Selection, options: Options
) -> Generator[Row, None, None]:
    catalog = Catalog(options)
    urls = [catalog.locate(service, region).url for region in catalog.expand(service, regions)]
    if executor := options.get("executor"):
        yield from _side_by_side(executor, urls, selection, for_workers(options))
    else:
        for url in urls:
            yield from join(url, selection, options)


def _side_by_side(
    executor: "Executor", urls: list[str], selection: Selection, options: Options
) -> Generator[Row, None, None]:
    import pickle

    waiting = deque(executor.submit(_packed_rows, url, selection, options) for url in urls)
    try:
        while waiting:
            for pack in waiting.popleft().result():
                yield from pickle.loads(zlib.decompress(pack))
    finally:
        for future in waiting:
            future.cancel()


def _packed_rows(url: str, selection: Selection, options: Options) -> list[bytes]:
    import pickle

    with closing(join(url, selection, options)) as rows:
        packs = iter(lambda: list(islice(rows, _ROWS_IN_A_PACK)), [])
        return [zlib.compress(pickle.dumps(pack), 1) for pack in packs]
