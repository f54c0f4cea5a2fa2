"""fsspec's file systems that need no server."""

import gzip
import sys
import traceback
import zipfile
from pathlib import Path

import fsspec
import pytest

import streamparse as sp
from tests.sources.archives import zip_of


@pytest.fixture
def memory():
    memory = fsspec.filesystem("memory")
    memory.pipe("/stores/old.json", b'"old"')
    yield memory
    memory.rm("/stores", recursive=True)


def test_a_url_is_replaced_whole_or_not_at_all(memory):
    url = "memory://stores/old.json"
    with pytest.raises(sp.EncodeError):
        sp.dump(["x" * 100_000, object()], url)
    assert sp.first(url, "$") == "old"
    sp.dump(sp.items(url, "$"), url)
    assert sp.first(url, "$") == ["old"]
    assert memory.find("/stores") == ["/stores/old.json"]


def test_a_url_that_is_made_from_itself_stays_compressed(memory):
    memory.pipe(url := "memory://stores/data", gzip.compress(b"1"))
    with sp.open_target(url, made_from=url) as file:
        file.write(b"2")
    assert gzip.decompress(memory.cat(url)) == b"2"


def test_a_url_cannot_be_private(memory):
    with pytest.raises(ValueError, match="only a local file"):  # noqa: SIM117
        with sp.open_target("memory://stores/new", private=True):
            pass


def test_a_file_url_is_a_path(tmp_path):
    (path := tmp_path / "a.json").touch(0o600)
    sp.dump([1], f"file://{path}")
    assert path.stat().st_mode & 0o777 == 0o600
    assert [sp.first(file, "$") for file in sp.files(f"file://{tmp_path}/*.json")] == [[1]]


def test_a_pattern_in_a_chain_of_file_systems(memory):
    memory.pipe("/stores/a.zip", zip_of({"d/b.json": b"2", "d/a.json": b"1"}))
    found = sp.files("zip://d/*.json::memory://stores/a.zip")
    assert [(file.name, sp.first(file, "$")) for file in found] == [
        ("zip://d/a.json::memory://stores/a.zip", 1),
        ("zip://d/b.json::memory://stores/a.zip", 2),
    ]


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec.core", None)
    with pytest.raises(sp.MissingExtra, match=r"\[fsspec\]"):
        sp.first("memory://a", "$")


@pytest.mark.parametrize("url", ["ftp://user:secret/secret@host/a", Path("x3://user:secret@host")])
def test_a_malformed_url_does_not_show_its_password(url):
    for use in (lambda: sp.first(url, "$"), lambda: sp.dump(1, url)):
        with pytest.raises((sp.SourceError, OSError, ValueError)) as caught:
            use()
        assert "secret" not in "".join(traceback.format_exception(caught.value))


def test_a_url_may_lead_into_a_zip_archive(tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "export.zip", "w") as writing:
        writing.writestr("a.json", "[1]")
        writing.writestr("b.json", "[2]")
    assert list(sp.items(f"zip://a.json::{archive}", "$[*]")) == [1]
    assert list(sp.items(sp.files(f"zip://*.json::{archive}"), "$[*]")) == [1, 2]


def test_a_pattern_is_told_to_use_files(memory):
    with pytest.raises(FileNotFoundError) as caught:
        sp.first("memory://stores/*.json", "$")
    assert "sp.files(pattern)" in caught.value.__notes__[0]
