"""Reading tables back as the values that `json.load` would give."""

import io
import json

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from streamparse import arrow


def connect():
    return duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )


def table_of(items, **options):
    """Through a Parquet file. `read` must give the same."""
    data = items if isinstance(items, bytes) else json.dumps(items).encode()
    file = io.BytesIO()
    count = arrow.to_parquet(data, "$[*]", file, **options)
    table = pq.read_table(pa.BufferReader(file.getvalue()))
    streamed = arrow.read(data, "$[*]", **options).read_all()
    streamed.validate(full=True)
    assert (count, table.schema) == (len(streamed), streamed.schema)
    assert repr(table.to_pylist()) == repr(streamed.to_pylist())
    return table


def types_of(table):
    return {field.name: field.type for field in table.schema}


def assert_holds(type, cell, value):
    """`cell`, of this Arrow type, is `value`, with missing as null and JSON text decoded."""
    if value is None or cell is None:
        assert cell is value
    elif type == pa.json_():
        assert json.dumps(json.loads(cell)) == json.dumps(value)
    elif pa.types.is_struct(type):
        assert value.keys() <= cell.keys()
        for field in type:
            assert_holds(field.type, cell[field.name], value.get(field.name))
    elif pa.types.is_list(type):
        assert isinstance(value, list)
        for inner_cell, inner in zip(cell, value, strict=True):
            assert_holds(type.value_type, inner_cell, inner)
    elif pa.types.is_floating(type) and value.__class__ is int:
        assert cell == value  # Python compares the two exactly.
    else:
        assert repr(cell) == repr(value)
