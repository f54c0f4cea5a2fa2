"""A fuzzer's bytes as a case: a few bytes of choices, and then text."""

import random
import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import streamparse as sp
from tests.reader.support import pieces, split_at_random

CHOICES = 12

HEADS = ["$", "$[*]", "$[*]", "$.a", "$.a[*]", "$.*", "$[0]", "$[2]", "$[1:]", "$..a", "$.b.a"]
HEADS += ["$[?@.a]", "$['a','b']", "$..*", "$[1:6:2]"]
TAILS = ["", "", "", ".a", ".b", ".a.b", "[*]", "[0]", ".*.a", "..b", "[?@>0]", "[?@.b=='a']"]
TAILS += ["[*][-1]", "[0,0]", "['é']", "[*][::-1]", "[?length(@)>1]"]
TAILS += ["[?@.a.b||!@.c]", "[*].a[*]", "['b','a'][0]", "[?@.a,1]", "[*,'a']"]
ENCODINGS = [*["utf-8"] * 12, "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]

SCALARS = [b"0", b"-1", b"1.10", b"1e400", b"-0", b"-0.0", b"1E-2", b"18446744073709551616"]
SCALARS += [b"true", b"false", b"null", b"NaN", b"Infinity", b"-Infinity", b'""', b'"a"', b'"NaN"']
SCALARS += [rb'"\ud83c"', rb'"\ud83e\udd89"', rb'"\\ud"', rb'"\\"', rb'"\",\""', rb'"},{\"a\":"']
SCALARS += ['"é🦉"'.encode(), b'"\xed\xa0\xbc"', b'"],["', b"[]", b"{}"]
NAMES = [b'"a"', b'"b"', b'"c"', rb'"\u0061"', '"é"'.encode(), rb'"\ud800"', b'""', b'",\\""']
TOKENS = [*SCALARS, *(bytes([byte]) for byte in b'[]{},:"\\ \n\r\xff\xc3\x1e\0'), b"\xef\xbb\xbf"]
_SCALAR = re.compile(rb'(?:"(?:[^"\\]|\\.)*"|[-\w.]+|\[\]|\{\})(?! *:)')


@dataclass
class Case:
    data: bytes
    chunks: list[bytes] = field(repr=False)
    paths: dict[str, tuple[str, Any]]
    enter_size: int
    options: dict[str, Any]


def read_case(raw):
    choices, text = iter(raw[:CHOICES].ljust(CHOICES, b"\0")), raw[CHOICES:]

    def choose(among):
        return among[next(choices) % len(among)]

    multiple = choose([False, False, True])
    data = _encode(choose(_layouts(text, multiple)), choose(ENCODINGS))
    size = choose([1, 2, 5, 16, 64, None, None])
    chunks = pieces(data, size) if size else split_at_random(data, raw)
    types = choose([[Any], [Any], [sp.Raw], [Any, Any], [Any, sp.Raw], [sp.Raw, sp.Raw]])
    paths = {str(n): (choose(HEADS) + choose(TAILS), type_) for n, type_ in enumerate(types)}
    options = {"multiple": multiple, "parse_float": choose([None, None, None, Decimal])}
    return Case(data, chunks, paths, choose([4, 12, 40, 200, 1 << 20]), options)


def _layouts(text, multiple):
    """The text alone, and repeated, since only members that look alike are read as runs."""
    if multiple:
        return [text, (text + b"\n") * 6, b'{"a":1}\n' * 4 + text + b'\n{"a":2}' * 3]
    array = b"[%b]" % b",".join([text] * 6)
    members = b"{%b}" % b", ".join(b'"%c": %b' % (name, text) for name in b"edcbaf")
    among_others = b'[{"a":1},{"a":2},{"a":3},%b,{"a":4},{"a":5}]' % text
    return [text, text, array, members, among_others, b'{"a":%b,"b":%b}' % (array, members)]


def _encode(data, encoding):
    with suppress(UnicodeDecodeError):
        data = data.decode("utf-8", "surrogatepass").encode(encoding, "surrogatepass")
    return data


def _value(rng, depth):
    kind = rng.randrange(3) if depth else 0
    comma = rng.choice([b",", b",", b", ", b" ,\n"])
    if kind == 1:
        return b"[%b]" % comma.join(_value(rng, depth - 1) for _ in range(rng.randrange(5)))
    if kind == 2:
        names = rng.sample(NAMES[: rng.choice([3, len(NAMES)])], rng.randrange(4))
        return b"{%b}" % comma.join(name + b":" + _value(rng, depth - 1) for name in names)
    return rng.choice(SCALARS)


def seeds(count=200):
    rng = random.Random(0)
    return [rng.randbytes(CHOICES) + _value(rng, 3) for _ in range(count)]


def mutate(raw, max_size, seed, mutate_bytes):
    """Changes to bytes alone would seldom leave valid JSON, so most changes here keep it valid."""
    rng = random.Random(seed)
    choices, text = bytearray(raw[:CHOICES].ljust(CHOICES, b"\0")), raw[CHOICES:]
    way = rng.randrange(8)
    if way < 3:
        choices[rng.randrange(CHOICES)] = rng.randrange(256)
    elif way < 6 and (scalars := list(_SCALAR.finditer(text))):
        old = rng.choice(scalars)
        text = text[: old.start()] + _value(rng, rng.randrange(3)) + text[old.end() :]
    elif way == 6:
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(TOKENS) + text[at + rng.randrange(2) :]
    else:
        return mutate_bytes(raw, max_size)
    return (bytes(choices) + text)[:max_size]
