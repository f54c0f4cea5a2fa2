"""Every fast route gives what the exact one does, and each of them is really taken.

test_properties.py holds the reader to `json.load` and an outside JSONPath library.
"""

import io
import json
import random
import warnings
from collections import Counter
from contextlib import ExitStack
from decimal import Decimal
from typing import Any
from unittest import mock

import msgspec

import streamparse as sp
from streamparse._reader import parser
from streamparse._reader.decode import descendants
from streamparse._reader.decode.compiled import Compiled
from streamparse._reader.decode.matches import Members, Rows
from streamparse._reader.decode.matching import Matcher
from streamparse._reader.decode.runs import Read, RunReader
from streamparse._reader.scan.nesting import EndFinder
from streamparse._reader.walk import bad_lines
from streamparse._reader.walk.frames import Frame
from tests.reader.support import message_of, pieces, small_windows

CASES = 900
SCALARS = [None, True, 0, 1, 2, 2.5, 2**70, "a", "é", '},{"a":', "\\", "NaN"]
RARE = [float("nan"), float("-inf"), "\ud83c"]
FILTERS = ["[?@.a]", "[?@.b>0]", "[?@.a.b==1||!@.c]", "[?count(@.a[*])>1]", "[?@=='a']"]
STEPS = [
    ".a",
    ".a",
    ".b",
    "[*]",
    "[*]",
    "[*]",
    "['b','a']",
    "[0]",
    "[1:]",
    "[0,2]",
    "..a",
    *FILTERS,
]
STEPS += ["[*,'a']", "[*][-1]", "[?@.a,?@.b]", "..[0]", "['a\"']"]


class Record(msgspec.Struct):
    a: Any = "absent"
    b: int | None = None


class Repeated(dict):
    """An object that `json` writes with its first name twice."""

    def items(self):
        pairs = list(super().items())
        return [*[(name, [{"a": 0}]) for name, _ in pairs[:1]], *pairs]


def value_like(rng, shape_seed, depth, oddness):
    """Records of one seed are alike, as in real files, but for a few odd parts."""
    shape = random.Random(shape_seed if rng.random() > oddness else rng.random())
    kind = shape.random()
    if depth == 0 or kind < 0.15:
        return rng.choice(RARE if rng.random() < oddness / 4 else SCALARS)
    if kind < 0.45:
        inner = shape.random()
        return [value_like(rng, inner, depth - 1, oddness) for _ in range(rng.randrange(4))]
    names = shape.sample(["a", "a", "b", "c", 'a"'], 3)
    members = {name: value_like(rng, shape.random(), depth - 1, oddness) for name in names}
    return Repeated(members) if rng.random() < oddness / 4 else members


def draw_document(rng, multiple):
    seed, oddness = rng.random(), rng.choice([0, 0, 0.05, 0.3])
    records = [value_like(rng, seed, 3, oddness) for _ in range(rng.choice([3, 25]))]
    layout = rng.choice([{"separators": (",", ":")}, {}, {"indent": 1}])
    layout["ensure_ascii"] = rng.random() < 0.5
    if multiple:
        gaps = ["\n"] * 8 + rng.choice([[], ["\n\x1e"], ["\n2020 up\n", '\n{"a":\n', '\n["x\n']])
        text = "".join(json.dumps(each, **layout) + rng.choice(gaps) for each in records)
        return text.encode("utf-8", "surrogatepass"), "$"
    keyed = {f"k{number}": each for number, each in enumerate(records)}
    document, head = rng.choice([(records, "$"), (keyed, "$"), ({"b": 1, "a": records}, "$.a")])
    head += rng.choice(["[*]"] * 6 + ["[2:]", "..a", *FILTERS])
    return json.dumps(document, **layout).encode("utf-8", "surrogatepass"), head


def draw_job(rng, head, options):
    """A function from a source to what it gives."""

    def path(start=head):
        return start + "".join(rng.choices(STEPS, k=rng.randrange(3)))

    one, wanted = path(), rng.choice([Any, Any, Any, sp.Raw, Record])
    options = options | rng.choice([{}, {}, {}, {"parse_float": Decimal}])
    match rng.choice(["items", "items", "kvitems", "select", "rows", "rewrite"]):
        case "items":
            return lambda source: sp.items(source, one, type=wanted, **options)
        case "kvitems":
            return lambda source: sp.kvitems(source, one, type=wanted, **options)
        case "select":
            paths = {"x": (one, wanted), "y": path(), "z": (path(), sp.Raw)}
            paths = dict(rng.sample(list(paths.items()), rng.randint(1, 3)))
            return lambda source: sp.select(source, paths, **options)
        case "rows":
            head = head.replace("..a", "[*]")
            carry = {"b": f"{head}.b", "inner": rng.choice([f"{head}.a[*].b", f"{head}.c[0]"])}
            item = path(rng.choice([f"{head}.a[*]"] * 3 + [head]))
            carry = carry if ".a[*]" in item[len(head) :][:5] else {"b": carry["b"]}
            return lambda source: sp.rows(source, item, carry=carry, type=wanted, **options)
    changes = {each: rng.choice([sp.DROP, lambda old: [old]]) for each in (one, path())}
    changes = dict(list(changes.items())[: rng.randint(1, 2)])

    def rewrite(source):
        target = io.BytesIO()
        sp.rewrite(source, target, changes, multiple="multiple" in options)
        return [target.getvalue()]

    return rewrite


