"""The changes that a handler has yet to see, in bounded memory."""

from collections import OrderedDict
from dataclasses import dataclass

from streamparse.kube.informer.store import Entry

# A handler that is behind by less than this much JSON sees every version of every object.
EXACT_BYTES = 8 * 1024 * 1024
_OVERHEAD = 1024


@dataclass(eq=False, slots=True)
class Change:
    key: str
    old: Entry | None
    new: Entry | None


class Backlog:
    """A queue that, past `EXACT_BYTES`, folds each change into the one waiting for the same key.

    So it never holds more than those bytes and one change for each object, and the changes still
    lead from what the handler last saw to what the cache holds.
    """

    def __init__(self) -> None:
        self._weights: OrderedDict[Change, int] = OrderedDict()
        self._weight = 0
        self._latest: dict[str, Change] = {}

    def __len__(self) -> int:
        return len(self._weights)

    def put(self, key: str, old: Entry | None, new: Entry | None) -> None:
        waiting = self._latest.get(key)
        if waiting and self._weight > EXACT_BYTES:
            waiting.new = new
            if waiting.old is None and new is None:
                self._remove(waiting)
            return
        change = self._latest[key] = Change(key, old, new)
        weight = self._weights[change] = _OVERHEAD + max(e.size for e in (old, new) if e)
        self._weight += weight

    def pop(self) -> Change:
        change = next(iter(self._weights))
        self._remove(change)
        return change

    def _remove(self, change: Change) -> None:
        self._weight -= self._weights.pop(change)
        if self._latest.get(change.key) is change:
            del self._latest[change.key]
