"""ijson's interface, with `items` and `kvitems` on streamparse's reader.

Write `import streamparse.ijson as ijson`. Events, exception classes and helpers are ijson's own.
"""

from importlib import import_module
from types import ModuleType

from streamparse._support.extras import needs_extra

with needs_extra("ijson"):
    from ijson import (
        ALL_BACKENDS,
        IncompleteJSONError,
        JSONError,
        ObjectBuilder,
        __version__,
        backend,
        backend_name,
        basic_parse,
        basic_parse_async,
        basic_parse_coro,
        coroutine,
        from_iter,
        parse,
        parse_async,
        parse_coro,
        sendable_list,
    )

from streamparse.ijson import adapters, backends, common, compat, utils, version
from streamparse.ijson.reading import (
    items,
    items_async,
    items_coro,
    kvitems,
    kvitems_async,
    kvitems_coro,
)

__all__ = [
    "ALL_BACKENDS",
    "IncompleteJSONError",
    "JSONError",
    "ObjectBuilder",
    "__version__",
    "adapters",
    "backend",
    "backend_name",
    "backends",
    "basic_parse",
    "basic_parse_async",
    "basic_parse_coro",
    "common",
    "compat",
    "coroutine",
    "from_iter",
    "get_backend",
    "items",
    "items_async",
    "items_coro",
    "kvitems",
    "kvitems_async",
    "kvitems_coro",
    "parse",
    "parse_async",
    "parse_coro",
    "sendable_list",
    "utils",
    "version",
]


def get_backend(backend: str) -> ModuleType:
    """The module `backends.<backend>`. Raises ImportError if ijson cannot load that back end."""
    return import_module(f"{backends.__name__}.{backend}")


# As in ijson, the default back end is an attribute of `backends` with no import of its own.
get_backend(backend)
