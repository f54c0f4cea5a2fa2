"""One wanted value that is nearly the whole file, and arrives in chunks of 4 KiB.

Time is linear if a tenth of the size runs at about the same MB/s.
"""

import json
from functools import partial
from pathlib import Path

import streamparse as sp
from bench.harness.scenario import MiB, Scenario
from bench.inputs.awkward import one_huge
from streamparse.benchkit.units import memory_text

ALONE = "json.loads, text in hand"


def tenth(part, size):
    return one_huge(part, size // 10)


def holds_at_most_three_copies(result):
    memories = result.memories()
    if ALONE not in memories:
        return
    ours, alone = memories["streamparse"], memories[ALONE]
    kept, kept_alone = (each.final_rss - each.baseline_rss for each in (ours, alone))
    copies = (ours.extra_rss - alone.extra_rss) / result.size
    result.notes.append(
        f"At its peak the parser holds the value and {copies:z.1f} times its bytes. Afterwards, "
        f"still open, it has {memory_text(kept)} over its imports, against "
        f"{memory_text(kept_alone)} after json.loads."
    )
    ours.assert_within(extra_rss=alone.extra_rss + 3 * result.size + MiB)


item = Scenario(
    "huge-item",
    "One huge selected value, pushed in 4 KiB at a time.",
    {
        "subtree": partial(one_huge, "subtree"),
        "subtree-tenth": partial(tenth, "subtree"),
        "string": partial(one_huge, "string"),
        "string-tenth": partial(tenth, "string"),
    },
    check=holds_at_most_three_copies,
)

# The parser outlives the call, so that the RSS afterwards counts whatever it still holds.
open_parser = None


@item.contender("streamparse")
def pushed(path):
    global open_parser
    open_parser = sp.Parser({"item": "$.items[*]"})
    with open(path, "rb") as file:
        for chunk in iter(partial(file.read, 4096), b""):
            for match in open_parser.feed(chunk):
                yield match.value


@item.contender(ALONE, prepare=partial(Path.read_text, encoding="utf-8"))
def decoded(text):
    """Its extra RSS is the size of the decoded value."""
    return json.loads(text)["items"]


def test_huge_item_is_given_back(benchkit, pytestconfig):
    """Gated on the heap, since glibc keeps tens of MiB of freed memory resident for reuse."""
    path = one_huge("string", pytestconfig.option.bench_size)
    benchkit.find_leaks(partial(pushed, path), times=1, warmup=0).assert_none(slack=MiB // 2)
