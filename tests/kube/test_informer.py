import gc
import json
import threading
import time
import traceback
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

import streamparse as sp
from streamparse import kube
from streamparse.kube.informer import backlog
from tests.kube.objects import Collection, Journal, crd, encoded, noise
from tests.servers.apiserver import CRDS, wait_until
from tests.servers.scripted_api import bulky, cut, discovery, line, page, status, thing

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
GONE = line("ERROR", {"code": 410})


class Texts(msgspec.Struct):
    data: dict[str, str]


def test_adds_updates_and_deletes(cluster, objects):
    first = objects.create("a", text="<é>")
    journal = Journal()
    with cluster.informer(
        objects.resource, namespace=objects.namespace, on_change=journal
    ) as cache:
        cache.wait_handled(10)
        assert dict(cache) == journal.state == {objects.key("a"): first}
        objects.create("b")
        objects.update("b", text="new")
        objects.delete("a")
        assert journal.wait_for(4) == [("add", "a"), ("add", "b"), ("update", "b"), ("delete", "a")]
        assert cache == journal.state == objects.current()
        assert objects.key("a") not in cache
        assert cache.get(objects.key("a")) is None
        cache[objects.key("b")]["data"].clear()
        assert cache[objects.key("b")]["data"] == {"text": "new"}


def test_a_cluster_wide_object_goes_by_its_name(cluster):
    assert cluster.informer("namespaces")["default"]["kind"] == "Namespace"


@pytest.mark.parametrize(
    ("keep", "kept"),
    [(Texts, Texts({"text": "x"})), (lambda obj: obj["data"]["text"] + obj["kind"], "xConfigMap")],
)
def test_keeping_a_type_or_what_a_function_returns(cluster, maps, keep, kept):
    maps.create("a", text="x")
    assert cluster.informer("cm", namespace=maps.namespace, keep=keep) == {maps.key("a"): kept}


def test_none_leaves_an_object_out_but_other_false_values_do_not(cluster, maps):
    maps.create("a", text="")
    maps.create("b")
    journal = Journal()
    keep = lambda obj: obj.get("data", {}).get("text")  # noqa: E731
    cache = cluster.informer("cm", namespace=maps.namespace, keep=keep, on_change=journal)
    assert cache == {maps.key("a"): ""}
    maps.update("a", text=None)
    assert journal.wait_for(2) == [("add", "a"), ("delete", "a")]


@pytest.mark.parametrize("keep", [kube.metadata, kube.digest])
def test_no_secret_is_kept_even_in_the_last_applied_annotation(cluster, secrets, keep):
    manifest = json.dumps({"stringData": {"password": "hunter2"}})
    annotations = {LAST_APPLIED: manifest, "note": "n"}
    secrets.create("listed", {"a": "b"}, annotations, password=encoded("hunter2"))
    cache = cluster.informer("secrets", namespace=secrets.namespace, keep=keep)
    cache.wait_synced(10)
    secrets.create("watched", {"a": "b"}, annotations, password=encoded("hunter2"))
    wait_until(lambda: len(cache) == 2)
    held = repr(dict(cache))
    assert "{'a': 'b'}" in held
    assert not any(text in held for text in ("hunter2", encoded("hunter2"), "managedFields"))
    assert cache == {key: keep(obj) for key, obj in secrets.current().items()}


def test_a_digest_changes_with_the_content_alone(cluster, objects):
    objects.create("a", text="<1>")
    hashes = []
    cluster.informer(
        objects.resource,
        namespace=objects.namespace,
        keep=kube.digest,
        on_change=lambda key, old, new: hashes.append(new.hash),
    ).wait_synced(10)
    objects.update("a", {"label": "new"})
    objects.update("a", text="<2>")
    objects.update("a", text="<1>")
    wait_until(lambda: len(hashes) == 4)
    assert hashes[0] == hashes[1] == hashes[3] != hashes[2]


def test_lookups_follow_changes(cluster, maps):
    maps.create("a", {"tier": "web", "env": "prod"}, owners="x y")
    maps.create("b", {"tier": "db"}, owners="y")
    maps.create("c", owners="")
    indexes = {"owner": lambda obj: obj.get("data", {}).get("owners", "").split()}
    cache = cluster.informer("cm", indexes=indexes)

    def found(**conditions):
        return "".join(key[-1] for key in cache.lookup(namespace=maps.namespace, **conditions))

    assert found() == "abc"
    assert found(labels={"tier": "web"}) == found(owner="x") == "a"
    assert found(owner="y", labels="!env") == "b"
    for selector in (
        "tier",
        "tier!=web",
        "tier notin (db, x),env",
        "tier in (web,db)",
        "x==y",
        "env=",
    ):
        listed = cluster.list("cm", namespace=maps.namespace, labels=selector)
        assert found(labels=selector) == "".join(obj["metadata"]["name"] for obj in listed)

    before = cache.lookup(namespace=maps.namespace)
    maps.update("b", {"tier": "web"}, owners="z")
    maps.delete("a")
    wait_until(lambda: found() == "bc")
    assert (found(labels="tier=web"), found(owner="y"), found(owner="z")) == ("b", "", "b")
    assert before[maps.key("a")]["data"] == {"owners": "x y"}
    with pytest.raises(TypeError, match="no index 'onwer'; this informer has owner"):
        found(onwer="x")
    with pytest.raises(ValueError, match="cannot read the label selector"):
        found(labels="tier=web,")


