"""A fresh Python process to call functions in."""

import fcntl
import os
import pickle
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Self, TypeVar, cast

from streamparse.benchkit.errors import ChildDied, ChildRaised, ChildTimedOut
from streamparse.benchkit.shipping import ship

T = TypeVar("T")

# Without it, a module that measures when imported would start children until memory ran out.
_MARK = "STREAMPARSE_BENCHKIT_CHILD"
_START = (
    "import sys; sys.path[:] = sys.argv[3:]; from streamparse.benchkit.worker import serve; "
    "serve(int(sys.argv[1]), int(sys.argv[2]))"
)


class Child:
    """A newly executed interpreter: a fork would carry this one's memory into every figure.

    It has a folder of its own, `scratch`, which holds its TMPDIR, `temp_folder`. Leaving the block
    removes both, and ends the process and all that it started.
    """

    def __init__(self, timeout: float) -> None:
        if _MARK in os.environ:
            raise RuntimeError(
                "a measured process cannot start a measurement. It imports the function's module: "
                'if that measures when imported, do so under `if __name__ == "__main__":`'
            )
        self._timeout = timeout
        with ExitStack() as cleanup, ExitStack() as their_ends:
            self.scratch = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="benchkit-"))
            self.temp_folder = os.path.join(self.scratch, "tmp")
            os.mkdir(self.temp_folder)
            their_requests, requests = os.pipe()
            replies, their_replies = os.pipe()
            their_lifeline, lifeline = os.pipe()
            cleanup.callback(os.close, lifeline)
            theirs = (their_requests, their_replies, their_lifeline)
            for end in theirs:
                their_ends.callback(os.close, end)
            self._requests = cleanup.enter_context(open(requests, "wb"))
            self._replies = cleanup.enter_context(open(replies, "rb"))
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(their_requests), str(their_replies), *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=theirs,
                env=os.environ | {"TMPDIR": self.temp_folder, _MARK: "1"},
                process_group=0,
            )
            self.pid = self._process.pid
            # If this process is killed, the pipe closes, and the SIGIO ends the child's group.
            fcntl.fcntl(their_lifeline, fcntl.F_SETOWN, -self._process.pid)
            fcntl.fcntl(their_lifeline, fcntl.F_SETFL, os.O_ASYNC)
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        with suppress(BrokenPipeError):
            self._cleanup.close()

    def call(
        self,
        name: str,
        function: Callable[..., T],
        *args: Any,
        meanwhile: Callable[[], None] | None = None,
    ) -> T:
        """`function(*args)` in the child. Raises a `ChildFailed` that blames `name`.

        `meanwhile` is called every few milliseconds until it returns.
        """
        request = ship((function, args))
        try:
            self._requests.writelines((len(request).to_bytes(8), request))
            self._requests.flush()
            self._await_reply(name, meanwhile)
            succeeded, value = pickle.load(self._replies)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise ChildDied(f"the process of {name} {_fate(self._process.wait())}") from None
        if not succeeded:
            raise ChildRaised(f"{name} raised {value.splitlines()[-1]}\n\n{value}")
        return cast(T, value)

    def _await_reply(self, name: str, meanwhile: Callable[[], None] | None) -> None:
        deadline = time.monotonic() + self._timeout
        replies = select.poll()
        replies.register(self._replies, select.POLLIN)
        while not replies.poll(5 if meanwhile else 200):
            if meanwhile:
                meanwhile()
            if self._process.poll() is not None:
                raise EOFError  # A process that it forked still holds the pipe open.
            if time.monotonic() > deadline:
                raise ChildTimedOut(f"{name} was still running after {self._timeout:g} s")


def _fate(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    hint = ", as happens when memory runs out" if status == -signal.SIGKILL else ""
    return f"was killed by signal {-status} ({signal.strsignal(-status)}){hint}"
