import asyncio
import functools
import gc
import threading
import time

import msgspec
import pytest

import streamparse as sp
from streamparse import kube
from streamparse.kube import bridge
from streamparse.kube.informer import backlog
from tests.kube.objects import Collection, Journal, crd, noise
from tests.servers.apiserver import wait_until
from tests.servers.scripted_api import bulky, line, page, thing


def in_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 60))

    return run


async def until(condition, timeout=30):
    return await asyncio.to_thread(wait_until, condition, timeout)


def readers():
    return [t.name for t in threading.enumerate() if t.name.startswith(("things", "discovery"))]


@in_loop
async def test_get_list_and_raw(cluster, objects):
    created = objects.fill(7, size=200_000)
    query = {"namespace": objects.namespace}
    listing = cluster.list(objects.resource, page_size=3, **query)
    assert [obj async for obj in listing] == created
    assert listing.resource_version
    assert await cluster.aget(objects.resource, "item-001", **query) == created[1]
    with pytest.raises(kube.NotFound):
        await cluster.aget(objects.resource, "nothing", **query)
    with pytest.raises(kube.UnknownResource):
        await anext(cluster.list("podz"))
    assert len([obj async for obj in sp.aitems(cluster.raw(objects.path), "$.items[*]")]) == 7


@in_loop
async def test_a_misfit_comes_in_its_turn_and_on_the_loop(cluster, maps):
    maps.create("a", text="x")
    maps.create("b")
    maps.create("c", text="y")
    Texts, seen = msgspec.defstruct("Texts", [("data", dict[str, str])]), []
    query = {"namespace": maps.namespace, "type": Texts}
    async for obj in cluster.list(
        "cm", on_error=lambda _: seen.append(asyncio.current_task()), **query
    ):
        seen.append(obj.data["text"])
    assert seen == ["x", asyncio.current_task(), "y"]
    for objects in (cluster.list("cm", **query), cluster.watch("cm", **query)):
        await anext(objects)
        with pytest.raises(sp.ValidationError, match=maps.key("b")):
            await anext(objects)


@in_loop
async def test_a_watch_resumes_from_what_was_delivered_and_not_from_what_was_read(cluster, maps):
    query = {"namespace": maps.namespace}
    async with cluster.watch("cm", existing=False, **query) as events:
        created = maps.fill(4)
        assert await anext(events) == ("ADDED", created[0])
        await asyncio.sleep(0.2)
    assert [event async for event in events] == []
    later = cluster.watch("cm", resource_version=events.resource_version, duration=2, **query)
    assert [event.object async for event in later] == created[1:]


@in_loop
async def test_a_timeout_on_a_watch_loses_nothing(cluster, maps):
    first = maps.create("a")
    events = cluster.watch("cm", namespace=maps.namespace)
    assert await anext(events) == ("ADDED", first)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(anext(events), 0.5)
    second = maps.create("b")
    assert await anext(events) == ("ADDED", second)


@in_loop
async def test_a_cancelled_list_never_looks_complete(script):
    half = page(*(bulky(name, 1) for name in "abcd")).rpartition(b'{"kind"')[0]
    script.answers = [script.hang_after(half)]
    listing = script.cluster.list("things")
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(1):
            async for _ in listing:
                pass
    with pytest.raises(sp.Error, match="was cancelled"):
        await anext(listing)


async def get(cluster):
    await cluster.aget("things", "a")


async def list_all(cluster):
    return [obj async for obj in cluster.list("things")]


async def watch(cluster):
    return [event async for event in cluster.watch("things", resource_version="1")]


async def watch_from_now(cluster):
    async with cluster.watch("things", existing=False):
        pass


async def inform(cluster):
    async with cluster.informer("things"):
        pass


async def inform_on_all(cluster):
    async with cluster.informers("*"):
        pass


@pytest.mark.parametrize("silent", ["/api", "/api/v1/things"])
@pytest.mark.parametrize("use", [get, list_all, watch, watch_from_now, inform, inform_on_all])
@in_loop
async def test_a_silent_server_blocks_no_loop_and_cancelling_stops_the_threads(script, use, silent):
    script.http.routes |= dict.fromkeys(
        [silent, "/api/v1/namespaces/default/things/a"], script.answer
    )
    task = asyncio.create_task(use(script.cluster))
    await until(lambda: script.asked, 10)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: not readers(), 2)
    await until(lambda: "streamparse call" not in [t.name for t in threading.enumerate()], 2)


