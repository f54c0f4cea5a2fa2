"""Does an informer leak over many events, relists and resyncs?"""

import asyncio
import multiprocessing
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from multiprocessing.connection import Connection
from typing import NamedTuple

import orjson

from bench.kube.replay import replaying
from streamparse import kube
from streamparse.benchkit import Leaks, find_leaks
from tests.servers.apiserver import wait_until
from tests.servers.scripted_api import GONE

LIVE = 200
EVENTS_PER_CONNECTION = 1000


def thing(number: int, version: int) -> bytes:
    """No name or label value ever comes back, so whatever remembers one shows as a leak."""
    labels = {"app": "soak", "run": f"run-{number}"}
    metadata = {"name": f"thing-{number}", "namespace": f"team-{number // 50}", "labels": labels}
    metadata |= {"uid": str(number), "resourceVersion": str(version)}
    return orjson.dumps({"kind": "Thing", "metadata": metadata, "spec": {"node": str(number)}})


def churn() -> Iterator[tuple[str, int]]:
    """About `LIVE` objects exist at any time."""
    for number in count():
        yield from (("ADDED", number), ("MODIFIED", number), ("DELETED", number - LIVE))


def serve_rounds(pipe: Connection) -> None:
    """Each round: the events asked for, over several connections, then a 410 and a new list."""
    listed = [thing(number, 0) for number in range(-LIVE, 0)]
    changes = enumerate(churn(), start=2)
    left = 0

    def watch(since: str) -> Iterator[bytes]:
        nonlocal left
        if not left:
            pipe.send("waiting")
            left = pipe.recv()
        lines = []
        for _ in range(min(left, EVENTS_PER_CONNECTION)):
            version, (type, number) = next(changes)
            lines.append(b'{"type":"%s","object":%s}\n' % (type.encode(), thing(number, version)))
        left -= len(lines)
        if not left:
            newest = version // 3
            listed[:] = [thing(number, version) for number in range(newest - LIVE + 5, newest)]
            lines.append(GONE)
        yield b"".join(lines)

    with replaying({"Thing": listed}, watch) as url:
        pipe.send(url)
        multiprocessing.parent_process().join()


@contextmanager
def server_process() -> Iterator[Connection]:
    """In a process of its own, the server's memory, threads and sockets are not counted."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=serve_rounds, args=(theirs,))
    process.start()
    theirs.close()
    try:
        yield ours
    finally:
        process.kill()
        process.join()


class Soak(NamedTuple):
    leaks: Leaks
    tasks: int
    """How many more asyncio tasks there are than after the first round."""
    changes: int


def soak(events: int, relists: int) -> Soak:
    """Follow one informer both with a handler and through `changes()`."""
    return asyncio.run(_soak(events, relists))


async def _soak(events: int, relists: int) -> Soak:
    loop, taken, tasks = asyncio.get_running_loop(), count(), []
    with server_process() as pipe, kube.Cluster.from_url(pipe.recv()) as cluster:
        cache = cluster.informer(
            "things",
            indexes={"node": lambda obj: obj["spec"]["node"]},
            on_change=lambda key, old, new: None,
            resync=0.5,
        )

        async def consume() -> None:
            async for _ in cache.changes():
                next(taken)

        def is_at_rest() -> bool:
            roles = [thread.name.split()[-1] for thread in threading.enumerate()]
            is_connected = "request" not in roles and roles.count("watchdog") == 1
            return is_connected and not cache.stats.backlog

        def one_round() -> None:
            pipe.send(events // relists)
            pipe.recv()  # The informer has listed again, and is waiting on a new watch.
            cache.wait_handled()
            wait_until(is_at_rest)
            tasks.append(len(asyncio.all_tasks(loop)))

        consumer = asyncio.create_task(consume())
        await asyncio.to_thread(pipe.recv)
        leaks = await asyncio.to_thread(find_leaks, one_round, relists)
        await cache.aclose()
        await consumer
    return Soak(leaks, tasks[-1] - tasks[0], next(taken))
