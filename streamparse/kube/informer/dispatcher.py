"""Calls an informer's handler on a thread of its own, so that the cache never waits for it."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any, TypeAlias

from streamparse.kube.discovery import Resource
from streamparse.kube.informer.backlog import Backlog, Change
from streamparse.kube.informer.store import Entry
from streamparse.kube.log import describe, log

Handler: TypeAlias = Callable[[str, Any, Any], object]


class Dispatcher:
    """Every `resync` seconds it calls `replay`, which is to `put` each object as its own update."""

    def __init__(
        self,
        handler: Handler,
        resource: Resource,
        unpack: Callable[[Any], Any],
        resync: float | None,
        replay: Callable[[], None],
    ) -> None:
        self._handler = handler
        self._resource = resource
        self._unpack = unpack
        self._resync = resync or math.inf
        self._replay = replay
        self._backlog = Backlog()
        self._changed = threading.Condition()
        self._handling = False
        self._stopped = False

    def put(self, key: str, old: Entry | None, new: Entry | None) -> None:
        with self._changed:
            self._backlog.put(key, old, new)
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def wait_idle(self, timeout: float | None) -> bool:
        with self._changed:
            return self._changed.wait_for(
                lambda: self._stopped or not (self._backlog or self._handling), timeout
            )

    def run(self) -> None:
        resync_at = time.monotonic() + self._resync
        while not self._stopped:
            if time.monotonic() >= resync_at:
                self._replay()
                resync_at = time.monotonic() + self._resync
            self._handle(self._next(resync_at))

    def _next(self, deadline: float) -> Change | None:
        with self._changed:
            self._handling = False
            if not (self._backlog or self._stopped):
                self._changed.notify_all()
                self._changed.wait(min(deadline - time.monotonic(), threading.TIMEOUT_MAX))
            self._handling = bool(self._backlog)
            return self._backlog.pop() if self._backlog else None

    def _handle(self, change: Change | None) -> None:
        if change is None:
            return
        key, old, new = change.key, change.old, change.new
        if old and new and old.uid != new.uid:  # Another object has taken the name.
            self._call(key, old, None)
            self._call(key, None, new)
        else:
            self._call(key, old, new)

    def _call(self, key: str, old: Entry | None, new: Entry | None) -> None:
        if self._stopped:
            return
        try:
            self._handler(key, old and self._unpack(old.stored), new and self._unpack(new.stored))
        except BaseException as error:  # Even `sys.exit` would end only this thread, unnoticed.
            failure = describe(error, self._resource)
            log.error("the handler failed on %s %s:\n%s", self._resource.kind, key, failure)
