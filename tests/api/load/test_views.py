"""Each thing that can be done to a dict or a list gives the same on a view, or fails aloud."""

import copy
import json
import operator
import pickle
from decimal import Decimal
from functools import partial

import orjson
import pytest

from tests.api.load.support import TINY, is_view, load_tiny, plain, shop

LIST = shop()["orders"]
DICT = shop()["customers"]


def outcome(expression, value):
    try:
        return repr(
            plain(eval(expression, {**globals(), "copy": copy, "pickle": pickle, "x": value}))
        )
    except (LookupError, TypeError, ValueError) as error:
        return type(error)


def matched(value):
    match value:
        case [first, *_, {"id": last}]:
            return first, last
        case {"c3": {"name": name}, **rest}:
            return name, len(rest)


BOTH = """
len(x); bool(x); list(x); list(reversed(x)); x.copy(); matched(x); hash(x); x[None]; x[1.0]
isinstance(x, dict), isinstance(x, list); x == x; x != x; x == 1; x == LIST; LIST == x; x == DICT
DICT != x; [x] == [LIST]; x == load_tiny(LIST); x == load_tiny(DICT); x.__class__()
type(copy.copy(x)), type(copy.deepcopy(x)), type(x.copy()), type(x.__class__()); type(x)(x)
copy.deepcopy(x); pickle.loads(pickle.dumps(x)); pickle.loads(pickle.dumps(x, 0))
"""
FOR_LISTS = """
x[0]; x[-1]; x[True]; x[59]; x[60]; x[-61]; x["a"]; x[5:40:3]; x[::-1]; x[70:]
x[1:]; x[7:-9]; x[::0]
LIST[40] in x; 1 in x; x.count(LIST[7]); x.index(LIST[40]); x.index(LIST[40], -30, -1)
x.index(LIST[40], 41); x.index(1); x + [1]; [1] + x; x + x; x + (1,); (1,) + x; x * 2; 2 * x
x == LIST[:-1]; x == LIST[:-1] + [0]; x == tuple(LIST); x < LIST; x <= LIST; x > LIST[:9]; [] >= x
x < LIST + [0]; x < 1; sum([x, x], []); [x[i] for i in range(60)]
"""
FOR_DICTS = """
x["c7"]; x["none"]; x[[]]; "c7" in x; 7 in x; x.get("c7"); x.get("none"); x.get("none", 1)
x.keys(); x.values(); x.items(); len(x.items()); list(reversed(x.items()))
list(reversed(x.keys())); list(reversed(x.values())); x.keys() == DICT.keys()
DICT.keys() == x.keys(); sorted(x.keys() & {"c1", "z"}); sorted({"c1", "z"} - x.keys())
x.items() == DICT.items(); ("c7", DICT["c7"]) in x.items(); 7 in x.items(); DICT["c7"] in x.values()
x | {"c1": 1, "z": 2}; {"c1": 1, "z": 2} | x; x | x; x | 1; {**x}; dict(x); x.fromkeys("ab")
x == {**DICT, "c1": 0}; x == dict(reversed(DICT.items())); x.setdefault("c7"); x.pop("none", 1)
x.pop("none"); "{c7}".format_map(x)
"""


@pytest.mark.parametrize(("document", "more"), [(LIST, FOR_LISTS), (DICT, FOR_DICTS)], ids="LD")
def test_reading(document, more):
    view = load_tiny(document)
    assert is_view(view)
    for expression in filter(None, (BOTH + more).replace("\n", "; ").split("; ")):
        assert outcome(expression, view) == outcome(expression, document), expression


@pytest.mark.parametrize(
    ("document", "statements"),
    [
        (LIST, "x.append(1); x.extend([1]); x.insert(0, 1); x.pop(); x.remove(1); x.clear()"),
        (LIST, "x.sort(key=id); x.reverse(); del x[0]; x[:1] = []; x += [1]; x *= 2"),
        (DICT, "x['z'] = 1; del x['c1']; x.pop('c1'); x.popitem(); x.clear(); x.setdefault('z')"),
        (DICT, "x.update(c1=1, z=1); x |= {'z': 1}"),
    ],
)
def test_reshaping_a_view_fails_with_the_fix(document, statements):
    view, kind = load_tiny(document), type(document).__name__
    for statement in statements.split("; "):
        with pytest.raises(TypeError, match=rf"take {kind}\(view\) first.*streamparse.rewrite"):
            exec(statement, {"x": view})
    assert view == document


