"""Every client, against every way in which a body can be less than it seems."""

import asyncio
import gzip
import threading
import urllib.error
import urllib.request
import zlib
from contextlib import nullcontext

import aiohttp
import brotli
import httpx
import pytest
import requests
import urllib3

import streamparse as sp
from streamparse._sources import read_async
from streamparse._support.archives import zstd_module
from tests.servers.loopback import serve

LINES = b"".join(b'{"n":%d}\n' % n for n in range(2000))
TLS = httpx.create_ssl_context()  # httpx would load the system's certificates for each client.


def read(source):
    return b"".join(sp.chunks(source))


async def aread(source):
    """The bytes that `aitems` gets for one document."""
    return b"".join([chunk async for chunk in read_async(source, is_one_document=True)])


def with_httpx(url, headers=None):
    with httpx.stream("GET", url, headers=headers, verify=TLS) as response:
        return read(response)


async def with_async_httpx(url, headers=None, first=None):
    async with httpx.AsyncClient(verify=TLS, headers=headers) as client:  # noqa: SIM117
        async with client.stream("GET", url) as response:
            if first:
                await first(response)
            return await aread(response)


async def with_aiohttp(url, headers=None, first=None, **options):
    async with aiohttp.ClientSession(**options) as session:  # noqa: SIM117
        async with session.get(url, headers=headers) as response:
            if first:
                await first(response)
            return await aread(response)


def in_a_loop(fetch, **options):
    return lambda *arguments: asyncio.run(fetch(*arguments, **options))


def with_urllib3(url, **options):
    return urllib3.PoolManager(retries=False).request("GET", url, **options)


def with_urllib(url):
    with urllib.request.urlopen(url) as response:
        return read(response)


AS_SENT = {
    "url": read,
    "requests": lambda url, headers=None: read(requests.get(url, headers=headers, stream=True)),
    "urllib3": lambda url: read(with_urllib3(url, preload_content=False)),
    "urllib": with_urllib,
    "httpx": with_httpx,
    "async httpx": in_a_loop(with_async_httpx),
    "aiohttp, undecoded": in_a_loop(with_aiohttp, auto_decompress=False),
}
ALREADY_READ = {
    "requests, read": lambda url: read(requests.get(url)),
    "urllib3, read": lambda url: read(with_urllib3(url)),
    "httpx, read": lambda url: read(httpx.get(url, verify=TLS)),
    "async httpx, read": in_a_loop(with_async_httpx, first=lambda response: response.aread()),
}
CHECKED = AS_SENT | ALREADY_READ
CLIENTS = CHECKED | {
    "aiohttp": in_a_loop(with_aiohttp),
    "aiohttp, read": in_a_loop(with_aiohttp, first=lambda response: response.read()),
}
ENCODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd_module().compress,
}


@pytest.fixture(scope="module")
def server():
    with serve() as server:
        yield server


@pytest.fixture
def answering(server):
    def put(body, headers=None, status=200):
        server.routes["/a"] = lambda handler: handler.reply(status, body, headers)
        return server.url("/a")

    return put


@pytest.mark.parametrize("client", CLIENTS)
def test_a_whole_body_in_each_encoding(client, answering):
    bodies = [(name, compress(LINES)) for name, compress in ENCODINGS.items()]
    bodies += [("deflate", zlib.compress(LINES, wbits=-15)), ("UTF-8", LINES), ("", LINES)]
    if client not in ("requests, read", "urllib3, read"):  # They raise before we see the body.
        bodies += [
            (name, gzip.compress(LINES)) for name in ("gzip,aws-chunked", "aws-chunked,gzip")
        ]
    for name, body in bodies:
        assert CLIENTS[client](answering(body, {"Content-Encoding": name})) == LINES, name
    assert CLIENTS[client](answering(b"")) == b""


@pytest.mark.parametrize("client", AS_SENT)
def test_two_encodings(client, answering):
    url = answering(gzip.compress(zlib.compress(LINES)), {"Content-Encoding": "deflate, gzip"})
    assert AS_SENT[client](url) == LINES


def cut_between_lines(encoding):
    if encoding == "br":
        compressor = brotli.Compressor(quality=1)
        return compressor.process(LINES) + compressor.flush()
    if encoding == "zstd":
        return zstd_module().ZstdCompressor().compress(LINES, mode=1)
    compressor = zlib.compressobj(wbits=31 if encoding == "gzip" else 15)
    return compressor.compress(LINES) + compressor.flush(zlib.Z_SYNC_FLUSH)


@pytest.mark.parametrize("client", CHECKED)
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_encoding_that_is_cut_between_lines_is_an_error(encoding, client, answering):
    url = answering(cut_between_lines(encoding), {"Content-Encoding": encoding})
    # Those that read the body first notice a cut in zstd themselves.
    own = (requests.RequestException, urllib3.exceptions.DecodeError, httpx.DecodingError)
    own *= encoding == "zstd" and client in ALREADY_READ
    with pytest.raises((sp.TruncatedError, *own)):
        CHECKED[client](url)


@pytest.mark.parametrize("client", CHECKED)
def test_a_cut_before_the_first_line_is_an_error(client, answering):
    with pytest.raises(sp.TruncatedError):
        CHECKED[client](answering(gzip.compress(LINES)[:12], {"Content-Encoding": "gzip"}))


