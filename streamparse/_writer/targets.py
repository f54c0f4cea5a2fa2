"""Where bytes go: a path that is replaced whole or not at all, or the caller's own file."""

import codecs
import errno
import io
import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, Literal, Protocol, TypeAlias, cast


class Writable(Protocol):
    def write(self, data: Any, /) -> Any: ...


Target: TypeAlias = str | os.PathLike[str] | Writable

COMPRESSIONS: dict[str, Literal["gz", "bz2", "xz", "zst", "zip"]] = {
    ".gz": "gz",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zst",
    ".zip": "zip",
}
# These names can lead to a regular file, but one that a shell has open and would lose sight of.
_DESCRIPTOR = re.compile(r"/dev/std(out|err)|(/dev|/proc/[\w-]+(/task/\d+)?)/fd/\d+")


@contextmanager
def open_target(
    target: Target, *, atomic: bool = True, private: bool = False
) -> Iterator[IO[bytes]]:
    """Give a binary file that writes to `target`.

    A path is compressed by its suffix. Its old contents stay in place until the block ends
    without an exception, unless `atomic=False`. With `private=True` only its owner can read
    it, from its first byte on. A binary or text file is left open.
    """
    if isinstance(target, str | os.PathLike):
        path = os.fsdecode(target)
        if url := re.match(r"\w{2,}://", path):
            raise ValueError(f"cannot write to {url[0]} URLs: pass an open file, or use iterencode")
        with (
            (_replacing if atomic and is_replaceable(path) else _in_place)(path, private) as file,
            _compressing(file, path) as compressed,
        ):
            yield compressed
    elif not hasattr(target, "write"):
        raise TypeError(f"a target is a path or an open file, not {type(target).__qualname__}")
    elif isinstance(target, io.TextIOBase | codecs.StreamWriter) or hasattr(target, "encoding"):
        yield cast(IO[bytes], _TextTarget(target))
    elif isinstance(target, io.RawIOBase):
        # An unbuffered file or socket may take only part of what it is given.
        buffered = io.BufferedWriter(target)
        try:
            yield buffered
        finally:
            buffered.detach()
    else:
        yield cast(IO[bytes], target)


def is_replaceable(path: str) -> bool:
    """Whether `path` is, or would be, a regular file that a new one can take the place of."""
    if _DESCRIPTOR.fullmatch(os.path.abspath(path)):
        return False
    try:
        return stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError:
        return bool(os.path.basename(path))


def _in_place(path: str, private: bool) -> IO[bytes]:
    if private and is_replaceable(path):
        # Whoever has the old file open could go on reading it, whatever its mode becomes.
        with _replacing(path, private):
            pass
    return open(path, "wb")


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


@contextmanager
def _compressing(file: IO[bytes], path: str) -> Iterator[IO[bytes]]:
    stem, suffix = os.path.splitext(os.path.basename(path))
    compression = COMPRESSIONS.get(suffix.lower())
    if compression is None:
        yield file
    elif compression == "zip":
        import zipfile

        with (
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(stem, "w", force_zip64=True) as member,
        ):
            yield member
    else:
        from xopen import xopen

        # xopen closes the file that it is given, and ours has yet to be synced.
        with (
            open(file.fileno(), "wb", closefd=False) as borrowed,
            xopen(borrowed, "wb", format=compression, threads=0) as compressed,
        ):
            yield compressed


class _TextTarget(io.BufferedIOBase):
    """Takes UTF-8 JSON for a text file."""

    def __init__(self, file: Writable) -> None:
        self._file = file
        self._decode = codecs.getincrementaldecoder("utf-8")("surrogatepass").decode
        # JSON is read as Unicode, so text bound for a legacy encoding must keep to ASCII.
        encoding = codecs.lookup(getattr(file, "encoding", None) or "utf-8").name
        self._unsafe = re.compile("[\ud800-\udfff]" if "utf" in encoding else "[^\x00-\x7f]")

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        text = self._decode(data)
        if not text.isascii():
            text = self._unsafe.sub(lambda found: json.dumps(found[0])[1:-1], text)
        self._file.write(text)
        return len(data)