def test_after_a_410_it_reports_what_happened_meanwhile(server, proxy, proxied, objects):
    for name in ("changed", "deleted", "replaced", "same"):
        objects.create(name)
    journal = Journal()
    cache = proxied.informer(objects.resource, namespace=objects.namespace, on_change=journal)
    journal.wait_for(4)
    with proxy.outage():
        objects.create("added")
        objects.update("changed", text="x")
        objects.delete("deleted")
        objects.delete("replaced")
        objects.create("replaced")
        server.compact()
        assert isinstance(wait_until(lambda: cache.error), OSError)
    assert journal.wait_for(9)[4:] == [
        ("add", "added"),
        ("update", "changed"),
        ("delete", "replaced"),
        ("add", "replaced"),
        ("delete", "deleted"),
    ]
    assert cache == journal.state == objects.current()
    wait_until(lambda: cache.error is None)


def test_a_relist_does_not_hold_two_copies(server, proxy, proxied, maps):
    maps.fill(60, size=400_000)
    tracemalloc.start()
    try:
        cache = proxied.informer("cm", namespace=maps.namespace, keep=Texts)
        cache.wait_synced(30)
        with proxy.outage():
            for i in range(60):
                maps.update(f"item-{i:03}", more="x")
            server.compact()
            gc.collect()
            tracemalloc.reset_peak()
            settled = tracemalloc.get_traced_memory()[0]
        wait_until(lambda: all("more" in texts.data for texts in cache.values()))
        assert settled > 24_000_000
        assert tracemalloc.get_traced_memory()[1] - settled < 6_000_000
    finally:
        tracemalloc.stop()


def test_half_a_first_list_is_never_visible(script):
    a, b, c = (thing(name, 1) for name in "abc")
    go_on = threading.Event()
    script.answers = [
        page(a, b, **{"continue": "next"}),
        lambda handler: go_on.wait() and status(410)(handler),
        page(b, c, version=2),
    ]
    journal = Journal()
    cache = script.cluster.informer("things", on_change=journal)
    with ThreadPoolExecutor() as pool:
        keys = pool.submit(list, cache)
        wait_until(lambda: len(script.asked) == 2)
        with pytest.raises(TimeoutError, match="things did not sync in time"):
            cache.wait_synced(0.1)
        assert (cache.synced, keys.done(), journal.changes) == (False, False, [])
        assert repr(cache) == "<Informer of things: not synced>"
        go_on.set()
        assert keys.result(10) == ["ns/b", "ns/c"]
    assert journal.wait_for(2) == [("add", "b"), ("add", "c")]


def test_half_a_relist_deletes_nothing_and_is_not_synced(script):
    things = [bulky(name, 1) for name in "abcd"]
    half = page(*things, version=5).rpartition(b'{"kind"')[0]
    script.answers = [page(*things), GONE, *[cut(half)] * 8]
    cache = script.cluster.informer("things")
    wait_until(lambda: len(script.asked) == 11)
    assert (cache.synced, len(cache)) == (False, 4)


def test_a_forbidden_first_list_fails_at_once(server, account_token):
    with kube.Cluster.from_url(server.url, token=account_token, ca_file=server.ca) as cluster:
        cache = cluster.informer("secrets")
        for use in (cache.wait_synced, cache.__len__):
            with pytest.raises(kube.Forbidden, match='cannot list resource "secrets"'):
                use()


def test_a_server_that_is_down_at_first_is_waited_for(script):
    script.answers = [*[status(503)] * 9, page(thing("a", 1))]
    assert list(script.cluster.informer("things")) == ["ns/a"]


def test_a_crd_that_is_removed_and_comes_back(cluster, server, namespace):
    definition = crd("brief.example.org", "Mayfly")
    flies = Collection(server, namespace, "Mayfly", "brief.example.org")
    server.install_crds(definition)
    flies.create("a")
    cache = cluster.informer(flies.resource)
    assert len(cache) == 1
    server.delete(f"{CRDS}/{flies.resource}")
    wait_until(lambda: isinstance(cache.error, kube.NotFound))
    assert len(cache) == 0
    server.install_crds(definition)
    flies.create("b")
    wait_until(lambda: list(cache) == [flies.key("b")])


