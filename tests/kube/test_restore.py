"""etcd is restored from a backup."""

import pytest

from streamparse import kube
from tests.kube.objects import Collection, Journal, through
from tests.servers.apiserver import ApiServer, wait_until
from tests.servers.proxy import proxy_to


def test_informers_recover_and_a_watch_says_so(tmp_path):
    with (
        ApiServer(tmp_path) as server,
        proxy_to(server.port) as proxy,
        kube.Cluster.from_kubeconfig(server.kubeconfig) as cluster,
        through(proxy, server, timeout=20) as cut_off,
    ):
        maps = Collection(server, "default")
        for name in ("changed", "deleted", "same"):
            maps.create(name, text="old")
        server.back_up()
        for _ in range(30):  # A restarted server makes a few writes of its own.
            maps.update("changed", text=str(server.version()))
        journals = [Journal(), Journal()]
        caches = [
            each.informer("cm", namespace="default", on_change=journal)
            for each, journal in zip([cluster, cut_off], journals, strict=True)
        ]
        events = cluster.watch("cm", namespace="default", existing=False)
        maps.create("ghost")
        maps.delete("deleted")
        lost = maps.update("changed", text="lost")["metadata"]["resourceVersion"]
        wait_until(lambda: all(cache == maps.current() for cache in caches))
        assert [next(events).type for _ in range(3)] == ["ADDED", "DELETED", "MODIFIED"]

        with proxy.outage():
            server.restore()
            wait_until(lambda: caches[0] == maps.current(), timeout=60)
            assert sorted(caches[0]) == ["default/changed", "default/deleted", "default/same"]
            with pytest.raises(kube.Expired, match="restored from a backup"):
                next(events)
            # The other informer comes back only when the server has passed its version again.
            assert caches[1].error
            while server.version() <= int(lost):
                maps.update("changed", text=f"new {server.version()}")

        for cache, journal in zip(caches, journals, strict=True):
            wait_until(lambda: cache == journal.state == maps.current(), timeout=60)  # noqa: B023
            wait_until(lambda: cache.error is None)  # noqa: B023
            assert journal.gaps == []
