"""Which compression a target gets, and the file that applies it."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import IO, Any, NamedTuple

from streamparse._support.archives import SIGNATURE_SIZE, files_in_zip, format_of, zstd_module

COMPRESSIONS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd", ".zip": "zip"}
_OTHER_SPELLINGS = {".gzip": "gzip", ".bzip2": "bzip2", ".zstd": "zstd"}
# Only after a format, as some also end ordinary names, such as `prices.br` for Brazil.
_OTHER_COMPRESSION = r"(?i)\.(?:\w*json\w*|[ct]sv)(\.(?:lz4|lzma|lz|br|7z|rar|snappy|z))\Z"
_OTHER_FORMAT = r"(?i)\.(?:lz4|lzma|7z|rar|snappy|t[gx]z|tbz2|tar(?:\.(?:gz|bz2|xz|zst))?)\Z"


class Compression(NamedTuple):
    format: str
    member: str  # The name of the file in a zip archive.


def by_suffix(name: str) -> Compression | None:
    if other := re.search(_OTHER_COMPRESSION, name):
        raise ValueError(f"cannot write {other[1]} files: use one of {', '.join(COMPRESSIONS)}")
    if other := re.search(_OTHER_FORMAT, name):
        raise ValueError(
            f"cannot write a file as {other[0]}: to compress, add one of "
            f"{', '.join(COMPRESSIONS)} to a name such as out.json"
        )
    stem, suffix = os.path.splitext(os.path.basename(name))
    format = (COMPRESSIONS | _OTHER_SPELLINGS).get(suffix.lower())
    return Compression(format, stem) if format else None


def by_content(file: IO[bytes]) -> Compression | None:
    format = format_of(file.read(SIGNATURE_SIZE))
    if format != "zip":
        return Compression(format, "") if format else None
    import zipfile

    try:
        with zipfile.ZipFile(file) as archive:
            members = files_in_zip(archive)
    except zipfile.BadZipFile:  # Whoever reads it will say so.
        return None
    if len(members) > 1:
        raise ValueError(f"cannot replace a zip archive of {len(members)} files with one of them")
    return Compression(format, members[0].filename) if members else None


@contextmanager
def compressing(file: IO[bytes], compression: Compression | None) -> Iterator[IO[bytes]]:
    """Every format is written with a checksum. `file` stays open."""
    if compression is None:
        yield file
    elif compression.format == "zip":
        import zipfile

        with (
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(compression.member, "w", force_zip64=True) as member,
        ):
            yield member
    else:
        with io.BufferedWriter(_compressor(file, compression.format)) as compressed:
            yield compressed


def _compressor(file: IO[bytes], format: str) -> Any:
    if format == "gzip":
        try:
            gzip = import_module("isal.igzip")
        except ImportError:  # It is not built for every processor.
            gzip = import_module("gzip")
        # With no name and no time in the header, the same value gives the same file.
        return gzip.GzipFile(filename="", mode="wb", compresslevel=1, fileobj=file, mtime=0)
    if format == "bzip2":
        import bz2

        return bz2.BZ2File(file, "wb")
    if format == "xz":
        import lzma

        return lzma.LZMAFile(file, "wb")
    zstd = zstd_module()
    return zstd.ZstdFile(file, "wb", options={zstd.CompressionParameter.checksum_flag: 1})
