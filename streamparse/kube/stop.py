"""Stopping a reader from another thread, whatever it is waiting for."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Stopped(Exception):
    """Unwinds a reader that was told to stop. Users never see it."""


class Stop:
    """A flag for one reader, which also ends the wait that the reader is in."""

    def __init__(self) -> None:
        self.requested = False
        self._event = threading.Event()
        # Reentrant, because a signal handler may call `request` on the reader's own thread.
        self._lock = threading.RLock()
        self._interrupt: Callable[[], object] | None = None

    def request(self) -> None:
        with self._lock:
            self.requested = True
            self._event.set()
            if self._interrupt:
                self._interrupt()

    def check(self) -> None:
        if self.requested:
            raise Stopped

    def sleep(self, seconds: float) -> None:
        if self._event.wait(seconds):
            raise Stopped

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Have a request to stop call `interrupt`, for as long as the block runs."""
        try:
            with self._lock:
                self._interrupt = interrupt
                self.check()
            yield
        finally:
            with self._lock:
                self._interrupt = None