def spell(value):
    if isinstance(value, sp.Match):
        return value.name, value.path, spell(value.value), value.offset
    if isinstance(value, tuple):
        return tuple(map(spell, value))
    return bytes(value) if isinstance(value, sp.Raw) else repr(value)


def outcome(job, source, events, enter_size):
    """Every value, reported fault, warning and error, in order."""
    events.clear()
    with small_windows(enter_size), warnings.catch_warnings(record=True, action="always") as caught:
        try:
            for value in job(source):
                events.append(spell(value))
        except sp.Error as error:
            events.append((type(error), message_of(error)))
    return [*events, *(str(each.message) for each in caught)]


def only_the_exact_route(stack):
    stack.enter_context(mock.patch.object(parser, "match_small", return_value=None))
    stack.enter_context(mock.patch.object(Frame, "next_run", return_value=None))
    stack.enter_context(mock.patch.object(Matcher, "_match_fast", return_value=False))


def count_routes(stack, taken):
    def spy(owner, name, routes):
        real = getattr(owner, name)

        def counted(*arguments):
            result = real(*arguments)
            taken.update(
                route for route, is_taken in routes(result, *arguments).items() if is_taken
            )
            return result

        stack.enter_context(mock.patch.object(owner, name, counted))

    def compiled_routes(count, compiled, run, matcher):
        made, found = compiled._made, count is not None and matcher.found
        source = "\n".join(line for line, _ in made.code.lines)
        constants = made.code.constants.values()
        return {
            "a run": found and compiled._kind is not None,
            "one value as a run": found and compiled._kind is None,
            "fields": found and ".f0" in source,
            "several fields": found and ".items()" in source,
            "nested wildcards": found and "is list or" in source,
            "a filter": found and "(data, 0)" in source,
            "a nested choice": found and "= NOTHING" in source and "(data, 0)" not in source,
            "overlap": found and source.count("(v2)") > 1 and "NOTHING" in source,
            "decoded, by itself": found and "match_decoded" in source,
            "bytes, by itself": found and "match_exactly" in source,
            "descendants": found and any(each is descendants.values_named for each in constants),
            "offsets": found and made.later,
            "rows": found and isinstance(found[0], Rows),
            "repeats counted": found and compiled._counter,
        }

    def run_routes(read, reader, run):
        found = isinstance(read, Read) and read.matcher.found
        return {
            "skipping": isinstance(read, Read) and not reader._compiled and not found,
            "members": found and isinstance(found[0], Members),
        }

    spy(parser, "match_small", lambda found, *_: {"a small document": found})
    spy(Compiled, "match", compiled_routes)
    spy(RunReader, "read_fast", run_routes)
    spy(RunReader, "_read_exactly", lambda read, *_: {"a run, exactly": isinstance(read, Read)})
    spy(Matcher, "match_loaded", lambda count, *_: {"the standard library": count})
    spy(Frame, "wanted_bytes", lambda size, _: {"reading ahead": size})
    spy(EndFinder, "_scan", lambda has_ended, _: {"scanning for an end": has_ended})
    spy(bad_lines, "split", lambda *_: {"a run with bad lines": True})


def test_every_route_is_taken_and_equals_the_exact_one(tmp_path):
    taken, events, file = Counter(), [], tmp_path / "input.json"

    def report(error):
        events.append((type(error), message_of(error), error.data))

    for seed in range(CASES):
        rng = random.Random(seed)
        options = rng.choice([{}, {}, {"on_error": report}, {"multiple": True, "on_error": report}])
        data, head = draw_document(rng, "multiple" in options)
        job = draw_job(rng, head, options)
        file.write_bytes(data)
        source = rng.choice([data, file, pieces(data, 7), pieces(data, 300), [data[:1], data[1:]]])
        enter_size = rng.choice([30, 400, 1 << 20])
        with ExitStack() as stack:
            only_the_exact_route(stack)
            expected = outcome(job, [data], events, enter_size)
        with ExitStack() as stack:
            count_routes(stack, taken)
            assert outcome(job, source, events, enter_size) == expected, f"seed {seed}"
    assert len(taken) == 22
    assert min(taken.values()) >= 5, taken
