"""What an informer's threads share: the objects, whether they are complete, and their changes."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import msgspec

import streamparse as sp
from streamparse._support.extras import needs_extra
from streamparse.kube.errors import KeepError
from streamparse.kube.informer.backlog import Change
from streamparse.kube.informer.keep import keeper_for
from streamparse.kube.informer.store import Entry, Field, Store
from streamparse.kube.informer.subscription import Subscription
from streamparse.kube.log import describe, log
from streamparse.kube.objects import Identity, identify
from streamparse.kube.query import Query

Indexes: TypeAlias = Mapping[str, Callable[[Any], Any]]
_Terms: TypeAlias = set[tuple[Field, Hashable]]


class Cache:
    """One thread writes. Readers of `store` hold `lock`, which also signals a change of state."""

    def __init__(
        self, query: Query, keep: Any, type: Any, indexes: Indexes, resync: float | None
    ) -> None:
        with needs_extra("kube"):
            from isal.isal_zlib import crc32

        self.lock = threading.Condition()
        self.store = Store()
        self.indexes = dict(indexes)
        self.has_synced = False
        self.synced = False
        self.ended: Exception | None = None
        """Why nothing will change any more."""
        self.is_closed = False
        self.misfits_seen = 0
        self.busy_since: float | None = None
        """When the user's code was given the object that it has now."""
        self.subscriptions: list[Subscription] = []
        """Replaced and never changed, since a finalizer may unsubscribe at any time."""
        self._query = query
        self._resync = resync
        self._checksum = crc32
        self._keeper = keeper_for(keep, type, query)
        self._needs_object = keep is not None or type is not Any or bool(indexes)
        self._needs_dict = self._needs_object and self._keeper.type is Any
        self.unpack: Callable[[Any], Any] = self._keeper.unpack

    def subscribe(self, wake: Callable[[], None]) -> Subscription:
        """`wake` is called, with the lock held, when there may be something new to take."""
        subscription = Subscription(self.store, self._resync, wake)
        with self.lock:
            self.subscriptions = [*self.subscriptions, subscription]
            if self.has_synced:
                subscription.begin()
        return subscription

    def unsubscribe(self, subscription: Subscription) -> None:
        with self.lock:
            self.subscriptions = [each for each in self.subscriptions if each is not subscription]

    def values_of(self, change: Change) -> tuple[str, Any, Any]:
        """What a handler is given."""
        old, new = change.old, change.new
        return change.key, old and self.unpack(old.stored), new and self.unpack(new.stored)

    def set_synced(self, synced: bool) -> None:
        self._keeper.rest()
        with self.lock:
            if synced and not self.has_synced:
                self.has_synced = True
                for subscription in self.subscriptions:
                    subscription.begin()
            self.synced = synced
            self.lock.notify_all()

    def end(self, reason: Exception, *, closed: bool) -> None:
        with self.lock:
            if not self.ended:
                self.ended, self.is_closed = reason, closed
            for subscription in self.subscriptions:
                subscription.wake()
            self.lock.notify_all()

    def put(self, data: bytes) -> str:
        """Take in one object's JSON, and return its key."""
        # In the first list every object is new. Where it is needed as a dict, one parse will do.
        obj = sp.loads(data) if self._needs_dict and not self.has_synced else None
        identity = msgspec.convert(obj["metadata"], Identity) if obj else identify(data)
        checksum = self._checksum(data)
        key, version = identity.key, (identity.uid, identity.resource_version)
        old = self.store.entries.get(key)
        # After etcd is restored, or a CRD converts, the same version can have other content.
        same_version = old and (old.uid, old.resource_version) == version
        if same_version and old and old.checksum == checksum and key not in self.store.misfits:
            return key
        self.busy_since = time.monotonic()
        reduced = self._reduce(identity, data, obj)
        self.busy_since = None
        if self.synced:
            self._keeper.rest()
        if isinstance(reduced, str):
            self._hide(key, reduced)
            return key
        stored, terms = reduced
        if stored is None:
            self.remove(key)
            return key
        new = Entry(*version, len(data), checksum, stored)
        is_news = not (same_version and old and self._are_equal(old, new))
        with self.lock:
            self.store.put(key, new, terms)
            if is_news:
                self._announce(key, old, new)
        return key

    def remove(self, key: str) -> None:
        with self.lock:
            old = self.store.entries.get(key)
            self.store.remove(key)
            if old:
                self._announce(key, old, None)

    def _hide(self, key: str, reason: str) -> None:
        if not self.has_synced:
            raise KeepError(reason)
        if self.store.misfits.get(key) != reason:
            log.error("%s\nThis object cannot be read until it fits again.", reason)
        with self.lock:
            self.misfits_seen += 1
            self.store.hide(key, reason)

    def _reduce(self, identity: Identity, data: bytes, obj: Any) -> tuple[Any, _Terms] | str:
        """What to store and the values to index it by, or why not. This runs the user's code."""
        terms: _Terms = {(("namespace", ""), identity.namespace)}
        terms.update([(("label", name), value) for name, value in (identity.labels or {}).items()])
        try:
            try:
                if obj is None and self._needs_object:
                    obj = self._keeper.decode(data)
            except sp.ValidationError as error:  # Only this one is known not to quote a Secret.
                return error.reason
            stored, kept = self._keeper.pack(obj, data)
            for name, index in self.indexes.items() if stored is not None else ():
                found = index(kept)
                values = found if isinstance(found, list | set | Iterator) else [found]
                terms.update([(("index", name), v) for v in values if v is not None])
            return stored, terms
        except BaseException as error:  # Even `sys.exit` would end only this thread, unnoticed.
            resource = self._query.resource
            failure = describe(error, resource)
            return f"keep or an index failed on {resource.kind} {identity.key}:\n{failure}"

    def _are_equal(self, old: Entry, new: Entry) -> bool:
        with suppress(Exception):  # Some values, such as arrays, have no plain `==`.
            return bool(self.unpack(old.stored) == self.unpack(new.stored))
        return False

    def _announce(self, key: str, old: Entry | None, new: Entry | None) -> None:
        if self.has_synced:
            for subscription in self.subscriptions:
                subscription.put(key, old, new)
