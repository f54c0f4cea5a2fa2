"""A stream of changes that outlives any one connection."""

import random
import time
from collections.abc import Callable, Generator
from typing import TypeAlias

import requests

from streamparse.kube import history
from streamparse.kube.bodies import documents
from streamparse.kube.errors import ApiError, ConfigError, refusal
from streamparse.kube.events import is_change, version_of
from streamparse.kube.health import Health
from streamparse.kube.log import log
from streamparse.kube.query import Params, Query
from streamparse.kube.retry import Backoff, is_throttling, is_transient
from streamparse.kube.stop import Stop
from streamparse.kube.watchdog import Watchdog

Place: TypeAlias = str | bytes
"""Where to resume: a version, or the line that holds one. Reading it only when needed is faster."""

# A connection is renewed after so many seconds, which spreads clients over servers and has their
# rights checked again. That waits for a line, as only then is our version surely fresh.
LIFETIME = (300, 600)
_SERVER_TIMEOUT = 30 * 24 * 3600
# A connection that ends sooner, with nothing new, counts as a failure: else we would spin.
_HEALTHY_SECONDS = 1.0


def version_at(place: Place) -> str:
    return place if isinstance(place, str) else version_of(place)


class Changes:
    """Follows a query from one version on, over as many connections as it takes."""

    def __init__(
        self,
        query: Query,
        stop: Stop,
        health: Health,
        recheck: Callable[[str], None] | None = None,
    ) -> None:
        """`recheck` is for a caller that holds the objects and can list them again.

        It is called with our version after an outage, in which etcd may have been restored and
        have passed that version again. Such a caller gets `Expired` wherever there is doubt.
        """
        self.has_worked = False
        self.bytes_read = 0
        self._query = query
        self._stop = stop
        self._health = health
        self._recheck = recheck
        self._place: Place = ""
        self._connected_at: float | None = None

    def follow(
        self, version: str, *, is_fresh: bool, had_outage: bool = False
    ) -> Generator[bytes, None, None]:
        """Each change and bookmark. `is_fresh` says that the server has just given `version`."""
        self._place, self._had_outage = version, had_outage
        self._resource = self._query.target.resolve(self._stop)
        backoff = Backoff(self._stop)
        refusals = 0
        while True:
            version, self._connected_at, error = version_at(self._place), None, None
            try:
                if self._had_outage or not is_fresh:
                    self._check_history(version)
                yield from self._connection(version)
            except Exception as failure:
                error = failure
            self._stop.check()
            is_fresh = False
            healthy = self._connected_at is not None and (
                version_at(self._place) != version
                or time.monotonic() - self._connected_at >= _HEALTHY_SECONDS
            )
            if healthy:
                self.has_worked, refusals = True, 0
                backoff.reset()
                if error is None:
                    continue
            failed_to_connect = self._connected_at is None or isinstance(error, ApiError)
            self._had_outage |= failed_to_connect and not is_throttling(error)
            error = error or requests.ConnectionError(f"cannot watch {self._query}: an early end")
            self._health.fail(error)
            if not is_transient(error):
                refusals += 1
                if not self._may_pass(error) or refusals > self._query.transport.retries:
                    raise error
            if not healthy or isinstance(error, ApiError):
                log.warning("watching %s again after: %s", self._query, error)
                backoff.wait(error)

    def _may_pass(self, error: Exception) -> bool:
        """A server that has just restarted can refuse, until it has read its roles and CRDs."""
        refused = isinstance(error, ApiError) and error.status in (401, 403, 404)
        return self.has_worked and (refused or isinstance(error, ConfigError))

    def _check_history(self, version: str) -> None:
        history.check_reached(self._query, version, self._stop)
        if self._recheck:
            self._check_resource()
            unheard = time.time() - (self._health.last_contact or 0)
            if self._had_outage or unheard >= self._query.transport.timeout:
                self._recheck(version)
        self._had_outage = False

    def _check_resource(self) -> None:
        if self._recheck and self._resource != self._query.resource:
            reason = f"it is now served as {self._query.resource.api_version}"
            raise refusal(f"watch {self._query}", 410, reason)

    def _connection(self, version: str) -> Generator[bytes, None, None]:
        params: Params = {
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": _SERVER_TIMEOUT,
        }
        stop, health, strict = Stop(), self._health, self._recheck is not None
        watchdog = Watchdog(self._query, health, stop, lambda: version_at(self._place), strict)
        try:
            with (
                self._stop.interrupting(stop.request),
                self._query.watch(params, stop, patient=True) as response,
            ):
                self._check_resource()
                health.succeed()
                self._connected_at = watchdog.waiting_since = time.monotonic()
                renew_at = self._connected_at + random.uniform(*LIFETIME)
                with watchdog.guarding():
                    for line in documents(response):
                        watchdog.waiting_since = None
                        if stop.requested:
                            break
                        if not is_change(line, self._query):
                            watchdog.expects_bookmarks = True
                        health.succeed()
                        self._place = line
                        self.bytes_read += len(line)
                        yield line
                        watchdog.waiting_since = now = time.monotonic()
                        if now > renew_at:
                            break
        except Exception:
            if not watchdog.verdict:
                raise
        if watchdog.verdict:
            self._had_outage = True
            raise watchdog.verdict
