"""EC2 instance types and prices: from a source, or by region through the cache."""

import warnings
from typing import Any, Unpack

import streamparse as sp
from streamparse.aws.ec2.prices import InstancePrice, check_tenancy
from streamparse.aws.ec2.reading import download, read
from streamparse.aws.ec2.snapshot import Question, Snapshot
from streamparse.aws.ec2.types import InstanceType
from streamparse.aws.errors import OfferWarning
from streamparse.aws.options import Options, check_options, with_options
from streamparse.aws.places import Regions, to_keep


@with_options
def instance_types(
    source: sp.Source | None = None, *, region: Regions = None, **options: Unpack[Options]
) -> dict[str, InstanceType]:
    """Each EC2 instance type, by name. Only the result is held in memory.

    `source` is an EC2 offer file or a snapshot, and `region` then keeps only some regions of it.
    With no source, the offer of `region` is downloaded and the result is cached: a region, several
    or "all", by default AWS_REGION, then AWS_DEFAULT_REGION. The options:

    - `offline`: use the cache and no network.
    - `stale_ok`: use the cache, with a warning, if the endpoint fails.
    - `cache`: another folder than the user's cache folder, or False for none.
    - `endpoint`: a mirror's URL, by default STREAMPARSE_AWS_ENDPOINT.
    - `session`: the `requests.Session` to use.
    - `opener`: takes an offer's path or URL, and returns a context manager that gives a source.
    - `on_progress`: called during each download, with the number of bytes so far.
    - `executor`: a `concurrent.futures.Executor`, such as Dask's, to read regions side by side.

    Raises `OfferError` for a source of another kind or with no products or prices,
    `SelectionError` for a missing or unknown region, `NotCached`, and the errors of `sp.items`.
    An odd value, or a file that lacks some of the prices, gives an `OfferWarning`.
    """
    return {row.name: row for row in _answer(Question("types"), source, region, options).rows}


@with_options
def on_demand_prices(
    source: sp.Source | None = None,
    *,
    region: Regions = None,
    os: str = "Linux",
    tenancy: str = "Shared",
    **options: Unpack[Options],
) -> list[InstancePrice]:
    """The hourly price of each instance type in each location, with no software or reservation.

    Only the result is held in memory. Sources, options and errors are those of `instance_types`.
    """
    return _answer(Question("prices", os, tenancy), source, region, options).rows


@with_options
def types_snapshot(
    source: sp.Source | None = None, *, region: Regions = None, **options: Unpack[Options]
) -> Snapshot[InstanceType]:
    """`instance_types`, with the offer's publication date, in a form that can be saved."""
    return _answer(Question("types"), source, region, options)


@with_options
def prices_snapshot(
    source: sp.Source | None = None,
    *,
    region: Regions = None,
    os: str = "Linux",
    tenancy: str = "Shared",
    **options: Unpack[Options],
) -> Snapshot[InstancePrice]:
    """`on_demand_prices`, with the offer's publication date, in a form that can be saved."""
    return _answer(Question("prices", os, tenancy), source, region, options)


def _answer(
    question: Question, source: sp.Source | None, region: Regions, options: Options
) -> Snapshot[Any]:
    check_options(options)
    if question.kind == "prices":
        check_tenancy(str(question.tenancy))
    if source is None:
        snapshot = download(question, region, options)
    else:
        snapshot = read(question, source, to_keep(region), options).snapshot
    for note in snapshot.warnings:
        warnings.warn(note, OfferWarning, stacklevel=3)
    return snapshot
