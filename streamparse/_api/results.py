"""The iterators that the reading functions return."""

from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from itertools import chain
from typing import Any, Self, TypeVar

from streamparse._reader.parser import CurrentBatch

T = TypeVar("T")


class Results(chain[T]):
    """An iterator over what is read. What streamparse opened is closed when it ends or is dropped.

    It is a `chain` so that no Python code runs between one item and the next.
    """

    _batches: Generator[list[T], None, None]
    _current: CurrentBatch[T]

    @classmethod
    def of(cls, batches: Generator[list[T], None, None], current: CurrentBatch[T]) -> Self:
        results: Self = cls.from_iterable(map(current.begin, batches))  # type: ignore[assignment]
        results._batches, results._current = batches, current
        return results

    @property
    def file(self) -> str | None:
        """With `files`, the name of the one that the latest item or batch came from."""
        return self._current.file

    def batches(self) -> Iterator[list[T]]:
        """In place of single items, lists of all that can be had without another read."""
        rest = list(self._current.rest)
        return chain([rest], self._batches) if rest else self._batches

    def close(self) -> None:
        """Stop reading, and close what streamparse opened."""
        self._batches.close()
        for _ in self:
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncResults(AsyncIterator[T]):
    """The async form of `Results`."""

    def __init__(self, batches: AsyncGenerator[list[T], None]) -> None:
        self._batches = batches
        self._current: CurrentBatch[T] = CurrentBatch()
        self._items = self._flatten(batches, self._current)

    @staticmethod
    async def _flatten(
        batches: AsyncGenerator[list[T], None], current: CurrentBatch[T]
    ) -> AsyncGenerator[T, None]:
        async for batch in batches:
            for item in current.begin(batch):
                yield item

    def __aiter__(self) -> AsyncIterator[T]:
        return self._items

    def __anext__(self) -> Any:
        return self._items.__anext__()

    async def batches(self) -> AsyncIterator[list[T]]:
        """In place of single items, lists of all that can be had without another read."""
        if rest := list(self._current.rest):
            yield rest
        async for batch in self._batches:
            yield batch

    async def aclose(self) -> None:
        await self._items.aclose()
        await self._batches.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
