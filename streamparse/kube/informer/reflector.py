"""Keeps a cache equal to the server: lists, watches, and lists again when history is lost."""

import threading
from contextlib import closing

from streamparse.kube.changes import Changes
from streamparse.kube.errors import ApiError, Expired, NotServed, refusal
from streamparse.kube.events import LineDecoder
from streamparse.kube.health import Health
from streamparse.kube.history import has_changed
from streamparse.kube.informer.cache import Cache
from streamparse.kube.log import log
from streamparse.kube.objects import identify
from streamparse.kube.pages import Pages
from streamparse.kube.query import Query
from streamparse.kube.retry import Backoff, is_transient
from streamparse.kube.stop import Stop, holding


class Reflector:
    """`turns` bounds how many of the reflectors that share it may list at one time."""

    def __init__(self, query: Query, cache: Cache, turns: threading.Semaphore) -> None:
        self.stop = Stop()
        self.health = Health()
        self.events = self.relists = 0
        self.is_gone = False
        """Whether the cluster no longer has the kind, and the cache has been emptied."""
        self._query = query
        self._cache = cache
        self._turns = turns

    def run(self) -> None:
        """Returns when stopped. Raises only if the first list fails in a way that will not pass."""
        try:
            self._keep_trying()
        except Exception:
            if not self.stop.requested:
                raise

    def _keep_trying(self) -> None:
        backoff = Backoff(self.stop)
        seemed_gone = False
        while not self.stop.requested:
            changes = Changes(self._query, self.stop, self.health, self._recheck)
            try:
                self._list_and_watch(changes)
            except Exception as error:
                self.stop.check()
                self.health.fail(error)
                expired = isinstance(error, Expired)
                if not (self._cache.has_synced or expired or is_transient(error)):
                    raise
                # Once is no proof: a server that is starting may not know its CRDs yet.
                seems_gone = isinstance(error, NotServed) and self._query.target.is_gone
                if seems_gone and seemed_gone:
                    self._remove(set(self._cache.store.keys()))
                    self.is_gone = True
                seemed_gone = seems_gone
                if changes.has_worked:
                    backoff.reset()
                if changes.has_worked and expired:
                    log.info("listing %s again after: %s", self._query, error)
                else:
                    log.warning("listing %s again after: %s", self._query, error)
                    backoff.wait(error)

    def _list_and_watch(self, changes: Changes) -> None:
        self._cache.set_synced(False)
        pages = self._list()
        self.relists += self._cache.has_synced
        self.is_gone = False
        self.health.succeed()
        self._cache.set_synced(True)
        decode = LineDecoder(bytes, self._query).decode
        lines = changes.follow(pages.resource_version, is_fresh=True, had_outage=pages.had_outage)
        with closing(lines):
            for line in lines:
                if event := decode(line):
                    self.events += 1
                    if event.type == "DELETED":
                        self._cache.remove(identify(event.object).key)
                    else:
                        self._cache.put(event.object)

    def _list(self, version: str = "") -> Pages:
        """Bring the cache up to date in place, so that there are never two copies of it."""
        unseen = set(self._cache.store.keys())
        pages = Pages(self._query, self.stop, version=version)
        with holding(self._turns, self.stop), closing(pages.objects()) as objects:
            for data in objects:
                self.stop.check()
                unseen.discard(self._cache.put(data))
        self._remove(unseen)  # Only a complete list proves that an object is gone.
        return pages

    def _recheck(self, version: str) -> None:
        """Make the cache what the server had at `version`. Only a restore makes a difference."""
        # If no watch can start there, as after most restarts, this raises and spares us a list.
        has_changed(self._query, version, self.stop)
        try:
            self._list(version)
        except ApiError as error:
            if error.status not in (400, 422):
                raise
            raise refusal(f"list {self._query}", 410, "the server keeps no history") from None

    def _remove(self, keys: set[str]) -> None:
        for key in keys:
            self._cache.remove(key)
