"""Finding a member of a large object by its name, in 12 bytes a member."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

import msgspec

from streamparse._api.load.cache import Cache
from streamparse._api.load.runs import Run
from streamparse._reader.scan import grammar

_decode_names = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_CHECK_BITS = 32


class Members:
    """A container's runs. A member's position counts from the container's first member."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        self._firsts = list(accumulate((run.count for run in runs), initial=0))
        self.count = self._firsts.pop()

    def locate(self, position: int) -> tuple[Run, int]:
        """The run that has a member, and the member's index in it."""
        number = bisect_right(self._firsts, position) - 1
        return self.runs[number], position - self._firsts[number]


class NameIndex:
    """A hash table that holds no names, only their positions and a part of each hash.

    Making it also settles repeated names, so `members` has each name once.
    """

    def __init__(self, runs: list[Run], cache: Cache) -> None:
        self._cache = cache
        self.members = Members(runs)
        is_repeat, last_of = self._fill()
        if last_of:
            self.members = Members(list(self._without_repeats(is_repeat, last_of)))
            self._fill()

    def candidates(self, name: object) -> Iterator[int]:
        """The position of `name`, if it has one, and once in billions that of another name."""
        slots, code = self._slots, hash(name)
        slot, check = code % len(slots), code >> _CHECK_BITS
        while (position := slots[slot]) >= 0:
            if self._checks[position] == check:
                yield position
            slot -= 1  # Below zero it goes on from the end. Half the slots are empty.

    def _fill(self) -> tuple[bytearray, dict[int, int]]:
        """Gives a flag for each member whose name came before, and for the first such, the last."""
        count = self.members.count
        size = 2 * count + 1
        self._slots = slots = array("i" if count < 2**31 else "q", [-1]) * size
        self._checks = checks = array("i", [0]) * count
        is_repeat, last_of = bytearray(), {}
        first = 0
        for run in self.members.runs:
            for position, name in enumerate(names_in(run, self._cache), first):
                code = hash(name)
                slot, check = code % size, code >> _CHECK_BITS
                while (other := slots[slot]) >= 0:
                    if checks[other] == check and self._name_at(other) == name:
                        is_repeat = is_repeat or bytearray(count)
                        is_repeat[position], last_of[other] = True, position
                        break
                    slot -= 1
                else:
                    slots[slot], checks[position] = position, check
            first += run.count
        return is_repeat, last_of

    def _name_at(self, position: int) -> str:
        run, index = self.members.locate(position)
        return names_in(self._part(run, index, index + 1), self._cache)[0]

    def _without_repeats(self, is_repeat: bytearray, last_of: dict[int, int]) -> Iterator[Run]:
        """As in a dict, a repeated name has its first place and its last value."""
        first = 0
        for run in self.members.runs:
            start = 0
            for index, position in enumerate(range(first, first + run.count)):
                if is_repeat[position] or position in last_of:
                    if start < index:
                        yield self._part(run, start, index)
                    start = index + 1
                if position in last_of:
                    last_run, last = self.members.locate(last_of[position])
                    yield self._part(last_run, last, last + 1)
            if start < run.count:
                yield self._part(run, start, run.count)
            first += run.count

    def _part(self, run: Run, first: int, stop: int) -> Run:
        if stop - first < run.count and not run.starts:
            run.find_starts(self._cache.text_of(run))
        return run.part(first, stop)


def names_in(run: Run, cache: Cache) -> list[str]:
    """The names in a run, with any repeats, and with no value decoded."""
    if run.members is not None:
        return list(run.members)
    text = run.bracket(b"0") if run.prefix and run.count == 1 else cache.text_of(run)
    try:
        names = list(_decode_names(text))
        if len(names) == run.count:
            return names
    except (msgspec.DecodeError, UnicodeDecodeError):  # NaN, or a lone surrogate
        pass
    spans = grammar.split_container(text)[::2]
    return [grammar.decode_name(text[start + 1 : start + size - 1]) for start, size in spans]
