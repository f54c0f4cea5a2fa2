"""A stream of changes that outlives any one connection."""

import random
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import msgspec

import streamparse as sp
from streamparse.kube.bodies import documents
from streamparse.kube.errors import ApiError, ConfigError
from streamparse.kube.events import Change, Event, Failure, line_decoder, object_of
from streamparse.kube.listing import Listing
from streamparse.kube.log import log
from streamparse.kube.objects import identify, misfit
from streamparse.kube.query import Query
from streamparse.kube.retry import Backoff, is_transient, retrying
from streamparse.kube.stop import Stop

T = TypeVar("T")

# The server ends a watch after this many seconds. The spread keeps many from ending together.
_LIFETIME = (300, 600)
# A connection that ends sooner, with nothing new, counts as a failure: else we would spin.
_HEALTHY_SECONDS = 1.0


class Watch(Generic[T]):
    """An endless iterator over events. It holds one event and a small window.

    `close` ends it, from any thread.
    """

    def __init__(self, changes: "Changes[T]", existing: bool) -> None:
        self._changes = changes
        self._events = changes.read(existing)

    @property
    def resource_version(self) -> str:
        """Where a later watch can go on from. Empty until the existing objects are delivered."""
        return self._changes.resource_version

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event[T]:
        return next(self._events)

    def close(self) -> None:
        self._changes.stop.request()
        with suppress(ValueError):  # It is running on another thread, and will end itself.
            self._events.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Changes(Generic[T]):
    """Follows a query from one version on, over as many connections as it takes."""

    def __init__(self, query: Query, type: Any, resource_version: str, stop: Stop) -> None:
        self.stop = stop
        self.error: Exception | None = None
        """Why there is no connection, while there is none."""
        self.has_worked = False
        self._query = query
        self._type = type
        self._decode = line_decoder(type)
        self._version = resource_version
        self._latest: bytes | None = None
        self._connected_at: float | None = None

    @property
    def resource_version(self) -> str:
        # Read from the latest object only when asked for, which spares every event a parse.
        latest = self._latest
        return self._version if latest is None else identify(object_of(latest)).resource_version

    def read(self, existing: bool) -> Generator[Event[T], None, None]:
        try:
            if existing:
                yield from self._existing()
            yield from self._follow()
        except Exception:
            if not self.stop.requested:
                raise

    def _existing(self) -> Generator[Event[T], None, None]:
        # The server can send these itself, but in no order that a cut watch could resume in.
        with Listing[T](self._query, self._type, stop=self.stop) as listing:
            for item in listing:
                self.stop.check()
                yield Event("ADDED", item)
        self._version = listing.resource_version

    def _follow(self) -> Generator[Event[T], None, None]:
        backoff = Backoff(self.stop)
        refusals = 0
        while True:
            version, self._connected_at = self.resource_version, None
            try:
                yield from self._connection(version)
            except Exception as error:
                self.stop.check()
                self.error = error
            self.stop.check()
            healthy = self._connected_at is not None and (
                self.resource_version != version
                or time.monotonic() - self._connected_at >= _HEALTHY_SECONDS
            )
            if healthy:
                self.has_worked, refusals = True, 0
                backoff.reset()
            if self.error and not is_transient(self.error):
                refusals += 1
                if not self._may_pass(self.error) or refusals > self._query.transport.retries:
                    raise self.error
            if not healthy or isinstance(self.error, ApiError):
                log.warning(
                    "watching %s again after: %s", self._query, self.error or "an early end"
                )
                backoff.wait(self.error)

    def _may_pass(self, error: Exception) -> bool:
        """A server that has just restarted can refuse, until it has read its roles and CRDs."""
        refused = isinstance(error, ApiError) and error.status in (401, 403, 404)
        return self.has_worked and (refused or isinstance(error, ConfigError))

    def _connection(self, version: str) -> Generator[Event[T], None, None]:
        params: dict[str, str | int] = {
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": random.randint(*_LIFETIME),
        }
        with self._query.watch(params, self.stop) as response:
            self.error, self._connected_at = None, time.monotonic()
            for line in documents(response):
                if self.stop.requested:
                    return
                try:
                    event = self._decode(line)
                except msgspec.ValidationError as error:
                    reason = str(error).replace("`$.object", "`$")
                    break
                except msgspec.DecodeError as error:
                    raise sp.ParseError(f"an event of {self._query}: {error}", 0) from None
                if isinstance(event, Failure):
                    raise event.object.error(f"watch {self._query}")
                self._latest = line
                if isinstance(event, Change):
                    yield Event(event.verb, event.object)
            else:
                return
        raise misfit(self._query.resource, bytes(object_of(line)), reason)


def current_version(query: Query) -> str:
    """The version of the present, from the smallest list that there is."""
    smallest = replace(query, labels="", metadata_only=True)

    def attempt() -> str:
        with smallest.list({"limit": 1}, None) as response:
            return str(sp.first(response, "$.metadata.resourceVersion"))

    return retrying(attempt, query.transport.retries)
