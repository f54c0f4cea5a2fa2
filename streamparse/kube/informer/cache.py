"""What an informer's threads share: the objects, whether they are complete, and their changes."""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, TypeAlias

import streamparse as sp
from streamparse.kube.discovery import Resource
from streamparse.kube.errors import KeepError
from streamparse.kube.informer.dispatcher import Dispatcher, Handler
from streamparse.kube.informer.keep import Kept, Whole
from streamparse.kube.informer.store import Entry, Field, Store
from streamparse.kube.log import describe, log
from streamparse.kube.objects import Identity, identify

Indexes: TypeAlias = Mapping[str, Callable[[Any], Any]]


class Cache:
    """One thread writes. Readers of `store` hold `lock`, which also signals a change of state."""

    def __init__(
        self,
        resource: Resource,
        keep: Any,
        indexes: Indexes,
        handler: Handler | None,
        resync: float | None,
    ) -> None:
        self.lock = threading.Condition()
        self.store = Store()
        self.indexes = dict(indexes)
        self.has_synced = False
        self.synced = False
        self._resource = resource
        self._keeper = Whole() if keep is None else Kept(keep, resource)
        self.unpack: Callable[[Any], Any] = self._keeper.unpack
        self.dispatcher = (
            Dispatcher(handler, resource, self.unpack, resync, self._replay) if handler else None
        )

    def begin_list(self) -> set[str]:
        """Returns the keys that are held now."""
        with self.lock:
            self.synced = False
            return set(self.store.entries)

    def end_list(self) -> None:
        with self.lock:
            if self.dispatcher and not self.has_synced:
                for key, entry in self.store.entries.items():
                    self.dispatcher.put(key, None, entry)
            self.synced = self.has_synced = True
            self.lock.notify_all()

    def put(self, data: bytes) -> str:
        """Take in one object's JSON, and return its key."""
        identity = identify(data)
        key = identity.key
        old = self.store.entries.get(key)
        if old and (old.uid, old.resource_version) == (identity.uid, identity.resource_version):
            return key
        try:
            stored, terms = self._reduce(identity, data)
        except KeepError as error:
            if not self.has_synced:
                raise
            # To drop the object would tell the handler that it was deleted.
            log.error("%s\nThe cache keeps what it had for this object.", error)
            return key
        if stored is None:
            self.remove(key)
            return key
        new = Entry(identity.uid, identity.resource_version, len(data), stored)
        with self.lock:
            self.store.put(key, new, terms)
            self._announce(key, old, new)
        return key

    def remove(self, key: str) -> None:
        with self.lock:
            if old := self.store.entries.get(key):
                self.store.remove(key)
                self._announce(key, old, None)

    def _reduce(self, identity: Identity, data: bytes) -> tuple[Any, set[tuple[Field, Hashable]]]:
        """What to store, and the values to index it by. This runs the user's code."""
        terms: set[tuple[Field, Hashable]] = {(("namespace", ""), identity.namespace)}
        terms.update([(("label", name), value) for name, value in (identity.labels or {}).items()])
        try:
            stored = self._keeper.pack(data)
            if self.indexes and stored is not None:
                kept = self.unpack(stored)
                for name, index in self.indexes.items():
                    found = index(kept)
                    values = found if isinstance(found, list | set | Iterator) else [found]
                    terms.update([(("index", name), v) for v in values if v is not None])
            return stored, terms
        except sp.ValidationError as error:
            message = str(error)
        except Exception as error:
            failure = describe(error, self._resource)
            message = f"keep or an index failed on {self._resource.kind} {identity.key}:\n{failure}"
        # Raised out here, it has no context through which a traceback would print the original.
        raise KeepError(message)

    def _announce(self, key: str, old: Entry | None, new: Entry | None) -> None:
        if self.dispatcher and self.has_synced:
            self.dispatcher.put(key, old, new)

    def _replay(self) -> None:
        with self.lock:
            for key, entry in self.store.entries.items():
                self._announce(key, entry, entry)
