"""A live, read-only mapping of the objects of one kind; and a group of them."""

import threading
import time
from collections.abc import Callable, Collection, Hashable, ItemsView, Iterator, Mapping, ValuesView
from typing import Any, Self, TypeVar

import streamparse as sp
from streamparse.kube.informer.cache import Cache, Indexes
from streamparse.kube.informer.dispatcher import Handler
from streamparse.kube.informer.reflector import Reflector
from streamparse.kube.informer.store import Condition, Snapshot, Store
from streamparse.kube.log import log
from streamparse.kube.query import Query
from streamparse.kube.selectors import Selector, requirements

T = TypeVar("T")

# How long closing waits for a handler or a `keep` function that is still running.
_CLOSE_SECONDS = 1.0


class Informer(Mapping[str, T]):
    """Maps `namespace/name`, or a cluster-wide object's `name`, to what `keep` made of the object.

    Any thread may read it. Reads wait for the first list to be complete, and raise what
    `wait_synced` does if it cannot be. It holds the kept values, and their keys by label.
    """

    def __init__(
        self,
        query: Query,
        keep: Any,
        indexes: Indexes,
        on_change: Handler | None,
        resync: float | None,
        turns: threading.Semaphore,
    ) -> None:
        if resync is not None and resync <= 0:
            raise ValueError(f"resync must be a positive number of seconds or None, not {resync}")
        if reserved := {"namespace", "labels"} & indexes.keys():
            raise ValueError(f"an index cannot be named {reserved.pop()}: lookup has that built in")
        self.resource = query.resource
        self._query = query
        self._cache = Cache(query.resource, keep, indexes, on_change, resync)
        self._reflector = Reflector(query, self._cache, turns)
        self._ended: Exception | None = None
        self._threads: list[threading.Thread] = []
        self._start(self._reflect, "informer")
        if self._cache.dispatcher:
            self._start(self._cache.dispatcher.run, "handler")

    @property
    def synced(self) -> bool:
        """Whether the latest list is complete. False at first, and again during each relist."""
        return self._cache.synced

    @property
    def error(self) -> Exception | None:
        """The failure that keeps the informer from following the server, while it lasts."""
        return self._reflector.error

    def wait_synced(self, timeout: float | None = None) -> None:
        """Wait until `synced`. Raises `TimeoutError`, or the error that ended the first list."""
        with self._cache.lock:
            self._cache.lock.wait_for(lambda: self.synced or self._ended, timeout)
            if self.synced:
                return
        if self._ended:
            raise self._ended.with_traceback(None)
        cause = f": {error}" if (error := self.error) else ""
        raise TimeoutError(f"{self._query} did not sync in time{cause}")

    def wait_handled(self, timeout: float | None = None) -> None:
        """Like `wait_synced`, then wait until the handler has no change left to see."""
        remaining = _countdown(timeout)
        self.wait_synced(timeout)
        if self._cache.dispatcher and not self._cache.dispatcher.wait_idle(remaining()):
            raise TimeoutError(f"the handler of {self._query} did not catch up in time")

    def lookup(
        self, *, namespace: str | None = None, labels: Selector = None, **indexes: Hashable
    ) -> Mapping[str, T]:
        """The objects that meet every condition, or all of them, as they are at this moment."""
        if unknown := indexes.keys() - self._cache.indexes.keys():
            known = ", ".join(self._cache.indexes) or "none"
            raise TypeError(f"there is no index {unknown.pop()!r}; this informer has {known}")
        conditions = [Condition(("index", name), [value]) for name, value in indexes.items()]
        conditions += [
            Condition(("label", name), values, negated)
            for name, values, negated in requirements(labels)
        ]
        if namespace:
            conditions.append(Condition(("namespace", ""), [namespace]))
        with self._cache.lock:
            return Snapshot(self._store().find(conditions), self._cache.unpack)

    def __getitem__(self, key: str) -> T:
        with self._cache.lock:
            entry = self._store().entries[key]
        value: T = self._cache.unpack(entry.stored)
        return value

    def __contains__(self, key: object) -> bool:
        with self._cache.lock:
            return key in self._store().entries

    def __iter__(self) -> Iterator[str]:
        with self._cache.lock:
            return iter(list(self._store().entries))

    def __len__(self) -> int:
        with self._cache.lock:
            return len(self._store().entries)

    # The inherited views look each key up anew, and would fail on one that was deleted meanwhile.
    def items(self) -> ItemsView[str, T]:
        return self.lookup().items()

    def values(self) -> ValuesView[T]:
        return self.lookup().values()

    def __repr__(self) -> str:
        state = f"{len(self)} objects" if self._cache.has_synced else "not synced"
        return f"<Informer of {self._query}: {state}>"

    def close(self) -> None:
        """Stop following the server and calling the handler. What is held stays readable."""
        _close([self])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _store(self) -> Store:
        """Call with the lock held."""
        if not self._cache.has_synced:
            self._cache.lock.wait_for(lambda: self._cache.has_synced or self._ended)
            if not self._cache.has_synced:
                self.wait_synced()
        return self._cache.store

    def _start(self, run: Callable[[], None], role: str) -> None:
        thread = threading.Thread(target=run, name=f"{self._query} {role}", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _reflect(self) -> None:
        try:
            self._reflector.run()
        except Exception as error:
            log.error("the informer of %s has ended: %s", self._query, error)
            self._end(error)

    def _end(self, reason: Exception) -> None:
        self._reflector.stop.request()
        if self._cache.dispatcher:
            self._cache.dispatcher.stop()
        with self._cache.lock:
            self._ended = self._ended or reason
            self._cache.lock.notify_all()


class Informers(Mapping[str, Informer[T]]):
    """Maps `group/Kind` to its informer. `Kind` alone will do where only one group has it."""

    def __init__(self, informers: Collection[Informer[T]]) -> None:
        self._informers = {informer.resource.group_kind: informer for informer in informers}

    def wait_synced(self, timeout: float | None = None) -> None:
        """Wait until all are synced. Raises as `Informer.wait_synced` does."""
        remaining = _countdown(timeout)
        for informer in self.values():
            informer.wait_synced(remaining())

    def __getitem__(self, kind: str) -> Informer[T]:
        if kind in self._informers:
            return self._informers[kind]
        names = [name for name in self if name.endswith(f"/{kind}")]
        if len(names) != 1:
            raise KeyError(f"{kind} could be {' or '.join(names)}" if names else kind)
        return self._informers[names[0]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._informers)

    def __len__(self) -> int:
        return len(self._informers)

    def close(self) -> None:
        _close(self.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _close(informers: Collection[Informer[Any]]) -> None:
    for informer in informers:
        informer._end(sp.Error(f"the informer of {informer._query} was closed before it synced"))
    remaining = _countdown(_CLOSE_SECONDS)
    for informer in informers:
        for thread in informer._threads:
            if thread is not threading.current_thread():
                thread.join(remaining())


def _countdown(seconds: float | None) -> Callable[[], float | None]:
    start = time.monotonic()
    return lambda: None if seconds is None else max(0, start + seconds - time.monotonic())
