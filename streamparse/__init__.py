"""Read and write huge JSON in the memory of a stream."""

from msgspec import Raw

from streamparse._api.async_reading import afirst, aitems, akvitems, aselect
from streamparse._api.load import load
from streamparse._api.loads import loads
from streamparse._api.reading import first, items, kvitems, select
from streamparse._api.results import AsyncResults, Results
from streamparse._api.rewrite import DROP, rewrite
from streamparse._api.rows import rows
from streamparse._api.shape import PathShape, shape
from streamparse._reader.decode.matches import Match
from streamparse._reader.parser import Parser
from streamparse._sources import AsyncSource, File, Files, Source, achunks, chunks, files
from streamparse._writer import Object, Target, aiterencode, dump, iterencode, open_target
from streamparse.errors import (
    EncodeError,
    Error,
    LimitError,
    MissingExtra,
    ParseError,
    PathError,
    PathNotFound,
    PathWarning,
    SourceError,
    TruncatedError,
    ValidationError,
    format_path,
)

__all__ = [
    "DROP",
    "AsyncResults",
    "AsyncSource",
    "EncodeError",
    "Error",
    "File",
    "Files",
    "LimitError",
    "Match",
    "MissingExtra",
    "Object",
    "ParseError",
    "Parser",
    "PathError",
    "PathNotFound",
    "PathShape",
    "PathWarning",
    "Raw",
    "Results",
    "Source",
    "SourceError",
    "Target",
    "TruncatedError",
    "ValidationError",
    "achunks",
    "afirst",
    "aitems",
    "aiterencode",
    "akvitems",
    "aselect",
    "chunks",
    "dump",
    "files",
    "first",
    "format_path",
    "items",
    "iterencode",
    "kvitems",
    "load",
    "loads",
    "open_target",
    "rewrite",
    "rows",
    "select",
    "shape",
]
