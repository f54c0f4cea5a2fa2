"""Keeps a cache equal to the server: lists, watches, and lists again when history is lost."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import streamparse as sp
from streamparse.kube.errors import Expired
from streamparse.kube.informer.cache import Cache
from streamparse.kube.listing import Listing
from streamparse.kube.log import log
from streamparse.kube.objects import identify
from streamparse.kube.query import Query
from streamparse.kube.retry import Backoff, is_transient
from streamparse.kube.stop import Stop
from streamparse.kube.watch import Changes


class Reflector:
    """`turns` bounds how many of the reflectors that share it may list at one time."""

    def __init__(self, query: Query, cache: Cache, turns: threading.Semaphore) -> None:
        self.stop = Stop()
        self._query = query
        self._cache = cache
        self._turns = turns
        self._has_listed = False
        self._changes: Changes[sp.Raw] | None = None
        self._error: Exception | None = None

    @property
    def error(self) -> Exception | None:
        changes = self._changes
        return changes.error if changes else self._error

    def run(self) -> None:
        """Returns when stopped. Raises only if the first list fails in a way that will not pass."""
        try:
            self._keep_trying()
        except Exception:
            if not self.stop.requested:
                raise

    def _keep_trying(self) -> None:
        backoff = Backoff(self.stop)
        while not self.stop.requested:
            try:
                self._changes = Changes(self._query, sp.Raw, self._list(), self.stop)
                self._watch(self._changes)
            except Exception as error:
                self.stop.check()
                self._error = error
                had_worked = self._changes is not None and self._changes.has_worked
                self._changes = None
                expired = isinstance(error, Expired)
                if not (self._has_listed or expired or is_transient(error)):
                    raise
                if had_worked:
                    backoff.reset()
                if had_worked and expired:
                    log.info("listing %s again after: %s", self._query, error)
                else:
                    log.warning("listing %s again after: %s", self._query, error)
                    backoff.wait(error)

    def _list(self) -> str:
        """Bring the cache up to date in place, so that there are never two copies of it."""
        unseen = self._cache.begin_list()
        with self._turn(), Listing[sp.Raw](self._query, sp.Raw, stop=self.stop) as listing:
            for item in listing:
                self.stop.check()
                unseen.discard(self._cache.put(bytes(item)))
        # Only a complete list proves that an object is gone.
        for key in unseen:
            self._cache.remove(key)
        self._has_listed, self._error = True, None
        self._cache.end_list()
        return listing.resource_version

    def _watch(self, changes: Changes[sp.Raw]) -> None:
        for type, item in changes.read(existing=False):
            if type == "DELETED":
                self._cache.remove(identify(item).key)
            else:
                self._cache.put(bytes(item))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        while not self._turns.acquire(timeout=0.1):
            self.stop.check()
        try:
            yield
        finally:
            self._turns.release()
