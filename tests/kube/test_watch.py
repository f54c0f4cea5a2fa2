import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import msgspec
import pytest

import streamparse as sp
from streamparse import kube
from streamparse.kube import changes
from streamparse.kube.stop import Stop
from tests.kube.objects import Account, through
from tests.servers.apiserver import wait_until
from tests.servers.scripted_api import (
    GONE,
    TOO_LARGE,
    bookmark,
    cut,
    failure,
    line,
    page,
    status,
    thing,
)


class Name(msgspec.Struct):
    name: str


class Named(msgspec.Struct):
    metadata: Name


def take(events, count):
    return [(type, obj["metadata"]["name"]) for type, obj in islice(events, count)]


def test_existing_objects_then_each_change_as_it_happens(cluster, objects):
    old = objects.create("old")
    with cluster.watch(objects.resource, namespace=objects.namespace) as events:
        assert next(events) == kube.Event("ADDED", old)
        new = objects.create("new", text="é" * 50_000)
        assert next(events) == ("ADDED", new)
        changed = objects.update("old", text="b")
        assert next(events) == ("MODIFIED", changed)
        objects.delete("new")
        assert take(events, 1) == [("DELETED", "new")]
    assert list(events) == []


def test_from_now_and_from_a_version(cluster, objects):
    objects.create("before")
    query = {"namespace": objects.namespace, "type": Named}
    with cluster.watch(objects.resource, existing=False, **query) as events:
        objects.create("first")
        objects.create("second")
        assert next(events).object.metadata.name == "first"
    later = cluster.watch(objects.resource, resource_version=events.resource_version, **query)
    assert next(later).object.metadata.name == "second"


def test_selectors_and_metadata_only(cluster, maps):
    query = {"namespace": maps.namespace, "labels": "seen", "metadata_only": True}
    events = cluster.watch("cm", existing=False, **query)
    maps.create("other")
    maps.create("a", {"seen": "yes"}, text="x")
    maps.update("a", {"seen": None})
    added, gone = islice(events, 2)
    assert (added.type, gone.type, added.object["metadata"]["name"]) == ("ADDED", "DELETED", "a")
    assert "data" not in added.object


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_nothing_is_lost_or_repeated_when_the_connection_dies(proxied, proxy, maps, fault):
    events = proxied.watch("cm", namespace=maps.namespace, existing=False)
    maps.create("a")
    assert take(events, 1) == [("ADDED", "a")]
    getattr(proxy, fault)()
    maps.create("b")
    maps.delete("a")
    assert take(events, 2) == [("ADDED", "b"), ("DELETED", "a")]


def test_cuts_in_the_middle_of_events(proxied, proxy, maps):
    proxy.cut_after = 130_000
    events = proxied.watch("cm", namespace=maps.namespace, existing=False)
    created = maps.fill(15, size=50_000)
    assert [event.object for event in islice(events, 15)] == created
    assert proxy.cuts >= 5


def test_expired_history_is_a_distinct_error(cluster, server, maps):
    version = maps.create("a")["metadata"]["resourceVersion"]
    server.compact()
    with pytest.raises(kube.Expired, match="cannot watch configmaps"):
        next(cluster.watch("cm", resource_version=version))


def test_refusals_say_what_was_denied(server, account_token):
    with (
        kube.Cluster.from_url(server.url, token=account_token, ca_file=server.ca) as cluster,
        pytest.raises(kube.Forbidden, match='cannot watch resource "pods"'),
    ):
        next(cluster.watch("pods", resource_version="1"))


def test_a_user_may_watch_without_the_right_to_list(server, proxy, maps):
    with through(proxy, server, Account(server, maps.namespace, ["watch"]).token) as cluster:
        version = maps.create("a")["metadata"]["resourceVersion"]
        events = cluster.watch("cm", namespace=maps.namespace, resource_version=version)
        maps.create("b")
        assert take(events, 1) == [("ADDED", "b")]
        proxy.stall()
        maps.create("c")
        assert take(events, 1) == [("ADDED", "c")]


