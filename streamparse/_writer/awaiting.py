"""How the walk, which is a plain generator, takes members from an async iterable."""

from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Generator
from contextlib import closing
from typing import Any

from streamparse._support.loops import let_others_run
from streamparse._writer.pieces import PieceEncoder

_END: Any = object()


class Wait:
    """What the walk yields to have something awaited. It finds `result` set when it goes on."""

    __slots__ = ("awaitable", "result")

    def __init__(self, awaitable: Awaitable[Any]) -> None:
        self.awaitable = awaitable
        self.result: Any = None


async def with_waits(steps: Generator[bytes | Wait, None, None]) -> AsyncGenerator[bytes, None]:
    with closing(steps):
        for step in steps:
            if isinstance(step, Wait):
                step.result = await step.awaitable
            else:
                yield step
                await let_others_run()


class AwaitedMembers:
    """The members of an async iterable, with their numbers."""

    def __init__(self, members: AsyncIterable[Any]) -> None:
        self._members = aiter(members)
        self._count = 0

    def take(self) -> Generator[Wait, None, tuple[int, Any] | None]:
        yield (wait := Wait(anext(self._members, _END)))
        if wait.result is _END:
            return None
        self._count += 1
        return self._count - 1, wait.result

    def fill(
        self, encoder: PieceEncoder, buffer: bytearray, room: int, lead: bytes
    ) -> Generator[Wait, None, tuple[int, Any, bytes | None] | None]:
        """As `PieceEncoder.fill`."""
        yield (wait := Wait(encoder.afill(buffer, room, self, self._count, lead)))
        stop: tuple[int, Any, bytes | None] | None = wait.result
        if stop:
            self._count = stop[0] + 1
        return stop

    def __aiter__(self) -> Any:
        return self._members  # It need not have an `__aiter__` of its own.
