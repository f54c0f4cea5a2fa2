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
        self._interrupts: list[Callable[[], object]] = []

    def request(self) -> None:
        with self._lock:
            self.requested = True
            self._event.set()
            for interrupt in self._interrupts.copy():
                interrupt()

    def check(self) -> None:
        if self.requested:
            raise Stopped

    def sleep(self, seconds: float) -> None:
        if self.wait(seconds):
            raise Stopped

    def wait(self, seconds: float) -> bool:
        """Whether a request to stop came within `seconds`."""
        return self._event.wait(min(seconds, threading.TIMEOUT_MAX))

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Have a request to stop call `interrupt`, for as long as the block runs."""
        with self._lock:
            self.check()
            self._interrupts.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)


@contextmanager
def holding(lock: "threading.Lock | threading.Semaphore", stop: Stop | None) -> Iterator[None]:
    """`with lock:`, for a lock that can be held as long as a request takes."""
    while not lock.acquire(timeout=0.1):
        if stop:
            stop.check()
    try:
        yield
    finally:
        lock.release()