def test_a_version_from_the_future_is_an_error_and_not_silence(cluster, server):
    with pytest.raises(kube.Expired, match="restored from a backup"):
        next(cluster.watch("cm", resource_version=str(server.version() + 10_000)))


def test_a_cache_that_lags_is_no_restore(script):
    script.checks = [status(504, **TOO_LARGE)]
    script.answers = [page(version=7), line("ADDED", thing("a", 8))]
    assert take(script.cluster.watch("things", resource_version="7"), 1) == [("ADDED", "a")]
    assert not script.checks


def test_a_quiet_watch_on_events_outlives_a_compaction_and_its_timeout(server, proxy, namespace):
    def happen(name):
        event = {"metadata": {"name": name}, "involvedObject": {"namespace": namespace}}
        server.create(f"/api/v1/namespaces/{namespace}/events", event)

    happen("first")
    with through(proxy, server, timeout=1.5) as cluster, ThreadPoolExecutor() as pool:
        events = cluster.watch("events", namespace=namespace, duration=60)
        taken = pool.submit(take, events, 2)
        wait_until(lambda: events.resource_version)
        for _ in range(2):
            time.sleep(1)
            server.compact()
            time.sleep(2)
        happen("second")
        assert taken.result() == [("ADDED", "first"), ("ADDED", "second")]


def test_a_dead_connection_whose_history_is_lost_is_an_error(server, proxy, proxied, maps):
    events = proxied.watch("cm", namespace=maps.namespace, existing=False, duration=60)
    maps.create("a")
    next(events)
    proxy.stall()
    maps.create("b")
    server.compact()
    with pytest.raises(kube.Expired):
        next(events)


def test_a_connection_is_renewed_after_a_line(script, monkeypatch):
    monkeypatch.setattr(changes, "LIFETIME", (0, 0))
    script.answers = [script.hang_after(bookmark(5)), line("ADDED", thing("a", 6))]
    assert take(script.cluster.watch("things", resource_version="1"), 1) == [("ADDED", "a")]
    assert script.asked[1]["resourceVersion"] == "5"


def test_duration_ends_it_and_the_next_goes_on(cluster, maps):
    maps.create("a")
    began = time.monotonic()
    events = cluster.watch("cm", namespace=maps.namespace, duration=2)
    assert take(events, 9) == [("ADDED", "a")]
    assert 2 <= time.monotonic() - began < 10
    maps.create("b")
    later = cluster.watch("cm", namespace=maps.namespace, resource_version=events.resource_version)
    assert take(later, 1) == [("ADDED", "b")]


def test_closing_a_quiet_watch_from_another_thread(cluster, maps):
    maps.create("a")
    events = cluster.watch("cm", namespace=maps.namespace)
    with ThreadPoolExecutor() as pool:
        everything = pool.submit(take, events, 2)
        wait_until(lambda: events.resource_version)
        time.sleep(0.2)
        events.close()
        assert everything.result(timeout=5) == [("ADDED", "a")]


def test_closing_while_the_server_has_not_answered(script):
    events = script.cluster.watch("things", resource_version="1")
    threading.Timer(0.2, events.close).start()
    assert list(events) == []


def test_a_bookmark_moves_the_place_to_resume_from(script):
    script.answers = [bookmark(9), line("ADDED", thing("a", 10))]
    events = script.cluster.watch("things", resource_version="1", type=Named)
    assert next(events) == ("ADDED", Named(Name("a")))
    assert [asked["resourceVersion"] for asked in script.asked] == ["1", "9"]
    assert script.asked[0]["allowWatchBookmarks"] == "true"


def test_events_split_at_every_byte(script):
    sent = [thing("a", 2, text="森\U0001f332"), thing("b", 3)]
    body = b"".join(line("ADDED", obj) for obj in sent)
    script.answers = [script.hang_after(*(bytes([byte]) for byte in body))]
    events = script.cluster.watch("things", resource_version="1")
    assert [event.object for event in islice(events, 2)] == sent


