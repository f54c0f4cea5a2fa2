"""Connecting each client to a real server, and the servers to connect to.

Measured processes import this module, so each function imports what it needs.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bench.kube.sizes import KINDS, POD_JSON, SECRET_JSON


class Server(NamedTuple):
    """A running kube-apiserver, with `count` objects of each kind that it was filled with."""

    folder: Path
    count: int
    size: int

    @property
    def kubeconfig(self) -> str:
        return str(self.folder / "kubeconfig")


def _filled(name: str, size: int, unit: int) -> Iterator[Server]:
    from bench.kube.fill import filled

    count = max(size // unit, 1)
    with filled(name, count) as server:
        yield Server(server.folder, count, count * unit)


def with_pods(size: int) -> Iterator[Server]:
    return _filled("pods", size, POD_JSON)


def with_secrets(size: int) -> Iterator[Server]:
    return _filled("secrets", size, SECRET_JSON)


def with_kinds(size: int) -> Iterator[Server]:
    return _filled("kinds", size, POD_JSON * len(KINDS))


def size_of(server: Server) -> int:
    return server.size


def ours(server: Server) -> Any:
    from streamparse import kube

    cluster = kube.Cluster.from_kubeconfig(server.kubeconfig)
    cluster.resource("pods")
    return cluster


def plain_requests(server: Server) -> Any:
    """A function that GETs a path as a stream."""
    import requests

    url = json.loads(Path(server.kubeconfig).read_text())["clusters"][0]["cluster"]["server"]
    session = requests.Session()
    session.trust_env, session.verify = False, str(server.folder / "ca.crt")
    session.headers["Authorization"] = f"Bearer {(server.folder / 'token').read_text()}"
    session.get(f"{url}/version")
    return lambda path, headers=None, **params: session.get(
        url + path, params=params, headers=headers, stream=True
    )


def official(server: Server) -> Any:
    from kubernetes import client, config

    api = client.CoreV1Api(config.new_client_from_config(server.kubeconfig))
    api.list_pod_for_all_namespaces(limit=1)  # It imports its models on first use.
    return api


def ours_from_official(server: Server) -> Any:
    from streamparse import kube

    cluster = kube.Cluster.from_client(official(server).api_client)
    cluster.resource("pods")
    return cluster


def in_pages(list_function: Any, limit: int) -> Iterator[Any]:
    """The official client's list as its expert would write it."""
    token = None
    while True:
        page = list_function(limit=limit, _continue=token)
        token = page.metadata._continue
        yield from page.items
        del page
        if not token:
            return


def official_informer(list_function: Any) -> Any:
    """The official informer's cache once it is full."""
    import time

    from kubernetes.informer import SharedInformer

    # It cannot be stopped while its watch is quiet, and this makes each watch last a second.
    informer = SharedInformer(list_function, resync_period=1)
    informer.start()
    while not informer.cache.list_keys():  # It fills its cache in one step.
        time.sleep(0.05)
    informer.stop()
    return informer.cache


def pod_type(with_spec: bool = False) -> type:
    import msgspec

    class Metadata(msgspec.Struct):
        name: str
        namespace: str
        labels: dict[str, str]

    class Spec(msgspec.Struct, rename="camel"):
        node_name: str | None = None

    class Status(msgspec.Struct):
        phase: str

    class Pod(msgspec.Struct):
        metadata: Metadata
        status: Status

    class PlacedPod(Pod):
        spec: Spec

    return PlacedPod if with_spec else Pod
