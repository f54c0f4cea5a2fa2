"""How a scenario is written down. bench/README.md has examples.

Every measured process imports this module, so it imports little.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from streamparse.benchkit.incident import Incident

KB = 10**3
MB = 10**6
GB = 10**9
MiB = 2**20

FIXED = 0
"""The `size` of a scenario whose input is the same whatever size is asked for."""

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
    rss_target: float | None
    time_only: bool
    gc_off: bool
    needs: Sequence[str]


class Scenario:
    """One job, the inputs that it is measured on, and the contenders that do it."""

    def __init__(
        self,
        name: str,
        about: str,
        inputs: MakeInput | Mapping[str, MakeInput],
        *,
        size: int | None = None,
        incident: Incident | None = None,
        answer: Callable[[Any], Any] | None = None,
        scale: float = 1,
        at_least: int = 0,
        size_of: Callable[[Any], int] | None = None,
        rounds: int | None = None,
        repeat_to: int = 0,
        clock: Literal["cpu", "wall"] = "cpu",
        memory: Literal["all", "first", "rss", "none"] = "all",
        needs: Sequence[str] = (),
        check: Callable[[Any], None] | None = None,
    ) -> None:
        self.name = name
        self.about = about
        self.cases = dict(inputs) if isinstance(inputs, Mapping) else {"": inputs}
        self.size = int(100 * MB * scale) if size is None else size
        self.incident = incident
        self.answer = answer
        self.scale = scale
        self.at_least = at_least
        self.size_of = size_of
        self.rounds = rounds
        self.repeat_to = repeat_to
        self.clock = clock
        self.memory = memory
        self.needs = needs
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
        rss_target: float | None = None,
        time_only: bool = False,
        gc_off: bool = False,
        needs: Sequence[str] = (),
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
                    rss_target,
                    time_only,
                    gc_off,
                    needs,
                )
            )
            return function

        return enter


def scratch(name: str) -> Path:
    """Where a contender writes: a file in a folder that goes when its process does."""
    return Path(os.environ["TMPDIR"]).with_name(name)
