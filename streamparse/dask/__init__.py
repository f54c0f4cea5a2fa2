"""What a path selects as a Dask bag, with a large local file split among the workers."""

import errno
import glob
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

import streamparse as sp
from streamparse._support.extras import needs_extra
from streamparse.dask.classes import UserClasses
from streamparse.dask.cuts import Cutter
from streamparse.dask.partitions import Whole, stamp_of

with needs_extra("dask"):
    import dask.bag
    from dask.base import compute
    from dask.delayed import delayed

__all__ = ["read"]

Source: TypeAlias = str | os.PathLike[str] | bytes

PARTITION_SIZE = 32 << 20


def read(
    sources: Source | Iterable[Source],
    path: str,
    *,
    type: Any = Any,
    partition_size: int | None = PARTITION_SIZE,
    **options: Any,
) -> dask.bag.Bag:
    """A bag of what `sp.items(source, path, type=type, **options)` yields for each source in turn.

    A source is a path, a glob pattern, an http(s) URL or bytes. A local, uncompressed UTF-8 file
    larger than `partition_size` bytes is parsed now, holding at most one member, and split
    between members. Any other source is one partition. Workers must see files at the same path.

    Raises PathError, TypeError or FileNotFoundError at once. Computing the bag raises what
    `sp.items` does, and SourceError if a file has changed since it was split.
    """
    options = {"type": type, **options}
    sp.items(b"", path, **options).close()  # Refuses a bad path, type or option.
    if partition_size is not None and partition_size < 1:
        raise ValueError(f"partition_size is a number of bytes or None, not {partition_size}")
    classes = UserClasses(type)
    classes.clear_caches()
    wholes = [Whole(source, path, options, classes) for source in _expand(sources)]
    plans = [_plan(whole, partition_size) for whole in wholes]
    partitions = chain.from_iterable(compute(*plans, traverse=False))  # type: ignore[no-untyped-call]
    # Flattened, not mapped to lists, so that Dask streams items through the steps that it fuses.
    bag: dask.bag.Bag = dask.bag.from_sequence(partitions, partition_size=1).flatten()  # type: ignore[no-untyped-call]
    return bag


def _plan(whole: Whole, size: int | None) -> Any:
    """The partitions of one source, or the tasks that find them."""
    multiple, skips_faults = (bool(whole.options.get(name)) for name in ("multiple", "on_error"))
    if not size or isinstance(whole.source, bytes):
        return [whole]
    cutter = Cutter.of(whole.source, whole.path, multiple, skips_faults, size)
    if not cutter:
        return [whole]
    layout = delayed(cutter.layout)()
    proofs = [delayed(cutter.prove)(layout, number) for number in cutter.stretches()]
    return delayed(whole.split)(cutter, stamp_of(cutter.file), layout, proofs)


def _expand(sources: Source | Iterable[Source]) -> Iterator[str | bytes]:
    """Each source as a worker can open it, whatever its current folder."""
    is_one = isinstance(sources, str | os.PathLike | bytes) or hasattr(sources, "read")
    for source in [sources] if is_one else sources:  # type: ignore[union-attr]
        if not isinstance(source, str | os.PathLike | bytes):
            raise TypeError(
                f"a worker opens its own source: give a path, a URL or bytes, "
                f"not {type(source).__name__}"
            )
        if isinstance(source, bytes) or (isinstance(source, str) and "://" in source):
            yield source
        elif os.path.exists(source):
            yield os.path.abspath(source)
        elif found := sorted(filter(os.path.isfile, glob.glob(os.fspath(source), recursive=True))):
            yield from map(os.path.abspath, found)
        else:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(source))
