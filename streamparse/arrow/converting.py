"""The public functions."""

import inspect
import io
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Unpack

import pyarrow as pa

import streamparse as sp
from streamparse._support.rereading import rereader
from streamparse._support.signatures import shows_options
from streamparse.arrow.batches import Batches, plain_batches, read_batches, typed_batches
from streamparse.arrow.columns import MEMORY
from streamparse.arrow.declared import Declared
from streamparse.arrow.errors import SchemaChanged
from streamparse.arrow.inferred import Inferred
from streamparse.arrow.parquet import can_start_again, write_parquet
from streamparse.arrow.passes import Passes
from streamparse.arrow.table import Part, Table

if TYPE_CHECKING:
    from streamparse._api.feeding import ReadOptions

F = TypeVar("F", bound=Callable[..., Any])

Carry: TypeAlias = Mapping[str, str | tuple[str, Any]]

_USUAL_ROWS = 65_536


def _shows_read_options(**defaults: Any) -> Callable[[F], F]:
    """Have `help()` name the options of `sp.items`, in place of `**options`."""
    parameters = inspect.signature(sp.items).parameters
    names = [name for name in parameters if name not in ("source", "path", "type")]
    options = type("Options", (), {"__annotations__": dict.fromkeys(names)})
    return shows_options(options, {name: parameters[name].default for name in names} | defaults)


@_shows_read_options()
def read(
    source: sp.Source,
    path: str,
    *,
    type: Any = Any,
    carry: Carry | None = None,
    batch_size: int = _USUAL_ROWS,
    **options: "Unpack[ReadOptions]",
) -> pa.RecordBatchReader:
    """A table with a row for each value at `path`, as a stream that DuckDB, polars and pandas take.

    The items' members are columns, after the fields in `carry`, which are as in `sp.rows`. `type`
    gives the schema. Without it, or with a carried field that has no type, this call first reads
    the whole source to find a schema that fits every value. A source that cannot be read twice is
    then kept in a temporary file. The other options are those of `sp.items`.

    Holds one batch: `batch_size` rows, or fewer once they take 20 MiB. Raises TypeError at once
    for a type that has no exact column; ColumnError for a value that does not fit its declared
    column, or a carried field with a column's name; and what `sp.items` raises.
    """
    _check_size(batch_size)
    table, passes = _open(source, path, type, carry or {}, options)
    with ExitStack() as on_failure:
        on_failure.callback(passes.close)
        if not table.is_fixed:
            _guess(table, passes)
            table.learn(passes.rest())
        schema = table.layout().schema
        on_failure.pop_all()

    def record_batches() -> Generator[pa.RecordBatch, None, None]:
        batches = passes.only() if table.is_fixed else passes.second()
        with closing(passes), closing(batches), _source_stays_the_same():
            yield from map(_joined, table.groups(batches, batch_size))

    return pa.RecordBatchReader.from_batches(schema, record_batches())


@_shows_read_options(strict_paths=True)
def to_parquet(
    source: sp.Source,
    path: str,
    target: sp.Target,
    *,
    type: Any = Any,
    carry: Carry | None = None,
    batch_size: int = _USUAL_ROWS,
    compression: str = "snappy",
    **options: "Unpack[ReadOptions]",
) -> int:
    """Write the table that `read` gives as Parquet, and return the number of rows.

    `target` is a path, which is replaced whole or not at all, or a binary file, which stays open.
    `batch_size` is the most rows in a row group. `compression` is one of pyarrow's, such as
    "zstd" or "none". Without `type`, the source is read once if its first items show the whole
    schema, and otherwise twice.

    Holds one row group. Raises as `read` does, and
    PathNotFound where that would only warn of a mistyped path, unless `missing_ok`.
    """
    _check_size(batch_size)
    table, passes = _open(source, path, type, carry or {}, {"strict_paths": True, **options})
    return _write(table, passes, target, batch_size, compression)


