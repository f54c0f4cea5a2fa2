"""Random reads, held references and changes give the same on views as on `json.load`'s result."""

import json
from collections import Counter
from datetime import date
from decimal import Decimal

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from streamparse._api.load.cache import Cache
from tests.api.load.support import TINY, is_view, load_tiny, plain, shop


class Box:
    """Something of the program's own, which cannot be written to a file."""

    def __repr__(self):
        return "Box()"


NEW_VALUES = [
    *[(lambda value=value: value) for value in (1, 1.0, True, None, "1", "\ud83d", b"1")],
    lambda: Decimal("1"),
    lambda: date(2020, 2, 29),
    lambda: bytearray(b"1"),
    lambda: {"new": [[]]},
    lambda: ([], 1),
    lambda: {1},
    list,
    Box,
]
NUMBERS = st.integers(0, 200)
ROUTES = st.lists(NUMBERS, min_size=1, max_size=4)


def containers(pair):
    return isinstance(pair[1], dict | list)


class Machine(RuleBasedStateMachine):
    """Each rule does the same to a pair: what `load` gave, and what `json.loads` gave."""

    @initialize(
        chunk_size=st.sampled_from([7, 150, 600]),
        cache=st.sampled_from([0, 300]),
        indent=st.sampled_from([None, 1]),
        parse_float=st.sampled_from([None, Decimal]),
    )
    def load(self, chunk_size, cache, indent, parse_float):
        document = shop(24)
        document["cities"]["t3"]["inner"] = shop(24)["customers"]
        text = json.dumps(document, indent=indent).replace('"c17":', '"c2":').encode()
        sizes = TINY._replace(cache=cache)
        ours = load_tiny(text, parse_float=parse_float, sizes=sizes, chunk_size=chunk_size)
        assert is_view(ours["orders"]) and is_view(ours["customers"])
        self.root = ours, json.loads(text, parse_float=parse_float)
        self.held, self.loops = [], []

    def follow(self, route, start=None):
        """The last container on the way, and a key in it, if it has any."""
        pair = self.held[start % len(self.held)] if self.held and start else self.root
        for step, number in enumerate(route, 1):
            if not pair[1]:
                return pair, None
            key = number % len(pair[1])
            key = list(pair[1])[key] if isinstance(pair[1], dict) else key
            inner = pair[0][key], pair[1][key]
            if step == len(route) or not containers(inner):
                break
            pair = inner
        return pair, key

    @rule(route=ROUTES, start=NUMBERS, hold=st.booleans())
    def read(self, route, start, hold):
        (ours, theirs), key = self.follow(route, start)
        if key is not None:
            assert repr(plain(ours[key])) == repr(theirs[key])
            if hold and isinstance(theirs[key], dict | list):
                assert ours[key] is ours[key]
                self.held.append((ours[key], theirs[key]))

    @rule(route=ROUTES, start=NUMBERS, make=st.sampled_from(NEW_VALUES))
    def replace(self, route, start, make):
        (ours, theirs), key = self.follow([*route, 1], start)
        if key is not None:
            ours[key], theirs[key] = make(), make()

    @rule(route=ROUTES, start=NUMBERS, how=st.integers(0, 2))
    def reshape(self, route, start, how):
        pair, key = self.follow([*route, 0, 0], start)
        for each in () if is_view(pair[0]) else pair:
            if key is None or how == 0:
                each.update(added=[]) if isinstance(each, dict) else each.append([])
            elif how == 1:
                del each[key]
            elif isinstance(each, dict):
                each["renamed"] = each.pop(key)
            else:
                each.reverse()

    @rule(one=ROUTES, other=ROUTES)
    def share(self, one, other):
        shared = [], []
        for route in one, other:
            pair, key = self.follow([*route, 1])
            if key is not None:
                pair[0][key], pair[1][key] = shared

    @rule(section=NUMBERS, backwards=st.booleans())
    def begin_loop(self, section, backwards):
        pair, _ = self.follow([section, 0])
        if is_view(pair[0]):
            members = [each.values() if isinstance(each, dict) else each for each in pair]
            self.loops.append(zip(*map(reversed if backwards else iter, members), strict=True))

    @rule(which=NUMBERS, steps=st.integers(1, 30), change=st.booleans(), hold=NUMBERS)
    def go_on(self, which, steps, change, hold):
        loop = self.loops[which % len(self.loops)] if self.loops else ()
        for step, pair in zip(range(steps), loop, strict=False):
            assert repr(plain(pair[0])) == repr(pair[1])
            if change and type(pair[0]) is dict:
                pair[0]["seen"] = pair[1]["seen"] = step
            if step == hold % steps and containers(pair):
                self.held.append(pair)

    @rule(which=NUMBERS)
    def let_go(self, which):
        del self.held[which % 3 :: 2], self.loops[which % 2 :: 2]

    def teardown(self):
        if hasattr(self, "root"):
            self.loops.clear()
            for ours, theirs in [*self.held, self.root]:
                assert repr(plain(ours)) == repr(theirs)
            self.held.clear()
            assert repr(plain(self.root[0])) == repr(self.root[1])


def test_views_act_as_json_loads_result(monkeypatch):
    calls = Counter()
    for name in "_write", "_write_single", "_read_changed", "_release_singles", "_release_run":

        def counted(*args, name=name, method=getattr(Cache, name)):  # noqa: B008
            calls[name] += 1
            return method(*args)

        monkeypatch.setattr(Cache, name, counted)
    run_state_machine_as_test(Machine, settings=settings(max_examples=60, stateful_step_count=30))
    assert len(calls) == 5
    assert min(calls.values()) > 20, calls
