"""An informer for each kind that matches some patterns, as kinds come and go."""

import threading
import weakref
from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence, ValuesView
from contextlib import suppress
from typing import Any, TypeVar

import streamparse as sp
from streamparse.kube.bridge import running_loop
from streamparse.kube.discovery import Catalog, Discovery
from streamparse.kube.errors import UnknownResource
from streamparse.kube.health import Health
from streamparse.kube.informer import Informer, Settings
from streamparse.kube.informer.feed import Feed
from streamparse.kube.informer.following import Following, Stats
from streamparse.kube.log import log
from streamparse.kube.query import Query
from streamparse.kube.resources import Resource, is_glob, is_pattern, select
from streamparse.kube.retry import is_transient
from streamparse.kube.stop import Stop, Stopped
from streamparse.kube.target import Target

T = TypeVar("T")

DISCOVERY_SECONDS = 10.0


class Informers(Following, Mapping[str, Informer[T]]):
    """Maps `group/Kind` to its informer. `Kind` or a resource's name will do where it is clear.

    A kind that is installed later gets an informer. One that is removed reports its objects as
    deleted, and then leaves the mapping.
    """

    def __init__(
        self,
        discovery: Discovery,
        patterns: Sequence[str],
        missing_ok: bool,
        query_for: Callable[[Target], Query],
        settings: Settings,
    ) -> None:
        super().__init__()
        self._discovery = discovery
        self._patterns = patterns
        self._missing_ok = missing_ok
        self._query_for = query_for
        self._settings = settings
        self._stop = Stop()
        self._health = Health()
        # The lock guards what follows. The dict is replaced and never changed, so reads need none.
        self._lock = threading.Condition()
        self._informers: dict[str, Informer[T]] = {}
        self._feeds: weakref.WeakSet[Feed[Any]] = weakref.WeakSet()
        self._retired = Stats(0, 0, 0, 0, None)
        self._has_matched = False
        self._ended: Exception | None = None
        if not running_loop():
            self._match()
        self._thread = threading.Thread(target=self._follow, name="discovery", daemon=True)
        self._thread.start()

    @property
    def synced(self) -> bool:
        """Whether every informer is `synced`."""
        is_running = self._has_matched and not (self._ended or self._inheritance_error())
        return is_running and all(informer.synced for informer in self._present())

    @property
    def error(self) -> Exception | None:
        """The error of an informer, or why the kinds of some API group are unknown, or None."""
        errors = (informer.error for informer in self._present())
        own = self._inheritance_error() or self._ended
        return own or next(filter(None, errors), None) or self._health.error

    @property
    def stats(self) -> Stats:
        """The sums over all informers, and the `last_contact` that is longest ago."""
        self._check_process()
        with self._lock:
            total = _total([self._retired, *(each.stats for each in self._informers.values())])
            return total._replace(errors=total.errors + self._health.errors)

    def changes(self) -> Feed[tuple[str, str, T | None, T | None]]:
        """For `async for`: `(kind, key, old, new)`, as `Informer.changes` gives them for one."""
        self._check_process()
        feed: Feed[tuple[str, str, T | None, T | None]] = Feed(ends_with_a_cache=False)
        with self._lock:
            self._feeds.add(feed)
            for kind, informer in self._informers.items():
                feed.add(informer._cache, kind)
            if self._ended:
                feed.end(None if self._stop.requested else self._ended)
        return feed

    def __getitem__(self, kind: str) -> Informer[T]:
        informers = self._matched()
        if kind in informers:
            return informers[kind]
        resources = [informer.resource for informer in informers.values()]
        names = [r.group_kind for r in resources if isinstance(kind, str) and select([r], kind)]
        core = [name for name in names if "/" not in name and not is_pattern(kind)]
        if len(core or names) != 1:
            raise KeyError(f"{kind} could be {' or '.join(names)}" if names else kind)
        return informers[(core or names)[0]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._matched())

    def __len__(self) -> int:
        return len(self._matched())

    def items(self) -> ItemsView[str, Informer[T]]:
        return self._matched().items()

    def values(self) -> ValuesView[Informer[T]]:
        return self._matched().values()

    def _present(self) -> Iterator[Informer[T]]:
        return (each for each in self._informers.values() if not each._reflector.is_gone)

    def _matched(self) -> dict[str, Informer[T]]:
        self._check_process()
        if not self._has_matched:
            self._wait_matched(None, Stop())
        return self._informers

    def _wait_matched(self, seconds: float | None, stop: Stop) -> None:
        def wake() -> None:
            with self._lock:
                self._lock.notify_all()

        with stop.interrupting(wake), self._lock:
            self._lock.wait_for(lambda: self._has_matched or self._ended or stop.requested, seconds)
        if self._ended:
            raise self._ended.with_traceback(None)
        if not self._has_matched:
            raise TimeoutError(f"the cluster's kinds were not found in time: {self.error}")

    def _wait(self, remaining: Callable[[], float | None], stop: Stop, *, handled: bool) -> None:
        self._wait_matched(remaining(), stop)
        for informer in self._present():
            try:
                informer._wait(remaining, stop, handled=handled)
            except sp.Error:
                if not informer._reflector.is_gone:
                    raise

    def _end(self) -> list[threading.Thread]:
        self._stop.request()
        self._finish(sp.Error("the informers were closed"), closed=True)
        return [self._thread, *(t for each in self._informers.values() for t in each._end())]

    def _finish(self, reason: Exception, *, closed: bool) -> None:
        with self._lock:
            self._ended = self._ended or reason
            for feed in self._feeds:
                feed.end(None if closed else reason)
            self._lock.notify_all()

    def _follow(self) -> None:
        with suppress(Stopped):
            seconds = DISCOVERY_SECONDS if self._has_matched else 0
            while not self._stop.wait(seconds):
                seconds = DISCOVERY_SECONDS
                try:
                    self._match()
                except Exception as error:
                    self._stop.check()
                    if not (self._has_matched or is_transient(error)):
                        self._finish(error, closed=False)
                        return
                    self._report(error)

    def _report(self, error: Exception) -> None:
        if str(error) != str(self._health.error):
            log.warning("%s", error)
            self._health.fail(error)

    def _match(self) -> None:
        catalog = self._discovery.fresh(self._stop)
        wanted: dict[str, tuple[str, Resource]] = {}
        for pattern in self._patterns:
            found = [r for r in select(catalog.resources, pattern) if _can_be_followed(r)]
            if not (found or self._has_matched or catalog.group_failure(pattern)):
                self._check_missing(pattern, catalog)
            for resource in found:
                wanted.setdefault(resource.group_kind, (pattern, resource))
        if failure := next(filter(None, map(catalog.group_failure, self._patterns)), None):
            self._report(failure)
        else:
            self._health.succeed()
        with self._lock:
            self._stop.check()
            self._retire(wanted)
            for kind, (pattern, resource) in wanted.items():
                if kind not in self._informers:
                    self._add(kind, pattern, resource)
            self._has_matched = True
            self._lock.notify_all()

    def _check_missing(self, pattern: str, catalog: Catalog) -> None:
        if self._missing_ok:
            return
        if is_glob(pattern):
            log.warning("no kind in the cluster matches %r yet", pattern)
        elif found := select(catalog.resources, pattern):
            verbs = ", ".join(found[0].verbs)
            raise UnknownResource(f"cannot watch {found[0]}: it supports only {verbs}")
        else:
            raise UnknownResource(f"{catalog.unknown(pattern)}; missing_ok=True waits for it")

    def _retire(self, wanted: Mapping[str, object]) -> None:
        """Let go of the kinds that are gone, and of failed first lists, which get another try."""
        for kind, informer in self._informers.items():
            is_gone = informer._reflector.is_gone and kind not in wanted
            dispatcher = informer._dispatcher
            has_reported = not informer.stats.backlog and (not dispatcher or dispatcher.is_idle)
            has_failed = informer._cache.ended and not informer._cache.is_closed
            if (is_gone and has_reported) or has_failed:
                informer._end()
                stats = informer.stats._replace(backlog=0, last_contact=None)
                self._retired = _total([self._retired, stats])
                self._informers = {k: v for k, v in self._informers.items() if k != kind}

    def _add(self, kind: str, pattern: str, resource: Resource) -> None:
        name = kind if is_pattern(pattern) else pattern
        query = self._query_for(Target(self._discovery, name, (), resource))
        informer: Informer[T] = Informer(query, self._settings, kind)
        for feed in self._feeds:
            feed.add(informer._cache, kind)
        self._informers = self._informers | {kind: informer}


def _can_be_followed(resource: Resource) -> bool:
    return "list" in resource.verbs and "watch" in resource.verbs


def _total(parts: list[Stats]) -> Stats:
    events, relists, errors, backlog, contacts = zip(*parts, strict=True)
    oldest = min(filter(None, contacts), default=None)
    return Stats(sum(events), sum(relists), sum(errors), sum(backlog), oldest)
