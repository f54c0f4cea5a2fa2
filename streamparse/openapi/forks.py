"""What lets a forked child use the `Spec` of its parent, whose threads it does not have."""

import os
import threading
from weakref import WeakSet

count = 0
"""Changes just before and just after each fork, in the parent and in the child."""

_locks: "WeakSet[threading.RLock]" = WeakSet()
_held: "list[threading.RLock]" = []
_forking = threading.RLock()


def lock_held_for_forks() -> "threading.RLock":
    """A lock that a fork waits for, so that no child starts with a change half made."""
    lock = threading.RLock()
    with _forking:
        _locks.add(lock)
    return lock


def _before() -> None:
    global count
    _forking.acquire()
    count += 1
    _held.extend(_locks)
    for lock in _held:
        lock.acquire()


def _after() -> None:
    global count
    count += 1
    while _held:
        _held.pop().release()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_after, after_in_child=_after)
