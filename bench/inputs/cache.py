"""Generated files, kept under data/generated/ until their generator changes."""

import inspect
import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "data" / "generated"


def cached(name: str, chunks: Callable[[], Iterable[bytes]], *made_by: object) -> Path:
    """The file `name`, written from `chunks()` if it is not there yet.

    `name` must tell apart everything that the content depends on, such as the size. The code is
    taken care of: editing the module that defines `chunks`, or any of `made_by`, makes a new file.
    """
    code = b"".join(Path(inspect.getfile(part)).read_bytes() for part in (chunks, *made_by))  # type: ignore[arg-type]
    stem, _, suffix = name.partition(".")
    path = FOLDER / f"{stem}.{zlib.crc32(code):08x}.{suffix}"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            with unfinished.open("wb") as file:
                file.writelines(chunks())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    return path
