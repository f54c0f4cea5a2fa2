"""Tells a watch that is quiet from one whose connection is dead.

Some kinds, such as Events, get no bookmarks. A quiet watch on them cannot reconnect for safety's
sake: its version grows old, and the server soon forgets the history to resume from. So the
connection stays open, and a second one asks whether it has missed anything.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import requests

from streamparse.kube import history
from streamparse.kube.errors import ApiError, Expired, Forbidden
from streamparse.kube.health import Health
from streamparse.kube.query import Query
from streamparse.kube.retry import Backoff, is_throttling, is_transient
from streamparse.kube.stop import Stop, Stopped

# Once a connection has had a bookmark, it gets one about every minute.
BOOKMARK_SECONDS = 90.0
# How long the watch has to show a change that the second connection saw.
_GRACE_SECONDS = 2.0


class Watchdog:
    """Guards one connection, and ends it through `stop` once it is found dead."""

    def __init__(
        self, query: Query, health: Health, stop: Stop, version: Callable[[], str], strict: bool
    ) -> None:
        """With `strict`, a connection that cannot be shown to be alive counts as dead."""
        self.waiting_since: float | None = None
        """When the reader began to wait for a line. None while its consumer is busy."""
        self.expects_bookmarks = False
        self.verdict: Exception | None = None
        self._query = query
        self._health = health
        self._connection = stop
        self._version = version
        self._strict = strict
        self._stop = Stop()

    @contextmanager
    def guarding(self) -> Iterator[None]:
        threading.Thread(target=self._run, name=f"{self._query} watchdog", daemon=True).start()
        try:
            yield
        finally:
            self._stop.request()

    def _run(self) -> None:
        timeout = self._query.transport.timeout
        with suppress(Stopped):
            while not self.verdict:
                since = self.waiting_since
                left = timeout if since is None else since + timeout - time.monotonic()
                if self._stop.wait(left):
                    return
                if since is not None and since == self.waiting_since:
                    self.verdict = self._follow_silence(since)
            self._connection.request()

    def _follow_silence(self, since: float) -> Exception | None:
        """Why the connection is dead, or None once it has spoken."""
        timeout, retries = self._query.transport.timeout, self._query.transport.retries
        resource, unchanged_at, backoff = self._query.resource, self._version(), Backoff(self._stop)
        while since == self.waiting_since:
            silence = time.monotonic() - since
            message = f"cannot watch {self._query}: the connection was silent for {silence:.0f} s"
            if self.expects_bookmarks and silence >= BOOKMARK_SECONDS:
                return requests.ConnectionError(message)
            try:
                present = self._probe(unchanged_at)
            except Exception as error:
                self._stop.check()
                if not is_transient(error):
                    return error
                if since == self.waiting_since and not is_throttling(error):
                    self._health.fail(error)
                    if not (isinstance(error, ApiError) or backoff.allows(error, retries)):
                        return error
                backoff.wait(error)
                continue
            if present is None or resource != self._query.resource:
                self._pause(min(_GRACE_SECONDS, timeout))
                return requests.ConnectionError(message) if since == self.waiting_since else None
            unchanged_at = present
            backoff.reset()
            self._health.succeed()
            self._pause(timeout)
        return None

    def _probe(self, version: str) -> str | None:
        """The version up to which nothing has changed since `version`, or None if it has."""
        history.check_reached(self._query, version, self._stop)
        present = version
        with suppress(Forbidden):  # A user may watch and not list.
            present = history.current_version(self._query, self._stop)
        try:
            return None if history.has_changed(self._query, version, self._stop) else present
        except Expired:
            if self._strict:
                raise
        with suppress(Forbidden):
            if history.has_newer_object(self._query, version, self._stop):
                return None
        return present

    def _pause(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise Stopped
