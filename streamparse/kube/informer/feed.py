"""What `changes()` returns: the changes of one or more caches, for `async for`."""

import threading
from collections import deque
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

from streamparse.kube.bridge import Alarm, Turn
from streamparse.kube.informer.cache import Cache
from streamparse.kube.informer.subscription import Subscription

T = TypeVar("T")


class _Bell:
    """What the caches hold. It has no reference to the feed, so that can be dropped."""

    alarm: Alarm | None = None

    def ring(self) -> None:
        if alarm := self.alarm:
            self.alarm = None
            alarm.ring()


class _Part(NamedTuple):
    prefix: tuple[str, ...]
    cache: Cache
    subscription: Subscription


class Feed(Generic[T]):
    """An async iterator for one task. It needs no thread, and a cancelled wait loses nothing.

    It holds the changes that are still to be taken, bounded as a handler's are, until it is closed
    or dropped.
    """

    def __init__(self, *, ends_with_a_cache: bool) -> None:
        self._ends_with_a_cache = ends_with_a_cache
        self._parts: deque[_Part] = deque()
        self._lock = threading.RLock()
        self._bell = _Bell()
        self._turn = Turn()
        self._ending: Exception | None = None
        self._is_waiting = False

    def add(self, cache: Cache, *prefix: str) -> None:
        """Each change of `cache` is to be given after `prefix`."""
        with self._lock:
            if not self._ending:
                self._parts.append(_Part(prefix, cache, cache.subscribe(self._bell.ring)))

    def end(self, error: Exception | None = None) -> None:
        with self._lock:
            self._ending = self._ending or error or StopAsyncIteration()
            while self._parts:
                part = self._parts.pop()
                part.cache.unsubscribe(part.subscription)
        self._bell.ring()

    __del__ = end

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if self._is_waiting:
            raise RuntimeError("another task is waiting on this; call changes() once in each task")
        self._is_waiting = True
        try:
            if self._turn.is_over:
                await self._turn.give_way()
            while (found := self._take()) is None:
                alarm = self._bell.alarm = Alarm()
                if found := self._take():  # It came before the alarm was set.
                    break
                await alarm.wait(self._seconds_to_resync())
                self._turn.begin()
            return cast(T, found)
        finally:
            self._is_waiting, self._bell.alarm = False, None

    async def aclose(self) -> None:
        self.end()

    def _take(self) -> tuple[Any, ...] | None:
        with self._lock:
            for _ in range(len(self._parts)):
                prefix, cache, subscription = self._parts[0]
                if cache.ended and self._ends_with_a_cache:
                    self.end(None if cache.is_closed else cache.ended)
                    break
                if cache.ended:
                    self._parts.popleft()
                    continue
                self._parts.rotate(-1)
                with cache.lock:
                    change = subscription.take()
                if change:
                    return prefix + cache.values_of(change)
            if self._ending:
                raise self._ending.with_traceback(None)
        return None

    def _seconds_to_resync(self) -> float | None:
        with self._lock:
            waits = [part.subscription.seconds_to_resync for part in self._parts]
        return min((seconds for seconds in waits if seconds is not None), default=None)
