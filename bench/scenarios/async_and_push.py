"""The other ways in, beside the blocking functions. All are given the same chunks of 64 KiB."""

import asyncio
from functools import partial
from itertools import chain

import streamparse as sp
from bench.harness.scenario import Scenario
from bench.peers import records

CASES = records.cases_of("pods", "geojson", "logs")
WITHIN_A_FIFTH = 1 / 1.2


def chunks(file):
    with open(file.path, "rb") as stream:
        yield from iter(partial(stream.read, 65536), b"")


async def async_chunks(file):
    for chunk in chunks(file):
        yield chunk


def path(file):
    return f"$.{file.container}[*]"


def count_and_last(items):
    """A loop's body, as near to nothing as an `async for` can have."""
    count, last = 0, None
    for item in items:
        count, last = count + 1, item
    return count, last


def async_count_and_last(make_items):
    async def loop():
        count, last = 0, None
        async for item in make_items():
            count, last = count + 1, item
        return count, last

    return asyncio.run(loop())


def plain(result):
    count, last = result
    return count, tuple(last) if isinstance(last, sp.Match) else last


aitems = Scenario("async-items", "Every record, from an async source.", CASES, memory="first")


@aitems.contender("aitems", flat=True)
def with_aitems(file):
    return async_count_and_last(lambda: sp.aitems(async_chunks(file), path(file)))


@aitems.contender("items", target=WITHIN_A_FIFTH)
def with_items(file):
    return count_and_last(sp.items(chunks(file), path(file)))


@aitems.contender("ijson")
def with_async_ijson(file):
    import ijson

    source, prefix = ijson.from_iter(async_chunks(file)), f"{file.container}.item"
    return async_count_and_last(lambda: records.c_ijson().items(source, prefix, use_float=True))


aselect = Scenario(
    "async-select", "Every match, from an async source.", CASES, answer=plain, memory="first"
)


@aselect.contender("aselect", flat=True)
def with_aselect(file):
    return async_count_and_last(lambda: sp.aselect(async_chunks(file), {"record": path(file)}))


@aselect.contender("select", target=WITHIN_A_FIFTH)
def counted_select(file):
    return count_and_last(with_select(file))


def values(results):
    return (each.value if isinstance(each, sp.Match) else each for each in results)


push = Scenario("push-parser", "Every record, pushed in.", CASES, answer=values, memory="first")


@push.contender("Parser", flat=True)
def with_parser(file):
    def fed():
        parser = sp.Parser({"record": path(file)})
        yield from map(parser.feed, chunks(file))
        yield parser.close()

    return chain.from_iterable(fed())


@push.contender("select", target=WITHIN_A_FIFTH)
def with_select(file):
    return sp.select(chunks(file), {"record": path(file)})


@push.contender("ijson")
def with_ijson_coroutine(file):
    import ijson

    def fed():
        found = ijson.sendable_list()
        parser = records.c_ijson().items_coro(found, f"{file.container}.item", use_float=True)
        for chunk in chunks(file):
            parser.send(chunk)
            yield found
            found.clear()
        parser.close()
        yield found

    return chain.from_iterable(fed())
