"""Random changes under cuts, lost history and a restart, against a real server."""

import random

import pytest

from streamparse import kube
from tests.kube.objects import Collection, Journal, crd
from tests.servers.apiserver import ApiServer, wait_until
from tests.servers.proxy import proxy_to


def change_at_random(rng, objects, names, count):
    for _ in range(count):
        name = f"n{rng.randrange(25)}"
        if name not in names:
            objects.create(name, {"tier": rng.choice("ab")}, text=str(rng.random()))
            names.add(name)
        elif rng.random() < 0.4:
            objects.delete(name)
            names.remove(name)
        else:
            objects.update(name, {"tier": rng.choice("ab")}, text="x" * rng.randrange(20_000))


@pytest.mark.parametrize("watch_cache", ["true", "false"])
def test_the_cache_and_its_events_end_equal_to_a_fresh_list(tmp_path, caplog, watch_cache):
    rng = random.Random(7)
    caplog.set_level("INFO")
    with (
        ApiServer(tmp_path, f"--watch-cache={watch_cache}") as server,
        proxy_to(server.port) as proxy,
        kube.Cluster.from_url(
            f"https://{proxy.address}", token=server.token, ca_file=server.ca, timeout=2
        ) as cluster,
    ):
        server.install_crds(crd("example.org", "Widget"))
        kinds = [
            Collection(server, "default"),
            Collection(server, "default", "Widget", "example.org"),
        ]
        names = {objects: set() for objects in kinds}
        journals = {objects: Journal() for objects in kinds}
        caches = {
            objects: cluster.informer(objects.resource, namespace="default", on_change=journal)
            for objects, journal in journals.items()
        }

        def change():
            for objects in kinds:
                change_at_random(rng, objects, names[objects], 10)

        faults = ["cut", "stall", "short connections", "compaction"] * 3 + ["restart"] * 2
        rng.shuffle(faults)
        for fault in faults:
            change()
            proxy.cut_after = 400_000 if fault == "short connections" else 1 << 60
            if fault == "stall":
                proxy.stall()
            elif fault in ("cut", "short connections"):
                proxy.cut()
            else:
                with proxy.outage():
                    change()
                    server.compact() if fault == "compaction" else server.restart()
            change()
            if rng.random() < 0.5:
                wait_until(lambda: all(caches[o] == o.current() for o in kinds), timeout=60)

        for objects, cache in caches.items():
            fresh = objects.current()
            wait_until(lambda: cache == fresh, timeout=60)  # noqa: B023
            cache.wait_handled(30)
            assert journals[objects].state == fresh
            assert journals[objects].gaps == []
            in_a = {key for key, obj in fresh.items() if obj["metadata"]["labels"]["tier"] == "a"}
            assert cache.lookup(labels="tier=a").keys() == in_a
    assert "HTTP 410" in caplog.text
