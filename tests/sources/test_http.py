import gzip
import json
import socket
import threading
import traceback
import urllib.request
import zlib
from types import SimpleNamespace

import httpx
import pytest
import requests

import streamparse as sp
from streamparse._sources import http
from tests.servers.loopback import Resource, serve

NUMBERS = list(range(30_000))
BODY = json.dumps(NUMBERS).encode()
LONG_AGO = "Mon, 01 Jan 2024 00:00:00 GMT"


@pytest.fixture
def server():
    with serve() as server:
        yield server


@pytest.fixture
def at(server):
    def put(route):
        server.routes["/a"] = route
        return server.url("/a")

    return put


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(http, "time", SimpleNamespace(sleep=pauses.append))
    return pauses


def in_turn(*routes):
    waiting = list(routes)
    return lambda handler: waiting.pop(0)(handler)


OPENERS = {
    "url": lambda url: url,
    "requests": lambda url: requests.get(url, stream=True),
    "requests, read": requests.get,
    "raw": lambda url: requests.get(url, stream=True).raw,
    "urllib": urllib.request.urlopen,
    "httpx": httpx.get,
}


@pytest.mark.parametrize("opener", OPENERS)
@pytest.mark.parametrize(
    "resource",
    [
        Resource(BODY),
        Resource(gzip.compress(BODY), {"Content-Type": "application/gzip"}),
        Resource(gzip.compress(BODY), {"Content-Encoding": "gzip"}),
        Resource(gzip.compress(gzip.compress(BODY)), {"Content-Encoding": "gzip"}),
        lambda handler: handler.stream([BODY[:5], BODY[5:]]),
    ],
    ids=["plain", "gzip file", "gzip encoding", "both", "chunked"],
)
def test_bodies(resource, opener, at):
    assert list(sp.items(OPENERS[opener](at(resource)), "$[*]")) == NUMBERS


def test_deflate_encoding(at):
    url = at(Resource(zlib.compress(BODY), {"Content-Encoding": "deflate"}))
    assert b"".join(sp.chunks(url)) == BODY


@pytest.mark.parametrize("opener", ["url", "requests", "requests, read"])
def test_an_error_status_is_never_data(opener, server):
    with pytest.raises(requests.HTTPError, match=r"/missing: HTTP 404 Not Found$") as caught:
        list(sp.chunks(OPENERS[opener](server.url("/missing"))))
    assert caught.value.response.status_code == 404
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("opener", "error"),
    [
        ("url", sp.SourceError),
        ("requests", requests.ConnectionError),
        ("urllib", sp.TruncatedError),
    ],
)
def test_a_short_body_that_ends_between_records_is_an_error(opener, error, at):
    url = at(lambda handler: handler.reply(200, b"1\n2\n", {"Content-Length": 10}))
    seen = []
    with pytest.raises(error):
        seen.extend(sp.items(OPENERS[opener](url), "$", multiple=True))
    assert seen == [1, 2]


