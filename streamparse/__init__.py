"""Read and write huge JSON in the memory of a stream."""

from msgspec import Raw

from streamparse.api.async_reading import afirst, aitems, akvitems, aselect
from streamparse.api.reading import first, items, kvitems, select
from streamparse.api.results import AsyncResults, Results
from streamparse.api.rewrite import DROP, rewrite
from streamparse.api.rows import rows
from streamparse.api.shape import PathShape, shape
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
from streamparse.reader.matching import Match
from streamparse.reader.parser import Parser
from streamparse.sources import AsyncSource, Source, achunks, chunks
from streamparse.writer import Object, Target, dump, iterencode, open_target

__all__ = [
    "DROP",
    "AsyncResults",
    "AsyncSource",
    "EncodeError",
    "Error",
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
    "akvitems",
    "aselect",
    "chunks",
    "dump",
    "first",
    "format_path",
    "items",
    "iterencode",
    "kvitems",
    "open_target",
    "rewrite",
    "rows",
    "select",
    "shape",
]
