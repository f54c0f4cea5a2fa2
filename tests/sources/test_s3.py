"""s3fs, against moto on loopback."""

import gc
import gzip
import pickle
import tempfile

import pytest
import s3fs

import streamparse as sp
from streamparse._sources import opening
from streamparse._writer import uploads
from tests.servers.s3 import serve_s3
from tests.sources.archives import tar_of, zip_of

MIB = 2**20


@pytest.fixture(scope="module")
def options():
    with serve_s3() as options:
        yield options


@pytest.fixture(autouse=True)
def s3(options):
    """Another client than the one under test, with listings of its own."""
    return s3fs.S3FileSystem(**options, skip_instance_cache=True, use_listings_cache=False)


def read(source, **options):
    return b"".join(sp.chunks(source, **options))


@pytest.mark.parametrize("suffix", ["", ".gz", ".zst", ".zip"])
def test_an_object_is_written_and_read_with_no_temporary_file(suffix, options, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    url = f"s3://bucket/a.json{suffix}"
    sp.dump(range(3), url, storage_options=options)
    assert list(sp.items(url, "$[*]")) == [0, 1, 2]


def test_an_empty_object(s3):
    sp.dump([], "s3://bucket/empty.jsonl", lines=True)
    assert s3.cat("bucket/empty.jsonl") == read("s3://bucket/empty.jsonl") == b""


def test_an_upload_in_parts_appears_only_at_its_end(s3, monkeypatch):
    monkeypatch.setattr(uploads, "_PART_SIZE", 5 * MIB)
    with sp.open_target("s3://bucket/parts") as file:
        file.write(b"1" * 6 * MIB)
        assert s3.list_multipart_uploads("bucket") and not s3.exists("bucket/parts")
        file.write(b"2" * 3 * MIB)
    assert read("s3://bucket/parts") == b"1" * 6 * MIB + b"2" * 3 * MIB


@pytest.mark.parametrize(("name", "size"), [("old", 1), ("old.gz", 1), ("old", 6 * MIB)])
def test_a_failed_write_leaves_the_old_object_and_no_upload(s3, name, size, monkeypatch):
    monkeypatch.setattr(uploads, "_PART_SIZE", 5 * MIB)
    s3.pipe(f"bucket/{name}", b"old")
    with pytest.raises(KeyboardInterrupt), sp.open_target(f"s3://bucket/{name}") as file:
        file.write(b"1" * size)
        raise KeyboardInterrupt
    del file
    gc.collect()
    assert s3.cat(f"bucket/{name}") == b"old"
    assert not s3.list_multipart_uploads("bucket")


def test_a_pattern_sees_the_bucket_as_it_is_now(s3, options):
    s3.pipe({f"bucket/logs/{name}": b"1" for name in ["b/2.json", "a/1.json", "a/x.txt"]})
    pattern = "s3://bucket/logs/**/*.json"
    first, _ = sp.files(pattern, storage_options=options)
    s3.pipe({"bucket/logs/a/1.json": b"100", "bucket/logs/[c] #1.json": b"3"})
    assert read(first) == b"100"
    found = pickle.loads(pickle.dumps(sp.files(pattern, storage_options=options)))
    assert [(file.name.removeprefix("s3://bucket/logs/"), read(file)) for file in found] == [
        ("[c] #1.json", b"3"),
        ("a/1.json", b"100"),
        ("b/2.json", b"1"),
    ]
    assert [*map(read, sp.files("s3://bucket/logs/[c] #1.json"))] == [b"3"]
    with pytest.raises(FileNotFoundError, match="no file matches"):
        sp.files("s3://bucket/logs/*.csv")
    with pytest.raises(FileNotFoundError, match="bucket/missing"):
        read("s3://bucket/missing")


def test_two_versions_of_an_object_are_never_spliced(s3, monkeypatch):
    monkeypatch.setattr(opening, "_STORE_BLOCK_SIZE", 1000)
    s3.pipe("bucket/changing", b"1" * MIB)
    chunks = sp.chunks("s3://bucket/changing")
    next(chunks)
    s3.pipe("bucket/changing", b"2" * MIB)
    with pytest.raises(s3fs.utils.FileExpired):
        list(chunks)


def test_an_object_with_a_content_encoding(s3):
    s3.pipe("bucket/encoded", gzip.compress(b"[1]"), ContentEncoding="gzip,aws-chunked")
    assert read("s3://bucket/encoded") == b"[1]"


@pytest.mark.parametrize("make", [zip_of, tar_of])
def test_an_archive_is_read_with_no_temporary_file(s3, make, monkeypatch):
    s3.pipe("bucket/archive", make({"a.json": b"1", "b.json": b"2"}))
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    assert [*map(read, sp.files("s3://bucket/archive", member="*.json"))] == [b"1", b"2"]
