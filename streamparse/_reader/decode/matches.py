"""What the reader delivers."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Raw, Struct

from streamparse.errors import Location


class Match(Struct):
    """A selected value, the `name` of its path, and where it is. It unpacks to the first three.

    With `type=Raw`, `offset` is where its bytes begin in the stream, as UTF-8. With `files`,
    `file` is the name of the one that it is from.
    """

    name: Any
    path: Location
    value: Any
    offset: int | None = None
    file: str | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.name, self.path, self.value))


class Members(Struct):
    """Selected members that lie side by side in the container at `path`, not yet decoded.

    `data` is their text in that container's brackets, or bare for documents, and `data[0]` stands
    for byte `offset` of the stream. `values` are views into `data`.
    """

    name: Any
    path: Location
    keys: Sequence[Any]
    values: list[Raw]
    data: bytes
    offset: int


class End(Struct):
    """The value at `path`, which was not held, is over."""

    name: Any
    path: Location
    first_byte: int
    offset: int
    size: int


class Rows(Struct):
    """Items with their carried fields, but for the fields of parents that are not `finished`."""

    rows: list[tuple[Any, dict[str, Any]]]
    finished: frozenset[int]  # parents, each known by the number of steps that lead to it

    @property
    def name(self) -> Any:
        return Rows
