"""Three ways in which controllers run out of memory, against a replaying loopback server.

`python -m bench.kube` measures against a real one.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import requests

from bench.harness.scenario import MiB, Scenario
from streamparse import kube


def get(url, **params):
    session = requests.Session()
    session.trust_env = False
    return session.get(url, params=params, stream=True)


def secret_server(size):
    from bench.kube import objects, replay

    with replay.replaying({"Secret": replay.encoded(objects.secrets(), size)}) as url:
        yield url


secrets = Scenario(
    "kube-secrets",
    "A hash of each Secret in a list of 500 KB Secrets, to know later which have changed.",
    secret_server,
    scale=5,
)


@secrets.contender("streamparse", flat=True, slack=2 * MiB, budget={"extra_rss": 16 * MiB})
def digests_by_informer(url):
    with kube.Cluster.from_url(url) as cluster:
        return list(cluster.informer("secrets", keep=kube.digest).values())


@secrets.contender("requests + ijson")
def digests_by_ijson(url):
    import ijson

    return [kube.digest(s) for s in ijson.items(get(f"{url}/api/v1/secrets").raw, "items.item")]


@secrets.contender("requests, load all")
def digests_by_loading(url):
    return [kube.digest(secret) for secret in get(f"{url}/api/v1/secrets").json()["items"]]


def kinds_server(size):
    from bench.kube import objects, replay

    share = size // len(objects.KINDS)
    lists = {kind: replay.encoded(objects.custom_objects(kind), share) for kind in objects.KINDS}
    with replay.replaying(lists) as url:
        yield url


start_up = Scenario(
    "kube-start-up",
    "Start caches of 42 kinds at once, each holding its whole objects.",
    kinds_server,
    scale=5,
    answer=lambda caches: [sorted(cache.items()) for cache in caches],
)


@start_up.contender("streamparse")
def informers(url):
    with kube.Cluster.from_url(url) as cluster, cluster.informers("*") as caches:
        caches.wait_synced()
        return list(caches.values())


@start_up.contender("requests, load all")
def loaded_at_once(url):
    def load(resource):
        items = get(f"{url}/api/v1/{resource['name']}").json()["items"]
        return {"{namespace}/{name}".format(**item["metadata"]): item for item in items}

    resources = get(f"{url}/api/v1").json()["resources"]
    with ThreadPoolExecutor(len(resources)) as pool:
        return list(pool.map(load, resources))


def watch_server(size):
    from bench.kube import objects, replay

    events = ({"type": "MODIFIED", "object": pod} for pod in objects.pods())
    lines = [line + b"\n" for line in replay.encoded(events, size)]
    with replay.replaying({"Pod": []}, lambda since: lines) as url:
        yield url, len(lines)


long_watch = Scenario("kube-watch", "Every event of a long watch on Pods.", watch_server, scale=5)


@long_watch.contender("streamparse", flat=True)
def watched(server):
    url, count = server
    with kube.Cluster.from_url(url) as cluster:
        for event in islice(cluster.watch("pods", resource_version="1"), count):
            yield event.object


@long_watch.contender("requests, iter_lines", target=1)
def line_by_line(server):
    response = get(f"{server[0]}/api/v1/pods", watch=1, resourceVersion=1)
    return (json.loads(line)["object"] for line in response.iter_lines(chunk_size=65536))


@long_watch.contender("requests, load all")
def after_the_end(server):
    response = get(f"{server[0]}/api/v1/pods", watch=1, resourceVersion=1)
    return [json.loads(line)["object"] for line in response.content.splitlines()]
