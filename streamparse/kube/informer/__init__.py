"""A live, read-only mapping of the objects of one kind."""

import threading
import time
from collections.abc import Callable, Hashable, ItemsView, Iterator, Mapping, ValuesView
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import streamparse as sp
from streamparse.kube.errors import KeepError
from streamparse.kube.informer.cache import Cache, Indexes
from streamparse.kube.informer.dispatcher import Caller, Dispatcher
from streamparse.kube.informer.feed import Feed
from streamparse.kube.informer.following import Following, Stats
from streamparse.kube.informer.reflector import Reflector
from streamparse.kube.informer.store import Condition, Snapshot, Store
from streamparse.kube.log import log
from streamparse.kube.objects import require_plain_function
from streamparse.kube.query import Query
from streamparse.kube.resources import Resource
from streamparse.kube.selectors import Selector, namespace_name, requirements
from streamparse.kube.stop import Stop

T = TypeVar("T")

_MISFITS_NAMED = 20


@dataclass(frozen=True)
class Settings:
    """What the caller asked of an informer. `turns` bounds how many of a group list at once."""

    keep: Any
    type: Any
    indexes: Indexes
    caller: Caller | None
    resync: float | None
    turns: threading.Semaphore

    def __post_init__(self) -> None:
        if self.resync is not None and self.resync <= 0:
            raise ValueError(
                f"resync must be a positive number of seconds or None, not {self.resync}"
            )
        if reserved := {"namespace", "labels"} & self.indexes.keys():
            raise ValueError(f"an index cannot be named {reserved.pop()}: lookup has that built in")
        for name, index in self.indexes.items():
            require_plain_function(f"the index {name!r}", index)


