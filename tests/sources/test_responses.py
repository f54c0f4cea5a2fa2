import asyncio
import gzip

import aiohttp
import httpx
import pytest

import streamparse as sp
from tests.servers.loopback import Resource, serve


async def with_httpx(url):
    with httpx.stream("GET", url) as response:
        return list(sp.chunks(response))


async def with_async_httpx(url):
    async with httpx.AsyncClient() as client, client.stream("GET", url) as response:
        return [chunk async for chunk in sp.achunks(response)]


async def with_aiohttp(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return [chunk async for chunk in sp.achunks(response)]


@pytest.mark.parametrize("status", [300, 403])
@pytest.mark.parametrize("read", [with_httpx, with_async_httpx, with_aiohttp])
def test_an_error_status_shows_no_credentials(read, status):
    with serve({"/a": lambda handler: handler.reply(status)}) as server:
        url = server.url("/a?signature=secret").replace("://", "://user:secret@")
        with pytest.raises((httpx.HTTPStatusError, aiohttp.ClientResponseError)) as caught:
            asyncio.run(read(url))
    assert str(status) in str(caught.value)
    assert "secret" not in str(caught.value) + repr(caught.value)


def test_a_gzip_body_from_httpx_is_checked_to_its_end():
    lines = b"1\n" * 1000
    whole, headers = gzip.compress(lines), {"Content-Encoding": "gzip"}
    routes = {"/whole": whole, "/cut": whole[:-8]}
    with serve({path: Resource(body, headers=headers) for path, body in routes.items()}) as server:
        assert b"".join(asyncio.run(with_httpx(server.url("/whole")))) == lines
        assert b"".join(sp.chunks(httpx.get(server.url("/whole")))) == lines
        with pytest.raises(sp.TruncatedError):
            asyncio.run(with_httpx(server.url("/cut")))
