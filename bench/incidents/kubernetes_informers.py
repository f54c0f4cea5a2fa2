"""An operator starts informers on 42 kinds at once. A loopback server replays their objects."""

from concurrent.futures import ThreadPoolExecutor

from bench.harness.scenario import MB, Incident, MiB, Scenario
from bench.kube.plain import get
from bench.kube.sizes import KINDS
from streamparse import kube


def kinds_server(size):
    from bench.kube import objects, replay

    share = size // len(KINDS)
    lists = {kind: replay.encoded(objects.custom_objects(kind), share) for kind in KINDS}
    with replay.replaying(lists) as url:
        yield url


start_up = Scenario(
    "kubernetes-informers",
    "Start caches of 42 kinds at once, each holding some 300 whole objects.",
    kinds_server,
    size=110 * MB,
    scale=5,
    answer=lambda caches: (item for cache in caches for item in sorted(cache.items())),
    incident=Incident(
        3,
        "Informers on 42 kinds",
        "An operator was killed at 512 MiB as it started informers for 42 CRDs at once.",
        before="requests, load all",
        limit=512 * MiB,
    ),
)


@start_up.contender("streamparse")
def informers(url):
    with kube.Cluster.from_url(url) as cluster, cluster.informers("*") as caches:
        caches.wait_synced()
        return list(caches.values())


@start_up.contender("requests, load all", rss_target=5)
def loaded_at_once(url):
    def load(resource):
        items = get(f"{url}/api/v1/{resource['name']}").json()["items"]
        return {"{namespace}/{name}".format(**item["metadata"]): item for item in items}

    resources = get(f"{url}/api/v1").json()["resources"]
    with ThreadPoolExecutor(len(resources)) as pool:
        return list(pool.map(load, resources))
