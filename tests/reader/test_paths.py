import json
import warnings

import pytest

import streamparse as sp
from tests.reader.support import until_fault

SHOP = b'{"pets": [{"n": "ada", "age": 3, "toys": [1, 2]}, {"n": "bo", "age": 9}, {"n": "cy"}]}'
BEGINS = "a path begins with $, as in $.items[*]"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("$.pets[1].n", ["bo"]),
        ("$.pets[*].age", [3, 9]),
        ("$.pets[::2].n", ["ada", "cy"]),
        ("$.pets[2,0,0].n", ["ada", "ada", "cy"]),
        ("$.pets[*].toys[-1]", [2]),
        ("$.pets[?1 == 1].n", ["ada", "bo", "cy"]),
        ("$.pets[?1 == 2].n", []),
        ("$..n", ["ada", "bo", "cy"]),
        ("$.pets[?@.age > 3 || !@.age].n", ["bo", "cy"]),
        ("$.pets[?match(@.n, 'a.*') && count(@.toys[*]) == 2].n", ["ada"]),
        ("$.pets[?length(@.n) == 2 && search(@.n, 'y')].n", ["cy"]),
    ],
)
def test_matches_come_in_document_order(feed, path, expected):
    assert list(sp.items(feed(SHOP), path)) == expected


def test_names_that_other_path_languages_confuse(feed):
    data = b'{"a.b": [1], "a": {"b": [2]}, "c": [{"item": 3}, [4]]}'
    assert list(sp.items(feed(data), "$['a.b'][*]")) == [1]
    assert list(sp.items(feed(data), "$.c[*].item")) == [3]


def test_a_name_that_is_not_ascii_is_found_in_every_record():
    lines = '{"größe": [1]}\n'.encode() * 50
    assert list(sp.items(lines, "$.größe[0]", multiple=True)) == [1] * 50


@pytest.mark.parametrize("test", ["@ == 9007199254740993", "9007199254740993 == @"])
def test_a_filter_tells_neighbouring_64_bit_ids_apart(test):
    assert list(sp.items(b"[9007199254740992, 9007199254740993]", f"$[?{test}]")) == [2**53 + 1]


def test_a_filter_does_not_take_true_for_one():
    data = b'[{"a": [1], "b": [true]}, {"a": [1], "b": [1.0]}, {"a": {"c": 0}, "b": {"c": false}}]'
    assert list(sp.items(data, "$[?@.a == @.b].b")) == [[1.0]]


def test_a_broken_pattern_from_the_document_matches_nothing():
    assert list(sp.items(rb'["[A", "\ud83d", "a"]', "$[?search(@, @)]")) == ["\ud83d", "a"]


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("", "write $"),
        ("item", "write $[*]"),
        ("rows.item.name", "write $.rows[*].name"),
        (".", "write $"),
        (".item[]", "write $.item[*]"),
        (".rows[] | .name", "write $.rows[*].name"),
        ('.["a.b"][0]', 'write $["a.b"][0]'),
        ("$.content-type", 'write $["content-type"]'),
        (".rows[] | select(.ok)", BEGINS),
        (".rows | length", BEGINS),
        ("/rows/0", BEGINS),
        ("$.a[", "unbalanced brackets, line 1, column 4"),
        ("$[?@ == 1e400]", "a number in it is too large"),
    ],
)
def test_what_is_not_jsonpath_is_refused_with_advice(path, advice):
    with pytest.raises(sp.PathError) as caught:
        sp.items(b"", path)
    assert str(caught.value) == f"{path!r} is not JSONPath: {advice}"


@pytest.mark.parametrize("path", ["$[-1]", "$.a[-2:]", "$.a[::-1]"])
def test_the_end_of_a_streamed_array_is_refused_before_reading(path):
    with pytest.raises(sp.PathError) as caught:
        sp.items(b"", path)
    assert str(caught.value) == (
        f"{path} counts from the end of an array that is streamed, so one pass cannot answer it; "
        "select with [*] and keep the last items in a collections.deque"
    )


