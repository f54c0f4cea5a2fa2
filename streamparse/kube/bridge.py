"""From the blocking readers to asyncio: each runs on a thread, and cancelling stops it.

asyncio is imported only by code that already runs in it.
"""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Generic, TypeVar

import streamparse as sp
from streamparse.kube.stop import Stop, Stopped

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future

T = TypeVar("T")

# How much JSON a thread may read ahead of its consumer.
AHEAD_BYTES = 512 * 1024
# Waking the loop costs as much as decoding an object, so a busy stream is collected for this long.
_LINGER_SECONDS = 0.01
# How long a consumer that never has to wait may keep the loop to itself.
_TURN_SECONDS = 0.005


def running_loop() -> "AbstractEventLoop | None":
    if "asyncio" in sys.modules:
        import asyncio

        with suppress(RuntimeError):
            return asyncio.get_running_loop()
    return None


class Alarm:
    """One task's wait, which any thread can end."""

    def __init__(self) -> None:
        import asyncio

        self._loop = asyncio.get_running_loop()
        self._rung: Future[None] = self._loop.create_future()

    def ring(self) -> None:
        with suppress(RuntimeError):  # The loop is closed, so nobody is waiting.
            self._loop.call_soon_threadsafe(self._end_wait)

    async def wait(self, seconds: float | None = None) -> None:
        timer = None if seconds is None else self._loop.call_later(seconds, self._end_wait)
        try:
            await self._rung
        finally:
            if timer:
                timer.cancel()

    def _end_wait(self) -> None:
        if not self._rung.done():
            self._rung.set_result(None)


class Turn:
    """Lets other tasks run now and then, while one task works through a backlog."""

    def __init__(self) -> None:
        self._ends_at = 0.0

    @property
    def is_over(self) -> bool:
        return time.monotonic() > self._ends_at

    async def give_way(self) -> None:
        import asyncio

        await asyncio.sleep(0)
        self.begin()

    def begin(self) -> None:
        self._ends_at = time.monotonic() + _TURN_SECONDS


async def in_thread(call: Callable[[Stop], T]) -> T:
    """Unlike in the loop's own pool, long waits hold up no other work, and can be cancelled."""
    stop, alarm = Stop(), Alarm()
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(call(stop))
        except BaseException as error:
            errors.append(error)
        alarm.ring()

    threading.Thread(target=run, name="streamparse call", daemon=True).start()
    try:
        await alarm.wait()
    except BaseException:
        stop.request()
        raise
    if errors:
        raise errors.pop()
    return results.pop()


class _Producer(Generic[T]):
    """What the thread holds. It has no reference to the bridge, so that can be dropped."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop
        self.lock = threading.Condition()
        self.items: list[T] = []
        self.is_full = False
        self.is_abandoned = False
        self.ending: BaseException | None = None
        self.alarm: Alarm | None = None
        self.ring_for_any = False

    def run(self, source: Generator[T, None, None], bytes_read: Callable[[], int]) -> None:
        ending: BaseException = StopAsyncIteration()
        try:
            with closing(source):
                start = read = bytes_read()
                for item in source:
                    with self.lock:
                        if not self.items:
                            start = read
                        read = bytes_read()
                        self.items.append(item)
                        self.is_full = read - start >= AHEAD_BYTES
                        if self.alarm and (self.is_full or self.ring_for_any):
                            self.ring()
                        while self.is_full and not self.is_abandoned:
                            self.lock.wait()
                    if self.is_abandoned:
                        break
        except Stopped:
            pass
        except BaseException as error:
            ending = error
        self.end(ending)

    def end(self, ending: BaseException) -> None:
        with self.lock:
            self.ending = self.ending or ending
            self.ring()

    def ring(self) -> None:
        alarm, self.alarm = self.alarm, None
        if alarm:
            alarm.ring()


class Bridge(Generic[T]):
    """Hands a generator's items to one task, in batches. The thread ends when this is dropped."""

    def __init__(
        self, source: Generator[T, None, None], bytes_read: Callable[[], int], stop: Stop, name: str
    ) -> None:
        self._name = name
        self._producer: _Producer[T] = _Producer(stop)
        self._batch: deque[T] = deque()
        self._turn = Turn()
        self._is_waiting = False
        self.was_cancelled = False
        run = self._producer.run
        threading.Thread(target=run, args=(source, bytes_read), name=name, daemon=True).start()

    async def take(self) -> T:
        if not self._batch or self._turn.is_over:
            await self._wait()
        return self._batch.popleft()

    def close(self) -> None:
        self._abandon(StopAsyncIteration())

    __del__ = close

    async def _wait(self) -> None:
        if self._is_waiting:
            raise RuntimeError(f"another task is already waiting for the {self._name}")
        self._is_waiting = True
        try:
            if self._batch or self._producer.is_full:
                await self._turn.give_way()
            seconds: float | None = _LINGER_SECONDS
            while alarm := self._collect(any_will_do=seconds is None):
                await alarm.wait(seconds)
                self._turn.begin()
                seconds = None
        except BaseException:
            if self._producer.ending is None or self._batch or self._producer.items:
                self.was_cancelled = True
                # To end in silence would make a list look complete.
                self._abandon(sp.Error(f"the {self._name} was cancelled, and cannot go on"))
            raise
        finally:
            self._is_waiting = False

    def _collect(self, any_will_do: bool) -> Alarm | None:
        """Fill the batch, or give the alarm to wait for, or raise how the source ended."""
        producer = self._producer
        with producer.lock:
            if producer.is_abandoned:
                self._batch.clear()
            elif self._batch:
                return None
            elif producer.items and (any_will_do or producer.is_full or producer.ending):
                self._batch.extend(producer.items)
                producer.items, producer.is_full, producer.alarm = [], False, None
                producer.lock.notify()
                return None
            if producer.ending:
                raise producer.ending
            producer.alarm, producer.ring_for_any = Alarm(), any_will_do
            return producer.alarm

    def _abandon(self, ending: BaseException) -> None:
        producer = self._producer
        with producer.lock:
            producer.ending, producer.is_abandoned = ending, True
            producer.items.clear()
            producer.ring()
            producer.lock.notify()
        self._batch.clear()
        producer.stop.request()
