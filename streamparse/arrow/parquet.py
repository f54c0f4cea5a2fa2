"""Writing one Parquet file."""

import base64
import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from streamparse.arrow.columns import MEMORY
from streamparse.arrow.footer import JoinedFooter
from streamparse.arrow.table import Layout

# Each column of a row group begins with a dictionary, and goes on without once that is this large:
# a quarter of 65,536 numbers. Filling the usual 1 MiB with unique values wastes time and space.
_DICTIONARY_BYTES = 128 * 1024
# pyarrow holds 1 KiB for each column of each row group until it writes the footer, which is 90 MiB
# for a gigabyte of 300 sparse columns. So after this many, a new writer goes on with the file.
CHUNKS_PER_WRITER = 4096
_PAGE_BYTES = 256 * 1024  # The usual 1 MiB saves no space, and takes 10 MiB more to write.
_MAGIC = b"PAR1"
_LENGTH_BYTES = 4


def write_parquet(
    file: IO[bytes], layout: Layout, groups: Iterator[list[pa.RecordBatch]], compression: str
) -> int:
    """Write each group as a row group, and return the number of rows.

    After a failure no footer is written, so that a part never looks like the whole.
    """
    of_no_rows = _Writer(io.BytesIO(), 0, layout, compression).write([])
    position, rows = len(_MAGIC), 0
    groups_per_writer = max(1, CHUNKS_PER_WRITER // _count_columns(pa.struct(layout.schema)))
    file.write(_MAGIC)
    with closing(JoinedFooter(of_no_rows)) as joined:
        for first in groups:
            writer = _Writer(file, position, layout, compression)
            footer = writer.write(chain([first], islice(groups, groups_per_writer - 1)))
            joined.add(footer, writer.rows, writer.groups)
            position, rows = writer.position, rows + writer.rows
        length = 0
        for piece in joined.pieces():
            file.write(piece)
            length += len(piece)
    file.write(length.to_bytes(_LENGTH_BYTES, "little") + _MAGIC)
    return rows


class _Writer:
    """Writes row groups to a file that has `position` bytes already."""

    def __init__(self, file: IO[bytes], position: int, layout: Layout, compression: str) -> None:
        self.position = position
        self.rows = self.groups = 0
        self._file = file
        self._layout = layout
        self._compression = compression

    def write(self, groups: Iterable[list[pa.RecordBatch]]) -> bytes:
        """Returns the footer that is for these groups alone."""
        schema, stored = self._layout.schema, self._layout.stored_schema
        sink = _Sink()
        stream = pa.PythonFile(sink, "w")
        with pq.ParquetWriter(
            stream,
            stored,
            compression=self._compression,
            dictionary_pagesize_limit=_DICTIONARY_BYTES,
            data_page_size=_PAGE_BYTES,
            write_page_index=False,
            store_schema=False,
            memory_pool=MEMORY,
        ) as writer:
            writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(schema.serialize())})
            # The footer's offsets come from the stream, which counts what it is given.
            padding = memoryview(bytes(min(self.position, 2**20)))
            while (behind := self.position - stream.tell()) > 0:
                stream.write(padding[:behind])
            sink.file = self._file
            try:
                for group in groups:
                    if stored != schema:
                        group = [pa.record_batch(_Retyped(rows, stored)) for rows in group]
                    size = sum(map(len, group))
                    writer.write_table(pa.Table.from_batches(group), row_group_size=size)
                    self.rows, self.groups = self.rows + size, self.groups + 1
                    del group
            finally:
                self.position = stream.tell()
                sink.file = ending = io.BytesIO()
        tail = ending.getvalue().removesuffix(_MAGIC)
        length = int.from_bytes(tail[-_LENGTH_BYTES:], "little")
        start = len(tail) - _LENGTH_BYTES - length
        self._file.write(tail[:start])  # anything that the writer had held back
        self.position += start
        return tail[start:-_LENGTH_BYTES]


def _count_columns(type: pa.DataType) -> int:
    return sum(_count_columns(type.field(index).type) for index in range(type.num_fields)) or 1


class _Retyped:
    """The same buffers under another schema. `cast` breaks a null field of a sliced struct."""

    def __init__(self, rows: pa.RecordBatch, schema: pa.Schema) -> None:
        self._rows = rows
        self._schema = schema

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._schema.__arrow_c_schema__(), self._rows.__arrow_c_array__()[1]


class _Sink(io.RawIOBase):
    """Passes bytes on to `file`, or drops them while there is none."""

    file: IO[bytes] | None = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        if self.file is not None:
            self.file.write(data)
        return len(data)


def can_start_again(file: IO[bytes]) -> bool:
    """Whether `file` is empty, and can be made so again."""
    if type(file) is io.BytesIO:
        return file.getbuffer().nbytes == 0
    if not isinstance(getattr(file, "raw", None), io.FileIO):
        return False
    status = os.fstat(file.fileno())
    return stat.S_ISREG(status.st_mode) and status.st_size == 0 and file.tell() == 0
