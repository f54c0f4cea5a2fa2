"""The fast tier: many members of one container, decoded by one call."""

import json
import operator
from collections.abc import Callable, Collection, Sequence
from itertools import compress, repeat
from typing import Any

import msgspec
from msgspec import Raw

from streamparse._reader.decode import descendants, repeats
from streamparse._reader.decode.matching import Matcher, members_of
from streamparse._reader.decode.pruning import chain_type, member_type, name_chain
from streamparse._reader.path.plan import UNKNOWN_LENGTH, Plan, State
from streamparse._reader.scan import grammar
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, QUOTE
from streamparse.errors import Location

DOCUMENTS = 0  # in place of a container's opening bracket

# The garbage collector starts once 700 more containers were made than freed, so whole records are
# fastest in runs that make fewer. Otherwise, longer runs share their cost among more members.
_CONTAINERS_IN_RUN = 450
_SHORTEST_RUN = 8 << 10
_LONGEST_RUN = 256 << 10

# As the type of a dict's keys, `repeat` keeps repeated names apart, as it hashes by identity. It is
# also made and unwrapped in C: 40 ns a name, against 225 for a class of our own.
_Name: Any = repeat

_skip = msgspec.json.Decoder(Raw).decode
_skim_names = msgspec.json.Decoder(dict[str, Raw]).decode


class Run(msgspec.Struct):
    """Members that lie side by side: in their container's brackets, or bare for documents."""

    data: bytes
    offset: int  # of `data` in the stream
    path: Location  # of the container
    first_index: int


Decoded = tuple[Sequence[Any], list[Any]]
"""The keys and the values of a run."""


class Unsuited(Exception):
    """This way of reading would not give the right answer for this run."""


def _decoder(kind: int, wanted: Any, plan: Plan) -> Callable[[Run], Decoded]:
    if kind == OPEN_OBJECT:
        decode_object = msgspec.json.Decoder(
            dict[_Name, wanted], dec_hook=operator.call, float_hook=plan.parse_float
        ).decode

        def decode_members(run: Run) -> Decoded:
            members = decode_object(run.data)
            return list(map(next, members)), list(members.values())

        return decode_members
    if kind == OPEN_ARRAY:
        decode = msgspec.json.Decoder(list[wanted], float_hook=plan.parse_float).decode
    else:
        decode = msgspec.json.Decoder(wanted, float_hook=plan.parse_float).decode_lines

    def decode_elements(run: Run) -> Decoded:
        values = decode(run.data)
        return range(run.first_index, run.first_index + len(values)), values

    return decode_elements


