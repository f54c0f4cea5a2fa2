"""Read and write huge JSON in the memory of a stream."""

from msgspec import Raw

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
