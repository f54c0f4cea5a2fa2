"""The contenders against a real server. Each runs in a process of its own:

    python -m bench.kube.clients NAME FOLDER

A contender is a generator. It imports and connects, yields, and then yields its answer, and only
that second step is timed. The peak RSS is that of the whole process.
"""

import gc
import json
import os
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

EVENTS = 10_000


def checksum(names: Iterable[str]) -> str:
    total = count = 0
    for name in names:
        total, count = total + zlib.crc32(name.encode()), count + 1
    return f"{count} objects, checksum {total:x}"


def our_cluster(folder: Path) -> Any:
    from streamparse import kube

    if "KUBERNETES_SERVICE_HOST" in os.environ:
        cluster = kube.Cluster.in_cluster(folder)
    else:
        cluster = kube.Cluster.from_kubeconfig(folder / "kubeconfig")
    cluster.resource("pods")
    return cluster


def pod_type() -> type:
    import msgspec

    class Metadata(msgspec.Struct):
        name: str
        namespace: str
        labels: dict[str, str]

    class Status(msgspec.Struct):
        phase: str

    class Pod(msgspec.Struct):
        metadata: Metadata
        status: Status

    return Pod


def plain_requests(folder: Path) -> Any:
    """A function that GETs a path as a stream."""
    import requests

    url = json.loads((folder / "kubeconfig").read_text())["clusters"][0]["cluster"]["server"]
    session = requests.Session()
    session.trust_env, session.verify = False, str(folder / "ca.crt")
    session.headers["Authorization"] = f"Bearer {(folder / 'token').read_text()}"
    session.get(f"{url}/version")
    return lambda path, **params: session.get(url + path, params=params, stream=True)


def official_api(folder: Path) -> Any:
    from kubernetes import client, config

    api = client.CoreV1Api(config.new_client_from_config(str(folder / "kubeconfig")))
    api.list_pod_for_all_namespaces(limit=1)  # It imports its models on first use.
    return api


def list_typed(folder: Path) -> Iterator[Any]:
    cluster, pod = our_cluster(folder), pod_type()
    yield
    yield checksum(item.metadata.name for item in cluster.list("pods", type=pod))


def list_whole(folder: Path) -> Iterator[Any]:
    cluster = our_cluster(folder)
    yield
    yield checksum(item["metadata"]["name"] for item in cluster.list("pods"))


def list_ijson(folder: Path) -> Iterator[Any]:
    import ijson

    get = plain_requests(folder)
    yield
    body = get("/api/v1/pods").raw
    body.decode_content = True
    items = ijson.get_backend("yajl2_c").items(body, "items.item", use_float=True)
    yield checksum(item["metadata"]["name"] for item in items)


def list_official(folder: Path) -> Iterator[Any]:
    api = official_api(folder)
    yield
    yield checksum(item.metadata.name for item in api.list_pod_for_all_namespaces().items)


def informer_pods(folder: Path) -> Iterator[Any]:
    cluster = our_cluster(folder)
    yield
    yield checksum(cluster.informer("pods"))  # Reading it waits until it is synced.


def informer_digests(folder: Path) -> Iterator[Any]:
    """Tells the parent when it is synced, and then lasts through the relist that follows."""
    import logging

    from streamparse import kube

    logging.disable()  # The outage is meant.
    cluster = our_cluster(folder)
    yield
    cache = cluster.informer("secrets", keep=kube.digest)
    cache.wait_synced()
    print("synced", flush=True)
    while cache.synced:
        time.sleep(0.05)
    cache.wait_synced()
    yield checksum(cache)


def official_informer(list_function: Any) -> str:
    from kubernetes.informer import SharedInformer

    informer = SharedInformer(list_function)
    informer.start()
    while not (keys := informer.cache.list_keys()):  # It fills its cache in one step.
        time.sleep(0.05)
    return checksum(keys)


def informer_pods_official(folder: Path) -> Iterator[Any]:
    api = official_api(folder)
    yield
    yield official_informer(api.list_pod_for_all_namespaces)


def informer_secrets_official(folder: Path) -> Iterator[Any]:
    api = official_api(folder)
    yield
    yield official_informer(api.list_secret_for_all_namespaces)


def informers_kinds(folder: Path) -> Iterator[Any]:
    import ctypes

    cluster = our_cluster(folder)
    yield
    caches = cluster.informers("bench.example.org/*")
    caches.wait_synced()
    time.sleep(2)  # To settle, with every watch open.
    # Freed memory that the allocator held on to would hide a spike in the settled figure.
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    yield checksum(f"{kind} {key}" for kind, cache in caches.items() for key in cache)


def watch_whole(folder: Path) -> Iterator[Any]:
    events = our_cluster(folder).watch("pods", resource_version="1")
    yield
    yield checksum(event.object["metadata"]["name"] for event in islice(events, EVENTS))


def watch_typed(folder: Path) -> Iterator[Any]:
    events = our_cluster(folder).watch("pods", resource_version="1", type=pod_type())
    yield
    yield checksum(event.object.metadata.name for event in islice(events, EVENTS))


def watch_lines(folder: Path) -> Iterator[Any]:
    get = plain_requests(folder)
    yield
    # With its default of 512 bytes at a time, this peer would be several times slower.
    lines = get("/api/v1/pods", watch=1, resourceVersion=1).iter_lines(chunk_size=65536)
    yield checksum(json.loads(line)["object"]["metadata"]["name"] for line in islice(lines, EVENTS))


def watch_official(folder: Path) -> Iterator[Any]:
    from kubernetes import watch

    api = official_api(folder)
    events = watch.Watch().stream(api.list_pod_for_all_namespaces, resource_version="1")
    yield
    yield checksum(event["object"].metadata.name for event in islice(events, EVENTS))


def mebibytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def main(name: str, folder: str) -> None:
    steps = globals()[name](Path(folder))
    next(steps)
    start = time.process_time()
    answer = next(steps)
    cpu = time.process_time() - start
    figures = {"answer": answer, "cpu": cpu, "peak": mebibytes("VmHWM"), "rss": mebibytes("VmRSS")}
    print(json.dumps(figures), flush=True)
    os._exit(0)  # The official informer cannot be stopped while its watch is quiet.


if __name__ == "__main__":
    main(*sys.argv[1:])