def test_a_stuck_handler_holds_up_nothing_and_misses_no_outcome(script):
    events = []
    for version in range(2, 10_002):
        passing = thing(f"passing-{version}", version, text=noise(1000))
        events += [line("ADDED", passing), line("DELETED", passing)]
        events.append(line("MODIFIED", thing("a", version)))
    script.answers = [page(thing("a", 1)), b"".join(events) + line("ADDED", thing("z", 20_000))]
    journal, go_on = Journal(), threading.Event()
    cache = script.cluster.informer("things", on_change=lambda *c: go_on.wait() and journal(*c))
    wait_until(lambda: "ns/z" in cache)
    go_on.set()
    cache.wait_handled(30)
    assert len(journal.wait_for(1)) < backlog.EXACT_BYTES / 1024
    assert journal.state == cache == {"ns/a": thing("a", 10_001), "ns/z": thing("z", 20_000)}


def test_a_raising_handler_is_logged_and_called_again(cluster, maps, caplog):
    def handler(key, old, new):
        raise SystemExit(f"trouble with {new['data']['text']}")

    maps.create("a", text="one")
    maps.create("b", text="two")
    cluster.informer("cm", namespace=maps.namespace, on_change=handler).wait_handled(10)
    assert f"the handler failed on ConfigMap {maps.key('a')}" in caplog.text
    assert "trouble with two" in caplog.text


def test_a_secret_never_reaches_a_log_or_a_traceback(cluster, secrets, caplog):
    password = encoded("hunter2")

    def fussy(obj):
        return int(obj["data"]["password"]) if "data" in obj else 0

    def inform(**options):
        return cluster.informer("secrets", namespace=secrets.namespace, **options)

    caplog.set_level("DEBUG")
    secrets.create("a")
    kept = inform(keep=fussy)
    kept.wait_synced(10)
    secrets.update("a", password=password)
    secrets.create("b")
    wait_until(lambda: len(kept) == 2)
    assert kept[secrets.key("a")] == 0
    inform(on_change=lambda key, old, new: fussy(new)).wait_handled(10)
    with pytest.raises(kube.KeepError, match=secrets.key("a")) as raised:
        inform(indexes={"number": fussy}).wait_synced(10)
    wait_until(lambda: caplog.text.count("ValueError") == 3)
    assert password not in caplog.text + "".join(traceback.format_exception(raised.value))


def test_a_type_that_does_not_fit_fails_the_first_list(cluster, maps):
    maps.create("a")
    with pytest.raises(kube.KeepError, match="does not fit: Object missing required field `data`"):
        cluster.informer("cm", namespace=maps.namespace, keep=Texts).wait_synced(10)


def test_resync_replays_the_cache_without_a_request(script):
    script.answers = [page(thing("a", 1), thing("b", 1))]
    journal = Journal()
    script.cluster.informer("things", on_change=journal, resync=0.01)
    assert journal.wait_for(8)[2:8] == [("update", "a"), ("update", "b")] * 3
    assert len(script.asked) <= 2


def test_reading_while_it_changes(script):
    churn = [thing(f"t{i % 50}", i) for i in range(2, 5000)]
    events = b"".join(line("ADDED" if i // 50 % 2 else "DELETED", t) for i, t in enumerate(churn))
    script.answers = [page(), events + line("ADDED", thing("z", 9000))]
    cache = script.cluster.informer("things")

    def read(_):
        while "ns/z" not in cache:
            assert all(key == f"ns/{obj['metadata']['name']}" for key, obj in cache.items())
            assert len(list(cache.values())) <= 51

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(read, range(2)))


@pytest.mark.parametrize("state", ["unanswered", "listing", "watching", "backing off"])
def test_leaving_the_block_stops_it_promptly(script, state):
    script.answers = {
        "unanswered": [],
        "listing": [script.hang_after(b'{"items":[')],
        "watching": [page(), script.hang_after()],
        "backing off": [status(429, {"Retry-After": 1000})],
    }[state]
    requests = max(1, len(script.answers))
    with script.cluster.informer("things", on_change=print) as cache:
        wait_until(lambda: len(script.asked) == requests)
        time.sleep(0.1)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("things")]
    assert cache.error is None
    if state != "watching":
        with pytest.raises(sp.Error, match="closed before it synced"):
            len(cache)


def test_closing_does_not_wait_for_a_stuck_handler(script):
    script.answers = [page(thing("a", 1), thing("b", 1))]
    calls, go_on = [], threading.Event()
    with script.cluster.informer("things", on_change=lambda *c: calls.append(c) or go_on.wait()):
        wait_until(lambda: calls)
    go_on.set()
    wait_until(lambda: "things handler" not in [thread.name for thread in threading.enumerate()])
    assert len(calls) == 1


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
