"""How a scenario is written down. bench/README.md has examples.

Every measured process imports this module, so it imports little.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

MB = 10**6
MiB = 2**20

F = TypeVar("F", bound=Callable[..., Any])
MakeInput = Callable[[int], Any]


class Contender(NamedTuple):
    name: str
    function: Callable[[Any], Any]
    flat: bool
    slack: int | None
    budget: Mapping[str, float]
    prepare: Callable[[Any], Any] | None
    target: float | None
    mean_target: float | None
    time_only: bool


class Scenario:
    """One job, the inputs that it is measured on, and the contenders that do it."""

    def __init__(
        self,
        name: str,
        about: str,
        inputs: MakeInput | Mapping[str, MakeInput],
        *,
        answer: Callable[[Any], Any] | None = None,
        scale: float = 1,
        at_least: int = 0,
        size_of: Callable[[Any], int] | None = None,
        clock: Literal["cpu", "wall"] = "cpu",
        memory: Literal["all", "first", "none"] = "all",
        by_default: bool = True,
        check: Callable[[Any], None] | None = None,
    ) -> None:
        self.name = name
        self.about = about
        self.cases = dict(inputs) if isinstance(inputs, Mapping) else {"": inputs}
        self.answer = answer
        self.scale = scale
        self.at_least = at_least
        self.size_of = size_of
        self.clock = clock
        self.memory = memory
        self.by_default = by_default
        self.check = check
        self.contenders: list[Contender] = []

    def contender(
        self,
        name: str,
        *,
        flat: bool = False,
        slack: int | None = None,
        budget: Mapping[str, float] | None = None,
        prepare: Callable[[Any], Any] | None = None,
        target: float | None = None,
        mean_target: float | None = None,
        time_only: bool = False,
    ) -> Callable[[F], F]:
        """Enter a function of the input. Ratios are against the first that is entered."""

        def enter(function: F) -> F:
            self.contenders.append(
                Contender(
                    name,
                    function,
                    flat,
                    slack,
                    budget or {},
                    prepare,
                    target,
                    mean_target,
                    time_only,
                )
            )
            return function

        return enter


def scratch(name: str) -> Path:
    """Where a contender writes: a file in a folder that goes when its process does."""
    return Path(os.environ["TMPDIR"], name)
