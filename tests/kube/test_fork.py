"""A cluster and its informers in a forked process."""

import multiprocessing

import pytest

import streamparse as sp
from tests.servers.apiserver import wait_until

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

inherited = {}


@pytest.fixture
def fork():
    def fork(processes, **objects):
        inherited.update(objects)
        return multiprocessing.get_context("fork").Pool(processes)

    yield fork
    inherited.clear()


def get(key):
    return inherited["cluster"].get("configmaps", key)


def test_2000_gets_from_a_forked_pool_give_2000_right_objects(cluster, maps, fork):
    created = maps.fill(20)
    keys = [maps.key(obj["metadata"]["name"]) for obj in created]
    cluster.get("configmaps", keys[0])
    with fork(4, cluster=cluster) as pool:
        assert pool.map(get, keys * 100) == created * 100
    assert cluster.get("configmaps", keys[1]) == created[1]


def use_informers(key):
    for cache in (inherited["cache"], inherited["caches"]):
        assert not cache.synced
        assert "before a fork" in str(cache.error)
        for use in (cache.__len__, cache.items, cache.wait_synced, cache.changes):
            with pytest.raises(sp.Error, match="before a fork"):
                use()
        with pytest.raises(sp.Error, match="before a fork"):
            cache.get(key)
    with inherited["cluster"] as cluster:
        return list(cluster.informer("cm", namespace=key.partition("/")[0]))


def test_an_inherited_informer_raises_and_the_parents_goes_on(cluster, maps, fork):
    maps.create("a")
    cache = cluster.informer("cm", namespace=maps.namespace)
    caches = cluster.informers("cm", namespace=maps.namespace)
    cache.wait_synced(10)
    maps.create("b")
    wait_until(lambda: len(cache) == 2)
    with fork(1, cluster=cluster, cache=cache, caches=caches) as pool:
        assert pool.apply_async(use_informers, [maps.key("a")]).get(30) == list(cache)
    maps.create("c")
    wait_until(lambda: len(cache) == 3)
    assert cache.stats.errors == 0
