"""Which regions are meant: by the caller, by the environment, and in a local file."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from streamparse.aws.errors import OfferError, SelectionError, unknown

Regions: TypeAlias = str | Iterable[str] | None

ALL = "all"


def default_region() -> str | None:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or None


def named(region: Regions) -> list[str]:
    """The regions that the caller named, each once."""
    return list(dict.fromkeys([region] if isinstance(region, str) else region or ()))


def to_download(region: Regions) -> list[str]:
    """Never the file for all regions by default: it is twenty times the size of the largest."""
    if regions := named(default_region() if region is None else region):
        return regions
    raise SelectionError(
        "no source and no region: give a source (- for stdin, on the command line), "
        "name a region (region= or --region), or set AWS_REGION or AWS_DEFAULT_REGION"
    )


def to_keep(region: Regions) -> frozenset[str]:
    """The regions to keep of a source, or none to keep all. The environment has no say here."""
    regions = frozenset(named(region))
    return frozenset() if ALL in regions else regions


def check_found(wanted: Collection[str], found: Collection[str]) -> None:
    """A filter that cannot match must not pass for a region that has no prices."""
    if wanted and not found:
        raise SelectionError(
            "this source has no region codes, so it cannot be filtered by region: leave it out"
        )
    for region in sorted(wanted):
        if region not in found:
            raise unknown("region in this source", region, found)


def check_downloaded(region: str, counts: Mapping[str | None, int]) -> None:
    """Refuse a file that a mirror has at the wrong region's path, by its products' region codes.

    A region's file may also have products of its zones, and a stray few of other regions. Old
    files have no codes, and pass.
    """
    known = {code: count for code, count in counts.items() if code}
    others = {code: n for code, n in known.items() if not f"{code}-".startswith(f"{region}-")}
    if known and (region not in known or sum(others.values()) * 10 > sum(known.values())):
        names = sorted(others or known)
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        raise OfferError(
            f"the endpoint's offer file for {region} has the products of "
            f"{', '.join(names[:3])}{more}"
        )