@pytest.mark.parametrize("opener", ["url", "requests"])
@pytest.mark.parametrize(
    ("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)]
)
def test_a_cut_encoding_in_a_whole_body_is_an_error(encoding, compress, opener, at):
    url = at(Resource(compress(b"1\n2\n")[:-4], {"Content-Encoding": encoding}))
    with pytest.raises(sp.TruncatedError):
        list(sp.chunks(OPENERS[opener](url)))


@pytest.mark.parametrize("opener", ["url", "requests"])
def test_bytes_are_delivered_before_the_body_ends(opener, at):
    received = threading.Event()

    def slow(handler):
        handler.reply(200, b"1\n", {"Content-Length": 4})
        if received.wait(10):
            handler.wfile.write(b"2\n")

    chunks = sp.chunks(OPENERS[opener](at(slow)))
    assert next(chunks) == b"1\n"
    received.set()
    assert list(chunks) == [b"2\n"]


def test_stopping_early_hangs_up(at):
    hung_up = threading.Event()

    def endless(handler):
        try:
            handler.stream(iter(lambda: b" " * 1000, None))
        finally:
            hung_up.set()

    chunks = sp.chunks(at(endless))
    next(chunks)
    chunks.close()
    assert hung_up.wait(10)


def test_stopping_early_leaves_the_callers_response_open(at):
    with requests.get(at(BODY), stream=True) as response:
        chunks = sp.chunks(response)
        head = next(chunks)
        chunks.close()
        assert head + response.raw.read() == BODY


@pytest.mark.parametrize(
    "resource",
    [
        lambda: Resource(BODY, cuts=[1000, 0, 70_001]),
        lambda: Resource(BODY, cuts=[7] * 20),
        lambda: Resource(BODY, {"ETag": None, "Last-Modified": LONG_AGO}, cuts=[1000]),
        lambda: Resource(gzip.compress(BODY), cuts=[1, 1000, 1000]),
        lambda: Resource(gzip.compress(BODY), {"Content-Encoding": "gzip"}, cuts=[1000]),
    ],
    ids=["three cuts", "more cuts than retries", "by date", "gzip file", "gzip encoding"],
)
def test_a_dropped_download_resumes_with_no_item_lost_or_repeated(resource, at, server):
    assert list(sp.items(at(resource()), "$[*]")) == NUMBERS
    assert {"Range", "If-Range"} <= server.requests[-1].headers.keys()


def partial_content(span, body):
    return lambda handler: handler.reply(206, body, {"ETag": '"1"', "Content-Range": span})


def test_a_range_that_is_shorter_than_asked_is_followed_by_another(at):
    url = at(
        in_turn(
            Resource(b"0123456789", {"ETag": '"1"'}, cuts=[4]),
            partial_content("bytes 4-5/10", b"45"),
            partial_content("bytes 6-9/10", b"6789"),
        )
    )
    assert b"".join(sp.chunks(url)) == b"0123456789"


@pytest.mark.parametrize(
    ("first", "then", "reason"),
    [
        ({"ETag": '"1"'}, Resource(b"abcdefghij"), "has changed"),
        ({"ETag": '"0"'}, partial_content("bytes 4-9/10", b"efghij"), "has changed"),
        ({"ETag": '"1"'}, partial_content("bytes 4-8/9", b"efghi"), "has changed"),
        ({"ETag": '"1"'}, partial_content("bytes 3-9/10", b"3456789"), "does not send the range"),
        ({}, Resource(b"0123456789", ranges=False), "does not send the range"),
        ({"ETag": 'W/"1"'}, None, "no strong validator"),
        ({"ETag": None}, None, "no strong validator"),
    ],
)
def test_never_a_splice(first, then, reason, at):
    seen = []
    with pytest.raises(sp.SourceError, match=f"broke off at byte 4 and cannot resume: .*{reason}"):
        seen.extend(sp.chunks(at(in_turn(Resource(b"0123456789", first, cuts=[4]), then))))
    assert b"".join(seen) == b"0123"


def test_retries_back_off_and_then_give_up(at, server, pauses):
    with pytest.raises(requests.HTTPError, match="503"):
        list(sp.chunks(at(Resource(BODY, statuses=[500, 429, 502, 503])), retries=3))
    assert len(server.requests) == 4
    assert pauses[0] <= 0.25 <= pauses[1] <= 0.5 <= pauses[2] <= 1


def test_retry_after_is_honoured(at, pauses):
    assert b"".join(sp.chunks(at(Resource(BODY, {"Retry-After": 7}, statuses=[503])))) == BODY
    assert len(pauses) == 1 and 7 <= pauses[0] < 8


def test_a_retry_after_of_hours_is_reported_at_once(at, pauses):
    with pytest.raises(requests.HTTPError, match="429"):
        list(sp.chunks(at(Resource(BODY, {"Retry-After": 7200}, statuses=[429]))))
    assert pauses == []


def test_a_silent_server_times_out(at):
    done = threading.Event()
    with pytest.raises(requests.Timeout):
        list(sp.chunks(at(lambda handler: done.wait(10)), timeout=0.05, retries=1))
    done.set()


def test_the_callers_session_is_used(at, server):
    with requests.Session() as session:
        session.headers["Authorization"] = "Bearer token"
        assert list(sp.items(at(Resource(BODY, cuts=[9])), "$[*]", session=session)) == NUMBERS
    assert [each.headers["Authorization"] for each in server.requests] == ["Bearer token"] * 2


@pytest.fixture
def refusing_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


@pytest.mark.parametrize("fault", ["status", "cut", "refused", "bad port"])
def test_credentials_appear_in_no_message(fault, at, server, refusing_port):
    at(Resource(BODY, {"ETag": None}, statuses=[403] * (fault == "status"), cuts=[5]))
    port = {"refused": refusing_port, "bad port": "x"}.get(fault, server.server_port)
    url = f"http://user:hunter2@127.0.0.1:{port}/a?signature=hunter2"
    with pytest.raises((OSError, sp.Error), match=f"http://127.0.0.1:{port}/a") as caught:
        list(sp.chunks(url))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_range_need_not_repeat_the_date_or_the_encoding_or_know_the_size(at):
    body, dated = gzip.compress(BODY), {"ETag": None, "Last-Modified": LONG_AGO}
    span = {"Content-Range": f"bytes 9-{len(body) - 1}/*"}
    first = Resource(body, dated | {"Content-Encoding": "gzip"}, cuts=[9])
    url = at(in_turn(first, lambda handler: handler.reply(206, body[9:], span)))
    assert b"".join(sp.chunks(url)) == BODY


def unfinished(body):
    return lambda handler: handler.stream([body], {"ETag": '"1"'}, finish=False)


def past_the_end(size):
    return lambda handler: handler.reply(416, b"", {"Content-Range": size and f"bytes */{size}"})


@pytest.mark.parametrize(
    "answers",
    [
        [unfinished(b"0123"), past_the_end(4)],
        [unfinished(b"0123"), past_the_end(None)],
        [unfinished(b"0123"), Resource(b"0123", {"ETag": '"1"'}, ranges=False)],
        [
            unfinished(b"01"),
            partial_content("bytes 2-2/*", b"2"),
            partial_content("bytes 3-3/*", b"3"),
            past_the_end(4),
        ],
    ],
)
def test_a_cut_after_the_last_byte_is_the_end(answers, at, server):
    assert b"".join(sp.chunks(at(in_turn(*answers)))) == b"0123"
    assert len(server.requests) == len(answers)


def test_a_resource_that_has_shrunk_is_not_taken_for_complete(at):
    with pytest.raises(sp.SourceError, match="has changed"):
        list(sp.chunks(at(in_turn(unfinished(b"0123"), past_the_end(2)))))


def test_a_deflated_download_resumes(at):
    url = at(Resource(zlib.compress(BODY), {"Content-Encoding": "deflate"}, cuts=[1, 1000]))
    assert b"".join(sp.chunks(url)) == BODY
