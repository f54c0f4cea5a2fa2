"""Which format to write, given `--format` and the name after `-o`.

A file's name must not promise a format that the file does not have. Names with a suffix that is
not listed here, such as `out.txt` or what `mktemp` makes, promise nothing.
"""

import os
import re

import click

from streamparse._support.urls import is_url, source_name
from streamparse._writer.compressing import COMPRESSIONS, by_suffix

FORMATS = ("table", "json", "jsonl", "csv", "tsv", "parquet")
GRID_FORMATS = ("table", "csv", "tsv")

_WRITTEN = {
    "json": "json",
    **dict.fromkeys(["jsonl", "ndjson", "ldjson", "jsonlines"], "jsonl"),
    "csv": "csv",
    **dict.fromkeys(["tsv", "tab"], "tsv"),
    **dict.fromkeys(["parquet", "parq", "pq"], "parquet"),
}
# The selected value may itself be such a text, so `--format` or `--raw` lets these names through.
_OTHER_TEXT = re.compile(
    "geojson[ls]?|topojson|jsonld|json-seq|jsonseq|har|ipynb|ya?ml|toml|ini|xml|x?html?|md|rst|tex"
    "|sql|psv|js|py|svg|kml|gpx|rss|atom|ttl|rdf|rtf|ics"
)
_OTHER_BINARY = re.compile(
    "xls[xmb]?|ods|numbers|docx?|pdf|png|jpe?g|arrows?|feather|ipc|orc|avro|db|sqlite3?|duckdb"
    "|pkl|pickle|np[yz]|h5|hdf5?|nc|mat|rds|dta|sav|bson|cbor|msgpack|mpk|pb|shp|gpkg|fgb"
    "|geoparquet|tar|tgz|tbz2?|txz|7z|rar|lz4|lz|lzma|lzo|br|z|sz|snappy"
)
# What `-o` takes in kubectl and in the AWS CLI. click leaves the `=` in `-o=json`.
_FORMAT_WORD = re.compile(
    rf"=?(?:({'|'.join(FORMATS)})|ndjson|k?yaml|yaml-stream|wide|name|text"
    r"|(?:jsonpath(?:-as-json)?|custom-columns|go-template|template)(?:-?file)?(?:=.*)?)",
    re.DOTALL,
)


def format_for(path: str, asked: str | None) -> str:
    """The format of the rows in the file `path`. Raises UsageError for a misleading name."""
    if word := _FORMAT_WORD.fullmatch(path):
        advice = f"--format {word[1]}" if word[1] else f"--format ({', '.join(FORMATS)})"
        raise _not_a_format(path, f"use {advice}")
    suffix = _suffix(path)
    named = _WRITTEN.get(suffix)
    if _OTHER_BINARY.fullmatch(suffix) or (_OTHER_TEXT.fullmatch(suffix) and not asked):
        or_else = ", or give --format" if _OTHER_TEXT.fullmatch(suffix) else ""
        raise _cannot_write(path, f"end the name in .json, .jsonl, .csv, .tsv or .parquet{or_else}")
    if asked and asked != named and (named == "parquet" or (asked == "parquet" and named)):
        raise click.UsageError(f"{source_name(path)} names a {named} file, which this would not be")
    return asked or named or "jsonl"


def check_json_name(path: str) -> None:
    """Raise UsageError if `path` would be a misleading name for one JSON document."""
    if _FORMAT_WORD.fullmatch(path):
        raise _not_a_format(path, "this command writes JSON")
    suffix = _suffix(path)
    is_other = _OTHER_TEXT.fullmatch(suffix) or _OTHER_BINARY.fullmatch(suffix)
    if is_other or _WRITTEN.get(suffix, "json") != "json":
        raise _cannot_write(path, "this command writes JSON, so end the name in .json")


def _suffix(path: str) -> str:
    """The suffix under that of a compression, with no dot."""
    name = (source_name(path) if is_url(path) else path).lower()
    try:
        compression = by_suffix(name)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    return os.path.splitext(compression.member if compression else name)[1][1:]


def _not_a_format(word: str, advice: str) -> click.UsageError:
    return click.UsageError(
        f"-o takes a file's name, not a format: {advice}; for a file of that name, say ./{word}"
    )


def _cannot_write(path: str, advice: str) -> click.UsageError:
    compressions = ", ".join(COMPRESSIONS)
    return click.UsageError(
        f"cannot write {source_name(path)} as .{_suffix(path)}: {advice}; "
        f"to compress, add one of {compressions}"
    )
