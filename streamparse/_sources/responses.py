"""Telling an HTTP response. Whoever holds one has imported its library, so we never need to."""

import sys

_BLOCKING_RESPONSES = (
    ("requests", "Response"),
    ("urllib3", "HTTPResponse"),
    ("httpx", "Response"),
    ("http.client", "HTTPResponse"),
    ("urllib.error", "HTTPError"),
)


def is_instance(source: object, module: str, name: str) -> bool:
    """`isinstance`, for a class whose module may not have been imported."""
    return isinstance(source, getattr(sys.modules.get(module), name, ()))


def is_response(source: object) -> bool:
    return any(is_instance(source, module, name) for module, name in _BLOCKING_RESPONSES)