@in_loop
async def test_a_slow_consumer_holds_the_reader_back_and_dropping_it_ends_it(script):
    sent = [line("ADDED", bulky(f"t{i}", i)) for i in range(2, 60)]
    script.answers = [script.hang_after(*sent)]
    events = script.cluster.watch("things", resource_version="1")
    await anext(events)
    await asyncio.sleep(0.5)
    assert events._reader.bytes_read() < 2 * (bridge.AHEAD_BYTES + len(sent[0]))
    del events
    await until(lambda: not readers(), 2)


@in_loop
async def test_changes_are_what_a_handler_gets(cluster, maps):
    maps.create("a")
    handled, taken = Journal(), Journal()

    async def handler(*change):
        assert asyncio.get_running_loop() is loop
        await asyncio.sleep(0.01)
        handled(*change)

    loop = asyncio.get_running_loop()
    async with cluster.informer("cm", namespace=maps.namespace, on_change=handler) as cache:
        assert cache.synced
        changes = cache.changes()
        taken(*await anext(changes))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(changes), 0.05)
        maps.create("b")
        maps.update("b", text="x")
        maps.delete("a")
        for _ in range(3):
            taken(*await anext(changes))
        await cache.await_handled(10)
        assert taken.wait_for(4) == handled.wait_for(4)
        assert taken.state == cache == maps.current()
        with pytest.raises(RuntimeError, match="await_handled"):
            cache.wait_handled()
        waiting = asyncio.create_task(anext(changes, "the end"))
        await asyncio.sleep(0.05)
    assert await waiting == "the end"


@in_loop
async def test_changes_resync_and_raise_what_ended_the_first_list(script, server, account_token):
    script.answers = [page(thing("a", 1))]
    changes = script.cluster.informer("things", resync=0.01).changes()
    olds = [(await anext(changes))[1] for _ in range(3)]
    assert olds == [None, thing("a", 1), thing("a", 1)]
    async with kube.Cluster.from_url(server.url, token=account_token, ca_file=server.ca) as cluster:
        with pytest.raises(kube.Forbidden):
            await anext(cluster.informer("secrets").changes())


@in_loop
async def test_a_slow_reader_of_changes_is_bounded_and_a_dropped_one_holds_nothing(script):
    events = [line("MODIFIED", thing("a", v, text=noise(20_000))) for v in range(2, 1002)]
    go_on = threading.Event()
    body = b"".join(events) + line("ADDED", thing("z", 2000))
    script.answers = [page(thing("a", 1)), lambda handler: go_on.wait() and handler.stream([body])]
    async with script.cluster.informer("things") as cache:
        changes, journal = cache.changes(), Journal()
        go_on.set()
        await until(lambda: "ns/z" in cache)
        assert 100 < cache.stats.backlog < backlog.EXACT_BYTES / 20_000
        while "ns/z" not in journal.state:
            journal(*await anext(changes))
        assert (journal.state, journal.gaps) == (dict(cache), [])
        changes = cache.changes()
        assert cache.stats.backlog == 2
        del changes
        gc.collect()
        assert cache.stats.backlog == 0


@in_loop
async def test_closing_cancels_an_async_handler_and_a_failing_one_is_logged(script, caplog):
    script.answers = [page(thing("a", 1), thing("b", 1))]
    states = []

    async def handler(key, old, new):
        if key == "ns/a":
            raise SystemExit("trouble")
        try:
            states.append("waiting")
            await asyncio.Event().wait()
        finally:
            states.append("cancelled")

    async with script.cluster.informer("things", on_change=handler):
        await until(lambda: states)
        began = time.monotonic()
    await until(lambda: states == ["waiting", "cancelled"] and not readers())
    assert time.monotonic() - began < 5
    assert caplog.text.count("the handler failed") == 1


@in_loop
async def test_the_changes_of_many_kinds_take_in_a_later_one(cluster, server, maps):
    maps.create("a")
    async with cluster.informers("cm;async.example.org/*", namespace=maps.namespace) as caches:
        changes = caches.changes()
        assert (await anext(changes))[:3] == ("ConfigMap", maps.key("a"), None)
        server.install_crds(crd("async.example.org", "Bee"))
        bee = Collection(server, maps.namespace, "Bee", "async.example.org").create("b")
        assert await anext(changes) == ("async.example.org/Bee", maps.key("b"), None, bee)
    assert await anext(changes, None) is None
    with pytest.raises(kube.UnknownResource):
        async with cluster.informers("podz"):
            pass
