"""Keeps the classes in `type=` fit to travel.

Dask sends a class of a script or a notebook by value, attribute by attribute.
"""

import copyreg
import dataclasses
import pkgutil
import sys
from contextlib import suppress
from typing import Any

import msgspec

from streamparse._support.type_parts import classes_in

# A copy of this marker would make each field of a dataclass look as if it had a default factory.
if type(dataclasses.MISSING).__module__ == "dataclasses":
    copyreg.pickle(
        type(dataclasses.MISSING), lambda _: (pkgutil.resolve_name, ("dataclasses:MISSING",))
    )


class UserClasses:
    """Every class in a type. Raises TypeError for one that cannot reach a worker whole."""

    def __init__(self, wanted: Any) -> None:
        self._classes = classes_in(wanted)
        for each in self._classes:
            if issubclass(each, msgspec.Struct) and not _is_importable(each):
                raise TypeError(
                    f"the Struct {each.__qualname__} would reach a worker without its fields: "
                    "define it in a module that workers can import, or use a dataclass"
                )

    def clear_caches(self) -> None:
        """Remove what msgspec leaves on a class, which cannot be pickled. Decoders keep theirs."""
        for each in self._classes:
            if "__msgspec_cache__" in vars(each):
                with suppress(AttributeError):  # Another thread was first.
                    delattr(each, "__msgspec_cache__")


def _is_importable(cls: type) -> bool:
    found: Any = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is cls and cls.__module__ != "__main__"
