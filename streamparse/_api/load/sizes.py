"""The sizes that `load` works by, in bytes of JSON. Tests shrink them."""

from typing import NamedTuple


class Sizes(NamedTuple):
    small_document: int = 4 << 20  # Anything smaller is decoded at once.
    large: int = 1 << 20  # Only a larger container can be a view.
    plain_budget: int = 1 << 20  # for the small members of all the large containers that are plain
    run: int = 32 << 10
    cache: int = 64 << 10  # besides the latest run. More would not fit the processor's cache.
    largest_cache: int = 16 << 20


SIZES = Sizes()
