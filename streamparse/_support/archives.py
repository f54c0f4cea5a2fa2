"""What reading and writing both know of compressed files and archives."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from streamparse.errors import SourceError

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

SIGNATURES = {
    "gzip": (b"\x1f\x8b",),
    "bzip2": (b"BZh",),
    "xz": (b"\xfd7zXZ\x00",),
    # The second is a frame that readers skip. pzstd writes one first.
    "zstd": (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),
    "zip": (b"PK\x03\x04", b"PK\x05\x06"),  # The second has no members.
}
SIGNATURE_SIZE = 6


class ArchiveError(SourceError):
    """An archive was given where one file was wanted. Commands add their advice to `problem`."""

    def __init__(self, problem: str, format: str, members: Sequence[str] = ()) -> None:
        super().__init__(problem, format, members)
        self.problem = problem
        self.format = format
        self.members = members

    def __str__(self) -> str:
        return f'{self.problem}: pass sp.files(path_or_file, member="*.json")'


def format_of(head: bytes) -> str | None:
    """Name the compression of a stream that starts with these bytes."""
    for name, starts in SIGNATURES.items():
        if head.startswith(starts):
            return name
    return None


def is_metadata(member: str) -> bool:
    """macOS adds a file of metadata for each file in the archives that it makes."""
    return member.startswith("__MACOSX/") or member.rpartition("/")[2].startswith("._")


def files_in_zip(archive: "ZipFile") -> "list[ZipInfo]":
    return [
        each for each in archive.infolist() if not (each.is_dir() or is_metadata(each.filename))
    ]


def zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd
