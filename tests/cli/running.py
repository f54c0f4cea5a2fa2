"""Running the real command: through pipes, or on a real terminal."""

import os
import pty
import select
import shlex
import subprocess
import sys
import tty
from contextlib import contextmanager, suppress

COMMAND = [sys.executable, "-m", "streamparse"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}


@contextmanager
def started(*arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, env=ENVIRONMENT, bufsize=0, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def run(*arguments, stdin="", **options):
    """The exit status, stdout and stderr."""
    with started(*arguments, **options) as process:
        out, err = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin, 60)
    return process.returncode, (out or b"").decode(), (err or b"").decode()


def printed(*arguments, **options):
    """The stdout of a run that succeeds without a word on stderr."""
    status, out, err = run(*arguments, **options)
    assert (status, err) == (0, "")
    return out


def in_shell(script, folder):
    """What a shell script prints. It must succeed."""
    script = f'streamparse() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}'
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, text=True)


def read_until(file, ending):
    """What a running process has printed up to `ending`. Fails if that is held back."""
    seen = b""
    while ending not in seen:
        assert select.select([file], [], [], 20)[0], f"only {seen} was printed"
        more = os.read(file.fileno(), 4096)
        assert more, f"the output ended after {seen}"
        seen += more
    return seen


@contextmanager
def terminal():
    """The screen's end of a terminal that passes bytes unchanged, and the program's end."""
    screen, line = pty.openpty()
    tty.setraw(line)
    with open(screen, "rb", buffering=0) as screen, open(line, "r+b", buffering=0) as line:
        yield screen, line


def on_terminal(*arguments, stdin=""):
    """All that a run shows when its stdout and stderr are a terminal."""
    shown = b""
    with terminal() as (screen, line), started(*arguments, stdout=line, stderr=line) as process:
        line.close()
        process.stdin.write(stdin.encode())
        process.stdin.close()
        with suppress(OSError):  # How Linux says that the other end has closed.
            while more := screen.read(4096):
                shown += more
    return shown.decode()
