"""The iterator that `Cluster.list` returns."""

from typing import Any, Generic, Self, TypeVar

import streamparse as sp
from streamparse.kube.bridge import Bridge
from streamparse.kube.objects import OnError
from streamparse.kube.pages import Pages
from streamparse.kube.query import Query
from streamparse.kube.stop import Stop

T = TypeVar("T")


class Listing(Generic[T]):
    """The objects of one snapshot, for `for` or `async for`. It holds one and a small window.

    Once it is exhausted, `resource_version` is where a watch can take over. `close` it, or use it
    in a `with` or `async with` block, to give up the connection before then.
    """

    def __init__(self, query: Query, type: Any, page_size: int, on_error: OnError | None) -> None:
        if page_size < 1:
            raise ValueError(f"page_size must be at least 1, not {page_size}")
        self._query = query
        self._on_error = on_error
        self._pages = Pages(query, None, page_size)
        self._pages.survives_misfits = on_error is not None
        self._items = self._pages.read(type, as_listed=True)
        self._bridge: Bridge[Any] | None = None
        self._is_closed = False

    @property
    def resource_version(self) -> str:
        return self._pages.resource_version

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        if self._bridge:
            raise RuntimeError("this list is being read with `async for`")
        for item in self._items:
            try:
                obj: T = self._pages.finish(item)
                return obj
            except sp.ValidationError as error:
                self._pass_over(error)
        raise StopIteration

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if self._is_closed:
            raise StopAsyncIteration
        if self._bridge is None:
            pages, stop = self._pages, Stop()
            pages.stop, pages.is_read_ahead = stop, True
            self._bridge = Bridge(
                self._items, lambda: pages.bytes_read, stop, f"{self._query} list"
            )
        while True:
            item = await self._bridge.take()
            try:
                obj: T = self._pages.finish(item)
                return obj
            except sp.ValidationError as error:
                self._pass_over(error)

    def close(self) -> None:
        self._is_closed = True
        if self._bridge:
            self._bridge.close()
        else:
            self._items.close()

    async def aclose(self) -> None:
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def _pass_over(self, error: sp.ValidationError) -> None:
        if self._on_error is None:
            self.close()
            raise error
        self._on_error(error)
