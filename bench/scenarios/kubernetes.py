"""Lists, watches and informers against a real kube-apiserver. Only the client is measured."""

import json
from functools import cache, partial
from itertools import islice

from bench.harness.scenario import MB, MiB, Scenario
from bench.kube import clients
from bench.kube.clients import in_pages, official, ours, ours_from_official, plain_requests
from bench.kube.sizes import GROUP, KINDS, POD_JSON, SECRET_JSON

OFFICIAL = ["kubernetes"]
pod_type = cache(clients.pod_type)
on_pods = partial(
    Scenario,
    inputs=clients.with_pods,
    size=10_000 * POD_JSON,
    size_of=clients.size_of,
    memory="rss",
)


def and_count(connect, server):
    return connect(server), server.count


def by_ijson(get, path):
    import ijson

    body = get(path).raw
    body.decode_content = True
    return ijson.get_backend("yajl2_c").items(body, "items.item", use_float=True)


def names_by_ijson(get):
    return (pod["metadata"]["name"] for pod in by_ijson(get, "/api/v1/pods"))


def names_in_pages(api):
    return (pod.metadata.name for pod in in_pages(api.list_pod_for_all_namespaces, 100))


typed_list = on_pods("kube-list-typed", "A few fields of each of 10,000 Pods.")
whole_list = on_pods("kube-list-whole", "Each of 10,000 Pods as a dict.")


@typed_list.contender("streamparse", prepare=ours, budget={"rss": 48 * MiB})
def list_typed(cluster):
    return (pod.metadata.name for pod in cluster.list("pods", type=pod_type()))


@whole_list.contender("streamparse", prepare=ours, budget={"rss": 48 * MiB})
def list_whole(cluster):
    return (pod["metadata"]["name"] for pod in cluster.list("pods"))


typed_list.contender("requests + ijson", prepare=plain_requests, target=5)(names_by_ijson)
whole_list.contender("requests + ijson", prepare=plain_requests, target=2)(names_by_ijson)
typed_list.contender("official, limit=100", prepare=official, needs=OFFICIAL)(names_in_pages)


report = on_pods(
    "kube-report",
    "A report that reads attributes of 10,000 V1Pods, at each step of moving from the official "
    "client.",
    needs=OFFICIAL,
    rounds=2,
)


def rows(pods):
    return ((pod.metadata.name, pod.spec.node_name, pod.status.phase) for pod in pods)


@report.contender("streamparse, from_client", prepare=ours_from_official)
def report_from_client(cluster):
    from kubernetes.client import V1Pod

    return rows(cluster.list("pods", type=V1Pod))


@report.contender("official", prepare=official, target=2.5)
def report_at_once(api):
    return rows(api.list_pod_for_all_namespaces().items)


@report.contender("official, limit=100", prepare=official, target=2.5, rss_target=1)
def report_in_pages(api):
    return rows(in_pages(api.list_pod_for_all_namespaces, 100))


@report.contender("sp.items on its response", prepare=official)
def report_from_response(api):
    from kubernetes.client import V1Pod

    import streamparse as sp

    response = api.list_pod_for_all_namespaces(_preload_content=False)
    return rows(sp.items(response, "$.items[*]", type=V1Pod))


@report.contender("streamparse, a Struct", prepare=ours)
def report_from_structs(cluster):
    return rows(cluster.list("pods", type=pod_type(with_spec=True)))


informer = on_pods("kube-informer", "Fill a cache with 10,000 whole Pods.", rounds=1, answer=sorted)
model_informer = on_pods(
    "kube-informer-models",
    "Fill a cache whose reads give V1Pods with 10,000 of them.",
    needs=OFFICIAL,
    rounds=1,
    answer=sorted,
)


@informer.contender("streamparse", prepare=ours, budget={"rss": 100 * MiB})
def inform(cluster):
    with cluster.informer("pods") as pods:
        return list(pods)


@model_informer.contender("streamparse", prepare=ours_from_official)
def inform_with_models(cluster):
    from kubernetes.client import V1Pod

    with cluster.informer("pods", type=V1Pod) as pods:
        return list(pods)


@informer.contender("official informer", prepare=official, needs=OFFICIAL, target=10)
@model_informer.contender("official informer", prepare=official, rss_target=10)
def inform_officially(api):
    return clients.official_informer(api.list_pod_for_all_namespaces).list_keys()


reads = on_pods(
    "kube-informer-reads",
    "Read each of 10,000 Pods from a cache once. The cache is filled beforehand.",
    needs=OFFICIAL,
    memory="none",
    rounds=2,
)


