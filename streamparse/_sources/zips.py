"""The files in a zip archive."""

import errno
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from streamparse._sources.pieces import CHUNK_SIZE
from streamparse._support.archives import ArchiveError, files_in_zip
from streamparse.errors import SourceError


def open_zip(stream: Iterator[bytes], file: IO[bytes] | None, stack: ExitStack) -> zipfile.ZipFile:
    if file is None:
        file = _scratch_file(stack)
        file.writelines(stream)
    with _faults("cut short or damaged"):
        return stack.enter_context(zipfile.ZipFile(file))


def _scratch_file(stack: ExitStack) -> IO[bytes]:
    """A stream is put on disk, because a zip archive's table of contents is at its end."""
    from tempfile import TemporaryFile

    return stack.enter_context(TemporaryFile())


def only_member(stream: Iterator[bytes], file: IO[bytes] | None) -> Generator[bytes, None, None]:
    with ExitStack() as stack:
        if file is None:
            file = _scratch_file(stack)
            for chunk in stream:
                if not file.write(chunk):
                    yield chunk  # An async source has to wait.
        archive = open_zip(stream, file, stack)
        members = files_in_zip(archive)
        if not members:
            raise SourceError("the input is a zip archive with no file in it")
        if len(members) > 1:
            names = [member.filename for member in members[:5]]
            listed = ", ".join(map(repr, names)) + ", ..." * (len(members) > 5)
            problem = f"the input is a zip archive of {len(members)} files ({listed})"
            raise ArchiveError(problem, "zip", names)
        yield from read_member(archive, members[0])


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Generator[bytes, None, None]:
    # zipfile expands the other methods with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SourceError("the zip member is neither stored nor deflated: unzip it first")
    if member.flag_bits & 1:
        raise SourceError("the zip member is locked with a password: unzip it first")
    with _faults("damaged"), archive.open(member) as file:
        while chunk := file.read(CHUNK_SIZE):
            yield chunk


@contextmanager
def _faults(trouble: str) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        OSError,
        ValueError,
    ) as error:
        # A damaged offset is a bad argument to `seek`. Any other I/O error keeps its type.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise
        raise SourceError(f"the zip data is {trouble}: {error}") from error
