"""Real servers full of objects. Their data stays in data/generated/ for the next run."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any

import requests

from bench.inputs.cache import FOLDER
from bench.kube import objects
from bench.kube.sizes import GROUP, KINDS
from tests.kube.objects import crd
from tests.servers.apiserver import CRDS, ApiServer

# With these, etcd can replay all of history to a watch, until `compact` is called.
_FLAGS = ("--watch-cache=false", "--etcd-compaction-interval=0")
_CORE = f"/api/v1/namespaces/{objects.NAMESPACE}"


@contextmanager
def filled(name: str, count: int) -> Iterator[ApiServer]:
    """A server with `count` "pods" or "secrets", or that many of each of the "kinds".

    A fill that was interrupted is taken up again.
    """
    with ApiServer(FOLDER / f"apiserver-{name}-{count}", *_FLAGS) as server:
        done = server.folder / "filled"
        if not done.exists():
            {"pods": _fill_pods, "secrets": _fill_secrets, "kinds": _fill_kinds}[name](
                server, count
            )
            done.touch()
        yield server


def _fill_pods(server: ApiServer, count: int) -> None:
    def create(pod: dict[str, Any]) -> None:
        path = f"{_CORE}/pods"
        if created := _create(server, path, pod):  # Creation drops the status.
            status = f"{path}/{pod['metadata']['name']}/status?fieldManager=kubelet"
            server.request("PUT", status, created | {"status": pod["status"]})

    _in_parallel(create, islice(objects.pods(), count))


def _fill_secrets(server: ApiServer, count: int) -> None:
    for secret in islice(objects.secrets(), count):
        _create(server, f"{_CORE}/secrets", secret)


def _fill_kinds(server: ApiServer, count: int) -> None:
    present = {item["spec"]["names"]["kind"] for item in server.get(CRDS)["items"]}
    server.install_crds(*(crd(GROUP, k) for k in KINDS if k not in present))

    def create(obj: dict[str, Any]) -> None:
        plural = f"{obj['kind'].lower()}s"
        _create(server, f"/apis/{GROUP}/v1/namespaces/{objects.NAMESPACE}/{plural}", obj)

    for kind in KINDS:
        _in_parallel(create, islice(objects.custom_objects(kind), count))


def _create(server: ApiServer, path: str, obj: dict[str, Any]) -> dict[str, Any] | None:
    """Returns None if the object is there already."""
    assigned = ("uid", "resourceVersion", "creationTimestamp", "managedFields")
    metadata = {name: value for name, value in obj["metadata"].items() if name not in assigned}
    try:
        return server.create(f"{path}?fieldManager=controller", obj | {"metadata": metadata})
    except requests.HTTPError as error:
        if error.response.status_code != 409:
            raise
        return None


def _in_parallel(function: Callable[[Any], None], items: Iterable[Any]) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(function, items))
