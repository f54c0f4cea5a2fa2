"""Many small files, a tar stream, and an object in S3."""

import glob
import gzip
import json
import subprocess
from collections import Counter

import streamparse as sp
from bench.harness.scenario import GB, MiB, Scenario
from bench.inputs import trails
from bench.inputs.flat import ROWS

NAMES = "$.Records[*].eventName"

small_files = Scenario(
    "small-files",
    "One field from 5,000 small .json.gz files, laid out as CloudTrail writes them.",
    lambda size: f"{trails.folder(size)}/**/*.json.gz",
)


def paths(pattern):
    return sorted(glob.glob(pattern, recursive=True))


@small_files.contender("streamparse")
def streamed(pattern):
    return sp.items(sp.files(pattern), NAMES)


@small_files.contender("json.load", target=1.8)
def loaded(pattern):
    for path in paths(pattern):
        with gzip.open(path) as file:
            yield from [record["eventName"] for record in json.load(file)["Records"]]


@small_files.contender("ijson")
def with_ijson(pattern):
    import ijson

    for path in paths(pattern):
        with gzip.open(path) as file:
            yield from ijson.items(file, "Records.item.eventName")


@small_files.contender("msgspec + isal, whole files", time_only=True, needs=["isal"])
def ceiling(pattern):
    import msgspec
    from isal import isal_zlib

    record = msgspec.defstruct("Record", [("eventName", str)])
    decode = msgspec.json.Decoder(msgspec.defstruct("Log", [("Records", list[record])])).decode
    for path in paths(pattern):
        with open(path, "rb") as file:
            log = decode(isal_zlib.decompress(file.read(), 31))
        yield from [each.eventName for each in log.Records]


tar_stream = Scenario(
    "tar-stream",
    "One field from every member of a tar archive that comes down a pipe.",
    trails.tar,
    size=GB,
    rounds=1,
    memory="rss",
)


def piped(path):
    return subprocess.Popen(["cat", path], stdout=subprocess.PIPE)


@tar_stream.contender("streamparse", budget={"extra_rss": 8 * MiB})
def tar_streamed(path):
    with piped(path) as pipe:
        return Counter(sp.items(sp.files(pipe.stdout, member="*.json"), NAMES))


@tar_stream.contender("tarfile + json.load")
def tar_loaded(path):
    import tarfile

    with piped(path) as pipe, tarfile.open(fileobj=pipe.stdout, mode="r|") as archive:
        logs = (json.load(archive.extractfile(member)) for member in archive)
        return Counter(record["eventName"] for log in logs for record in log["Records"])


def in_s3(size):
    import mmap

    import s3fs
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.s3.models import FakeKey, s3_backends

    from tests.servers.s3 import serve_s3

    with serve_s3() as options:
        s3fs.S3FileSystem(**options).put(str(ROWS.file(size)), "bucket/rows.json")
        # moto would read the whole object for each range, which takes minutes at this size.
        with (
            ROWS.file(size).open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents,
        ):
            key = s3_backends[DEFAULT_ACCOUNT_ID]["aws"].get_object("bucket", "rows.json")
            key.__class__ = type("MappedKey", (FakeKey,), {"value": contents})
            yield "s3://bucket/rows.json", options


s3 = Scenario(
    "s3",
    "One field of every row of an object in S3, which moto serves on loopback.",
    in_s3,
    size=GB,
    rounds=1,
    memory="rss",
    needs=["s3fs", "moto"],
)


def connected(job):
    """The client takes 60 MiB by itself, which is not what is compared."""
    import s3fs

    url, options = job
    s3fs.S3FileSystem(**options).info(url)
    return job


@s3.contender("streamparse", prepare=connected, budget={"extra_rss": 64 * MiB})
def from_s3(job):
    url, options = job
    return sum(sp.items(sp.chunks(url, storage_options=options), "$.rows[*].id"))


@s3.contender("s3fs + ijson", prepare=connected)
def from_s3_with_ijson(job):
    import ijson
    import s3fs

    url, options = job
    with s3fs.S3FileSystem(**options).open(url) as file:
        return sum(ijson.items(file, "rows.item.id"))