class RunReader:
    """Reads the runs of one kind of container in one state, in the fastest way that suits it."""

    def __init__(self, state: State, kind: int) -> None:
        self._state, self._kind, self._plan = state, kind, state.plan
        plan = state.plan
        is_object = kind == OPEN_OBJECT
        self._usual = state.any_member if is_object else state.any_element
        self.skim = _decoder(kind, Raw, plan)
        self._picks = list(state.named.values()) if is_object else []
        if not is_object:
            self._picks = [self._usual.joined((thread,)) for _, thread in state.ranges]
        # Only a few members matter, or some must be entered: look at the keys first.
        self.is_sparse = not (self._usual.threads or state.filters)
        self.is_guarded = self.is_sparse or (state.has_head_members and bool(self._picks))
        self._ways: list[Callable[[Run, Matcher], int]] = []
        self._choose_ways()
        self.decodes_every_byte = (
            self._member_type is Any
            and not self.is_guarded
            and self._ways[-1:] in ([self._read_members], [self._read_pruned])
        )

    def run_size(self, data: bytes, pos: int) -> int:
        """How long a run of members like those at `pos` is best."""
        if self._member_type is not Any or self._chain:
            return _LONGEST_RUN
        stop = min(pos + _SHORTEST_RUN, len(data))
        containers = 1 + data.count(b"{", pos, stop) + data.count(b"[", pos, stop)
        return max(_SHORTEST_RUN, min(_CONTAINERS_IN_RUN * (stop - pos) // containers, 64 << 10))

    def _choose_ways(self) -> None:
        state, plan = self._state, self._plan
        choices = [*self._picks, *(self._usual.joined((thread,)) for _, thread in state.filters)]
        # The members that lead anywhere are all in this one state.
        self._only = None if choices else self._usual
        is_by_name = self._kind == OPEN_OBJECT and self._picks
        if len(choices) == 1 and not self._usual.threads and not is_by_name:
            self._only = choices[0]
        self._member_type = member_type(state, self._kind)
        self._chain = name_chain(self._only) if self._only and not choices else []
        if self._only and (route := self._only.sole_route):
            if not state.filters:
                self._member_type = route.codec.type_in_runs
            if self._member_type is not None:
                self._ways = [self._read_members]
        elif self._chain and self._chain[-1][1].selected[0].has_offsets:
            self._ways = [self._read_fields]
        elif plan.repeats:
            if plan.gathers and self._kind != OPEN_OBJECT:
                self._ways = [self._read_repeats]
        elif self._member_type is not None:
            self._ways = [self._read_pruned]
            if self._chain:
                self._ways.insert(0, self._read_fields)
            elif descendants.suits(state, self._usual):
                self._ways.insert(0, self._read_descendants)
        if self._ways:
            self._decode = _decoder(self._kind, self._member_type, plan)
        if self._read_fields in self._ways:
            self._decode_fields = _decoder(self._kind, chain_type(self._chain), plan)

    def wanted_keys(self, run: Run) -> tuple[Collection[Any], bool] | None:
        """The keys of a run and whether any path picks one out; or None, if it is invalid."""
        try:
            keys = self._keys(run)
        except RecursionError:
            return None
        except (msgspec.DecodeError, UnicodeDecodeError):
            if grammar.measure(run.data, 0, len(run.data)) != len(run.data):
                return None
            keys = [key for key, _ in members_of(run.data, run.first_index)]
        if self._kind == OPEN_OBJECT:
            return keys, not self._state.named.keys().isdisjoint(keys)
        ranges = [range(UNKNOWN_LENGTH)[at] for at, _ in self._state.ranges]
        end = run.first_index + len(keys)
        return keys, any(r.start < end and r.stop > run.first_index for r in ranges)

    def _keys(self, run: Run) -> Collection[Any]:
        if self._kind != OPEN_OBJECT:
            return self.skim(run)[0]
        if self._state.threads:
            return _skim_names(run.data).keys()
        # No one needs the names in an object that is skipped, nor their number.
        return ("",) if _skip(run.data) and run.data[1] == QUOTE else ()

    def read(self, run: Run, matcher: Matcher) -> int | None:
        """Match a run and count its members; or None, if it is invalid or needs more care."""
        for way in self._ways:
            try:
                return way(run, matcher)
            except Exception as error:  # A wrong cut can raise anything, from a user's type too.
                matcher.found = []
                if type(error) is msgspec.DecodeError:
                    break
        return None

    def read_exactly(self, run: Run, matcher: Matcher) -> int | None:
        """Match a run member by member; or None, if it is invalid."""
        if self._kind != DOCUMENTS:
            members = members_of(run.data, run.first_index)
        elif spans := grammar.split_documents(run.data):
            members = list(enumerate(spans, run.first_index))
        else:
            return None
        for member in members:
            for routed in matcher.route_members(
                self._state, (member,), run.data, run.offset, run.path
            ):
                matcher.match_bytes(*routed)
        return len(members)

    def _load(self, run: Run) -> Decoded:
        """Decode with msgspec, or with the standard library what only that accepts."""
        try:
            return self._decode(run)
        except msgspec.DecodeError:
            if not self._state.is_plain or not grammar.needs_mask(run.data):
                raise
        data = run.data
        if self._kind == DOCUMENTS:
            spans = grammar.split_documents(data) or ()
            data = b"[%b]" % b",".join([data[start : start + size] for start, size in spans])
        try:
            values = self._plan.plain.load(data)
        except json.JSONDecodeError:
            raise msgspec.DecodeError from None
        if self._kind != OPEN_OBJECT and values:
            return range(run.first_index, run.first_index + len(values)), values
        if len(values) != len(self.skim(Run(grammar.mask(run.data), 0, (), 0))[0]):
            raise Unsuited  # A name repeats.
        return list(values), list(values.values())

    def _read_members(self, run: Run, matcher: Matcher) -> int:
        """Each member, or each that one filter or slice lets through, is a match."""
        state, only = self._state, self._only
        assert only
        keys, values = self._load(run)
        count = len(values)
        route = only.selected[0]
        offsets = None
        if route.has_offsets:
            offsets = self._offsets(run, keys, values)
        if only is not self._usual:
            if state.filters:
                kept = list(map(state.filters[0][0], values))
            else:
                kept = list(map(range(UNKNOWN_LENGTH)[state.ranges[0][0]].__contains__, keys))
            keys, values = list(compress(keys, kept)), list(compress(values, kept))
            offsets = offsets and list(compress(offsets, kept))
        if values:
            matcher.reached.add(only)
        matcher.deliver_all(route, run.path, keys, values, offsets)
        return count

    def _read_fields(self, run: Run, matcher: Matcher) -> int:
        """Each match is the one field of a member that a chain of names leads to."""
        keys, records = self._decode_fields(run)
        count = len(records)
        last = self._chain[-1][1]
        values = list(map(operator.attrgetter(".".join("f" * len(self._chain))), records))
        del records
        if any(map(operator.is_, values, repeat(msgspec.UNSET))):
            kept = [value is not msgspec.UNSET for value in values]
            keys, values = list(compress(keys, kept)), list(compress(values, kept))
        if not values and last not in matcher.reached:
            raise Unsuited  # A warning may have to say how far the path led.
        names = [name for name, _ in self._chain]
        offsets = None
        if last.selected[0].has_offsets:
            # Each match has its name. If there are no others, they pair off in order.
            starts = grammar.after_each_name(run.data, names[-1])
            if starts is None or len(starts) != len(values):
                raise Unsuited
            offsets = map(run.offset.__add__, starts)
        matcher.deliver_all(last.selected[0], run.path, keys, values, offsets, names)
        matcher.reached.add(last)
        return count

    def _read_pruned(self, run: Run, matcher: Matcher) -> int:
        """Decode no more of each member than the paths need, and follow them through that."""
        keys, values = self._load(run)
        matcher.match_members(self._state, zip(keys, values, strict=True), run.path, self._usual)
        return len(values)

    def _read_descendants(self, run: Run, matcher: Matcher) -> int:
        """Each match is the value of one name, at any depth."""
        try:
            keys, values = self._decode(run)
        except msgspec.DecodeError:
            if grammar.needs_mask(run.data):
                raise Unsuited from None
            raise
        name = self._usual.sought
        assert name
        if self._kind == OPEN_OBJECT and name in keys:
            raise Unsuited
        matcher.found = descendants.values_named(name, values)
        matcher.reached.add(self._usual)
        if matcher.found:
            matcher.reached.add(self._usual.named[name])
        return len(values)

    def _read_repeats(self, run: Run, matcher: Matcher) -> int:
        if self._kind == DOCUMENTS:
            members, matcher.found = repeats.gather(self._usual, run.data, "decode_lines")
        else:
            members, matcher.found = repeats.gather(self._state, run.data)
        return len(members)

    def _offsets(self, run: Run, keys: Sequence[Any], values: list[Raw]) -> list[int]:
        start = int(self._kind != DOCUMENTS)
        starts = grammar.locate(run.data, start, values, keys if self._kind == OPEN_OBJECT else ())
        return list(map(run.offset.__add__, starts))


def reader_for(state: State, kind: int) -> RunReader:
    reader: RunReader | None = state.run_decoders.get(kind)
    return reader or state.run_decoders.setdefault(kind, RunReader(state, kind))
