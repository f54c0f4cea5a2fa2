"""Kubernetes from asyncio, against a real kube-apiserver. Only the client is measured."""

import asyncio
import time
from functools import partial

from bench.kube import clients
from bench.scenarios.kubernetes import and_count, name_of, on_pods, watch

AIO = ["kubernetes", "aiohttp"]


def as_models():
    from kubernetes.client import V1Pod

    return {"type": V1Pod}


async def list_async(options, cluster):
    return [name_of(pod) async for pod in cluster.list("pods", **options())]


def list_blocking(options, cluster):
    return [name_of(pod) for pod in cluster.list("pods", **options())]


async def take(count, events, object_of):
    names = []
    async for event in events:
        names.append(name_of(object_of(event)))
        if len(names) == count:
            break
    return names


async def watch_async(options, connected):
    cluster, count = connected
    async with cluster.watch("pods", resource_version="1", **options()) as events:
        return await take(count, events, lambda event: event.object)


async def list_officially(server):
    from kubernetes.aio import client, config

    names, token = [], None
    async with await config.new_client_from_config(server.kubeconfig) as api_client:
        list_pods = client.CoreV1Api(api_client).list_pod_for_all_namespaces
        while True:
            page = await list_pods(limit=100, _continue=token)
            names += map(name_of, page.items)
            if not (token := page.metadata._continue):
                return names


async def watch_officially(server):
    from kubernetes.aio import client, config, watch

    async with await config.new_client_from_config(server.kubeconfig) as api_client:
        list_pods = client.CoreV1Api(api_client).list_pod_for_all_namespaces
        async with watch.Watch().stream(list_pods, resource_version="1") as events:
            return await take(server.count, events, lambda event: event["object"])


def compared(verb, what, options):
    ours, blocking, official, prepare = {
        "list": (list_async, list_blocking, list_officially, clients.ours),
        "watch": (watch_async, watch, watch_officially, partial(and_count, clients.ours)),
    }[verb]
    about = f"A {verb} of 10,000 Pods with `async for`, as {what}."
    scenario = on_pods(f"kube-async-{verb}-{what}", about, needs=AIO, rounds=2)
    scenario.contender("streamparse, async", prepare=prepare)(partial(ours, options))
    scenario.contender("blocking", prepare=prepare, target=0.8)(partial(blocking, options))
    scenario.contender("official async", target=3)(official)
    return scenario


scenarios = [
    compared(verb, what, options)
    for verb in ("list", "watch")
    for what, options in [("dicts", dict), ("V1Pods", as_models)]
]


def longest_stall(server):
    """The longest that a task which sleeps for 1 ms at a time is kept waiting."""

    async def measure(cluster):
        longest = 0.0

        async def tick():
            nonlocal longest
            while True:
                began = time.perf_counter()
                await asyncio.sleep(0.001)
                longest = max(longest, time.perf_counter() - began)

        ticker = asyncio.create_task(tick())
        await asyncio.sleep(0)
        async with cluster.informer("pods", **options) as pods:
            changes = pods.changes()
            for _ in range(server.count):
                await anext(changes)
        ticker.cancel()
        return longest

    options = as_models()
    return asyncio.run(measure(clients.ours_from_official(server)))


def delay_of_a_new_kind(server, group):
    """The seconds from the installing of a CRD until its first object is in a cache."""
    from streamparse import kube
    from tests.kube.objects import Collection, crd
    from tests.servers.apiserver import wait_until

    with kube.Cluster.from_kubeconfig(server.kubeconfig) as cluster:
        caches = cluster.informers(f"{group}/*", missing_ok=True)
        began = time.perf_counter()
        server.install_crds(crd(group, "Latecomer"))
        Collection(server, "default", "Latecomer", group).create("a")
        wait_until(lambda: "default/a" in caches.get("Latecomer", ()), timeout=60)
        return time.perf_counter() - began


def is_full_size(pytestconfig):
    return pytestconfig.option.bench_size == "full"


def say(capsys, benchmark, text):
    benchmark.extra_info["figure"] = text
    with capsys.disabled():
        print(f"\n{text}")


def test_stall_of_the_loop(benchmark, pytestconfig, capsys):
    import multiprocessing

    size = scenarios[0].size if is_full_size(pytestconfig) else scenarios[0].size // 100
    for server in clients.with_pods(size):
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            seconds = benchmark.pedantic(fresh.apply, (longest_stall, [server]), rounds=1)
        figure = f"{seconds * 1000:.0f} ms while an informer of V1Pods syncs (target: under 50 ms)"
        say(capsys, benchmark, f"The loop's longest stall: {figure}, with {server.count:,} Pods.")


def test_a_crd_that_is_installed_later(benchmark, tmp_path, capsys):
    from tests.servers.apiserver import ApiServer

    with ApiServer(tmp_path) as server:
        seconds = benchmark.pedantic(delay_of_a_new_kind, (server, "late.example.org"), rounds=1)
    say(
        capsys,
        benchmark,
        f"A CRD that is installed later is cached in {seconds:.1f} s (target: 30).",
    )


def test_soak(benchmark, pytestconfig, capsys):
    from bench.kube.soak import soak

    events, relists = (1_000_000, 100) if is_full_size(pytestconfig) else (10_000, 10)
    leaks, tasks, changes = benchmark.pedantic(soak, (events, relists), rounds=1)
    done = f"{events:,} events, {relists} relists and {changes:,} changes"
    say(capsys, benchmark, f"After {done}, tasks grew by {tasks}, {leaks}")
    assert tasks == 0
    leaks.assert_none(slack=2**20)
