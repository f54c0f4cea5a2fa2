"""The members of one loaded document that are in memory.

A loop brings in whole runs, and a lookup single members. They leave in the order that they came,
but as in a page cache: what the program still holds stays, and what it changed is written first.
"""

import marshal
import os
import sys
import threading
import weakref
from collections import deque
from functools import partial
from typing import Any, TypeAlias

from streamparse._api.load import tracking
from streamparse._api.load.files import Changes, Copy, InPlace
from streamparse._api.load.runs import Run
from streamparse._api.load.sizes import Sizes
from streamparse._api.load.tracking import Frozen
from streamparse._reader.decode.codec import ParseFloat, codec_for

LOCK = threading.RLock()
"""Held around every use of a cache. There is one for all, so that a fork can wait for it."""

_Entry: TypeAlias = tuple[Run, int, int]
"""A run, the index of a single member in it or `_WHOLE`, and the size of that text."""

_WHOLE = -1
_SINGLE_OVERHEAD = 64  # What keeping a single member costs, as if it were so much more text.
_COSTLY_SIZE = 4 << 10  # Decoding less than this again is too cheap to grow the cache for.
# Checking a held entry again costs as much as passing this many times its size through the cache.
_RECHECK_COST = 16

_caches: "weakref.WeakSet[Cache]" = weakref.WeakSet()