class Informer(Following, Mapping[str, T]):
    """Maps `namespace/name`, or a cluster-wide object's `name`, to what is kept of the object.

    It equals the server as of a moment ago, or `error` says why not. It holds the kept values, and
    their keys by label. Any thread may read it, but no forked process.

    Reads wait for the first list to be complete, and raise what `wait_synced` does if it cannot be.
    Reading an object that has stopped fitting `keep`, `type` or an index raises `KeepError`.
    """

    def __init__(self, query: Query, settings: Settings, *prefix: str) -> None:
        super().__init__()
        self._query = query
        cache = Cache(query, settings.keep, settings.type, settings.indexes, settings.resync)
        self._cache = cache
        self._reflector = Reflector(query, cache, settings.turns)
        self._dispatcher = settings.caller and Dispatcher(settings.caller, prefix, cache, query)
        self._threads: list[threading.Thread] = []
        self._start(self._reflect, "informer")
        if self._dispatcher:
            self._start(self._dispatcher.run, "handler")

    @property
    def resource(self) -> Resource:
        """The kind, in the version that is being followed."""
        return self._query.resource

    @property
    def synced(self) -> bool:
        """Whether the latest list is complete. False at first, during a relist, and once closed."""
        return self._cache.synced and not (self._cache.ended or self._inheritance_error())

    @property
    def error(self) -> Exception | None:
        """Why the cache may differ from the server, for as long as it may."""
        cache = self._cache
        if error := self._inheritance_error() or cache.ended or self._reflector.health.error:
            return error
        since, timeout = cache.busy_since, self._query.transport.timeout
        if since is not None and time.monotonic() - since > timeout:
            return KeepError(f"keep or an index of {self._query} has run for over {timeout:g} s")
        with cache.lock:
            misfits = cache.store.misfits
            if not misfits:
                return None
            first, *others = islice(misfits, _MISFITS_NAMED)
            more = f"\n{len(misfits) - 1} more do not fit: {', '.join(others)}" if others else ""
            return KeepError(misfits[first] + more)

    @property
    def stats(self) -> Stats:
        """Counts of events, relists and errors, the backlog, and the time of the last contact."""
        self._check_process()
        reflector, health = self._reflector, self._reflector.health
        return Stats(
            events=reflector.events,
            relists=reflector.relists,
            errors=health.errors + self._cache.misfits_seen,
            backlog=max(map(len, self._cache.subscriptions), default=0),
            last_contact=health.last_contact,
        )

    def changes(self) -> Feed[tuple[str, T | None, T | None]]:
        """For `async for`: `(key, old, new)` as `on_change` gets them, from an add for each object.

        It ends when the informer is closed. A slow consumer is bounded as a slow handler is.
        """
        self._check_process()
        feed: Feed[tuple[str, T | None, T | None]] = Feed(ends_with_a_cache=True)
        feed.add(self._cache)
        return feed

    def lookup(
        self, *, namespace: str | None = None, labels: Selector = None, **indexes: Hashable
    ) -> Mapping[str, T]:
        """The objects that meet every condition, or all of them, as they are at this moment."""
        if unknown := indexes.keys() - self._cache.indexes.keys():
            known = ", ".join(self._cache.indexes) or "none"
            raise TypeError(f"there is no index {unknown.pop()!r}; this informer has {known}")
        for name, value in indexes.items():
            if not isinstance(value, Hashable):
                raise TypeError(f"{name} must be one value, not {value!r}; look up each in turn")
        conditions = [Condition(("index", name), [value]) for name, value in indexes.items()]
        conditions += [
            Condition(("label", name), values, negated)
            for name, values, negated in requirements(labels)
        ]
        if namespace_name(namespace):
            conditions.append(Condition(("namespace", ""), [namespace]))
        store = self._store()
        with self._cache.lock:
            return Snapshot(store.find(conditions), self._cache.unpack)

    def __getitem__(self, key: str) -> T:
        store = self._store()
        with self._cache.lock:
            if key in store.misfits:
                raise KeepError(store.misfits[key])
            entry = store.entries[key]
        value: T = self._cache.unpack(entry.stored)
        return value

    def __contains__(self, key: object) -> bool:
        store = self._store()
        with self._cache.lock:
            return key in store.entries or key in store.misfits

    def __iter__(self) -> Iterator[str]:
        store = self._store()
        with self._cache.lock:
            return iter(store.keys())

    def __len__(self) -> int:
        store = self._store()
        with self._cache.lock:
            return len(store.entries) + sum(key not in store.entries for key in store.misfits)

    # The inherited views look each key up anew, and would fail on one that was deleted meanwhile.
    def items(self) -> ItemsView[str, T]:
        return self.lookup().items()

    def values(self) -> ValuesView[T]:
        return self.lookup().values()

    def __repr__(self) -> str:
        is_readable = self._cache.has_synced and not self._inheritance_error()
        state = f"{len(self)} objects" if is_readable else "not synced"
        return f"<Informer of {self._query}: {state}>"

    def _store(self) -> Store:
        self._check_process()
        cache = self._cache
        if not cache.has_synced:
            with cache.lock:
                cache.lock.wait_for(lambda: cache.has_synced or cache.ended)
            if cache.ended and not cache.has_synced:
                raise cache.ended.with_traceback(None)
        return cache.store

    def _wait(self, remaining: Callable[[], float | None], stop: Stop, *, handled: bool) -> None:
        cache, dispatcher = self._cache, self._dispatcher if handled else None
        if dispatcher:
            dispatcher.caller.check_can_block()

        def wake() -> None:
            with cache.lock:
                cache.lock.notify_all()

        def is_ready() -> bool:
            return cache.synced and (not dispatcher or dispatcher.is_idle)

        with stop.interrupting(wake), cache.lock:
            cache.lock.wait_for(lambda: is_ready() or cache.ended or stop.requested, remaining())
            if cache.ended:
                raise cache.ended.with_traceback(None)
            if is_ready():
                return
            if cache.synced:
                raise TimeoutError(f"the handler of {self._query} did not catch up in time")
        cause = f": {error}" if (error := self.error) else ""
        raise TimeoutError(f"{self._query} did not sync in time{cause}")

    def _start(self, run: Callable[[], None], role: str) -> None:
        thread = threading.Thread(target=run, name=f"{self._query} {role}", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _reflect(self) -> None:
        try:
            self._reflector.run()
        except BaseException as error:  # Such as `sys.exit` in a handler of the log.
            reason = f"the informer of {self._query} has ended: {error!r}"
            self._cache.end(
                error if isinstance(error, Exception) else sp.Error(reason), closed=False
            )
            log.error("the informer of %s has ended: %s", self._query, error)

    def _end(self) -> list[threading.Thread]:
        when = "" if self._cache.has_synced else " before it synced"
        self._cache.end(sp.Error(f"the informer of {self._query} was closed{when}"), closed=True)
        self._reflector.stop.request()
        if self._dispatcher:
            self._dispatcher.stop.request()
        return self._threads
