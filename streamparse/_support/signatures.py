"""Showing `help()` the options that a function takes as `**options`."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def shows_options(options: type, defaults: Mapping[str, Any]) -> Callable[[F], F]:
    """Put each key of the TypedDict `options`, with its default, in a function's signature."""

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        keyword = inspect.Parameter.KEYWORD_ONLY
        named += [
            inspect.Parameter(n, keyword, default=defaults[n]) for n in options.__annotations__
        ]
        function.__signature__ = signature.replace(parameters=named)  # type: ignore[attr-defined]
        return function

    return decorate
