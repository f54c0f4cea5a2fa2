"""Measure the time, peak heap and peak RSS of any function, its growth with input, and leaks.

Needs the extra `bench`. With pytest, the fixture `benchkit` offers the same and prints a table.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamparse.benchkit.errors import (
        AnswersDiffer,
        CannotPatch,
        ChildDied,
        ChildFailed,
        ChildRaised,
        ChildTimedOut,
        OverBudget,
    )
    from streamparse.benchkit.figures import Growth, Measurement
    from streamparse.benchkit.jobs import Command
    from streamparse.benchkit.leaks import Leaks, find_leaks
    from streamparse.benchkit.measuring import compare, growth, measure

__all__ = [
    "AnswersDiffer",
    "CannotPatch",
    "ChildDied",
    "ChildFailed",
    "ChildRaised",
    "ChildTimedOut",
    "Command",
    "Growth",
    "Leaks",
    "Measurement",
    "OverBudget",
    "compare",
    "find_leaks",
    "growth",
    "measure",
]


def __getattr__(name: str) -> Any:
    # Every pytest run and every measured child imports this package, and should pay for no more.
    if name in __all__:
        for module_name in ("errors", "jobs", "figures", "leaks", "measuring"):
            module = import_module(f"{__name__}.{module_name}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
