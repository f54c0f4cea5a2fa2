"""The lazy counterpart of a dict."""

from collections.abc import AsyncIterable, Iterable, Iterator, Mapping
from typing import Any


class Object:
    """A JSON object whose `(name, value)` pairs are taken one at a time, as they are written.

    For `aiterencode`, the pairs may be an async iterable.
    """

    __slots__ = ("pairs",)

    def __init__(
        self, pairs: Iterable[tuple[Any, Any]] | AsyncIterable[tuple[Any, Any]] | Mapping[Any, Any]
    ) -> None:
        self.pairs = pairs

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        pairs: Any = self.pairs
        return iter(pairs.items() if isinstance(pairs, Mapping) else pairs)
