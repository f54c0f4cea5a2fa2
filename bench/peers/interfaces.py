"""Every way to read whole records from `{"items": [...]}`, and each one's peers.

Each function takes an `Input`, and gives the records or the path of a file that holds them.
"""

import asyncio
import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import orjson

import streamparse as sp
from bench.harness.scenario import scratch
from bench.peers.records import c_ijson, ijson_items, keeping_open
from streamparse.benchkit import Command
from streamparse.benchkit.jobs import finish

PATH, PREFIX = "$.items[*]", "items.item"


class Input(NamedTuple):
    path: Path
    gzipped: Path
    url: str


def chunks(source: Input) -> Iterator[bytes]:
    return keeping_open(source.path, lambda file: iter(partial(file.read, 65536), b""))


def whole(data: bytes) -> Iterator[Any]:
    return iter(orjson.loads(data)["items"])


def file_with_orjson(source):
    return whole(source.path.read_bytes())


def file_with_ijson(source):
    return ijson_items(source.path, PREFIX)


def items(source):
    return sp.items(source.path, PATH)


def select(source):
    return map(attrgetter("value"), sp.select(source.path, {"item": PATH}))


def ijson_interface(source):
    import streamparse.ijson

    read = partial(streamparse.ijson.items, prefix=PREFIX, use_float=True)
    return keeping_open(source.path, read)


def pushed(source):
    def fed():
        parser = sp.Parser({"item": PATH})
        yield from map(parser.feed, chunks(source))
        yield parser.close()

    return map(attrgetter("value"), chain.from_iterable(fed()))


async def async_chunks(source):
    for chunk in chunks(source):
        yield chunk


_runner = asyncio.Runner()  # One loop for all calls, as a program has.


def last_of(records) -> list[Any]:
    async def drain():
        record = None
        async for record in records():  # noqa: B007
            pass
        return [record]

    return _runner.run(drain())


def aitems(source):
    return last_of(lambda: sp.aitems(async_chunks(source), PATH))


def async_with_ijson(source):
    from ijson import from_iter

    return last_of(lambda: c_ijson().items(from_iter(async_chunks(source)), PREFIX, use_float=True))


def last_with_orjson(source):
    return orjson.loads(source.path.read_bytes())["items"][-1:]


def gzipped(source):
    return sp.items(source.gzipped, PATH)


def gzipped_with_ijson(source):
    from isal import igzip

    def read(file):
        return c_ijson().items(igzip.open(file), PREFIX, use_float=True)

    return keeping_open(source.gzipped, read)


def gzipped_with_orjson(source):
    from isal import igzip

    return whole(igzip.decompress(source.gzipped.read_bytes()))


def http(source):
    return sp.items(source.url, PATH)


def http_with_ijson(source):
    import requests

    return c_ijson().items(requests.get(source.url, stream=True).raw, PREFIX, use_float=True)


def http_with_orjson(source):
    import requests

    return whole(requests.get(source.url).content)


def command(source):
    return Command([sys.executable, "-m", "streamparse", "select", PATH, source.path], scratch("a"))


def command_with_jq(source):
    return Command(["jq", "-c", ".items[]", source.path], scratch("b"))


def command_with_orjson(source):
    program = (
        "import orjson, sys; items = orjson.loads(open(sys.argv[1], 'rb').read())['items']; "
        "open(1, 'wb').writelines(orjson.dumps(item) + b'\\n' for item in items)"
    )
    return Command([sys.executable, "-c", program, source.path], scratch("c"))


def rewritten(source):
    sp.rewrite(source.path, scratch("a"), {PATH: lambda record: record})
    return scratch("a")


def copied(source):
    sp.dump({"items": items(source)}, scratch("a"))
    return scratch("a")


def copied_with_ijson(source):
    with scratch("b").open("wb") as file:
        file.write(b'{"items":[')
        records = map(orjson.dumps, file_with_ijson(source))
        file.write(next(records))
        file.writelines(b"," + record for record in records)
        file.write(b"]}")
    return scratch("b")


def copied_with_orjson(source):
    scratch("c").write_bytes(orjson.dumps(orjson.loads(source.path.read_bytes())))
    return scratch("c")


def read_lines(path):
    """jq 1.6 writes 1.0 as 1, so all numbers are compared as floats."""
    return keeping_open(path, partial(map, partial(json.loads, parse_int=float)))


def read_document(path):
    return whole(path.read_bytes())


def repeated(function, source, calls):
    for _ in range(calls - 1):
        finish(function(source))
    return function(source)


class Interface(NamedTuple):
    ours: Callable[[Input], Any]
    peer: Callable[[Input], Any]
    """The fastest other way: ijson's C back end, or jq for the command line."""
    orjson: Callable[[Input], Any]
    answer: Callable[[Any], Any] | None = None


INTERFACES = {
    "items": Interface(items, file_with_ijson, file_with_orjson),
    "select": Interface(select, file_with_ijson, file_with_orjson),
    "aitems": Interface(aitems, async_with_ijson, last_with_orjson),
    # ijson's own push interface is slower than its `items`.
    "Parser": Interface(pushed, file_with_ijson, file_with_orjson),
    "ijson": Interface(ijson_interface, file_with_ijson, file_with_orjson),
    "gzip": Interface(gzipped, gzipped_with_ijson, gzipped_with_orjson),
    "http": Interface(http, http_with_ijson, http_with_orjson),
    "command": Interface(command, command_with_jq, command_with_orjson, read_lines),
    "dump": Interface(copied, copied_with_ijson, copied_with_orjson, read_document),
    "rewrite": Interface(rewritten, copied_with_ijson, copied_with_orjson, read_document),
}
