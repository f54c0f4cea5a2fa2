"""Writing to a path: a file is replaced whole, and a pipe or a descriptor is written to."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO

_DESCRIPTOR = r"(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d+)"
_MOST_LINKS = 40


def open_path(path: str, *, atomic: bool, private: bool) -> AbstractContextManager[IO[bytes]]:
    if descriptor := _descriptor(path):
        return _open_descriptor(path, *descriptor)
    if is_regular(path):
        if atomic:
            return _replacing(path, private)
        if private:
            # Whoever has the old file open could go on reading it, whatever its mode becomes.
            with _replacing(path, private):
                pass
    return open(path, "wb")


def is_regular(path: str) -> bool:
    """Whether `path` is, or would be, a regular file that a new one can take the place of."""
    if _descriptor(path):
        return False
    try:
        return stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError:
        return bool(os.path.basename(path))


def _descriptor(path: str) -> tuple[int, int] | None:
    """The process and the number of the descriptor that `path` names, as `/dev/stdout` does.

    Links are followed one at a time, since the last leads on to whatever file a shell has opened.
    """
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
        if found := re.fullmatch(_DESCRIPTOR, path):
            return int(found[1] or os.getpid()), int(found[2])
        if not os.path.islink(path):
            break
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return None


def _open_descriptor(path: str, process: int, number: int) -> IO[bytes]:
    """Opening it anew would empty a log that `>>` is adding to, or write over what came before."""
    if process != os.getpid():
        return open(path, "ab")
    os.stat(path)  # If it is not open, this error names it.
    if printed := {1: sys.stdout, 2: sys.stderr}.get(number):
        with suppress(ValueError):  # It was closed.
            printed.flush()
    return open(os.dup(number), "wb")


@contextmanager
def _replacing(path: str, private: bool) -> Iterator[IO[bytes]]:
    real = os.path.realpath(path)
    folder, name = os.path.split(real)
    exists = os.path.exists(real)
    if exists and not os.access(real, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    draft = os.path.join(folder, f".{name[:48]}.{os.urandom(6).hex()}.tmp")
    # Nobody else may open the draft of an existing file before it has that file's permissions.
    mode = 0o600 if exists or private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if exists:
                _copy_access(real, draft, private)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, real)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.filename == draft:
            raise OSError(error.errno, error.strerror, path) from None
        raise


def _copy_access(original: str, draft: str, private: bool) -> None:
    import shutil

    status = os.stat(original)
    if hasattr(os, "chown"):
        # Anyone may be able to keep the group, but only root can keep another's ownership.
        with suppress(OSError):
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)
    if private:
        return
    shutil.copystat(original, draft)  # The mode, and access lists too.
    os.utime(draft)
    if os.stat(draft).st_gid != status.st_gid:
        # What the old group was allowed must not pass to ours.
        os.chmod(draft, status.st_mode & (~0o070 | (status.st_mode & 0o007) << 3) & 0o777)
