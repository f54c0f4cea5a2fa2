"""One consumer's place in the changes of one cache. The cache's lock guards all of it."""

import math
import time
from collections.abc import Callable

from streamparse.kube.informer.backlog import Backlog, Change
from streamparse.kube.informer.store import Entry, Store


class Subscription:
    """An add for each object that there is, then each change; and each object again at a resync."""

    def __init__(self, store: Store, resync: float | None, wake: Callable[[], None]) -> None:
        self.wake = wake
        self._store = store
        self._resync = resync or math.inf
        self._resync_at = math.inf
        self._first_keys: list[str] = []
        self._first_entries: list[Entry] = []
        self._backlog = Backlog()
        self._second_half: Change | None = None
        self._resync_keys: list[str] = []

    def __len__(self) -> int:
        return len(self._first_keys) + len(self._backlog) + (self._second_half is not None)

    @property
    def seconds_to_resync(self) -> float | None:
        return None if self._resync_at == math.inf else max(self._resync_at - time.monotonic(), 0)

    def begin(self) -> None:
        """Call once the store is complete."""
        keys = [*reversed(self._store.entries)]
        self._first_keys, self._first_entries = keys, [*reversed(self._store.entries.values())]
        self._resync_at = time.monotonic() + self._resync
        self.wake()

    def put(self, key: str, old: Entry | None, new: Entry | None) -> None:
        self._backlog.put(key, old, new)
        self.wake()

    def take(self) -> Change | None:
        if self._first_keys:
            return Change(self._first_keys.pop(), None, self._first_entries.pop())
        if change := self._second_half:
            self._second_half = None
            return change
        if not self._backlog:
            return self._take_resync()
        change = self._backlog.pop()
        if change.old and change.new and change.old.uid != change.new.uid:
            # Another object has taken the name.
            self._second_half = Change(change.key, None, change.new)
            change.new = None
        return change

    def _take_resync(self) -> Change | None:
        """With no change waiting, the store holds just what the consumer saw last."""
        if not self._resync_keys and time.monotonic() >= self._resync_at:
            self._resync_keys = [*reversed(self._store.entries)]
            self._resync_at = time.monotonic() + self._resync
        while self._resync_keys:
            key = self._resync_keys.pop()
            if (entry := self._store.entries.get(key)) and key not in self._store.misfits:
                return Change(key, entry, entry)
        return None
