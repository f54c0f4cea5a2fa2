from types import SimpleNamespace

import pytest

from streamparse._sources import http
from tests.servers.price_list import price_list


@pytest.fixture(autouse=True)
def mirror(monkeypatch, tmp_path):
    """Every test here has its own Price List and cache, so none can reach AWS or the user's."""
    with price_list() as mirror:
        monkeypatch.setenv("STREAMPARSE_AWS_ENDPOINT", mirror.url)
        monkeypatch.setenv("STREAMPARSE_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.delenv("AWS_REGION", raising=False)
        monkeypatch.delenv("AWS_DEFAULT_REGION", raising=False)
        monkeypatch.setattr(http, "time", SimpleNamespace(sleep=lambda seconds: None))
        yield mirror


@pytest.fixture
def real(corpus):
    """The real Price List file whose name starts so."""

    def find(start):
        (path,) = (corpus / "aws").glob(f"{start}*.json")
        return path

    return find
