"""The lazy counterpart of a dict."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any


class Object:
    """A JSON object whose `(name, value)` pairs are taken one at a time, as they are written."""

    __slots__ = ("pairs",)

    def __init__(self, pairs: Iterable[tuple[Any, Any]] | Mapping[Any, Any]) -> None:
        self.pairs = pairs

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return iter(self.pairs.items() if isinstance(self.pairs, Mapping) else self.pairs)
