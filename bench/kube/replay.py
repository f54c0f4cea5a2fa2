"""A loopback server that answers lists and watches from objects that were encoded in advance."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import orjson

from tests.servers.loopback import serve
from tests.servers.scripted_api import discovery

Events = Callable[[str], Iterable[bytes]]
"""From the version that a watch starts at to the pieces of its body."""


def encoded(objects: Iterable[dict[str, Any]], size: int) -> list[bytes]:
    """Objects that add up to `size` bytes."""
    items = []
    for obj in objects:
        items.append(orjson.dumps(obj))
        if (size := size - len(items[-1])) <= 0:
            break
    return items


def _page(items: list[bytes], start: int, limit: int) -> Iterator[bytes]:
    end = start + limit
    metadata = {"resourceVersion": "1", "continue": str(end) if end < len(items) else ""}
    yield b'{"metadata":%s,"items":[' % orjson.dumps(metadata)
    for index, item in enumerate(items[start:end]):
        yield b"," + item if index else item
    yield b"]}"


def _answer(items: list[bytes], events: Events | None, handler: Any) -> None:
    asked = dict(parse_qsl(urlsplit(handler.path).query))
    if "watch" not in asked:
        start, limit = int(asked.get("continue", 0)), int(asked.get("limit", len(items)))
        handler.stream(_page(items, start, limit))
    elif events:
        handler.stream(events(asked["resourceVersion"]))
    else:
        handler.stream([], finish=False)
        handler.rfile.read(1)  # Quiet until the client hangs up.


@contextmanager
def replaying(lists: dict[str, list[bytes]], events: Events | None = None) -> Iterator[str]:
    """Serve each kind's list as a core resource, and give the server's address."""
    kinds = {f"{kind.lower()}s": kind for kind in lists}
    routes = {f"/api/v1/{name}": partial(_answer, lists[k], events) for name, k in kinds.items()}
    with serve(discovery(**kinds) | routes) as server:
        yield server.url()