class Cache:
    def __init__(self, text: Copy | InPlace, parse_float: ParseFloat, sizes: Sizes) -> None:
        self._text = text
        self._read = text.read
        self._changes = Changes()
        self._decode = codec_for(Any, parse_float).decode
        self._makes_other_types = parse_float is not None
        # For values that were just decoded, whose types are known unless `parse_float` makes some.
        self._snapshot = partial(tracking.freeze, other_types=None if parse_float else set())
        self._capacity = Capacity(sizes)
        self._queue: deque[_Entry] = deque()
        self._size = 0  # of the entries in `_queue`
        self._held: list[_Entry] = []  # Their turn to leave came, and they could not.
        self._until_recheck = 0
        self.is_closed = False
        with LOCK:
            _caches.add(self)

    def text_of(self, run: Run) -> bytes:
        self.check_open()
        return run.bracket(self._read(run.offset, run.size))

    def whole(self, run: Run) -> Any:
        """The run's dict or list, whose members the program may keep and change."""
        self.check_open()
        if run.members is None:
            self._make_room(run, _WHOLE, run.size)
            members, snapshots = self._read_run(run)
            if run.singles:
                snapshots = tracking.take_apart(snapshots)
                for index, (holder, snapshot) in run.singles.items():
                    snapshots[index] = snapshot
                    _put(members, holder)
            run.members, run.snapshots, run.singles = members, snapshots, {}
            self._add(run, _WHOLE, run.size)
        return run.members

    def peek(self, run: Run) -> Any:
        """`whole`, for our own code, which changes nothing and so needs no watching."""
        self.check_open()
        if run.members is not None:
            return run.members
        members = self._read_changed(run)[0] if run.changed else self._decode(self.text_of(run))
        for holder, _ in run.singles.values():
            _put(members, holder)
        return members

    def single(self, run: Run, index: int) -> Any:
        """A container that has this member of the run, under its name or its index in the run."""
        if run.members is not None or run.count == 1 or self.is_closed:
            return self.whole(run)
        if index in run.singles:
            return run.singles[index][0]
        starts = run.starts or run.find_starts(self.text_of(run))
        start = starts[index]
        size = starts[index + 1] - 1 - start
        self._make_room(run, index, size)
        if run.changed:
            names, frozen = marshal.loads(run.changed.read())
            snapshot = frozen[index]
            holder = {names[index] if run.is_object else index: tracking.thaw(snapshot)}
        else:
            text = self._read(run.offset + start, size)
            if not index:
                text = run.prefix + text
            holder = self._decode(b"{%b}" % text) if run.is_object else {index: self._decode(text)}
            (snapshot,) = self._snapshot([*holder.values()])
        run.singles[index] = holder, snapshot
        self._add(run, index, size + _SINGLE_OVERHEAD)
        return holder

    def check_open(self) -> None:
        if self.is_closed:
            raise ValueError("this document was closed: load it again")

    def close(self) -> None:
        self.is_closed = True
        self._text.close()
        self._changes.close()
        for run, _, _ in (*self._queue, *self._held):
            run.members, run.snapshots, run.singles = None, b"", {}
        self._queue.clear()
        self._held.clear()

    def _read_run(self, run: Run) -> tuple[Any, list[Frozen] | bytes]:
        if run.changed:
            return self._read_changed(run)
        members = self._decode(self.text_of(run))
        values = _values(members)
        together = None if self._makes_other_types else tracking.freeze_together(values)
        return members, together or self._snapshot(values)

    def _read_changed(self, run: Run) -> tuple[Any, list[Frozen]]:
        assert run.changed
        names, frozen = marshal.loads(run.changed.read())
        values = map(tracking.thaw, frozen)
        return dict(zip(names, values, strict=True)) if run.is_object else list(values), frozen

    def _write(self, run: Run, names: list[str], frozen: list[Frozen]) -> None:
        run.changed = self._changes.write(marshal.dumps((names, frozen)), run.changed)

    def _add(self, run: Run, index: int, size: int) -> None:
        self._queue.append((run, index, size))
        self._size += size

    def _make_room(self, run: Run, index: int, size: int) -> None:
        if size >= _COSTLY_SIZE:
            self._capacity.note_miss((run.offset, index), size)
        if self._size <= self._capacity.size or not tracking.counts_can_be_trusted():
            return
        # Single members are checked many at a time, as most of the cost is for each call.
        leaving, freed = [], 0
        while self._size - freed > self._capacity.size * 3 // 4:
            leaving.append(self._queue.popleft())
            freed += leaving[-1][2]
        self._size -= freed
        self._until_recheck -= freed
        if is_recheck := self._until_recheck < 0:
            leaving, self._held = self._held + leaving, []
        try:
            staying = self._release(leaving)
        except BaseException:  # Such as a full disk. What was not written is still in memory.
            self._held += leaving
            raise
        self._held += staying
        cost = _RECHECK_COST * sum(size for _, _, size in staying)
        self._until_recheck = cost if is_recheck else self._until_recheck - cost

    def _release(self, entries: list[_Entry]) -> list[_Entry]:
        """Take what can go out of memory, and give the entries of the rest."""
        staying = []
        # A single member may since have joined its run, and then left it again.
        singles = {(run, at): size for run, at, size in entries if at in run.singles}
        if singles:
            staying += self._release_singles(singles)
        for run, index, _ in entries:
            if index == _WHOLE and run.members is not None:
                staying += self._release_run(run)
        return staying

    def _release_singles(self, singles: dict[tuple[Run, int], int]) -> list[_Entry]:
        pairs = [run.singles[index] for run, index in singles]
        holders = [holder for holder, _ in pairs]
        survey = tracking.survey(holders)
        values = [value for holder in holders for value in holder.values()]
        kept, changed = _sort_out(values, [snapshot for _, snapshot in pairs], survey)
        staying = []
        for position, (run, index) in enumerate(singles):
            if position in kept:
                staying.append((run, index, singles[run, index]))
                continue
            if position in changed:
                self._write_single(run, index, changed[position])
            del run.singles[index]
        return staying

    def _write_single(self, run: Run, index: int, value: Frozen) -> None:
        if run.changed:
            names, frozen = marshal.loads(run.changed.read())
        else:
            members = self._decode(self.text_of(run))
            names, frozen = list(members) if run.is_object else [], self._snapshot(_values(members))
        frozen[index] = value
        self._write(run, names, frozen)

    def _release_run(self, run: Run) -> list[_Entry]:
        if _references_to_members(run) > _UNUSED:  # A loop is going through it.
            return [(run, _WHOLE, run.size)]
        survey = tracking.survey([run.members])
        values = _values(run.members)
        is_usual = type(run.snapshots) is bytes and not survey.held and not survey.other_types
        if is_usual and tracking.freeze_together(values) == run.snapshots:
            run.members, run.snapshots = None, b""
            return []
        snapshots = tracking.take_apart(run.snapshots)
        kept, changed = _sort_out(values, snapshots, survey)
        if len(kept) > run.count // 2:
            return [(run, _WHOLE, run.size)]
        names = list(run.members) if run.is_object and (kept or changed) else []
        if changed:
            self._write(run, names, [changed.get(*each) for each in enumerate(snapshots)])
        # A program that keeps one row in a hundred must not keep the other ninety-nine.
        singles = {
            index: ({names[index] if run.is_object else index: values[index]}, snapshots[index])
            for index in kept
        }
        run.members, run.snapshots, run.singles = None, b"", singles
        return [(run, index, run.size // run.count + _SINGLE_OVERHEAD) for index in kept]


class Capacity:
    """How much text the cache may hold. It grows when the same text is decoded again and again.

    Otherwise nested loops, or three lookup tables that are used in turn, would decode for ever.
    It never grows towards a round that it could not hold, such as a second pass over a huge file.
    """

    _ROUNDS_BEFORE_GROWING = 3

    def __init__(self, sizes: Sizes) -> None:
        self.size = sizes.cache
        self._largest = sizes.largest_cache
        self._decoded = 0
        self._wasted = 0  # by how much the text that was decoded again outweighs the new
        self._recent: dict[object, tuple[int, int]] = {}  # `_decoded` at the last miss; misses

    def note_miss(self, key: object, size: int) -> None:
        before, misses = self._recent.pop(key, (self._decoded, 0))
        round_size = self._decoded - before
        self._wasted = max(self._wasted + (size if misses else -size), 0)
        # Lookups at random repeat now and then too, but mostly bring in something new.
        if misses >= self._ROUNDS_BEFORE_GROWING and self._wasted > round_size:
            self.size = min(max(self.size, round_size) * 5 // 4, self._largest)
            self._recent.clear()
            self._wasted = 0
        self._recent[key] = self._decoded, misses + 1
        self._decoded += size
        while self._recent:
            oldest = next(iter(self._recent))
            if self._decoded - self._recent[oldest][0] <= self._largest:
                break
            del self._recent[oldest]


def _sort_out(
    values: list[Any], snapshots: list[Frozen], survey: tracking.Survey
) -> tuple[set[int], dict[int, Frozen]]:
    """The positions of the values that must stay in memory, and the others that have changed."""
    kept: set[int] = set()
    free: range | list[int] = range(len(values))
    if survey.held:
        kept = {at for at in free if id(values[at]) in survey.held}
        free = [at for at in free if at not in kept]
        values, snapshots = [values[at] for at in free], [snapshots[at] for at in free]
    now = tracking.freeze(values, survey.other_types)
    if now == snapshots and None not in now:
        return kept, {}
    kept.update(at for at, new in zip(free, now, strict=True) if new is None)
    changes = zip(free, now, snapshots, strict=True)
    return kept, {at: new for at, new, old in changes if new is not None and new != old}


def _values(members: Any) -> list[Any]:
    return list(members.values()) if type(members) is dict else members


def _put(members: Any, holder: dict[Any, Any]) -> None:
    ((key, value),) = holder.items()
    members[key] = value


def _references_to_members(run: Run) -> int:
    return sys.getrefcount(run.members)


_UNUSED = (
    _references_to_members(Run.holding(False, 0, None)) if tracking.counts_can_be_trusted() else 0
)


def _after_fork() -> None:
    for cache in _caches:
        cache._changes.start_new_file()
    LOCK.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=_after_fork, after_in_child=_after_fork
    )