@pytest.mark.parametrize("ending", [cut, bytes], ids=["abrupt", "clean"])
def test_half_an_event_does_not_count(script, ending):
    second = line("ADDED", thing("b", 3))
    script.answers = [ending(line("ADDED", thing("a", 2)) + second[:-5]), second]
    events = script.cluster.watch("things", resource_version="1")
    assert take(events, 2) == [("ADDED", "a"), ("ADDED", "b")]
    assert script.asked[1]["resourceVersion"] == "2"


def test_lost_history_in_an_answer_that_a_proxy_has_unchunked(script):
    script.answers = [lambda handler: handler.reply(200, GONE)]
    with pytest.raises(kube.Expired):
        next(script.cluster.watch("things", resource_version="1", type=Named))


def test_waits_double_with_jitter_and_start_afresh_after_success(script, waits):
    failures = [status(503), b"", line("ERROR", failure(500)), cut(b"{")] * 3
    script.answers = [*failures, line("ADDED", thing("a", 2)), b"", line("ADDED", thing("b", 3))]
    assert len(take(script.cluster.watch("things", resource_version="1"), 2)) == 2
    usual = [0.5, 1, 2, 4, 8, 16, *[30] * 6, 0.5]
    assert all(least <= wait <= 2 * least for wait, least in zip(waits, usual, strict=True))
    assert len(set(waits)) == len(waits)


def test_429_is_honoured_however_often_it_comes(script, waits):
    script.answers = [status(429, {"Retry-After": 100})] * 16
    script.answers.append(line("ADDED", thing("a", 2)))
    assert take(script.cluster.watch("things", resource_version="1"), 1) == [("ADDED", "a")]
    assert len(waits) == 16
    assert min(waits) >= 100


def test_a_working_watch_outlasts_a_brief_refusal_but_not_a_lasting_one(
    server, proxy, maps, monkeypatch
):
    account = Account(server, maps.namespace)
    with through(proxy, server, account.token, timeout=20) as cluster:
        events = cluster.watch("cm", namespace=maps.namespace, existing=False)
        maps.create("a")
        next(events)
        account.revoke()
        proxy.cut()
        maps.create("b")
        with monkeypatch.context() as patched:
            patched.setattr(Stop, "sleep", lambda self, seconds: account.grant())
            assert take(events, 1) == [("ADDED", "b")]
        account.revoke()
        proxy.cut()
        with pytest.raises(kube.Forbidden):
            next(events)


def test_an_object_that_does_not_fit_is_passed_over_only_with_on_error(cluster, maps):
    Texts = msgspec.defstruct("Texts", [("data", dict[str, str])])
    query = {"namespace": maps.namespace, "type": Texts}
    version = maps.create("a")["metadata"]["resourceVersion"]
    errors = []
    events = cluster.watch("cm", on_error=errors.append, **query)
    maps.create("b", text="b")
    assert next(events).object == Texts({"text": "b"})
    maps.create("c")
    maps.create("d", text="d")
    assert next(events).object == Texts({"text": "d"})
    assert [str(error).split()[1] for error in errors] == [maps.key("a"), maps.key("c")]

    events = cluster.watch("cm", resource_version=version, **query)
    next(events)
    before = events.resource_version
    with pytest.raises(sp.ValidationError, match=f"{maps.key('c')} does not fit: .*`data`"):
        next(events)
    assert events.resource_version == before


def test_a_line_that_is_not_json_is_an_error(script):
    script.answers = [b'{"type":"ADDED","object":hunter2}\n']
    with pytest.raises(sp.ParseError, match="an event of things: JSON is malformed") as raised:
        next(script.cluster.watch("things", resource_version="1"))
    assert "hunter2" not in str(raised.value)


def test_version_zero_is_refused(script):
    with pytest.raises(ValueError, match="no place to resume from"):
        script.cluster.watch("things", resource_version="0")


@pytest.mark.parametrize("size", [7, 100, 250, 10_000])
def test_lines_that_a_proxy_has_regrouped(script, size):
    sent = [thing(f"t{i}", i) for i in range(2, 40)]
    body = b"".join(line("ADDED", obj) for obj in sent)
    script.answers = [script.hang_after(*(body[i : i + size] for i in range(0, len(body), size)))]
    events = script.cluster.watch("things", resource_version="1")
    assert [event.object for event in islice(events, len(sent))] == sent
