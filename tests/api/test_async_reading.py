import asyncio
import threading
from contextlib import asynccontextmanager
from decimal import Decimal

import aiohttp
import httpx
import pytest

import streamparse as sp
from tests.servers.loopback import serve

LIST = b'{"next": "p2", "rows": [{"id": 1}, {"id": 2.50}], "by": {"x": 1}}'


@asynccontextmanager
async def with_aiohttp(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        yield response


@asynccontextmanager
async def with_httpx(url):
    async with httpx.AsyncClient(trust_env=False) as client, client.stream("GET", url) as response:
        yield response


@pytest.fixture(params=[with_aiohttp, with_httpx])
def fetch(request):
    """Runs `read(response)` on the answer of a real server, which has this one route."""

    def run(route, read):
        async def main(url):
            async with asyncio.timeout(20), request.param(url) as response:
                return await read(response)

        with serve({"/": route}) as server:
            return asyncio.run(main(server.url("/")))

    return run


async def collect(results, found=None):
    found = [] if found is None else found
    async for value in results:
        found.append(value)
    return found


async def source_of(*chunks):
    for chunk in chunks:
        yield chunk


def test_each_function_reads_a_response(fetch):
    ids = fetch(LIST, lambda r: collect(sp.aitems(r, "$.rows[*].id", parse_float=Decimal)))
    assert repr(ids) == "[1, Decimal('2.50')]"
    assert fetch(LIST, lambda r: collect(sp.akvitems(r, "$.by"))) == [("x", 1)]
    matches = fetch(LIST, lambda r: collect(sp.aselect(r, {"next": ("$.next", str)})))
    assert matches == [sp.Match("next", ("next",), "p2")]
    assert fetch(LIST, lambda r: sp.afirst(r, "$.rows[*]")) == {"id": 1}
    assert fetch(LIST, lambda r: sp.afirst(r, "$.last", default=None)) is None


def test_a_long_body_arrives_whole(fetch):
    body = str(list(range(200_000))).encode()
    assert fetch(body, lambda r: collect(sp.aitems(r, "$[*]"))) == list(range(200_000))


def test_an_item_comes_while_the_server_still_waits(fetch):
    was_seen = threading.Event()

    def body():
        yield b'[{"id": 1}'
        yield b", 2]" if was_seen.wait(10) else b"]"

    async def read(response):
        results = sp.aitems(response, "$[*]")
        first = await anext(results)
        was_seen.set()
        return [first, *await collect(results)]

    assert fetch(lambda handler: handler.stream(body()), read) == [{"id": 1}, 2]


def test_a_connection_that_drops_between_lines_is_an_error(fetch):
    with pytest.raises((aiohttp.ClientPayloadError, httpx.RemoteProtocolError)):
        fetch(
            lambda handler: handler.stream([b"1\n2\n"], finish=False),
            lambda response: collect(sp.aitems(response, "$", multiple=True)),
        )


def test_an_error_status_is_not_parsed(fetch):
    with pytest.raises((aiohttp.ClientResponseError, httpx.HTTPStatusError)):
        fetch(lambda handler: handler.reply(500, b"[1]"), lambda r: sp.afirst(r, "$[*]"))


def test_cut_input_raises_after_the_items():
    found = []
    with pytest.raises(sp.TruncatedError):
        asyncio.run(collect(sp.aitems(source_of(b"[1,", b"", "2,3"), "$[*]"), found))
    assert found == [1, 2]


def test_afirst_raises_if_there_is_nothing():
    with pytest.raises(sp.PathNotFound, match="selects nothing"):
        asyncio.run(sp.afirst(source_of(b"[]"), "$[*]"))


def test_stopping_early_leaves_the_rest_of_the_source_to_the_caller():
    async def main():
        source = source_of(b'{"a":[1,2,', b"3],", b"rest")
        assert await collect(sp.aitems(source, "$.a[*]", stop_early=True)) == [1, 2, 3]
        assert await anext(source) == b"rest"
        source = source_of(b"[1,2,", b"rest")
        async with sp.aitems(source, "$[*]") as results:
            assert await anext(results) == 1
        assert (await collect(results), await anext(source)) == ([], b"rest")

    asyncio.run(main())


def test_batches_and_on_error():
    errors = []
    results = sp.aitems(source_of(b"1\nx\n", b"2\n"), "$", multiple=True, on_error=errors.append)
    assert asyncio.run(collect(results.batches())) == [[1], [2]]
    assert [error.data for error in errors] == [b"x"]


def test_batches_go_on_from_the_items_that_were_taken():
    async def main():
        results = sp.aitems(source_of(b"[1,2,3,4]"), "$[*]")
        return await anext(results), await collect(results.batches()), await collect(results)

    assert asyncio.run(main()) == (1, [[2, 3, 4]], [])
