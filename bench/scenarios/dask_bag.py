"""One large file shared between two Dask workers, which are running before the clock starts."""

import hashlib
import json

import streamparse as sp
from bench.harness.scenario import MB, MiB, Scenario
from bench.inputs.kubernetes import PODS


def pods_and_cluster(size):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield PODS.file(size), cluster.scheduler_address


def fingerprint(pod):
    """The work for each item: a digest that does not depend on the order of names."""
    return hashlib.sha256(json.dumps(pod, sort_keys=True).encode()).digest()


fingerprints = Scenario(
    "dask-bag",
    "The SHA-256 of every Pod's sorted JSON, in order. Finding the partitions is timed too.",
    pods_and_cluster,
    at_least=20 * MB,
    size_of=lambda given: given[0].stat().st_size,
    clock="wall",
    memory="none",
    needs=["distributed"],
)


def connect(given):
    from distributed import Client

    from streamparse.dask import read

    file, address = given
    return file, read, Client(address)


@fingerprints.contender("streamparse.dask, 2 workers", prepare=connect)
def on_two_workers(prepared):
    file, read, _ = prepared
    # The default size, but at least eight partitions from a small input.
    size = min(32 * MiB, file.stat().st_size // 8)
    digests = read(file, "$.items[*]", partition_size=size).map(fingerprint)
    # Joined on the workers: Dask takes far longer to send many small objects than one large one.
    return b"".join(digests.map_partitions(lambda part: [b"".join(part)]).compute())


@fingerprints.contender("streamparse, one process", target=1.6)
def in_one_process(given):
    return b"".join(map(fingerprint, sp.items(given[0], "$.items[*]")))
