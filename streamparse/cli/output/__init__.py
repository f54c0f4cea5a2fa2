"""The output options that commands share, and writing results as they ask."""

from streamparse.cli.output.json_text import JSONLines
from streamparse.cli.output.options import (
    json_output_option,
    missing_ok_option,
    stream_options,
    table_options,
)
from streamparse.cli.output.writing import Output, open_output

__all__ = [
    "JSONLines",
    "Output",
    "json_output_option",
    "missing_ok_option",
    "open_output",
    "stream_options",
    "table_options",
]
