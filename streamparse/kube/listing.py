"""One consistent list, read page by page and taken up again where the server cut it."""

from collections.abc import Callable, Generator
from contextlib import closing
from itertools import chain, islice
from typing import Any, Generic, Self, TypeVar

import msgspec
import msgspec.inspect

import streamparse as sp
from streamparse.kube.bodies import full_pieces
from streamparse.kube.discovery import Resource
from streamparse.kube.objects import decoder, misfit
from streamparse.kube.query import Query
from streamparse.kube.retry import Backoff
from streamparse.kube.stop import Stop

T = TypeVar("T")

PAGE_SIZE = 500


class _ListMetadata(msgspec.Struct):
    resource_version: str = msgspec.field(default="", name="resourceVersion")
    next_page: str | None = msgspec.field(default=None, name="continue")


class Listing(Generic[T]):
    """An iterator over the objects of one snapshot. It holds one object and a small window.

    Once it is exhausted, `resource_version` is where a watch can take over. `close` it, or use it
    in a `with` block, to give up the connection before then.
    """

    def __init__(
        self, query: Query, type: Any, page_size: int = PAGE_SIZE, stop: Stop | None = None
    ) -> None:
        if page_size < 1:
            raise ValueError(f"page_size must be at least 1, not {page_size}")
        self._pages = _Pages(query, type, page_size, stop)
        self._items: Generator[T, None, None] = self._pages.read()

    @property
    def resource_version(self) -> str:
        return self._pages.resource_version

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        return next(self._items)

    def close(self) -> None:
        self._items.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Pages:
    """The server cuts a response after a minute, so a slow consumer meets cuts as a rule.

    A snapshot always comes in the same order. After a cut, the page is asked for again, from the
    same snapshot, and as many objects are passed over as were delivered.
    """

    def __init__(self, query: Query, type: Any, page_size: int, stop: Stop | None) -> None:
        self.resource_version = ""
        self._query = query
        self._type, self._finish = _reading(type, query.resource)
        self._page_size = page_size
        self._stop = stop
        self._next_page: str | None = None

    def read(self) -> Generator[Any, None, None]:
        backoff = Backoff(self._stop)
        token = None
        page_start = delivered = 0
        while True:
            position, delivered_before = page_start, delivered
            try:
                with closing(self._page(token)) as page:
                    # Looking ahead reads a first page of one object to its end: see `_params`.
                    for item in chain(list(islice(page, 2)), page):
                        position += 1
                        if position > delivered:
                            delivered = position
                            yield self._finish(item) if self._finish else item
            except Exception as error:
                progressed = delivered > delivered_before
                if progressed:
                    backoff.reset()
                snapshot_lost = delivered and not (token or self.resource_version)
                if snapshot_lost or not backoff.allows(error, self._query.transport.retries):
                    raise
                if not progressed:
                    backoff.wait(error)
                continue
            if not self._next_page:
                return
            token, page_start = self._next_page, position
            backoff.reset()

    def _params(self, token: str | None) -> dict[str, str | int]:
        if token:
            return {"limit": self._page_size, "continue": token}
        # Only a group with a dot can be a CRD's. Those lists name their snapshot after the items,
        # too late for a cut, so their first page is one object.
        limit = 1 if "." in self._query.resource.group else self._page_size
        if not self.resource_version:
            return {"limit": limit}
        version = self.resource_version
        return {"limit": limit, "resourceVersion": version, "resourceVersionMatch": "Exact"}

    def _page(self, token: str | None) -> Generator[Any, None, None]:
        paths = {"item": ("$.items[*]", self._type), "list": ("$.metadata", _ListMetadata)}
        try:
            with (
                self._query.list(self._params(token), self._stop) as response,
                sp.select(full_pieces(response), paths) as matches,
            ):
                for name, _, value in matches:
                    if name == "item":
                        yield value
                    else:
                        self.resource_version = value.resource_version
                        self._next_page = value.next_page
            return
        except sp.ValidationError as error:
            data, reason = error.data, error.reason
        raise misfit(self._query.resource, data, reason)


def _reading(type: Any, resource: Resource) -> tuple[Any, Callable[[Any], Any] | None]:
    """The type to give the reader, and what is left to do to each item.

    Built-in lists leave `kind` and `apiVersion` out of their items. They are put back, so that an
    object is the same from a list as from a watch or a get.
    """
    header = {"kind": resource.kind, "apiVersion": resource.api_version}
    if type is Any or type is dict:
        return Any, lambda item: item if "kind" in item else header | item
    fields = getattr(msgspec.inspect.type_info(type), "fields", None)
    if fields is not None and not any(field.encode_name in header for field in fields):
        return type, None

    opening = msgspec.json.encode(header)[:-1] + b","
    decode = decoder(type, resource)

    def finish(item: sp.Raw) -> Any:
        data = memoryview(item)
        has_kind = bytes(data[:7]) in (b'{"kind"', b'{"apiVe')
        return decode(item if has_kind else b"".join((opening, data[1:])))

    return sp.Raw, finish
