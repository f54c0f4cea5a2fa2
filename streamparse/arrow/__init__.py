"""From nested JSON to Arrow and Parquet, with no value changed."""

from streamparse._support.extras import needs_extra

with needs_extra("arrow"):
    from streamparse.arrow.converting import read, rows_to_parquet, to_parquet
    from streamparse.arrow.declared import Places
    from streamparse.arrow.errors import ColumnError

__all__ = ["ColumnError", "Places", "read", "rows_to_parquet", "to_parquet"]
