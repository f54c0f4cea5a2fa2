"""A path as the reader follows it: one step for each level of the document."""

from typing import Any, TypeAlias

from msgspec import UNSET, Struct

NOTHING: Any = UNSET
"""In place of a value that is missing, which is not the same as null."""

Range: TypeAlias = tuple[int | None, int | None, int | None]
"""The start, stop and step of a slice. An index is a slice of one."""


class Operand(Struct, frozen=True):
    """A path in a filter, such as `@.price`, from the member that is tested."""

    steps: "tuple[Step, ...]"
    # A singular one gives its value or NOTHING, and any other the list of its values.
    is_singular: bool


class Filter(Struct, frozen=True, cache_hash=True):
    """A filter as a Python condition, in which `{x[0]}` is an operand and `{c[0]}` a constant.

    Names and literals from the path are constants, so no user's text ever becomes code.
    """

    condition: str
    operands: tuple[Operand, ...]
    constants: tuple[Any, ...]
    required: tuple[Operand, ...]  # those without which no member passes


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
    def sole_name(self) -> str | None:
        """The name that the step is, at one depth or any, if it selects nothing else."""
        is_name = self.names and self == Step(names=self.names[:1], descendants=self.descendants)
        return self.names[0] if is_name else None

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