@pytest.mark.parametrize("is_whole", [True, False])
@pytest.mark.parametrize("encoding", ["gzip", "br", "zstd"])
def test_aiohttps_own_decoding_is_checked(encoding, is_whole, server):
    body = ENCODINGS[encoding](LINES) if is_whole else cut_between_lines(encoding)
    has_headers = threading.Event()

    def answer(handler):
        handler.start(200, {"Content-Encoding": encoding, "Content-Length": len(body)})
        has_headers.wait(10)
        handler.wfile.write(body)

    async def go_on(response):
        asyncio.get_running_loop().call_soon(has_headers.set)

    server.routes["/a"] = answer
    with nullcontext() if is_whole else pytest.raises(sp.TruncatedError):
        assert asyncio.run(with_aiohttp(server.url("/a"), first=go_on)) == LINES


async def after_it_has_arrived(url, reading, **options):
    async with aiohttp.ClientSession(**options) as session, session.get(url) as response:
        await response.content.wait_eof()
        return [each async for each in reading(response)]


async def lines_once_read(response):
    await response.read()
    async for line in sp.aitems(response, "$", multiple=True):
        yield line


def lines(response):
    return sp.aitems(response, "$", multiple=True)


@pytest.mark.parametrize("encoding", ["gzip", "br", "zstd"])
@pytest.mark.parametrize(
    "reading", [lines, lines_once_read, sp.achunks, lambda response: lines(response.content)]
)
def test_lines_that_aiohttp_decoded_unchecked_are_refused(reading, encoding, answering):
    url = answering(cut_between_lines(encoding), {"Content-Encoding": encoding})
    with pytest.raises(sp.TruncatedError, match="auto_decompress=False"):
        asyncio.run(after_it_has_arrived(url, reading))


def test_what_can_be_checked_is_read_from_aiohttp(answering):
    def count(body, encoding, reading=lines, **options):
        url = answering(body, {"Content-Encoding": encoding})
        return len(asyncio.run(after_it_has_arrived(url, reading, **options)))

    assert count(gzip.compress(b"[1,2]"), "gzip", lambda body: sp.aitems(body, "$[*]")) == 2
    assert count(gzip.compress(LINES), "gzip", auto_decompress=False) == 2000
    for level in (1, 6, 9):
        assert count(gzip.compress(LINES, level), "gzip") == 2000
    assert count(gzip.compress(gzip.compress(LINES)), "gzip") == 2000
    assert count(zlib.compress(LINES), "deflate") == 2000
    assert count(LINES, "identity") == 2000
    assert count(b"", "gzip") == 0


@pytest.mark.parametrize("client", CLIENTS)
def test_an_encoding_that_cannot_be_undone_is_named(client, answering):
    with pytest.raises(sp.SourceError, match="Content-Encoding: snappy, which cannot be undone"):
        CLIENTS[client](answering(b"\xff\x06\x00\x00sNaPpY", {"Content-Encoding": "snappy"}))


@pytest.mark.parametrize("status", [300, 404])
@pytest.mark.parametrize("client", CLIENTS)
def test_an_error_status_is_never_data_and_shows_no_credentials(client, status, answering):
    url = answering(b"[1]", status=status) + "?signature=secret"
    if "urllib" not in client:
        url = url.replace("://", "://user:secret@")
    with pytest.raises((OSError, httpx.HTTPStatusError, aiohttp.ClientResponseError)) as caught:
        CLIENTS[client](url)
    assert str(status) in str(caught.value)
    assert "secret" not in str(caught.value) + repr(caught.value)


def test_urllibs_error_is_a_response_too(answering):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(answering(b"[1]", status=404))
    with refusal.value, pytest.raises(urllib.error.HTTPError):
        read(refusal.value)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_part_that_was_not_asked_for_is_an_error(client, answering):
    for span in ("bytes 0-1/4", "bytes 2-3/4", "bytes 0-1/*", None):
        with pytest.raises(sp.SourceError, match="only a part"):
            CLIENTS[client](answering(b"1\n", {"Content-Range": span}, 206))
    assert CLIENTS[client](answering(b"1\n", {"Content-Range": "bytes 0-1/2"}, 206)) == b"1\n"


@pytest.mark.parametrize("client", ["requests", "httpx", "async httpx", "aiohttp"])
def test_a_part_that_was_asked_for_is_read(client, answering):
    url = answering(b"2\n", {"Content-Range": "bytes 2-3/4"}, 206)
    assert CLIENTS[client](url, {"Range": "bytes=2-"}) == b"2\n"


def twice(response):
    read(response)
    return read(response)


@pytest.mark.parametrize(
    "fetch",
    [
        lambda url: twice(requests.get(url, stream=True)),
        lambda url: twice(with_urllib3(url, preload_content=False)),
        lambda url: twice(urllib.request.urlopen(url)),
        in_a_loop(with_async_httpx, first=aread),
        in_a_loop(with_aiohttp, first=aread),
    ],
    ids=["requests", "urllib3", "urllib", "httpx", "aiohttp"],
)
def test_a_body_that_is_used_up_is_not_empty(fetch, answering):
    with pytest.raises(sp.SourceError, match="already been read"):
        fetch(answering(LINES))


def test_a_body_goes_on_from_where_the_caller_left_it(answering):
    url = answering(gzip.compress(b"#" + LINES), {"Content-Encoding": "gzip"})
    response = with_urllib3(url, preload_content=False)
    assert (response.read(1), read(response)) == (b"#", LINES)


def test_aiohttps_stream_that_is_used_up_is_not_empty(answering):
    async def read_its_stream_again(response):
        await response.read()
        await aread(response.content)

    with pytest.raises(sp.SourceError, match="already been read"):
        asyncio.run(with_aiohttp(answering(LINES), first=read_its_stream_again))


def test_aiohttps_response_is_told_to_be_awaited(answering):
    with pytest.raises(TypeError, match="read it with aitems"):
        asyncio.run(with_aiohttp(answering(LINES), first=read))
