"""Sets of characters, as Go's regular expressions define them, and how to write one portably."""

import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import TypeAlias

CharSet: TypeAlias = tuple[tuple[int, int], ...]
"""The first and last code point of each range, in order, with gaps between them."""

EVERYTHING: CharSet = ((0, sys.maxunicode),)

_SURROGATES = range(0xD800, 0xE000)
_LAST_CASED = 0x1FFFF
# The first and last character of each range.
_POSIX = {
    "alnum": "09AZaz",
    "alpha": "AZaz",
    "ascii": "\x00\x7f",
    "blank": "\t\t  ",
    "cntrl": "\x00\x1f\x7f\x7f",
    "digit": "09",
    "graph": "!~",
    "lower": "az",
    "print": " ~",
    "punct": "!/:@[`{~",
    "space": "\t\r  ",
    "upper": "AZ",
    "word": "09AZ__az",
    "xdigit": "09AFaf",
}
_PERL = {"d": _POSIX["digit"], "s": "\t\n\f\r  ", "w": _POSIX["word"]}


def union(ranges: Iterable[tuple[int, int]]) -> CharSet:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return tuple(merged)


def complement(chars: CharSet) -> CharSet:
    starts = [0, *(last + 1 for _, last in chars)]
    ends = [*(first - 1 for first, _ in chars), sys.maxunicode]
    return tuple((first, last) for first, last in zip(starts, ends, strict=True) if first <= last)


def contains(chars: CharSet, code: int) -> bool:
    return any(first <= code <= last for first, last in chars)


def posix_class(name: str) -> CharSet | None:
    return _from_ends(_POSIX[name]) if name in _POSIX else None


def perl_class(letter: str) -> CharSet:
    """`d`, `s` or `w`. In Go they are ASCII, and in Python they are not."""
    return _from_ends(_PERL[letter])


def unicode_class(name: str) -> CharSet | None:
    """A general category. Python has no table of scripts, such as Greek."""
    if name in ("Any", "ASCII"):
        return EVERYTHING if name == "Any" else posix_class("ascii")
    members = [ranges for each, ranges in _categories().items() if name in (each, each[0])]
    return union(each for ranges in members for each in ranges) if members else None


@cache
def in_any_case(chars: CharSet) -> CharSet:
    """The set with every other case of its letters: for `k`, that is `K` and the kelvin sign."""
    found = (same for same in _cases() if any(contains(chars, code) for code in same))
    return union([*chars, *((code, code) for same in found for code in same)])


def spell(chars: CharSet) -> str:
    """One character of the set, in a form that Go, Python and JavaScript read alike."""
    inside, outside = _spell_ranges(chars), _spell_ranges(complement(chars))
    if not inside or not outside:
        return r"[\s\S]" if inside else r"[^\s\S]"
    if len(chars) == 1 and chars[0][0] == chars[0][1]:
        return _spell_one(chars[0][0], r"$()*+.?[\]^{|}")
    return f"[^{outside}]" if chars[-1][1] == sys.maxunicode else f"[{inside}]"


def _spell_ranges(chars: CharSet) -> str:
    text = []
    for first, last in chars:
        # No engine can be given half a surrogate pair, and the server never sees one.
        first = _SURROGATES.stop if first in _SURROGATES else first
        last = _SURROGATES.start - 1 if last in _SURROGATES else last
        if first <= last:
            ends = (_spell_one(code, r"-[\]^") for code in dict.fromkeys((first, last)))
            text.append(("-" if last - first > 1 else "").join(ends))
    return "".join(text)


def _spell_one(code: int, special: str) -> str:
    char = chr(code)
    if char in special:
        return "\\" + char
    if char in "\t\n\r":
        return repr(char)[1:-1]
    # The engines share no escape for a character past 255.
    return f"\\x{code:02x}" if code < 256 and not char.isprintable() else char


def _from_ends(ends: str) -> CharSet:
    return tuple(zip(map(ord, ends[::2]), map(ord, ends[1::2]), strict=True))


@cache
def _categories() -> dict[str, list[tuple[int, int]]]:
    ranges, first = defaultdict(list), 0
    for name, run in groupby(map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))):
        end = first + sum(1 for _ in run)
        ranges[name].append((first, end - 1))
        first = end
    return ranges


@cache
def _cases() -> list[set[int]]:
    """Each group of characters that are cases of one letter."""
    groups: defaultdict[str, set[int]] = defaultdict(set)
    for char in map(chr, range(_LAST_CASED)):
        folded = char.casefold()
        if folded != char and len(folded := folded if len(folded) == 1 else char.lower()) == 1:
            groups[folded] |= {ord(char), ord(folded)}
    return list(groups.values())
