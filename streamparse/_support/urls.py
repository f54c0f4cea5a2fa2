"""Telling a URL from a path, and showing one without its secrets."""

import os
import re
from typing import TypeGuard

# One letter would be a Windows drive. fsspec chains file systems, as in `simplecache::s3://`.
_START = r"(?:\w+::)*[A-Za-z][\w+.-]+://"


def is_url(source: object) -> TypeGuard[str]:
    """Whether `source` is a URL of any scheme. A `Path` never is."""
    return isinstance(source, str) and "://" in source and re.match(_START, source) is not None


def is_http_url(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and source[:8].lower().startswith(("http://", "https://"))


def redact_url(url: object) -> str:
    """A URL without its user, password and query, which is where signed URLs keep theirs.

    It may be malformed, or lack its scheme: those are the URLs that end up in messages.
    """
    return "::".join(map(_redact_one, re.split(r"::(?=[A-Za-z][\w+.-]+://)", str(url))))


def source_name(source: object, unnamed: str = "the input") -> str:
    """What to call a path, a URL or an open file in a message."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(name, str | os.PathLike):
        return unnamed
    name = os.fsdecode(name)
    # pathlib makes one slash of a URL's two.
    return redact_url(name) if re.match(r"\W*(?:\w+::)*[\w+.-]{2,}:/", name) else name


def _redact_one(url: str) -> str:
    start = re.match(r"\W*(?:\w+::)*[\w+.-]+:/+|", url)
    scheme = start[0] if start else ""
    rest = url[len(scheme) :]
    is_web = not scheme or "http" in scheme.lower()
    query = "[?#]" if is_web else "[?]"  # The name of a stored object may hold a `#`.
    authority = re.split("[/?#]", rest)[0]
    before, at, after = rest.rpartition("@")
    if at and len(before) < len(authority):
        rest = after
    elif at and (":" in before or "@" in authority or (is_web and "." not in authority)):
        # What looks like a host and a path may be a password with a slash in it. And if a `?`
        # comes before the `@`, what follows may be the rest of a query.
        rest = "..." if re.search(query, before) else f"...@{after}"
    return scheme + re.split(query, rest)[0]
