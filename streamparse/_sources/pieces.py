"""The one shape that every source is brought to: non-empty `bytes` of a bounded size."""

import os
from collections.abc import Iterable
from typing import TypeAlias

Piece: TypeAlias = bytes | bytearray | memoryview | str

# Larger chunks share the reader's cost for each among more items. From 128 KiB on, glibc may take
# each one from the kernel and give it back, which costs more than that saves.
CHUNK_SIZE = 120 * 1024
# UTF-8 takes at most four bytes for a character.
TEXT_CHUNK_SIZE = CHUNK_SIZE // 4

LIST_OF_FILES = (
    "a list or an iterator as a source is the chunks of one stream, and this one holds files: "
    "pass sp.files(them) to read each"
)


def split(piece: object) -> Iterable[bytes]:
    """Cut what a source handed over into chunks, without copying the whole of it."""
    if type(piece) is bytes and len(piece) <= CHUNK_SIZE:
        return (piece,) if piece else ()
    if isinstance(piece, str):
        return (
            piece[start : start + TEXT_CHUNK_SIZE].encode("utf-8", "surrogatepass")
            for start in range(0, len(piece), TEXT_CHUNK_SIZE)
        )
    if isinstance(piece, (bytes, bytearray, memoryview)):
        if isinstance(piece, memoryview):
            piece = piece.cast("B")
        return (
            bytes(piece[start : start + CHUNK_SIZE]) for start in range(0, len(piece), CHUNK_SIZE)
        )
    if isinstance(piece, os.PathLike) or hasattr(piece, "read") or hasattr(piece, "_local_paths"):
        raise TypeError(LIST_OF_FILES)
    raise TypeError(f"a source must give chunks of bytes or str, not {type(piece).__name__}")
