"""What a path selects as a Dask bag, with a large local file split among the workers."""

import inspect
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any, Unpack

import streamparse as sp
from streamparse._support.extras import needs_extra
from streamparse.dask.classes import UserClasses
from streamparse.dask.cuts import Cutter
from streamparse.dask.inputs import Source, inputs
from streamparse.dask.partitions import Whole, stamp_of

if TYPE_CHECKING:
    from streamparse._api.feeding import ReadOptions

with needs_extra("dask"):
    import dask.bag
    from dask.base import compute
    from dask.delayed import delayed

__all__ = ["read"]

PARTITION_SIZE = 32 << 20


def read(
    sources: Source | Iterable[Source],
    path: str,
    *,
    type: Any = Any,
    partition_size: int | None = PARTITION_SIZE,
    **options: "Unpack[ReadOptions]",
) -> dask.bag.Bag:
    """A bag of what `sp.items(source, path, type=type, **options)` yields for each source in turn.

    A source is a path, a URL of any scheme that fsspec knows, a pattern of either, bytes or
    `sp.files`. A local, uncompressed UTF-8 file larger than `partition_size` bytes is parsed now,
    holding at most one member, and split between members. Any other file is one partition. Workers
    must see local files at the same path.

    Raises PathError, TypeError or FileNotFoundError at once. Computing the bag raises what
    `sp.items` does, and SourceError if a file has changed since it was split.
    """
    reading: dict[str, Any] = {"type": type, **options}
    sp.items(b"", path, **reading).close()  # Refuses a bad path, type or option.
    if partition_size is not None and partition_size < 1:
        raise ValueError(f"partition_size is a number of bytes or None, not {partition_size}")
    classes = UserClasses(type)
    classes.clear_caches()
    wholes = [Whole(each, path, reading, classes) for each in inputs(sources, reading)]
    plans = [_plan(whole, partition_size) for whole in wholes]
    partitions = chain.from_iterable(compute(*plans, traverse=False))  # type: ignore[no-untyped-call]
    # Flattened, not mapped to lists, so that Dask streams items through the steps that it fuses.
    bag: dask.bag.Bag = dask.bag.from_sequence(partitions, partition_size=1).flatten()  # type: ignore[no-untyped-call]
    return bag


def _show_options() -> None:
    """Let `help(read)` list the options of `sp.items` by name."""
    signature = inspect.signature(read)
    *ours, _ = signature.parameters.values()
    theirs = inspect.signature(sp.items).parameters.values()
    ours += [p for p in theirs if p.kind is p.KEYWORD_ONLY and p.name not in signature.parameters]
    read.__signature__ = signature.replace(parameters=ours)  # type: ignore[attr-defined]


_show_options()


def _plan(whole: Whole, size: int | None) -> Any:
    """The partitions of one source, or the tasks that find them."""
    multiple, skips_faults = (bool(whole.options.get(name)) for name in ("multiple", "on_error"))
    if not size or not whole.input.path:
        return [whole]
    cutter = Cutter.of(whole.input.path, whole.path, multiple, skips_faults, size)
    if not cutter:
        return [whole]
    layout = delayed(cutter.layout)()
    proofs = [delayed(cutter.prove)(layout, number) for number in cutter.stretches()]
    return delayed(whole.split)(cutter, stamp_of(cutter.file), layout, proofs)
