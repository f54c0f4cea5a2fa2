"""Patterns that Go takes, and texts to try them on."""

import random

_WRITTEN = r"""
    ^\PC+$ ^\p{L}[\p{L}\pN\p{Pd}]*$ ^\p{^Lu}$ ^[^\P{Ll}]$ (?i)^\p{Lu}$ ^\p{Any}$ ^\pZ$
    ^\d+$ ^\w+$ ^\s$ ^\S+$ ^[\w\s:/.\\-]+$ ^[\d-x]+$ ^[^\W_]+$ (?i)^\W$ ^.$ (?s)^.$ ^(?s:.).$
    ^[[:alpha:]_][^[:space:]]*$ ^[[:^digit:]]$ ^[[:punct:]]+$ ^[]a]+$ ^[^]a]$ ^[a[]+$ ^[+--]$
    ^[0-9a-zA-Z-.]+$ ^[a&&b~~||]+$ ^a\-\_\:\@\/\#\!$ ^a{,2}$ ^a{01}$ ^a{$ ^a}]$ ^a{1,2}?$ ^a{2,}$
    \Aa\z ^\Qa.\E+$ ^\Q(a ^\x41\x{e9}\101\0?$ ^\x{1F600}$ ^[\x{80}-\x{10FFFF}]$ ^\a|\f|\v|\t$
    ^(?P<x>a)(?<y>b)?$ (?i)^k$ (?i)^[^s]$ (?i)^é$ (?i)^ß$ (?i)^i$ (?i)^\x{3c3}$ (?U)^a+$ (?m)a ^*a$+
    ^((?i)a|b)c$ ^(?i:a(b))c(?i)d(?-i)e$ ^a*(?i)*$ ^(|a)$ ^$|^a$ ^a(:b|$) ^a($)?b ^[^/]+$ a$
    [^\x00-\x{10FFFF}] ^[\x{D7FF}-\x{D900}]$ ^[^\x{0}-\x{D7FF}]$
"""
_WORDS = """
    a A b k K s i I x 1 _ - , ] [ & a1 aa ab Ac aC ABcDe abcdE a:b a.. (a a{,2} a{01} a{ a}]
    a-_:@/#! AéA é É ß ẞ İ \u0131 \u03c3 ς Σ \u017f ٣ 😀 😀a 中 a/b
"""
WRITTEN = _WRITTEN.split()
TEXTS = [
    *_WORDS.split(),
    *("", " ", "\n", "\r", "\t", "\v", "\0", "a\n", "a:b\n", "\na", "a b", "1\n", "ab\n", "\n\n"),
    *("\xa0", "\x85", "\u2028", "\u200b", "\u212a", "\u0378", "\ue000", "\ud7ff"),
]

_ATOMS = r"a b A k 1 - é . \. \d \W \s \S \pL \PL [a-c] [^a] [^\d\n] [[:upper:]_] ^ $ $"
_REPEATS = ["", "", "", "*", "+", "?", "{2}", "{0,2}", "+?"]


def generated(count, seed=0):
    choice = random.Random(seed).choice

    def sequence(depth):
        return "".join(atom(depth) + choice(_REPEATS) for _ in range(choice([1, 2, 3])))

    def atom(depth):
        if depth and choice([True, False, False]):
            inside = "|".join(sequence(depth - 1) for _ in range(choice([1, 2])))
            return choice(["(", "(?:", "(?i:", "(?s:", "((?i)"]) + inside + ")"
        return choice(_ATOMS.split())

    return [choice(["", "^", "^"]) + sequence(2) + choice(["", "$", "$"]) for _ in range(count)]
