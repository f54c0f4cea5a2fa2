"""The iterator that `Cluster.watch` returns."""

import threading
from collections.abc import Generator
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import cached_property
from typing import Any, Generic, Self, TypeAlias, TypeVar

import streamparse as sp
from streamparse.kube.bridge import Alarm, Bridge, running_loop
from streamparse.kube.changes import Changes, Place, version_at
from streamparse.kube.events import Event, LineDecoder
from streamparse.kube.health import Health
from streamparse.kube.history import current_version
from streamparse.kube.objects import OnError
from streamparse.kube.pages import Pages
from streamparse.kube.query import Query
from streamparse.kube.retry import retrying
from streamparse.kube.stop import Stop

T = TypeVar("T")
_Step: TypeAlias = sp.Raw | Place
"""An existing object, the version after all of those, or a line. The consumer decodes it."""


class _Reader:
    """The existing objects if there is no version to start from, and then the changes."""

    def __init__(self, query: Query, type: Any, ended: Stop, start: "Future[str]") -> None:
        self.stop = Stop()
        self.pages = Pages(query, self.stop)
        self.pages.survives_misfits = True
        self._changes = Changes(query, self.stop, Health())
        self._type = type
        self._ended = ended
        self._start = start

    def bytes_read(self) -> int:
        return self.pages.bytes_read + self._changes.bytes_read

    def steps(self) -> Generator[_Step, None, None]:
        try:
            with self._ended.interrupting(self.stop.request):
                version = self._start.result()
                if is_fresh := not version:
                    # The server can send these itself, but in no order that a cut could resume in.
                    with closing(self.pages.read(self._type)) as objects:
                        for obj in objects:
                            self.stop.check()
                            yield obj
                    version = self.pages.resource_version
                yield version
                yield from self._changes.follow(version, is_fresh=is_fresh)
        except Exception:
            if not (self.stop.requested or self._ended.requested):
                raise


class Watch(Generic[T]):
    """Events as they arrive, for `for` or `async for`. It holds one event and a small window.

    `close` ends it, from any thread.
    """

    def __init__(
        self,
        query: Query,
        type: Any,
        version: str | None,
        duration: float | None,
        on_error: OnError | None,
    ) -> None:
        """An empty `version` asks for the existing objects first, and None to start from now."""
        self._query = query
        self._type = type
        self._on_error = on_error
        self._place: Place = version or ""
        self._has_delivered = self._is_closed = False
        self._ended = Stop()
        self._start = _present(query, self._ended) if version is None else _known(version)
        self._reader = _Reader(query, type, self._ended, self._start)
        self._steps = self._reader.steps()
        self._bridge: Bridge[_Step] | None = None
        if duration is not None:
            _end_after(duration, self._ended)

    @property
    def resource_version(self) -> str:
        """Where a later watch can go on from. Empty until the existing objects are delivered."""
        if not self._place and self._start.done() and not self._start.exception():
            return self._start.result()
        return version_at(self._place)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event[T]:
        if self._bridge:
            raise RuntimeError("this watch is being read with `async for`")
        for step in self._steps:
            if event := self._take(step):
                return event
        raise StopIteration

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event[T]:
        while not self._is_closed:
            bridge = self._bridge
            if bridge is None or bridge.was_cancelled:
                bridge = self._bridge = self._open_bridge()
            if event := self._take(await bridge.take()):
                return event
        raise StopAsyncIteration

    def close(self) -> None:
        self._is_closed = True
        self._ended.request()
        if self._bridge:
            self._bridge.close()
        else:
            with suppress(ValueError):  # It is running on another thread, and will end itself.
                self._steps.close()

    async def aclose(self) -> None:
        self.close()

    def __enter__(self) -> Self:
        self._start.result()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        alarm = Alarm()
        self._start.add_done_callback(lambda _: alarm.ring())
        try:
            await alarm.wait()
            return self.__enter__()
        except BaseException:
            self.close()
            raise

    async def __aexit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _lines(self) -> LineDecoder:
        return LineDecoder(self._type, self._query)

    def _take(self, step: _Step) -> Event[T] | None:
        event = None
        try:
            if isinstance(step, bytes):
                event = self._lines.decode(step)
            elif not isinstance(step, str):
                self._has_delivered = True
                event = Event("ADDED", self._reader.pages.finish(step))
        except BaseException as error:
            if not (self._on_error and isinstance(error, sp.ValidationError)):
                self.close()  # To go on would be to pass over this event.
                raise
            self._on_error(error)
        if not isinstance(step, sp.Raw):
            self._place = step
        return event

    def _open_bridge(self) -> Bridge[_Step]:
        if self._bridge:  # A wait was cancelled, as by a timeout. Go on after what was delivered.
            if self._has_delivered and not self._place:
                return self._bridge
            start = _known(self.resource_version) if self._place else self._start
            self._reader = _Reader(self._query, self._type, self._ended, start)
            self._steps = self._reader.steps()
        reader = self._reader
        return Bridge(self._steps, reader.bytes_read, reader.stop, f"{self._query} watch")


def _known(version: str) -> "Future[str]":
    known: Future[str] = Future()
    known.set_result(version)
    return known


def _present(query: Query, stop: Stop) -> "Future[str]":
    """The version of this moment. An event loop must not wait for it, so there a thread asks."""

    def ask(stop: Stop | None) -> str:
        return retrying(lambda: current_version(query, stop), query.transport.retries, stop)

    def answer() -> None:
        try:
            present.set_result(ask(stop))
        except Exception as error:
            present.set_result("") if stop.requested else present.set_exception(error)

    if not running_loop():
        return _known(ask(None))
    present: Future[str] = Future()
    threading.Thread(target=answer, name="streamparse call", daemon=True).start()
    return present


def _end_after(seconds: float, stop: Stop) -> None:
    def wait() -> None:
        stop.wait(seconds)
        stop.request()

    threading.Thread(target=wait, name="streamparse timer", daemon=True).start()
