"""A path as the reader follows it: one step for each level of the document."""

from collections.abc import Callable
from typing import Any, TypeAlias

from msgspec import Struct

Filter: TypeAlias = Callable[[Any], bool]
Range: TypeAlias = tuple[int | None, int | None, int | None]
"""The start, stop and step of a slice. An index is a slice of one."""


class Step(Struct, frozen=True):
    """Which members of an object, and which elements of an array, a path goes on to."""

    names: tuple[str, ...] = ()
    indexes: tuple[int, ...] = ()
    slices: tuple[Range, ...] = ()
    filters: tuple[Filter, ...] = ()
    # Counts, since `[*,*]` selects everything twice.
    every_member: int = 0
    every_element: int = 0
    descendants: bool = False
    # Names that do the work of several steps, each with their number.
    shortcuts: tuple[tuple[str, int], ...] = ()

    @property
    def streams(self) -> bool:
        """Whether the step can select any number of values."""
        return bool(self.slices or self.every_element or self.streams_objects)

    @property
    def streams_objects(self) -> bool:
        return bool(self.filters or self.every_member or self.descendants)

    @property
    def ranges(self) -> tuple[Range, ...]:
        return (*((index, index + 1 or None, 1) for index in self.indexes), *self.slices)

    @property
    def counts_from_end(self) -> bool:
        """Whether the step needs an array's length."""
        return any((bound or 0) < 0 for bounds in self.ranges for bound in bounds)


WILDCARD = Step(every_member=1, every_element=1)
EVERY_MEMBER = Step(every_member=1)
EVERY_ELEMENT = Step(every_element=1)
