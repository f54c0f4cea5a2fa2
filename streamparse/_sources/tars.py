"""The files in a tar archive, read in one pass, so it may be compressed or come from a pipe."""

import tarfile
import threading
from collections.abc import Generator, Iterator
from typing import IO, Any, NamedTuple, cast

from streamparse._sources.pieces import CHUNK_SIZE
from streamparse.errors import SourceError, TruncatedError

_END = bytes(tarfile.BLOCKSIZE)
_LONGEST_HEADER = 16 * 2**20  # A header holds names and attributes, and tarfile reads it whole.


class Place(NamedTuple):
    """Where a member's data is, and the block just before it."""

    start: int
    size: int
    header: bytes

    @property
    def header_start(self) -> int:
        return self.start - len(self.header)


class TarStream:
    """Chunks as the file that `tarfile` reads headers from. It only goes forward."""

    def __init__(self, stream: Iterator[bytes], position: int = 0) -> None:
        self._stream = stream
        self._chunk = b""
        self._used = 0  # of `_chunk`
        self._position = position
        self._last_read = b""
        self._lock = threading.Lock()  # A pool may read a member while the next is looked for.

    def members(self) -> Iterator[tuple[tarfile.TarInfo, Place]]:
        archive: Any = None
        try:
            archive = tarfile.TarFile(fileobj=cast(IO[bytes], self))
            while True:
                with self._lock:
                    if not (member := archive.next()):
                        break
                archive.members.clear()
                yield member, Place(member.offset_data, member.size, self._last_read)
        except tarfile.TarError as error:
            what = (
                f"the tar data is damaged ({error})" if archive else "it is no zip or tar archive"
            )
            raise SourceError(what) from None
        # tarfile takes a header that is missing or damaged for the end of the archive.
        if len(self._last_read) < len(_END):
            raise self._cut()
        if self._last_read != _END:
            raise SourceError(f"the tar data is damaged at byte {self._position - len(_END)}")
        # Reading on also reaches the checksum of a compressed archive.
        while rest := self._take(CHUNK_SIZE):
            if rest.strip(b"\0"):
                raise SourceError("there are other bytes after the end of the tar archive")

    def contents(self, place: Place) -> Generator[bytes, None, None]:
        """The member whose header was read last."""
        position, end = place.start, place.start + place.size
        while position < end:
            with self._lock:
                if self._position != position:
                    raise SourceError("a tar member must be read before the next is taken")
                if not (chunk := self._take(end - position)):
                    raise self._cut()
            position += len(chunk)
            yield chunk

    def go_to(self, place: Place) -> None:
        """Find a member again in a new stream of its archive."""
        self.seek(place.header_start)
        if self.read(len(place.header)) != place.header:
            raise SourceError("the tar archive has changed since this member was found")

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._position:
            raise SourceError(f"the tar data is damaged at byte {self._position}")
        while self._position < position:
            if not self._take(position - self._position):
                raise self._cut()

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_HEADER:
            raise SourceError(f"the tar data is damaged at byte {self._position}")
        parts = []
        while size and (part := self._take(size)):
            parts.append(part)
            size -= len(part)
        self._last_read = b"".join(parts)
        return self._last_read

    def _take(self, most: int) -> bytes:
        if self._used == len(self._chunk):
            self._chunk, self._used = next(self._stream, b""), 0
        part = self._chunk[self._used : self._used + most]
        self._used += len(part)
        self._position += len(part)
        return part

    def _cut(self) -> TruncatedError:
        return TruncatedError("the tar data is cut short", self._position)
