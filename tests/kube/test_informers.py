"""Informers on many kinds at once."""

import time

import pytest

from streamparse import kube
from tests.kube.objects import Account, Collection, crd
from tests.servers.apiserver import CRDS, wait_until
from tests.servers.scripted_api import discovery, page


def test_informers_by_pattern(cluster, server, namespace):
    Collection(server, namespace, "Server", "sql.azure.com").create("db")
    seen = []
    with cluster.informers(
        "*.AZURE.com/*; example.org/W?dget;ConfigMap",
        namespace=namespace,
        keep=kube.digest,
        on_change=lambda kind, key, old, new: seen.append((kind, new.name)),
    ) as caches:
        caches.wait_synced(30)
        assert {kind: len(cache) for kind, cache in caches.items()} == {
            "cache.azure.com/Rule": 0,
            "cache.azure.com/Server": 0,
            "sql.azure.com/Server": 1,
            "example.org/Widget": 0,
            "ConfigMap": 0,
        }
        assert caches["Widget"] is caches["example.org/Widget"]
        with pytest.raises(KeyError, match=r"could be .*azure\.com/Server or "):
            caches["Server"]
        assert wait_until(lambda: seen) == [("sql.azure.com/Server", "db")]
    with pytest.raises(kube.UnknownResource, match=r"no kind .* matches 'example\.org/widgets'"):
        cluster.informers("core/Pod;example.org/widgets")


@pytest.mark.filterwarnings("error")
def test_a_lone_star_is_every_kind_that_can_be_watched(cluster):
    with cluster.informers("*", keep=kube.metadata) as caches:
        caches.wait_synced(60)
        assert {"Pod", "apps/Deployment", "example.org/Region"} <= caches.keys()
        assert "Binding" not in caches


def test_only_so_many_list_at_once(script):
    listing, crowds = set(), []

    def answer(handler):
        if "watch" in handler.path:
            return script.released.wait()
        listing.add(handler)
        crowds.append(len(listing))
        time.sleep(0.1)
        listing.remove(handler)
        return handler.reply(200, page())

    kinds = {f"k{i}s": f"K{i}" for i in range(12)}
    script.http.routes |= discovery(**kinds) | {f"/api/v1/{plural}": answer for plural in kinds}
    script.cluster.informers("K*", max_lists=3).wait_synced(30)
    assert (len(crowds), max(crowds)) == (12, 3)


def test_names_and_patterns_work_in_both_places(cluster):
    for name in ("apps/Deployment", "APPS/deploy*", "deploy"):
        assert cluster.informer(name).resource.group_kind == "apps/Deployment"
    with pytest.raises(kube.UnknownResource, match=r"matches 3 kinds .* use informers"):
        cluster.informer("*.azure.com/*")
    caches = cluster.informers("pods;Deployment;widgets.v1beta1.example.org;cache.azure.com/Rule")
    assert list(caches) == ["Pod", "apps/Deployment", "example.org/Widget", "cache.azure.com/Rule"]
    assert caches["wg"].resource.version == "v1beta1"
    assert caches["pods"] is caches["Pod"]
    assert "secrets" not in caches
    with pytest.raises(kube.UnknownResource, match="cannot watch bindings"):
        cluster.informers("bindings")


@pytest.mark.parametrize(
    ("group", "pattern", "options"),
    [("a.later.org", "*.later.org/*", {}), ("b.later.org", "comets", {"missing_ok": True})],
)
def test_kinds_come_and_go(cluster, server, namespace, group, pattern, options):
    seen = []
    caches = cluster.informers(
        [pattern, "pods"],
        namespace=namespace,
        on_change=lambda kind, key, old, new: seen.append((kind, key, new is not None)),
        **options,
    )
    caches.wait_handled(30)
    assert (list(caches), caches.synced, caches.error) == (["Pod"], True, None)
    comets, kind = Collection(server, namespace, "Comet", group), f"{group}/Comet"
    server.install_crds(crd(group, "Comet"))
    comets.create("a")
    wait_until(lambda: seen)
    assert caches[kind] == comets.current()
    server.delete(f"{CRDS}/{comets.resource}")
    wait_until(lambda: kind not in caches)
    assert seen == [(kind, comets.key("a"), True), (kind, comets.key("a"), False)]
    assert (caches.synced, caches.error, caches.stats.events > 0) == (True, None, True)
    caches.close()
    assert (caches.synced, "closed" in str(caches.error)) == (False, True)


def test_a_kind_that_is_removed_during_an_outage(server, proxy, proxied, namespace):
    moths, seen = Collection(server, namespace, "Moth", "brief.example.org"), []
    server.install_crds(crd("brief.example.org", "Moth"))
    moths.create("a")
    caches = proxied.informers("*/Moth", on_change=lambda *change: seen.append(change[3] is None))
    caches.wait_handled(30)
    with proxy.outage():
        server.delete(f"{CRDS}/{moths.resource}")
        wait_until(lambda: moths.resource not in server.request("GET", CRDS).text)
        server.compact()
    wait_until(lambda: not caches)
    assert seen == [False, True]


def test_a_group_that_is_down_is_named_and_fails_alone(cluster, server):
    with server.group_down("down.example.org"):
        caches = cluster.informers("pods;*.example.org/Gauge*")
        caches.wait_synced(30)
        assert "Pod" in caches
        assert "the API group down.example.org is down" in str(caches.error)
        assert cluster.informers("pods;apps/*").error is None
    wait_until(lambda: caches.error is None)


def test_a_kind_that_is_forbidden_at_first_is_tried_again(server, namespace):
    account = Account(server, namespace)
    account.revoke()
    with kube.Cluster.from_url(server.url, token=account.token, ca_file=server.ca) as cluster:
        caches = cluster.informers("pods")
        with pytest.raises(kube.Forbidden):
            caches.wait_synced(30)
        assert not caches.synced
        account.grant()
        wait_until(lambda: caches.synced and caches.error is None)
