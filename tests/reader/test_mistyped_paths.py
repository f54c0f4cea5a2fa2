"""A path that cannot mean what was meant is never answered with silence."""

import io
import json
import warnings
from dataclasses import dataclass

import pytest

import streamparse as sp

USERS = b'[{"ssn": 1, "password": 2, "role": "admin", "tags": {"a": 1}}, {"role": "guest"}]'


def warnings_of(read):
    with warnings.catch_warnings(record=True, action="always") as caught:
        list(read)
    assert all(each.category is sp.PathWarning for each in caught)
    return [str(each.message) for each in caught]


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("$[?@.prise > 0]", ["prise"]),
        ("$[?@.rol != 'admin']", ["rol"]),
        ("$[?@.role || @.rol]", ["rol"]),
        ("$[?@.tags.b == 1 && !@.age]", ["b", "age"]),
        ("$[?count(@..b) > 0]", ["b"]),
        ("$[?match(@.rol, 'a.*')].ssn", ["rol"]),
        ("$[?@[?@.b]]", ["b"]),
        ("$..[?@.rol]", ["rol"]),
        ("$[*]['ssn','pasword']", ["pasword"]),
        ("$[*]['sn','pasword']", ["sn", "pasword"]),
        ("$[0]['ssn','pasword']", ["pasword"]),
        ("$..['a','b']", ["b"]),
    ],
)
def test_each_name_that_no_member_had_is_a_warning(feed, path, names):
    expected = [f"{path}: no member has '{name}'" for name in names]
    assert warnings_of(sp.items(feed(USERS), path)) == expected
    assert warnings_of(sp.items(feed(USERS), path, missing_ok=True)) == []
    with pytest.raises(sp.PathNotFound) as caught:
        list(sp.items(feed(USERS), path, strict_paths=True))
    assert str(caught.value) == "; ".join(expected)


@pytest.mark.parametrize(
    ("read", "data", "path", "complaint"),
    [
        (sp.items, b'{"a":[{"b":1}]}', "$.a[*][0]", "an array, but only ever met an object"),
        (
            sp.kvitems,
            b'{"a":[[1],null]}',
            "$.a[*]",
            "an object, but only ever met an array or null",
        ),
        (
            sp.items,
            b'[{"a":"x"}]',
            "$[*].a[*]",
            "an array or an object, but only ever met a string",
        ),
    ],
)
def test_a_step_that_only_met_the_wrong_kind_is_a_warning(feed, read, data, path, complaint):
    expected = f"{path} matched nothing: a step needs {complaint}"
    assert warnings_of(read(feed(data), path)) == [expected]


@pytest.mark.parametrize(
    "path",
    [
        "$[?@.role == 'nobody']",
        "$[?@.role == 'nobody'].ssn",
        "$[?@.role == 'guest'].password",
        "$[?@.role || @.ssn]",
        "$[*]['ssn','role']",
        "$..a",
    ],
)
def test_names_that_some_member_has_are_no_mistake(feed, path):
    assert warnings_of(sp.items(feed(USERS), path)) == []


@pytest.mark.parametrize("data", [b"[]", b'{"a":null}'])
def test_no_members_are_no_evidence(feed, data):
    path = "$[?@.price > 0].id" if data == b"[]" else "$.a[?@.price > 0].id"
    assert warnings_of(sp.items(feed(data), path)) == []


@pytest.mark.parametrize("spelling", ['"error"', r'"\u0065rror"'])
@pytest.mark.parametrize("multiple", [False, True])
def test_a_name_that_only_one_late_record_has_is_found(spelling, multiple):
    records = ['{"n": {"error": 1}}'] * 20_000
    records[-300] = f'{{"n": 1, {spelling}: 0}}'
    data = ("\n".join(records) if multiple else f"[{','.join(records)}]").encode()
    start = "$" if multiple else "$[*]"
    assert warnings_of(sp.items(data, start + "['n','error']", multiple=multiple)) == []
    assert len(warnings_of(sp.items(data, start + "['n','eror']", multiple=multiple))) == 1


@pytest.mark.parametrize("path", ["$[*].pasword", "$[?@.rol != 'admin']", "$..pasword"])
def test_a_mistyped_path_leaves_a_rewritten_file_as_it_was(tmp_path, path):
    file = tmp_path / "users.json"
    file.write_bytes(USERS)
    with pytest.raises(sp.PathNotFound, match="no member has"):
        sp.rewrite(file, file, {path: sp.DROP})
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (USERS, [file])
    sp.rewrite(file, file, {path: sp.DROP}, missing_ok={path})
    with pytest.warns(sp.PathWarning):
        sp.rewrite(USERS, io.BytesIO(), {path: sp.DROP})


@pytest.mark.parametrize(
    "data",
    [
        b"404 page not found",
        b"null and void",
        b'"Not" found',
        b"[INFO] started",
        b"[1] Killed",
        b'{"a": 1} <!-- cached -->',
        b'{"a": 1}\n{"next": 2}\n',
    ],
)
def test_a_default_is_only_for_json_that_lacks_the_value(feed, data):
    with pytest.raises(sp.ParseError):
        sp.first(feed(data), "$.next", default=None)


def test_the_first_word_of_a_text_is_not_its_value(feed):
    with pytest.raises(sp.ParseError):
        sp.first(feed(b"404 page not found"), "$")
    assert sp.first(feed(b"404 "), "$") == 404
    assert sp.first(feed(b"404 "), "$.next", default=None) is None


def test_a_field_that_is_spelt_another_way_is_a_warning():
    @dataclass
    class Spec:
        node_name: str | None = None

    for count in (1, 1, 50_000):
        data = json.dumps([{"nodeName": "a"}] * count).encode()
        (message,) = warnings_of(sp.items(data, "$[*]", type=Spec))
        assert message.startswith("Spec.node_name is never filled: the JSON has 'nodeName'")
