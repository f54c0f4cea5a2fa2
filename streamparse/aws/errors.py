"""What can go wrong with the Price List."""

from collections.abc import Collection, Iterable

import streamparse as sp


class OfferError(sp.Error):
    """The source is not the offer file or snapshot that the question needs."""


class SelectionError(sp.Error, ValueError):
    """A region, service, platform or column is missing or unknown."""


class NotCached(sp.Error, LookupError):
    """`offline=True`, and the cache does not have the result."""


class OfferWarning(UserWarning):
    """An offer file has an odd value or lacks some prices, or the cache stands in for it."""


class NoMatchWarning(OfferWarning):
    """No row has a value that `where` asks for. It may have been mistyped."""


def unknown(what: str, name: str, known: Iterable[str]) -> SelectionError:
    """The error for a name that is not one of `known`."""
    return SelectionError(f"unknown {what} {name!r}: {hint(name, known)}")


def hint(name: str, known: Iterable[str]) -> str:
    """Those of `known` that may have been meant by `name`, or else the first few."""
    from difflib import get_close_matches

    spellings = {each.lower(): each for each in sorted(known)}
    near = sorted((each for each in spellings if name.lower() in each), key=len)
    near += get_close_matches(name.lower(), spellings, n=5)
    if near:
        return f"did you mean {', '.join(spellings[each] for each in [*dict.fromkeys(near)][:5])}?"
    more = f" and {len(spellings) - 8} more" if len(spellings) > 8 else ""
    return f"there are {', '.join([*spellings.values()][:8]) or 'none'}{more}"


def missing_prices(unpriced: Collection[str], wanted: int) -> str:
    return (
        f"the offer file has no price for {len(unpriced):,} of the {wanted:,} products that were "
        f"asked for, such as SKU {min(unpriced)}: is it complete?"
    )
