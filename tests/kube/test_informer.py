import base64
import gc
import json
import sys
import threading
import time
import traceback
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, Literal

import msgspec
import pytest

import streamparse as sp
from streamparse import kube
from streamparse.kube.informer import backlog
from tests.kube.objects import Collection, Journal, crd, encoded, noise, through
from tests.servers.apiserver import CRDS, wait_until
from tests.servers.scripted_api import GONE, bulky, cut, line, page, status, thing

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Texts(msgspec.Struct):
    data: dict[str, str]


class Digits(msgspec.Struct):
    data: dict[str, Annotated[str, msgspec.Meta(pattern=r"^\d+$")]]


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
    maps.create("a", {"tier": "web", "env": "prod", "rank": "10"}, owners="x y")
    maps.create("b", {"tier": "db", "rank": "09"}, owners="y")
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
        "rank>9",
        "rank<10,tier",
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
    assert secrets.key("a") in str(kept.error)
    inform(on_change=lambda key, old, new: fussy(new)).wait_handled(10)
    with pytest.raises(kube.KeepError, match=secrets.key("a")) as raised:
        inform(indexes={"number": fussy}).wait_synced(10)
    wait_until(lambda: caplog.text.count("ValueError") == 3)
    assert password not in caplog.text + "".join(traceback.format_exception(raised.value))
    assert password not in str(kept.error)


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
    wait_until(lambda: not [t for t in threading.enumerate() if t.name.startswith("things")], 1)
    assert "was closed" in str(cache.error)
    assert not cache.synced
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


def test_an_object_that_stops_fitting_is_named_and_not_deleted(cluster, maps):
    for name in "ab":
        maps.create(name, {"tier": "web"}, n="1")
    number = lambda obj: int(obj["data"]["n"])  # noqa: E731
    ways = [{"keep": number}, {"indexes": {"n": number}}, {"keep": Digits}, {"type": Digits}]
    journals = [Journal() for _ in ways]
    caches = [
        cluster.informer("cm", namespace=maps.namespace, on_change=journal, **way)
        for way, journal in zip(ways, journals, strict=True)
    ]
    for cache in caches:
        cache.wait_handled(10)
    maps.update("a", n="many")
    maps.create("c", n="none")
    for cache in caches:
        wait_until(lambda: maps.key("c") in str(cache.error))  # noqa: B023
        assert isinstance(cache.error, kube.KeepError)
        assert maps.key("a") in str(cache.error)
        with pytest.raises(kube.KeepError, match=maps.key("a")):
            cache.get(maps.key("a"))
        assert (maps.key("a") in cache, len(cache), len(list(cache))) == (True, 3, 3)
        for found in (cache.lookup(), cache.lookup(labels="tier"), cache.lookup(labels="!x")):
            assert list(found) == [maps.key("b")]
    maps.update("a", n="2")
    maps.delete("c")
    for cache, journal in zip(caches, journals, strict=True):
        assert journal.wait_for(3) == [("add", "a"), ("add", "b"), ("update", "a")]
        wait_until(lambda: cache.error is None)  # noqa: B023
        assert cache == journal.state
        assert len(cache.lookup(labels="tier")) == 2


def test_exit_in_keep_is_a_failure_like_any_other(cluster, maps):
    cache = cluster.informer("cm", namespace=maps.namespace, keep=lambda obj: sys.exit("done"))
    cache.wait_synced(10)
    maps.create("a")
    assert "SystemExit: done" in str(wait_until(lambda: cache.error))


def test_a_keep_that_hangs_is_not_healthy(server, proxy, maps):
    go_on = threading.Event()
    with through(proxy, server, timeout=1) as cluster:
        cache = cluster.informer("cm", namespace=maps.namespace, keep=lambda obj: go_on.wait())
        cache.wait_synced(10)
        maps.create("a")
        wait_until(lambda: "has run for over 1 s" in str(cache.error))
        go_on.set()
        wait_until(lambda: cache.error is None)


def test_a_validation_error_in_keep_does_not_quote_a_secret(cluster, secrets, caplog):
    secrets.create("a", config=encoded('{"mode":"hunter2"}'))

    def keep(obj):
        return sp.first(base64.b64decode(obj["data"]["config"]), "$.mode", type=Literal["safe"])

    with pytest.raises(kube.KeepError, match="ValidationError") as raised:
        cluster.informer("secrets", namespace=secrets.namespace, keep=keep).wait_synced(10)
    assert "hunter2" not in caplog.text + "".join(traceback.format_exception(raised.value))


async def never_runs(*arguments):
    pass


def generator(*arguments):
    yield


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on_change": never_runs}, "needs an event loop"),
        ({"on_change": partial(never_runs, 1)}, "needs an event loop"),
        ({"on_change": generator}, "its body would never run"),
        ({"keep": never_runs}, "keep must be an ordinary function"),
        ({"indexes": {"x": never_runs}}, "the index 'x' must be an ordinary function"),
        ({"keep": kube.digest, "type": Texts}, "does not go with type="),
    ],
)
@pytest.mark.parametrize("start", ["informer", "informers"])
def test_what_could_never_run_is_refused_at_the_call(cluster, start, options, message):
    with pytest.raises(TypeError, match=message):
        getattr(cluster, start)("cm", **options)


def test_a_coroutine_that_a_handler_returns_is_run(cluster, maps):
    maps.create("a")
    seen = []

    async def note(key):
        seen.append(key)

    cache = cluster.informer("cm", namespace=maps.namespace, on_change=lambda key, *_: note(key))
    cache.wait_handled(10)
    assert seen == [maps.key("a")]


def test_keep_gets_the_type(cluster, maps):
    maps.create("a", text="x")
    cache = cluster.informer("cm", namespace=maps.namespace, type=Texts, keep=lambda t: t.data)
    assert cache == {maps.key("a"): {"text": "x"}}


def test_stats(server, proxy, proxied, maps):
    go_on, began = threading.Event(), time.time()
    cache = proxied.informer("cm", namespace=maps.namespace, on_change=lambda *_: go_on.wait())
    cache.wait_synced(10)
    maps.fill(3)
    wait_until(lambda: cache.stats[:4] == (3, 0, 0, 2))
    assert began < cache.stats.last_contact <= time.time()
    go_on.set()
    with proxy.outage():
        server.compact()
    wait_until(lambda: cache.stats.relists == 1)
    assert (cache.stats.errors > 0, cache.stats.backlog) == (True, 0)


def test_an_outage_costs_the_handler_no_version(proxy, proxied, objects):
    objects.create("a", text="<é>")
    journal = Journal()
    cache = proxied.informer(objects.resource, namespace=objects.namespace, on_change=journal)
    cache.wait_synced(10)
    objects.create("b", text="<é>")
    journal.wait_for(2)
    with proxy.outage():
        wait_until(lambda: cache.stats.errors > 2)
        objects.update("a", text="1")
        objects.update("a", text="2")
    assert journal.wait_for(4)[2:] == [("update", "a")] * 2
    assert (cache.stats.relists, cache.error) == (0, None)


def test_a_dead_connection_is_noticed_even_if_history_is_lost(server, proxy, proxied, maps):
    maps.create("a")
    cache = proxied.informer("cm", namespace=maps.namespace)
    cache.wait_synced(10)
    maps.create("b")
    wait_until(lambda: len(cache) == 2)
    proxy.stall()
    maps.delete("a")
    server.compact()
    wait_until(lambda: list(cache) == [maps.key("b")])