def test_the_root_in_a_filter_is_refused_before_reading():
    with pytest.raises(sp.PathError) as caught:
        sp.items(b"", "$.a[?@ == $.b]")
    assert str(caught.value) == (
        "$['b'] in a filter needs the whole document, so one pass cannot answer it; "
        "read that value with first(), and put it in the filter"
    )


@pytest.mark.parametrize(
    ("data", "path", "instead"),
    [
        (
            b'{"itms":[1],"n":1}',
            "$.items[*]",
            "$ has no 'items'; it has 'itms', 'n'; did you mean 'itms'?",
        ),
        (b'{"a":{"b":1}}', "$.a.c", "$.a has no 'c'; it has 'b'"),
        (b"{}", "$.a", "$ is an empty object"),
        (b"[1]", "$.a[*]", "$ is an array, not an object"),
        (b"[1]", "$[3]", "$ has 1 element"),
        (b'{"a":{}}', "$.a[1:]", "$.a is an object, not an array"),
        (b'{"a":3}', "$.a[*]", "$.a is a number, not an array or an object"),
        (b'{"a":"[]"}', "$.a[*]", "$.a is a string, not an array or an object"),
        (b'{"a":null}', "$.a.b[*]", "$.a is null, not an object"),
    ],
)
def test_a_mistyped_path_says_what_is_there_instead(feed, data, path, instead):
    message = f"{path} leads nowhere: {instead}"
    assert until_fault(sp.items(feed(data), path), sp.PathNotFound) == ([], message)
    assert list(sp.items(feed(data), path, missing_ok=True)) == []


def test_the_message_shows_only_the_first_of_many_names():
    data = json.dumps({str(n): n for n in range(5000)}).encode()
    shown = ", ".join(f"'{n}'" for n in range(12))
    _, message = until_fault(sp.items(data, "$.rows"), sp.PathNotFound)
    assert message == f"$.rows leads nowhere: $ has no 'rows'; it has {shown} and more"


@pytest.mark.parametrize("data", [b'{"a":[]}', b'{"a":null}', b'{"a":[{},{"b":null}]}'])
def test_an_empty_result_is_no_mistake(feed, data):
    with warnings.catch_warnings(action="error"):
        assert list(sp.items(feed(data), "$.a[*].b[*]")) == []


@pytest.mark.parametrize(
    ("path", "multiple"), [("$.pets[*].name", False), ("$..name", False), ("$.name", True)]
)
def test_a_later_name_that_no_member_has_is_a_warning_at_the_caller(feed, path, multiple):
    with pytest.warns(sp.PathWarning) as caught:
        assert list(sp.items(feed(SHOP), path, multiple=multiple)) == []
    assert [(str(each.message), each.filename) for each in caught] == [
        (f"{path} matched nothing: no member has 'name'", __file__)
    ]
    with warnings.catch_warnings(action="error"):
        assert list(sp.items(feed(SHOP), path, multiple=multiple, missing_ok=True)) == []


def test_missing_ok_can_name_the_optional_paths(feed):
    paths = {"a": "$.a", "b": "$.b", "c": "$.c"}
    assert until_fault(sp.select(feed(b'{"a":1}'), paths, missing_ok={"b"}), sp.PathNotFound) == (
        [sp.Match("a", ("a",), 1)],
        "$.c leads nowhere: $ has no 'c'; it has 'a'",
    )
    with pytest.raises(TypeError, match="missing_ok is True or a set of the paths' names"):
        sp.select(b"{}", paths, missing_ok={"d"})


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (rb'{"a":{"id":1},"a":{"id":2},"id":3,"\u0069d":4}', [2, 4]),
        (rb'{"my\"id":1,"b":"\"id\":2","id" : [{"id":3}]}', [[{"id": 3}], 3]),
        (b'{"id":-Infinity,"b":[{"id":18446744073709551616}]}', [float("-inf"), 2**64]),
        (b'{"id":1e400,"b":{"id":0.1}}', [float("inf"), 0.1]),
    ],
)
def test_descendants_in_many_records_are_those_of_the_decoded_value(record, expected):
    data = b"[%b]" % b",".join([record] * 2000)
    assert list(sp.items(data, "$..id")) == expected * 2000
