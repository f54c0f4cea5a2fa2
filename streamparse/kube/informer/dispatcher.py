"""Calls an informer's handler on a thread of its own, so that the cache never waits for it."""

import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from typing import Any, TypeAlias

from streamparse.kube.bridge import running_loop
from streamparse.kube.informer.backlog import Change
from streamparse.kube.informer.cache import Cache
from streamparse.kube.log import describe, log
from streamparse.kube.objects import is_async
from streamparse.kube.query import Query
from streamparse.kube.stop import Stop, Stopped

Handler: TypeAlias = Callable[[str, Any, Any], object]


class Caller:
    """Calls a handler from any thread. What is async runs on the loop that this was made in."""

    def __init__(self, handler: Callable[..., object]) -> None:
        if not callable(handler):
            raise TypeError(f"on_change must be a function, not {handler!r}")
        if inspect.isgeneratorfunction(handler) or inspect.isasyncgenfunction(handler):
            raise TypeError("on_change cannot be a generator: its body would never run")
        self._handler = handler
        self._loop = running_loop()
        self._is_async = is_async(handler)
        if self._is_async and not self._loop:
            raise TypeError(
                "an async on_change needs an event loop to run on: start the informer inside one"
            )

    def check_can_block(self) -> None:
        if self._is_async and running_loop() is self._loop:
            raise RuntimeError("this would block the handler's loop; use `await .await_handled()`")

    def call(self, arguments: tuple[Any, ...], stop: Stop) -> None:
        result = self._handler(*arguments)
        if result is not None and inspect.isawaitable(result):
            self._finish(result, stop)

    def _finish(self, work: Awaitable[object], stop: Stop) -> None:
        import asyncio

        async def run() -> SystemExit | None:
            try:
                await work
            except SystemExit as error:  # It would end the loop.
                return error
            return None

        if self._loop is None:  # Such as a lambda that returns a coroutine.
            error = asyncio.run(run())
        else:
            outcome = asyncio.run_coroutine_threadsafe(run(), self._loop)
            try:
                with stop.interrupting(outcome.cancel):
                    error = outcome.result()
            finally:
                outcome.cancel()
        if error:
            raise error


class Dispatcher:
    def __init__(self, caller: Caller, prefix: tuple[str, ...], cache: Cache, query: Query) -> None:
        """The handler gets `prefix` before the key and the values."""
        self.caller = caller
        self.stop = Stop()
        self._prefix = prefix
        self._cache = cache
        self._query = query
        self._subscription = cache.subscribe(cache.lock.notify_all)
        self._handling = False

    @property
    def is_idle(self) -> bool:
        return not (self._handling or len(self._subscription))

    def run(self) -> None:
        while change := self._next():
            self._handle(change)
            del change  # It could hold a large object for as long as the next wait lasts.

    def _next(self) -> Change | None:
        lock = self._cache.lock
        with lock:
            self._handling = False
            if self.is_idle:
                lock.notify_all()
            while not self._cache.ended:
                if change := self._subscription.take():
                    self._handling = True
                    return change
                seconds = self._subscription.seconds_to_resync
                lock.wait(seconds and min(seconds, threading.TIMEOUT_MAX))
        return None

    def _handle(self, change: Change) -> None:
        try:
            self.caller.call(self._prefix + self._cache.values_of(change), self.stop)
        except BaseException as error:  # Even `sys.exit` would end only this thread, unnoticed.
            if not (self.stop.requested and isinstance(error, CancelledError | Stopped)):
                resource = self._query.resource
                failure = describe(error, resource)
                log.error("the handler failed on %s %s:\n%s", resource.kind, change.key, failure)