@cache
def filled_cache(way, server):
    from kubernetes.client import V1Pod

    options = {"dict": {}, "model": {"type": V1Pod}, "kept": {"keep": pod_type()}}[way]
    with ours(server).informer("pods", **options) as pods:
        return pods, sorted(pods)


def name_of(pod):
    return pod["metadata"]["name"] if isinstance(pod, dict) else pod.metadata.name


def read_all(filled):
    pods, keys = filled
    return (name_of(pods[key]) for key in keys)


reads.contender("streamparse, a dict", prepare=partial(filled_cache, "dict"))(read_all)
reads.contender("streamparse, type=V1Pod", prepare=partial(filled_cache, "model"))(read_all)
reads.contender("streamparse, keep=a Struct", prepare=partial(filled_cache, "kept"))(read_all)


@cache
def filled_official_cache(server):
    pods = clients.official_informer(official(server).list_pod_for_all_namespaces)
    return pods, sorted(pods.list_keys())


@reads.contender("official informer", prepare=filled_official_cache)
def read_all_officially(filled):
    pods, keys = filled
    return (name_of(pods.get_by_key(key)) for key in keys)


typed_watch = on_pods("kube-watch-typed", "A few fields of each of 10,000 events of Pods.")
whole_watch = on_pods("kube-watch-whole", "Each of 10,000 events of Pods as a dict.")


def watch(options, connected):
    cluster, count = connected
    with cluster.watch("pods", resource_version="1", **options()) as events:
        return [name_of(event.object) for event in islice(events, count)]


def watch_lines(connected):
    get, count = connected
    with get("/api/v1/pods", watch=1, resourceVersion=1) as response:
        # With its default of 512 bytes at a time, this peer would be several times slower.
        lines = islice(response.iter_lines(chunk_size=65536), count)
        return [name_of(json.loads(line)["object"]) for line in lines]


def watch_officially(connected):
    from kubernetes.watch import Watch

    api, count = connected
    events = Watch().stream(api.list_pod_for_all_namespaces, resource_version="1")
    return [name_of(event["object"]) for event in islice(events, count)]


def typed():
    return {"type": pod_type()}


for scenario, options, target in [(typed_watch, typed, 2), (whole_watch, dict, 1)]:
    scenario.contender("streamparse", prepare=partial(and_count, ours))(partial(watch, options))
    scenario.contender(
        "iter_lines + json.loads", prepare=partial(and_count, plain_requests), target=target
    )(watch_lines)
    scenario.contender("official", prepare=partial(and_count, official), needs=OFFICIAL, target=10)(
        watch_officially
    )
del scenario  # Or pytest would collect it a second time.


def digests_by_informer(cluster):
    from streamparse import kube

    with cluster.informer("secrets", keep=kube.digest) as secrets:
        return list(secrets.values())


def digests_by_ijson(get):
    from streamparse import kube

    # gzip would cost this peer more than it saves.
    plain = partial(get, headers={"Accept-Encoding": "identity"})
    return [kube.digest(secret) for secret in by_ijson(plain, "/api/v1/secrets")]


def digests_in_pages(api):
    from streamparse import kube

    as_json = api.api_client.sanitize_for_serialization
    return [kube.digest(as_json(s)) for s in in_pages(api.list_secret_for_all_namespaces, 10)]


def secrets_scenario(name, count):
    scenario = Scenario(
        name,
        f"A hash of each of {count:,} Secrets of 500 KB, to know later which have changed.",
        clients.with_secrets,
        size=count * SECRET_JSON,
        at_least=2 * MB,
        size_of=clients.size_of,
        memory="rss",
    )
    scenario.contender("streamparse", prepare=ours, budget={"rss": 64 * MiB})(digests_by_informer)
    scenario.contender("requests + ijson", prepare=plain_requests, target=1)(digests_by_ijson)
    scenario.contender("official, limit=10", prepare=official, needs=OFFICIAL)(digests_in_pages)
    return scenario


secrets = [secrets_scenario("kube-secrets-few", 15), secrets_scenario("kube-secrets-many", 1000)]

kinds = Scenario(
    "kube-kinds",
    "Fill caches of 42 kinds of 200 whole objects, all at once.",
    clients.with_kinds,
    size=len(KINDS) * 200 * POD_JSON,
    size_of=clients.size_of,
    memory="rss",
)


@kinds.contender("streamparse", prepare=ours, budget={"rss": 80 * MiB})
def inform_on_kinds(cluster):
    with cluster.informers(f"{GROUP}/*") as caches:
        caches.wait_synced()
        return [len(objects) for objects in caches.values()]
