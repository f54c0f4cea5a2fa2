"""The options that the walk goes by."""

import sys
import warnings
from collections.abc import Callable, Collection
from typing import Any

from msgspec import Struct

from streamparse._reader.sizes import Sizes
from streamparse._reader.walk.probing import Doubts
from streamparse.errors import PathNotFound, PathWarning

MAX_ITEM_SIZE = 256 << 20


def warn_of(doubts: Doubts) -> None:
    """Warn at the caller's own line, however many of our frames lie between."""
    for message in filter(None, dict.fromkeys(doubts.values())):
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("streamparse."):
            frame, level = frame.f_back, level + 1
        warnings.warn(message, PathWarning, level)


def raise_for(doubts: Doubts) -> None:
    if messages := list(filter(None, dict.fromkeys(doubts.values()))):
        raise PathNotFound("; ".join(messages))


class Settings(Struct, frozen=True):
    missing_ok: bool | Collection[Any] = False
    stop_early: bool = False
    max_item_size: int = MAX_ITEM_SIZE
    on_error: Callable[[Any], object] | None = None
    on_doubts: Callable[[Doubts], object] = warn_of
    # With `stop_early`: once the root has ended, still check that nothing follows it.
    checks_end: bool = False
    sizes: Sizes | None = None  # None for the usual ones
