"""Letting go, in a forked child, of the locks and sockets that are the parent's."""

import os
import weakref
from collections.abc import Callable
from typing import Any

# By id, because an object such as a `Mapping` cannot be hashed.
_resets: dict[int, weakref.WeakMethod[Any]] = {}


def after_fork(method: Callable[[], object]) -> None:
    """Call a bound method in each forked child, for as long as its object lives."""
    forget = _resets.pop
    reference = weakref.WeakMethod(method, lambda dead: forget(id(dead)))
    _resets[id(reference)] = reference


def _reset_all() -> None:
    for reference in list(_resets.values()):
        if method := reference():
            method()


if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=_reset_all)
