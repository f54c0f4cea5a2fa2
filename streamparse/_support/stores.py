"""Finding the fsspec file system that serves a URL such as `s3://bucket/key`."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from streamparse._support.extras import needs_extra
from streamparse._support.urls import redact_url
from streamparse.errors import MissingExtra, SourceError

StorageOptions: TypeAlias = Mapping[str, Any] | None


def locate(url: str, options: StorageOptions) -> tuple[Any, str]:
    """The file system, and the URL's path in it."""
    with needs_extra("fsspec"):
        from fsspec.core import url_to_fs
    try:
        filesystem, path = url_to_fs(url, **(options or {}))
    except ImportError as missing:  # fsspec's message names the package, such as s3fs.
        raise MissingExtra(f"cannot open {redact_url(url)}: {missing}") from None
    except ValueError as error:
        # The message may quote a part of a password, taken for a port.
        reason = "it is malformed, or its scheme is unknown" if "@" in url else error
        raise SourceError(f"cannot open {redact_url(url)}: {reason}") from None
    return filesystem, path


def has_protocol(filesystem: Any, *names: str) -> bool:
    own = filesystem.protocol
    return not {own, *own}.isdisjoint(names)
