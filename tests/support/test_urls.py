import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamparse._support.urls import is_http_url, is_url, redact_url, source_name


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://user:secret@host/a?key=secret#secret", "https://host/a"),
        ("https://user:sec@ret@host:8443/a", "https://host:8443/a"),
        ("https://user:sec/ret@host/a?key=secret", "https://...@host/a"),
        ("https://user:123/secret@host/a", "https://...@host/a"),
        ("https://sec/ret@host/a", "https://...@host/a"),
        ("https://user:sec?ret@host/a", "https://..."),
        ("https://example.com/a?to=me@example.com&key=secret", "https://example.com/a"),
        ("https://example.com/npm/left@1.0/a.json", "https://example.com/npm/left@1.0/a.json"),
        ("http://[::1]:80/a?secret", "http://[::1]:80/a"),
        (" https://user:secret@host", " https://host"),
        ("user:secret@proxy:3128", "proxy:3128"),
        ("socks5://user:sec/ret@proxy", "socks5://...@proxy"),
        ("s3://bucket/me@example.com/#1.json", "s3://bucket/me@example.com/#1.json"),
        ("zip://a.json::sftp://user:secret@host/a.zip", "zip://a.json::sftp://host/a.zip"),
        ("simplecache::az://box/a?sig=secret", "simplecache::az://box/a"),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, shown):
    assert redact_url(url) == shown


@given(st.sampled_from(["https://", "ftp://"]), *[st.text("X1/?#@:.[%\n", max_size=8)] * 2)
def test_no_mark_in_a_password_or_query_lets_it_out(scheme, password, query):
    assert "X" not in redact_url(f"{scheme}user:X{password}X@host/a?key=X{query}X")


def test_urls_are_told_from_paths():
    urls = ["HTTPS://host", "s3://bucket/a", "simplecache::gs://bucket/a"]
    paths = ["a.json", "C://a.json", "./s3://a", '["http://host"]', Path("s3://a"), b"http://a"]
    assert [*filter(is_url, urls + paths)] == urls
    assert [*filter(is_http_url, urls + paths)] == urls[:1]


def test_a_source_is_named_safely():
    assert source_name("a:b@c?.json") == "a:b@c?.json"
    assert source_name("https://user:secret@host/a") == "https://host/a"
    assert source_name(Path("https://user:secret@host/a")) == "https:/host/a"
    assert source_name(io.BytesIO()) == source_name(b"[1]") == "the input"
    with open(__file__) as file:
        assert source_name(file) == __file__
