"""examples/fastapi_stream.py, under a real uvicorn on loopback."""

import gzip
import socket
import threading

import pytest
import requests
import uvicorn

import streamparse as sp
from examples.fastapi_stream import app


@pytest.fixture(scope="module")
def url():
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        yield f"http://127.0.0.1:{listening.getsockname()[1]}/orders"
        server.should_exit = True
        thread.join()


def test_a_large_body_goes_out_and_in_and_out_again(url):
    orders = sp.chunks(f"{url}?count=200000")  # 11 MB: more than the sockets can buffer.
    with requests.post(f"{url}/over?least=1", data=orders, stream=True, timeout=60) as answer:
        assert list(sp.items(answer, "$.orders[*].id")) == [n for n in range(200_000) if n % 200]


def test_a_compressed_body_and_a_bad_one(url):
    body = gzip.compress(b'{"orders": [{"id": 1, "total": 5, "customer": "a"}]}')
    assert len(requests.post(f"{url}/over?least=1", data=body).json()["orders"]) == 1
    refusal = requests.post(f"{url}/over?least=1", data=body[:-4])
    assert refusal.status_code == 422 and "cut short" in refusal.text


def test_others_are_served_while_an_endless_answer_streams(url):
    with requests.get(f"{url}?count={10**12}", stream=True) as endless:
        chunks, done = sp.chunks(endless), threading.Event()
        draining = threading.Thread(target=lambda: any(done.is_set() for _ in chunks))
        draining.start()
        try:
            assert requests.get(f"{url}?count=0", timeout=30).json() == {"orders": []}
        finally:
            done.set()
            draining.join()
