"""What an informer and a group of them share: waiting, closing, and belonging to one process."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import streamparse as sp
from streamparse.kube.bridge import in_thread
from streamparse.kube.stop import Stop

# How long closing waits for a handler or a `keep` function that is still running.
_CLOSE_SECONDS = 1.0


class Stats(NamedTuple):
    """Figures for metrics. The first three only ever grow."""

    events: int
    """Changes that the server has sent."""
    relists: int
    """Lists after the first, each because the watch could not go on."""
    errors: int
    """Failed requests, broken connections, and versions of objects that did not fit."""
    backlog: int
    """Changes that wait for the handler, or for the slowest reader of `changes()`."""
    last_contact: float | None
    """When the server last showed that it is being followed, on the clock of `time.time`."""


class Following(ABC):
    def __init__(self) -> None:
        self._pid = os.getpid()

    def wait_synced(self, timeout: float | None = None) -> None:
        """Wait until `synced`. Raises `TimeoutError`, or the error that ended a first list."""
        self._check_process()
        self._wait(countdown(timeout), Stop(), handled=False)

    def wait_handled(self, timeout: float | None = None) -> None:
        """Like `wait_synced`, then wait until the handler has no change left to see."""
        self._check_process()
        self._wait(countdown(timeout), Stop(), handled=True)

    async def await_synced(self, timeout: float | None = None) -> None:
        """`wait_synced` for asyncio."""
        self._check_process()
        await in_thread(lambda stop: self._wait(countdown(timeout), stop, handled=False))

    async def await_handled(self, timeout: float | None = None) -> None:
        """`wait_handled` for asyncio."""
        self._check_process()
        await in_thread(lambda stop: self._wait(countdown(timeout), stop, handled=True))

    def close(self) -> None:
        """Stop following the server and calling the handler. What is held stays readable."""
        close_all([self])

    async def aclose(self) -> None:
        """`close` for asyncio."""
        await aclose_all([self])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        try:
            await self.await_synced()
        except BaseException:
            _end_all([self])
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    @abstractmethod
    def _wait(self, remaining: Callable[[], float | None], stop: Stop, *, handled: bool) -> None:
        """Until it is synced and, with `handled`, until its handler has caught up."""

    @abstractmethod
    def _end(self) -> list[threading.Thread]:
        """Tell the threads to stop, and return them."""

    def _inheritance_error(self) -> sp.Error | None:
        """A fork copies no thread, so the copy of an informer is frozen. Its locks may be too."""
        if self._pid == os.getpid():
            return None
        return sp.Error(
            "this informer was started before a fork, and follows the server only in the parent "
            "process; start another in this one, or hand it dict(informer.lookup())"
        )

    def _check_process(self) -> None:
        if error := self._inheritance_error():
            raise error


def close_all(followers: Iterable[Following]) -> None:
    _join(_end_all(followers))


async def aclose_all(followers: Iterable[Following]) -> None:
    threads = _end_all(followers)
    await in_thread(lambda stop: _join(threads))


def countdown(seconds: float | None) -> Callable[[], float | None]:
    start = time.monotonic()
    return lambda: None if seconds is None else max(0, start + seconds - time.monotonic())


def _end_all(followers: Iterable[Following]) -> list[threading.Thread]:
    return [thread for each in followers if not each._inheritance_error() for thread in each._end()]


def _join(threads: list[threading.Thread]) -> None:
    remaining = countdown(_CLOSE_SECONDS)
    for thread in threads:
        if thread is not threading.current_thread():
            thread.join(remaining())
