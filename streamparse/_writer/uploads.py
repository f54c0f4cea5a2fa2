"""Writing to an fsspec file system, so that the object appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, Any

from streamparse._support.stores import has_protocol

# S3 takes 10,000 parts, so this allows objects of up to 156 GiB. s3fs's own size holds 150 MB.
_PART_SIZE = 16 * 2**20


def upload(
    filesystem: Any, path: str, *, atomic: bool, has_part_size: bool
) -> AbstractContextManager[IO[bytes]]:
    options = {} if has_part_size else {"block_size": _PART_SIZE}
    if not atomic:
        file: IO[bytes] = filesystem.open(path, "wb", **options)
        return file
    # These hold an upload back until it is committed. Some others take the option and ignore it.
    if has_protocol(filesystem, "s3", "gs"):
        return _committing(filesystem, path, options)
    return _renaming(filesystem, path, options)


@contextmanager
def _committing(filesystem: Any, path: str, options: dict[str, int]) -> Iterator[IO[bytes]]:
    file = filesystem.open(path, "wb", autocommit=False, **options)
    try:
        yield file
        file.close()
        file.commit()
    except BaseException:
        with suppress(Exception):  # The first failure is the one to report.
            file.discard()
        file.closed = True  # Or the garbage collector would start to upload the rest.
        raise
    finally:
        filesystem.invalidate_cache(path)


@contextmanager
def _renaming(filesystem: Any, path: str, options: dict[str, int]) -> Iterator[IO[bytes]]:
    folder, slash, _ = path.rpartition("/")
    draft = f"{folder}{slash}.{os.urandom(6).hex()}.tmp"
    try:
        with filesystem.open(draft, "wb", **options) as file:
            yield file
        filesystem.mv(draft, path)
    except BaseException:
        with suppress(Exception):
            filesystem.rm_file(draft)
        raise
