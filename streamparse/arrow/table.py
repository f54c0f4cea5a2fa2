"""Items and their carried fields, side by side as the columns of one table."""

from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple, TypeAlias

import pyarrow as pa

from streamparse.arrow.batches import Batch
from streamparse.arrow.columns import Column, ObjectColumn, Values, build_named
from streamparse.arrow.declared import Declared
from streamparse.arrow.errors import ColumnError, SchemaChanged, UnfitValue
from streamparse.arrow.inferred import Inferred

Part: TypeAlias = Declared | Inferred
_Fitted: TypeAlias = list[tuple[Column, Values]]

# Wide rows would otherwise make a group of 65,536 as large as they like.
GROUP_BYTES = 20 * 2**20
_ARRAY_BYTES = 512  # What an array takes besides its values, which tells when they are few.


class Layout(NamedTuple):
    schema: pa.Schema
    stored_schema: pa.Schema
    """What to tell Parquet."""
    spreads: bool
    """Whether an item's members are columns. Otherwise the item is the one column `value`."""


class Table:
    """Its layout widens with each batch that it is shown, unless all its parts have a type."""

    def __init__(self, items: Part, carried: dict[str, Part]) -> None:
        self._items = items
        self._carried = carried
        self._parts = [*carried.values(), items]
        self.is_fixed = all(part.is_fixed for part in self._parts)
        self._columns: list[Column] = []
        self._layout: Layout | None = None

    def layout(self) -> Layout:
        columns = [part.column for part in self._parts]
        if self._layout is None or columns != self._columns:
            self._columns, self._layout = columns, self._lay_out()
        return self._layout

    def _lay_out(self) -> Layout:
        item, spreads = self._items.column, self._items.are_rows
        own = item.members if spreads and isinstance(item, ObjectColumn) else {"value": item}
        if "value" in self._carried and isinstance(self._items, Inferred) and self._items.is_empty:
            own = {}  # With no rows there is nothing for the carried field to hide.
        for name in own.keys() & self._carried.keys():
            raise ColumnError(f"the items have a column {name!r}: carry that field by another name")
        columns = {name: part.column for name, part in self._carried.items()} | own
        return Layout(
            pa.schema({name: column.type for name, column in columns.items()}),
            pa.schema({name: column.stored_type for name, column in columns.items()}),
            spreads,
        )

    def learn(self, batches: Iterable[Batch]) -> None:
        for batch in batches:
            self._fit(batch)

    def _fit(self, batch: Batch) -> _Fitted:
        values = [*batch.carried, batch.items]
        try:
            return [part.fit(each) for part, each in zip(self._parts, values, strict=True)]
        except UnfitValue as error:
            raise ColumnError(error.reason) from None

    def groups(
        self, batches: Iterable[Batch], size: int
    ) -> Generator[list[pa.RecordBatch], None, None]:
        """The rows in the present layout, in groups of `size`, or fewer if they are large.

        Raises SchemaChanged at a batch that does not fit that layout, having learnt from it.
        """
        group: list[pa.RecordBatch] = []
        room, weight = size, 0
        for rows in self._convert(batches):
            weight += rows.get_total_buffer_size() + _ARRAY_BYTES * rows.num_columns
            while len(rows) >= room:
                group.append(rows.slice(0, room))
                rows, room, weight = rows.slice(room), size, 0
                yield group
                group.clear()
            if len(rows):
                group.append(rows)
                room -= len(rows)
            if weight >= GROUP_BYTES:
                yield group
                group.clear()
                room, weight = size, 0
        if group:
            yield group

    def _convert(self, batches: Iterable[Batch]) -> Iterator[pa.RecordBatch]:
        layout, count = self.layout(), 0
        for batch in batches:
            fitted = self._fit(batch)
            if self.layout() is not layout:
                if self.layout() != layout:
                    raise SchemaChanged
                layout = self.layout()
            try:
                arrays = self._build(fitted, layout.spreads)
            except UnfitValue as error:
                raise self._located(error, fitted, count) from None
            count += len(arrays[0])
            del batch, fitted
            yield pa.RecordBatch.from_arrays(arrays, schema=layout.schema)

    def _build(self, fitted: _Fitted, spreads: bool) -> list[pa.Array]:
        arrays = []
        for name, (column, values) in zip([*self._carried, None], fitted, strict=True):
            if name is None and spreads and isinstance(column, ObjectColumn):
                arrays += column.build_members(values)
            else:
                arrays.append(build_named("value" if name is None else name, column, values))
        return arrays

    def _located(self, error: UnfitValue, fitted: _Fitted, first_row: int) -> ColumnError:
        """Find the row by building one at a time."""
        where = ""
        for row in range(len(fitted[0][1])):
            try:
                one = [(column, values[row : row + 1]) for column, values in fitted]
                self._build(one, self._items.are_rows)
            except UnfitValue as found:
                error, where = found, f"row {first_row + row}, "
                break
        return ColumnError(f"{where}column {'.'.join(error.names)}: {error.reason}")
