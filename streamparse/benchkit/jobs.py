"""What is measured: one call, and whatever work its result leaves undone."""

import os
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping, Sequence
from typing import Any, NamedTuple


class Command(NamedTuple):
    """A program for a measured function to return: its time and RSS then stand as the figures."""

    argv: Sequence[str | os.PathLike[str]]
    stdout: str | os.PathLike[str] = os.devnull
    status: int = 0
    """The exit status that it must have."""
    with_stderr: bool = False
    """Whether its errors go to `stdout` too."""

    def run(self, while_running: Callable[[int], None] | None = None) -> None:
        """Run to the end, calling `while_running(pid)` meanwhile. Raises on another status."""
        import subprocess

        with open(self.stdout, "wb") as output:
            process = subprocess.Popen(
                self.argv, stdout=output, stderr=output if self.with_stderr else None
            )
        while while_running and process.poll() is None:
            while_running(process.pid)
        if process.wait() != self.status:
            raise subprocess.CalledProcessError(process.returncode, self.argv)


class Job(NamedTuple):
    """A function with its arguments, and its name in tables and errors."""

    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any] = {}
    calls: int = 1
    """How many calls a round times together, where one is too short. They share the arguments."""
    gc_off: bool = False
    """Time it with the garbage collector off. It repeats a job whose answer has been checked."""

    @classmethod
    def of(
        cls, function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any] = {}
    ) -> "Job":
        return cls(getattr(function, "__name__", type(function).__name__), function, args, kwargs)

    def start(self) -> Any:
        return _awaited(self.function(*self.args, **self.kwargs))


def _awaited(result: Any) -> Any:
    if isinstance(result, AsyncIterator):
        raise TypeError("to measure an async iterator, loop over it in an `async def` function")
    if isinstance(result, Coroutine):
        import asyncio

        return asyncio.run(result)
    return result


def finish(result: Any) -> None:
    """Drain an iterator or run a command. A generator that nobody reads has done nothing."""
    if isinstance(result, Command):
        result.run()
    elif isinstance(result, Iterator):
        deque(result, maxlen=0)
