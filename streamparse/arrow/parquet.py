"""Writing one Parquet file."""

import base64
import io
import os
import stat
from collections.abc import Iterable
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from streamparse.arrow.table import Layout

# Each column of a row group begins with a dictionary, and goes on without once that is this large:
# a quarter of 65,536 numbers. Filling the usual 1 MiB with unique values wastes time and space.
_DICTIONARY_BYTES = 128 * 1024


def write_parquet(
    file: IO[bytes], layout: Layout, groups: Iterable[list[pa.RecordBatch]], compression: str
) -> int:
    """Write each group as a row group, and return the number of rows."""
    schema, stored = layout.schema, layout.stored_schema
    sink, count, differs = _Sink(file), 0, stored != schema
    with pq.ParquetWriter(
        sink,
        stored,
        compression=compression,
        dictionary_pagesize_limit=_DICTIONARY_BYTES,
        store_schema=not differs,
    ) as writer:
        try:
            for group in groups:
                table = pa.Table.from_batches(
                    [pa.record_batch(_Retyped(rows, stored)) for rows in group]
                    if differs
                    else group
                )
                writer.write_table(table, row_group_size=len(table))
                count += len(table)
                del table
            if differs:
                writer.add_key_value_metadata(
                    {"ARROW:schema": base64.b64encode(schema.serialize())}
                )
        except BaseException:
            sink.is_abandoned = True
            raise
    return count


class _Retyped:
    """The same buffers under another schema. `cast` breaks a null field of a sliced struct."""

    def __init__(self, rows: pa.RecordBatch, schema: pa.Schema) -> None:
        self._rows = rows
        self._schema = schema

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._schema.__arrow_c_schema__(), self._rows.__arrow_c_array__()[1]


class _Sink(io.RawIOBase):
    """pyarrow ends the file even after a failure, which would make a part look like the whole."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.is_abandoned = False

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        if not self.is_abandoned:
            self._file.write(data)
        return len(data)


def can_start_again(file: IO[bytes]) -> bool:
    """Whether `file` is empty, and can be made so again."""
    if type(file) is io.BytesIO:
        return file.getbuffer().nbytes == 0
    if not isinstance(getattr(file, "raw", None), io.FileIO):
        return False
    status = os.fstat(file.fileno())
    return stat.S_ISREG(status.st_mode) and status.st_size == 0 and file.tell() == 0