def rows_to_parquet(
    rows: Iterable[Any],
    target: sp.Target,
    *,
    type: Any = Any,
    columns: Sequence[str] | None = None,
    batch_size: int = _USUAL_ROWS,
    compression: str = "snappy",
) -> int:
    """As `to_parquet`, for rows that you have already: dicts, dataclasses, Structs or `sp.Raw`.

    With `type`, the rows are of that type, which gives the schema. Without it, the schema fits all
    the rows, Decimals stay exact, and the rows wait in a temporary file that only you can read.
    `columns` keeps just those members, in that order.
    """
    _check_size(batch_size)
    if isinstance(rows, str | bytes | Mapping) or hasattr(rows, "columns"):
        raise TypeError(f"rows must be an iterable of rows, not a {rows.__class__.__name__}")
    items = _part(type, _name_of(type), only=columns)
    if columns and type is Any:
        items.fit([dict.fromkeys(columns)])  # They are columns even if there are no rows.
    batches = plain_batches(rows, columns) if type is Any else typed_batches(rows)
    return _write(Table(items, {}), Passes(batches, None), target, batch_size, compression)


def _joined(group: list[pa.RecordBatch]) -> pa.RecordBatch:
    rows = pa.concat_batches(group, MEMORY)
    group.clear()
    return rows


def _check_size(batch_size: int) -> None:
    if batch_size < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")


def _name_of(wanted: Any) -> str:
    return wanted.__name__ if isinstance(wanted, type) else "value"


def _part(
    wanted: Any, name: str, parse_float: Any = None, only: Sequence[str] | None = None
) -> Part:
    return Inferred(parse_float) if wanted is Any else Declared(wanted, name, only)


def _open(
    source: sp.Source, path: str, wanted: Any, carry: Carry, options: Any
) -> tuple[Table, Passes]:
    table = Table(
        _part(wanted, _name_of(wanted), options.get("parse_float")),
        {
            name: _part(Any if isinstance(field, str) else field[1], name)
            for name, field in carry.items()
        },
    )
    if wanted is not Any:
        table.layout()  # Two columns with one name are refused before anything is read.

    def start(source: sp.Source, options: Any) -> Batches:
        # Items come as text, since the type to decode them with changes along the way.
        options = options | {"type": sp.Raw if wanted is Any else wanted}
        if carry:
            found = sp.rows(source, path, carry=carry, **options)
        else:
            found = sp.items(source, path, **options)
        return read_batches(found, list(carry), as_text=wanted is Any)

    def reread() -> Batches:
        # The first pass has told the caller of each bad item and each name that is missing.
        quiet = options | {"missing_ok": True}
        if options.get("on_error"):
            quiet["on_error"] = lambda error: None
        assert again
        with again() as fresh:
            yield from start(fresh, quiet)

    again = rereader(source)
    return table, Passes(start(source, options), reread if again else None)


def _guess(table: Table, passes: Passes) -> None:
    table.learn(passes.head())
    table.layout()  # Two columns with one name are refused without reading on.


def _write(table: Table, passes: Passes, target: sp.Target, size: int, compression: str) -> int:
    with closing(passes):
        if isinstance(target, io.TextIOBase) or hasattr(target, "encoding"):
            raise TypeError("Parquet is not text: open the file with 'wb'")
        with sp.open_target(target) as file:

            def write(batches: Iterable[Any]) -> int:
                return write_parquet(file, table.layout(), table.groups(batches, size), compression)

            if table.is_fixed:
                return write(passes.only())
            _guess(table, passes)
            if can_start_again(file):
                try:
                    return write(chain(passes.head(), passes.rest()))
                except SchemaChanged:
                    file.seek(0)
                    file.truncate()
            table.learn(passes.rest())
            with closing(passes.second()) as batches, _source_stays_the_same():
                return write(batches)


@contextmanager
def _source_stays_the_same() -> Iterator[None]:
    try:
        yield
    except SchemaChanged:
        raise sp.SourceError("the source changed between its first and second reading") from None
