import asyncio
import gzip
import io
import json
import tracemalloc
import zlib
from contextlib import asynccontextmanager

import aiohttp
import httpx
import pytest

import streamparse as sp
from tests.servers.loopback import Resource, serve
from tests.sources.test_compression import FORMATS

NUMBERS = list(range(50_000))
BODY = json.dumps(NUMBERS).encode()  # one line, longer than a stream reader allows


async def pieces(*pieces):
    for piece in pieces:
        yield piece


def read(source):
    async def run():
        return [chunk async for chunk in sp.achunks(source)]

    return asyncio.run(run())


@asynccontextmanager
async def opened(way, url):
    if way.startswith("aiohttp"):
        async with aiohttp.ClientSession() as session, session.get(url) as response:
            yield response if way == "aiohttp" else response.content
    else:
        async with httpx.AsyncClient() as client, client.stream("GET", url) as response:
            yield response if way == "httpx" else response.aiter_bytes()


def fetch(way, resource):
    async def run(url):
        async with opened(way, url) as source:
            return [item async for item in sp.aitems(source, "$[*]")]

    with serve({"/a": resource}) as server:
        return asyncio.run(run(server.url("/a")))


@pytest.mark.parametrize("way", ["aiohttp", "aiohttp content", "httpx", "httpx bytes"])
def test_real_clients(way):
    assert fetch(way, BODY) == NUMBERS
    assert fetch(way, Resource(gzip.compress(BODY), {"Content-Encoding": "gzip"})) == NUMBERS
    with pytest.raises((aiohttp.ClientPayloadError, httpx.RemoteProtocolError)):
        fetch(way, Resource(b"[1]\n\n", cuts=[4]))


@pytest.mark.parametrize("way", ["aiohttp", "httpx"])
def test_an_error_status_is_never_data(way):
    with pytest.raises((aiohttp.ClientResponseError, httpx.HTTPStatusError)):
        fetch(way, Resource(BODY, statuses=[500]))


def test_empty_text_and_large_pieces():
    chunks = read(pieces(b"", "é", "", BODY))
    assert b"".join(chunks) == "é".encode() + BODY
    assert all(0 < len(chunk) <= 120 * 1024 for chunk in chunks)


def test_stopping_early_leaves_the_source_running():
    async def run():
        source = pieces(b"1", b"2")
        chunks = sp.achunks(source)
        await anext(chunks)
        await chunks.aclose()
        return [piece async for piece in source]

    assert asyncio.run(run()) == [b"2"]


@pytest.mark.parametrize("name", FORMATS)
def test_compressed_data_is_expanded_however_it_is_split(name):
    archive = FORMATS[name](BODY)
    assert b"".join(read(pieces(*(archive[n : n + 1] for n in range(30)), archive[30:]))) == BODY
    with pytest.raises((sp.TruncatedError, sp.SourceError), match="cut short"):
        read(pieces(archive[:-9]))


def test_a_huge_expansion_takes_little_memory_and_lets_other_tasks_run():
    bomb, turns = gzip.compress(b" " * (30 << 20)), []

    async def count_turns():
        while True:
            turns.append(await asyncio.sleep(0))

    async def run():
        other = asyncio.create_task(count_turns())
        size = sum([len(chunk) async for chunk in sp.achunks(pieces(bomb))])
        other.cancel()
        return size

    read(pieces(gzip.compress(b"the imports")))
    tracemalloc.start()
    try:
        assert asyncio.run(run()) == 30 << 20
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()
    assert len(turns) > 200


def test_live_gzip_is_delivered_as_it_arrives():
    async def events():
        compressor = zlib.compressobj(wbits=31)
        yield compressor.compress(b"1\n") + compressor.flush(zlib.Z_SYNC_FLUSH)
        raise AssertionError("more was asked for")

    async def run():
        return await anext(sp.achunks(events()))

    assert asyncio.run(run()) == b"1\n"


@pytest.mark.parametrize("source", ["a.json", b"[1]", io.BytesIO(b"[1]")])
def test_a_blocking_source_is_sent_to_the_blocking_functions(source):
    with pytest.raises(TypeError, match="read it with items or select"):
        read(source)


def test_an_async_source_is_sent_to_the_async_functions():
    class File:
        async def read(self, size):
            return b""

    for source in (File(), pieces()):
        with pytest.raises(TypeError, match="read it with aitems or aselect"):
            list(sp.chunks(source))
