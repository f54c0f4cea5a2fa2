"""The members of zip and tar archives, each as a `File`."""

import errno
import fnmatch
import re
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

from streamparse._sources.compression import expanded, is_tar
from streamparse._sources.finding import NoSuchFile
from streamparse._sources.opening import Access, File, Stored
from streamparse._sources.pieces import CHUNK_SIZE
from streamparse._sources.responses import is_instance
from streamparse._support.archives import files_in_zip, format_of, is_metadata
from streamparse._support.urls import is_url
from streamparse.errors import Error, SourceError

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

    from streamparse._sources.tars import Place, TarStream

_Chunks: TypeAlias = Generator[bytes, None, None]
_Place: TypeAlias = "ZipInfo | Place"


class _Member(File):
    """It is read from the open archive while the search stands at it, and later from a new one."""

    __slots__ = ("_archive", "_place", "_thread", "read_now")

    def __init__(self, archive: File, name: str, place: _Place) -> None:
        super().__init__(_name_in(archive, name), None, {})
        self._archive = archive
        self._place = place
        self._thread = threading.get_ident()
        self.read_now: Callable[[], _Chunks] | None = None

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        if not self._can_reopen():
            raise TypeError(f"cannot pickle {self.name}, whose archive is not a path or a URL")
        slots = (*File.__slots__, "_archive", "_place", "_thread")
        return None, {name: getattr(self, name) for name in slots} | {"read_now": None}

    def _local_paths(self) -> list[str] | None:
        return self._archive._local_paths()

    def _open(self, stack: ExitStack, access: Access) -> Stored:
        read, self.read_now = self.read_now, None
        # The search does not wait for another thread, which therefore needs an archive of its own.
        if read is None or (self._thread != threading.get_ident() and self._can_reopen()):
            if not self._can_reopen():
                raise SourceError(
                    f"{self.name} is in an archive that is read as a stream, so it can be read "
                    "only once, before the next member is taken"
                )
            read = self._find_again(stack, access)
        return stack.enter_context(closing(read())), None

    def _can_reopen(self) -> bool:
        source = self._archive._source
        return self._archive._is_local or is_url(source) or isinstance(source, bytes)

    def _find_again(self, stack: ExitStack, access: Access) -> Callable[[], _Chunks]:
        place = self._place
        offset = place.header_start if isinstance(place, tuple) else 0
        opened: Any = _open_archive(self._archive, stack, access, offset)
        if isinstance(place, tuple):
            opened.go_to(place)
        return _reader(opened, place)


class _Unreadable(File):
    """Raises when it is read, so that a reader names it, and can pass over it, as any bad file."""

    __slots__ = ("_error",)

    def __init__(self, name: str, error: Exception) -> None:
        super().__init__(name, None, {})
        self._error = error

    def _open(self, stack: ExitStack, access: Access) -> Stored:
        raise self._error


def members(archives: list[File], pattern: str) -> Generator[File, None, None]:
    """A zip archive's matches come in order of name, and a tar archive's as they are stored."""
    is_match = _matcher(pattern)
    others: list[str] = []
    is_found = False
    for archive in archives:
        try:
            with ExitStack() as stack:
                opened = _open_archive(archive, stack, {})
                for name, place in _listing(opened):
                    name = name.removeprefix("./")
                    if is_match(name):
                        is_found = True
                        yield from _while_open(archive, opened, name, place)
                    elif len(others) < 5:
                        others.append(name)
        except (Error, OSError) as error:
            is_found = True
            yield _Unreadable(archive.name, error)
    if not is_found:
        where = archives[0].name if len(archives) == 1 else f"any of {len(archives)} archives"
        there = f" (the first are {', '.join(map(repr, others))})" if others else ""
        raise NoSuchFile(errno.ENOENT, f"no member of {where}{there} matches this pattern", pattern)


def _while_open(archive: File, opened: Any, name: str, place: "_Place | None") -> Iterator[File]:
    if place is None:
        problem = "the tar member is a link or a sparse file: unpack the archive first"
        yield _Unreadable(_name_in(archive, name), SourceError(problem))
        return
    member = _Member(archive, name, place)
    member.read_now = _reader(opened, place)
    try:
        yield member
    finally:
        member.read_now = None


def _name_in(archive: File, name: str) -> str:
    # A stranger chose this name, and it may hold a line break or a terminal's escape.
    return f"{archive.name}/{name if name.isprintable() else ascii(name)[1:-1]}"


def _matcher(pattern: str) -> Callable[[str], object]:
    """As for `unzip` and `tar`, a `*` also matches slashes. `**/` may stand for no folder."""
    pattern = pattern.removeprefix("./")
    forms = {
        re.escape(pattern) + r"\Z",
        *map(fnmatch.translate, {pattern, pattern.replace("**/", "")}),
    }
    return re.compile("|".join(forms)).match


def _open_archive(
    archive: File, stack: ExitStack, access: Access, tar_offset: int = 0
) -> "ZipFile | TarStream":
    if is_instance(archive._source, "zipfile", "ZipFile"):
        zip_file: ZipFile = archive._source
        return zip_file
    if is_instance(archive._source, "tarfile", "TarFile"):
        raise SourceError("a TarFile has read a part of its archive: pass the path or the file")
    stream, file = archive._open(stack, access)
    stored_head = next(stream, b"")
    stream = stack.enter_context(closing(expanded(chain([stored_head], stream), keep_archive=True)))
    head = next(stream, b"")
    stream = chain([head], stream)
    if format_of(head) == "zip":
        from streamparse._sources.zips import open_zip

        return open_zip(stream, file if format_of(stored_head) == "zip" else None, stack)
    from streamparse._sources.tars import TarStream

    if tar_offset and file and is_tar(stored_head):
        file.seek(tar_offset)
        return TarStream(iter(partial(file.read, CHUNK_SIZE), b""), tar_offset)
    return TarStream(stream)


def _listing(opened: Any) -> Iterator[tuple[str, "_Place | None"]]:
    if is_instance(opened, "zipfile", "ZipFile"):
        for entry in sorted(files_in_zip(opened), key=lambda entry: entry.filename):
            yield entry.filename, entry
        return
    for header, place in opened.members():
        if not header.isdir() and not is_metadata(header.name):
            is_plain = header.isfile() and not header.issparse()
            yield header.name, place if is_plain else None


def _reader(opened: Any, place: _Place) -> Callable[[], _Chunks]:
    if isinstance(place, tuple):
        return partial(opened.contents, place)
    from streamparse._sources.zips import read_member

    return partial(read_member, opened, place)
