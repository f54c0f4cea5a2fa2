"""What can go wrong with the Price List."""

from collections.abc import Iterable

import streamparse as sp


class OfferError(sp.Error):
    """The source is not the offer file or snapshot that the question needs."""


class SelectionError(sp.Error, ValueError):
    """A region, service, platform or column is missing or unknown."""


class NotCached(sp.Error, LookupError):
    """`offline=True`, and the cache does not have the result."""


class OfferWarning(UserWarning):
    """An offer file has an odd value, or a stale result is in use."""


def unknown(what: str, name: str, known: Iterable[str]) -> SelectionError:
    """The error for a name that is not one of `known`, with those that may have been meant."""
    from difflib import get_close_matches

    spellings = {each.lower(): each for each in sorted(known)}
    near = sorted((each for each in spellings if name.lower() in each), key=len)
    near += get_close_matches(name.lower(), spellings, n=5)
    if near:
        hint = f"did you mean {', '.join(spellings[each] for each in [*dict.fromkeys(near)][:5])}?"
    else:
        more = f" and {len(spellings) - 8} more" if len(spellings) > 8 else ""
        hint = f"there are {', '.join([*spellings.values()][:8]) or 'none'}{more}"
    return SelectionError(f"unknown {what} {name!r}: {hint}")
