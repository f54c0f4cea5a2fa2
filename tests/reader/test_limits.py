import io
import json
import subprocess
import sys
import tracemalloc
from itertools import chain, repeat
from typing import Any

import pytest

import streamparse as sp
from tests.reader.support import exhaust, peak_heap, pieces, until_fault

DEEP = b'{"a":[' * 256 + b"%b" + b"]}" * 256


@pytest.mark.parametrize("leaf", [b"1", b"NaN"])
@pytest.mark.parametrize("wanted", [Any, sp.Raw, dict | list | float])
@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("$", 1),
        ("$.*", 1),
        ("$.absent", 0),
        ("$..a", 256),
        ("$..[?@ == 2]", 0),
        ("$[?@..a]", 1),
        ("$[?@ == @ || @]", 1),
        pytest.param("$" + ".a[0]" * 50, 1, id="names"),
        pytest.param("$" + ".*" * 100, 1, id="wildcards"),
    ],
)
def test_512_levels_work(path, count, wanted, leaf):
    for source in (DEEP % leaf, pieces(DEEP % leaf, 100)):
        assert exhaust(sp.items(source, path, type=wanted, missing_ok=True)) == count


def test_a_path_may_have_100_steps():
    with pytest.raises(sp.PathError, match=r"^a path may have 100 steps, not 101; "):
        sp.items(b"", "$" + ".a" * 101)


def test_an_item_may_be_exactly_max_item_size(feed):
    results = sp.items(feed(b'["12345678","123456789"]'), "$[*]", max_item_size=10)
    assert until_fault(results, sp.LimitError) == (
        ["12345678"],
        "an item is larger than max_item_size (10 bytes; select its members instead) "
        "at byte 12, in $[1]",
    )


def test_max_item_size_does_not_count_what_is_skipped(feed):
    data = json.dumps([{"skipped": "x" * 99, "a": 1}]).encode()
    assert list(sp.items(feed(data), "$[*].a", max_item_size=10)) == [1]


ENDLESS = """
import itertools, resource, sys
import streamparse as sp

resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))
sys.setrecursionlimit(int(sys.argv[1]))
deep = [(b"[", path) for path in ("$", "$[*]", "$[1]", "$..a", "$[?@.a]")] + [(b'{"a":', "$.*")]
for unit, path in [*deep, (b"1,", "$[0]")]:
    for multiple in (False, True):
        chunks = itertools.chain([b"[["], itertools.repeat(unit * 30_000))
        try:
            list(sp.items(chunks, path, multiple=multiple, max_item_size=16 << 20))
        except sp.LimitError as error:
            print(error.reason[:20])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize("recursion_limit", [1000, 10_000_000])
def test_endless_input_is_refused_under_a_cap_on_memory(recursion_limit):
    command = [sys.executable, "-c", ENDLESS, str(recursion_limit)]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.splitlines() == ["the input is nested "] * 12 + ["an item is larger th"] * 2


ENDLESS_VALUE = """
import io, itertools, resource, sys
import streamparse as sp

limit = 140 << 20
resource.setrlimit(resource.RLIMIT_DATA, (limit * 7 // 4, limit * 7 // 4))
for start, unit, options in [
    (b'["', b"x", {}),
    (b'["', rb"\\ud83d\\ude00", {}),
    (b"[1", b"2", {}),
    (b'{"', b"x", {}),
    (b'[["', b"x" * 999 + b'",NaN,"', {}),
    (b"x", b"x", {"multiple": True, "on_error": print}),
]:
    chunks = itertools.chain([start], itertools.repeat(unit * (100_000 // len(unit))))
    try:
        list(sp.items(chunks, "$[*]", max_item_size=limit, **options))
    except sp.LimitError:
        print("refused")
try:
    chunks = itertools.chain([b'["'], itertools.repeat(b"x" * 100_000))
    sp.rewrite(chunks, io.BytesIO(), {"$[*]": sp.DROP}, max_item_size=limit)
except sp.LimitError:
    print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_an_endless_value_is_refused_having_been_held_only_once():
    command = [sys.executable, "-c", ENDLESS_VALUE]
    run = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert (run.stderr, run.stdout.split()) == ("", ["refused"] * 7)


def test_rewrite_changes_a_value_that_waited_on_disk():
    text, target = b"x" * (9 << 20), io.BytesIO()
    sp.rewrite(b'[1, "%b", 2]' % text, target, {"$[1]": str.upper})
    assert target.getvalue() == b'[1, "%b", 2]' % text.upper()


@pytest.mark.parametrize("change", [sp.DROP, lambda value: value], ids=["drop", "function"])
def test_rewrite_works_at_512_levels(change):
    deep, target = b'{"a":' * 512 + b"1" + b"}" * 512, io.BytesIO()
    sp.rewrite(deep, target, {"$..a": change})
    assert target.getvalue() == (b"{}" if change is sp.DROP else deep)


@pytest.mark.parametrize(
    ("start", "unit", "end"),
    [
        (b'"s":"', rb"ab\\\n", b'"'),
        (b'"s":[', b'{"a":[1,"some text"]},', b"0]"),
        (b'"s":', b" \n", b"0"),
        (b'"s":1', b"23", b""),
        (b'"', b"name", b'":0'),
    ],
    ids=["string", "subtree", "space", "number", "name"],
)
def test_what_is_skipped_is_not_held(start, unit, end):
    chunks = chain([b"{" + start], repeat(unit * (60_000 // len(unit)), 300), [end + b',"a":7}'])
    found = []
    assert peak_heap(lambda: found.extend(sp.items(chunks, "$.a"))) < 3 << 20
    assert found == [7]


def test_a_giant_item_is_let_go():
    chunks = chain([b'["'], repeat(b"x" * 65536, 100), [b'",'], repeat(b"1,", 9))
    with sp.items(chunks, "$[*]") as results:
        tracemalloc.start()
        try:
            assert (len(next(results)), next(results)) == (6553600, 1)
            held, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert held < 1 << 20
