"""The sizes that decide which route a value takes. Tests shrink them, to reach every route."""

import sys

from msgspec import Struct

# Far more levels than any document needs, and far fewer than overflow the C stack of a decoder.
MAX_DEPTH = 10_000


class Sizes(Struct, frozen=True):
    small: int = 112 << 10
    """A document up to this size, in one chunk, is read without starting a walk.

    It is less than a source's full chunk, which is hardly ever a whole document.
    """
    enter: int = 1 << 20
    """A member up to this size is taken whole, and a larger one is entered."""
    skip: int = 64 << 10
    """The same for a member that no path needs. Entering costs more than waiting a little."""
    wait: int = sys.maxsize
    """A member that is still arriving is entered, not waited for, once this much is held."""
    remeasure: int = 16 << 10
    """An unfinished value up to this size is simply measured again whenever more arrives."""
    recheck: int = 1 << 20
    """A larger one is scanned for its end, which checks no grammar. So it is measured here too."""
    shortest_reach: int = 512
    """How far a cut is looked for, after guesses have failed."""
    before_comma: int = 6
    after_comma: int = 48
    """How many bytes on each side of a comma between members are learnt."""


SIZES = Sizes()
