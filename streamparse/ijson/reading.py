"""`items` and `kvitems` in ijson's three forms: pulled, awaited and pushed.

Each hands a call that the reader cannot answer to ijson's function of the same name.
"""

import io
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import chain
from typing import Any, NoReturn

import ijson
from ijson.common import is_async_file

from streamparse._reader.path.plan import Shape
from streamparse._sources.pieces import Piece
from streamparse.ijson.search import Search

__all__ = ["items", "items_async", "items_coro", "kvitems", "kvitems_async", "kvitems_coro"]

_BUF_SIZE = 64 << 10
_OPTIONS = frozenset({"allow_comments", "multiple_values", "use_float"})
# Matched exactly: a subclass or a wrapper may claim to seek and still wait on a socket.
_LOCAL_FILES = (io.BufferedReader, io.BytesIO, io.FileIO)


def items(
    source: Any, prefix: str, map_type: Any = None, buf_size: int = _BUF_SIZE, **config: Any
) -> Any:
    """Yield each value at `prefix`; for `async for`, if `source` has an async `read`.

    A source is a file, bytes, JSON text, or the events of `parse`. Holds a small window and the
    item under way. Raises IncompleteJSONError for input that is malformed or cut short, and
    JSONError for nesting that the interpreter cannot hold, after the values that come before.
    """
    values = _pull(source, _search(Shape.VALUES, prefix, map_type, config), buf_size)
    return values or ijson.items(source, prefix, map_type, buf_size, **config)


def kvitems(
    source: Any, prefix: str, map_type: Any = None, buf_size: int = _BUF_SIZE, **config: Any
) -> Any:
    """Yield `(name, value)` for each member of each object at `prefix`. Otherwise as `items`."""
    pairs = _pull(source, _search(Shape.PAIRS, prefix, map_type, config), buf_size)
    return pairs or ijson.kvitems(source, prefix, map_type, buf_size, **config)


def items_async(
    file: Any, prefix: str, map_type: Any = None, buf_size: int = _BUF_SIZE, **config: Any
) -> Any:
    """`items`, on an object whose `read` is awaited."""
    if search := _search(Shape.VALUES, prefix, map_type, config):
        return _Awaited(file, search, buf_size)
    return ijson.items_async(file, prefix, map_type, buf_size=buf_size, **config)


def kvitems_async(
    file: Any, prefix: str, map_type: Any = None, buf_size: int = _BUF_SIZE, **config: Any
) -> Any:
    """`kvitems`, on an object whose `read` is awaited."""
    if search := _search(Shape.PAIRS, prefix, map_type, config):
        return _Awaited(file, search, buf_size)
    return ijson.kvitems_async(file, prefix, map_type, buf_size=buf_size, **config)


def items_coro(target: Any, prefix: str, map_type: Any = None, **config: Any) -> Any:
    """`items`, on the chunks given to `send`, up to `close()`. Values go to `target.send`."""
    if search := _search(Shape.VALUES, prefix, map_type, config):
        return _Pushed(target, search)
    return ijson.items_coro(target, prefix, map_type, **config)


def kvitems_coro(target: Any, prefix: str, map_type: Any = None, **config: Any) -> Any:
    """`kvitems`, on the chunks given to `send`, up to `close()`. Pairs go to `target.send`."""
    if search := _search(Shape.PAIRS, prefix, map_type, config):
        return _Pushed(target, search)
    return ijson.kvitems_coro(target, prefix, map_type, **config)


def _search(shape: Shape, prefix: object, map_type: Any, config: dict[str, Any]) -> Search | None:
    """A search with these arguments, or None if only ijson can honour or refuse them."""
    # Another map type is owed every assignment in ijson's order, for a repeated name too.
    if not isinstance(prefix, str) or map_type not in (None, dict):
        return None
    if config.get("allow_comments") or not _OPTIONS.issuperset(config):
        return None
    return Search(shape, prefix, bool(config.get("multiple_values")), bool(config.get("use_float")))


def _pull(
    source: Any, search: Search | None, size: int
) -> Iterator[Any] | AsyncIterator[Any] | None:
    if isinstance(source, str):
        source = source.encode("utf-8", "surrogatepass")
    if isinstance(source, bytes):
        source = io.BytesIO(source)
    if not search or not hasattr(source, "read"):
        return None
    if type(source) in _LOCAL_FILES:
        # Whoever asks for small reads may be watching the file's position.
        if size >= _BUF_SIZE and source.seekable():
            search.read_ahead()
    elif is_async_file(source):
        return _Awaited(source, search, size)
    return chain.from_iterable(_batches(source, search, size))


def _batches(file: Any, search: Search, size: int) -> Iterator[Iterable[Any]]:
    while not search.done:
        try:
            search.feed(file.read(size))
        except BaseException as error:
            # Raised from here it would end the iterator, and a retry after a timeout would take
            # that for the end of the input.
            yield map(_raise, (error,))
        yield from search.batches()


def _raise(error: BaseException) -> NoReturn:
    raise error


class _Awaited(AsyncIterator[Any]):
    """Not a generator, which would end at a read that is cancelled or fails."""

    def __init__(self, file: Any, search: Search, size: int) -> None:
        self._file, self._search, self._size = file, search, size
        self._ready: deque[Any] = deque()

    async def __anext__(self) -> Any:
        while not self._ready:
            if batch := self._search.next_batch():
                self._ready += batch
            elif self._search.done:
                raise StopAsyncIteration
            else:
                self._search.feed(await self._file.read(self._size))
        return self._ready.popleft()


class _Pushed:
    """Not a generator, which would raise from its finalizer if dropped before the input ends."""

    def __init__(self, target: Any, search: Search) -> None:
        self._send, self._search = target.send, search

    def send(self, chunk: Piece) -> None:
        self._feed(chunk)
        if self._search.done:
            raise StopIteration

    def close(self) -> None:
        self._feed(b"")

    def __next__(self) -> None:
        """Priming is allowed, and not needed."""

    def _feed(self, chunk: Piece) -> None:
        self._search.feed(chunk)
        for batch in self._search.batches():
            for value in batch:
                self._send(value)