@pytest.mark.parametrize("document", [LIST, DICT], ids="LD")
def test_a_view_is_never_written_as_something_else(document):
    view = load_tiny(document)
    assert repr(view) == f"<{type(document).__name__} view from streamparse.load>"
    for write in str, format, json.dumps, partial(json.dumps, default=str), orjson.dumps:
        with pytest.raises(TypeError, match=r"write it with json\.dump or streamparse\.dump"):
            write(view)


def test_adding_a_view_to_a_list_in_place_keeps_that_list():
    first = second = [0]
    second += load_tiny(LIST)
    assert first is second
    assert first == [0, *LIST]
    assert operator.add([0], load_tiny(LIST)) == first


@pytest.mark.parametrize("chunk_size", [1, 40, 150, 10_000])
def test_a_repeated_name_has_its_first_place_and_its_last_value(chunk_size):
    large, long = json.dumps(LIST[:9]), json.dumps("é" * 300)
    filler = [f'"n{number}" : [{number}]' for number in range(40)]
    members = [
        *['"a": 1', '"a": 2', '"b": 1', f'"c": {large}', *filler, r'"\u0061": 3', f'"b": {large}'],
        *[f'"d": {long}', '"c": NaN', '"n7": 7', *filler[20:], '"e": 1', f'"e": {long}', '"d": 0'],
    ]
    text = ("{" + " , ".join(members) + "}").encode()
    view, expected = load_tiny(text, chunk_size=chunk_size), json.loads(text)
    assert is_view(view)
    assert repr({name: plain(view[name]) for name in sorted(view)}) == repr(
        dict(sorted(expected.items()))
    )
    assert (len(view), repr(plain(view))) == (len(expected), repr(expected))


def test_names_with_the_same_hash_are_told_apart(monkeypatch):
    monkeypatch.setattr("streamparse._api.load.names.hash", len, raising=False)
    view = load_tiny(DICT)
    assert [view[name] for name in sorted(DICT)] == [DICT[name] for name in sorted(DICT)]
    assert "c99" not in view


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32-be"])
@pytest.mark.parametrize("parse_float", [None, Decimal])
@pytest.mark.parametrize("chunk_size", [3, 150])
def test_all_that_json_takes(encoding, parse_float, chunk_size):
    odd = ["NaN", "-Infinity", "1e999", "1.10", r'"\ud83d"', '"\ud83d森"', "9" * 250, '",]"', "{}"]
    array = "[\r\n" + " ,\r\n".join(odd * 9) + " ]"
    names = ",".join(f'"\ud83d\\ud83d,{number}":{value}' for number, value in enumerate(odd * 9))
    text = f' {{"array": {array}, "object": {{{names}}}, "empty": [{" " * 300}]}}\n'
    data = text.encode(encoding, "surrogatepass")
    ours = load_tiny(data, parse_float=parse_float, chunk_size=chunk_size)
    theirs = json.loads(data, parse_float=parse_float)
    assert is_view(ours["array"]) and is_view(ours["object"])
    for section, keys in ("array", range(81)), ("object", list(theirs["object"])):
        for key in [*keys[::2], *keys[1::2]]:
            assert repr(ours[section][key]) == repr(theirs[section][key])
    assert repr(plain(ours)) == repr(theirs)


@pytest.mark.parametrize("text", ["7", '"a"', "null", "[]", "{}", json.dumps("é" * 400)])
def test_any_root(text):
    assert repr(load_tiny(f" {text} ".encode())) == repr(json.loads(text))


def test_a_container_with_little_besides_large_ones_is_real_within_a_budget():
    plans = [{"name": "n" * 30, "rates": LIST} for _ in range(9)]
    root = load_tiny({"title": "t" * 100, "plans": plans}, sizes=TINY._replace(plain_budget=120))
    assert (type(root), type(root["plans"])) == (dict, list)
    assert list(map(is_view, root["plans"])) == [False] * 3 + [True] * 6
    assert root["plans"] == plans
