"""Values are those of `json.load`, and so is the verdict on bad input."""

import json
import pickle
from decimal import Decimal

import pytest

import streamparse as sp
from tests.reader.support import pieces, until_fault


@pytest.mark.parametrize(
    "data",
    [
        b"[3,9223372036854775808,-9223372036854775809]",
        b"[-512000000000000000000000000001]",
        b"[2.5,NaN,Infinity,-Infinity,1e999,-0.0,-0]",
        rb'["\ud83d\udc19","half \udc19","\ud83d","\ud83dx"]',
        '["川","🐙",{"ключ":"é"}]'.encode(),
        b'["\xed\xa0\xbd"]',
        b'[1,\r\n\t"],[" ,\r\n{"a":"\\\\"}]\r\n',
    ],
)
def test_values_are_those_of_json_load(feed, data):
    assert repr(list(sp.items(feed(data), "$[*]"))) == repr(json.loads(data))


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
)
def test_an_offset_counts_the_bytes_of_the_source(feed, encoding):
    start, rest = '["é🐙\ud83d", ', '?, "🐙\ud83d"]'
    offset = len(start.encode(encoding, "surrogatepass"))
    data = (start + rest).encode(encoding, "surrogatepass")
    assert until_fault(sp.items(feed(data), "$[*]"), sp.ParseError) == (
        ["é🐙\ud83d"],
        f"expected a value, but found '?' at byte {offset}, in $[1]",
    )


@pytest.mark.parametrize("size", [None, 1000, 1021, 70_000])
@pytest.mark.parametrize("record", [b'{"%b":1}', b'{"a":"\\n%b"}', b'{"a":"%b","a":2}'])
@pytest.mark.parametrize("multiple", [False, True])
def test_a_stray_byte_deep_in_text_that_is_not_ascii(size, record, multiple):
    good, gap = record % "森🐙é".encode(), b"\n" if multiple else b","
    start = b"[" * (not multiple) + (good + gap) * 15_000
    data = start + record % b"\xe6\xa3" + (gap + good) * 900 + b"]" * (not multiple)
    source = pieces(data, size) if size else data
    results = sp.items(source, "$" if multiple else "$[*]", multiple=multiple)
    found, message = until_fault(results, sp.ParseError)
    assert found == [json.loads(good)] * 15_000
    assert message.startswith(f"0xe6 is not valid UTF-8 at byte {len(start) + record.index(b'%')},")


def test_parse_float_gives_exact_decimals(feed):
    data = b'[0.10, 7, {"a": 1e-400, "b": NaN}]'
    found = list(sp.items(feed(data), "$[*]", parse_float=Decimal))
    assert repr(found) == repr(json.loads(data, parse_float=Decimal))


@pytest.mark.parametrize(
    ("data", "before", "message"),
    [
        (b'{"r":[1,2,]}', [1, 2], "expected a value, but found ']' at byte 10, in $.r[2]"),
        (b'{"r":[1,,2]}', [1], "expected a value, but found ',' at byte 8, in $.r[1]"),
        (b'{"r":[1 2]}', [1], "expected ',' or ']', but found '2' at byte 8, in $.r"),
        (b'{"r":[01]}', [], "expected a value, but found '01' at byte 6, in $.r[0]"),
        (b'{"r":[1,"\xff"]}', [1], "0xff is not valid UTF-8 at byte 9, in $.r[1]"),
        (b'{"r":["\\x"]}', [], "expected a valid escape, but found '\\\\' at byte 7, in $.r[0]"),
        (b'{"r":["a\n"]}', [], "expected a closing quote, but found '\\n' at byte 8, in $.r[0]"),
        (b"{'r':[1]}", [], 'expected a name in double quotes, but found "\'" at byte 1, in $'),
        (b'{"r":[8,9]} !', [8, 9], "expected the end of the input, but found '!' at byte 12, in $"),
        # Parts that no path selects are checked as well.
        (
            b'{"r":[1],"s":[{"t":nul}]}',
            [1],
            "expected a value, but found 'nul' at byte 19, in $.s[0].t",
        ),
        (b'{"r":[1]}\xc3', [1], "0xc3 is not valid UTF-8 at byte 9, in $"),
        (b'{"s":"\xc3(","r":[1]}', [], "0xc3 is not valid UTF-8 at byte 6, in $.s"),
        (
            b'{"r":[1]}\n{"r":[2]}',
            [1],
            "expected the end of the input, but found '{' "
            "(for JSON Lines or several documents, pass multiple=True) at byte 10, in $",
        ),
    ],
)
def test_malformed_input_raises_after_the_items_before_it(feed, data, before, message):
    assert until_fault(sp.items(feed(data), "$.r[*]"), sp.ParseError) == (before, message)


@pytest.mark.parametrize(
    ("data", "before", "message"),
    [
        (b"", [], "expected a value, but the input ends at byte 0, in $"),
        (b"\t\n ", [], "expected a value, but the input ends at byte 3, in $"),
        (b"[1,23", [1], "expected a value, but the input ends at byte 5, in $[1]"),
        (b"[1,{}", [1, {}], "expected ',' or ']', but the input ends at byte 5, in $"),
        (b'[1,"a', [1], "expected a closing quote, but the input ends at byte 5, in $[1]"),
        (b'[1,"\xc3', [1], "expected a closing quote, but the input ends at byte 5, in $[1]"),
    ],
)
def test_cut_input_never_looks_complete(feed, data, before, message):
    assert until_fault(sp.items(feed(data), "$[*]"), sp.TruncatedError) == (before, message)


def test_a_vast_integer_is_a_fault_only_where_it_is_selected():
    data = b'{"a": 1, "b": %b}' % (b"7" * 5000)
    assert list(sp.items(data, "$.a")) == [1]
    assert until_fault(sp.items(data, "$.*"), sp.ParseError) == (
        [1],
        "an integer has more digits than Python converts at byte 14, in $.b",
    )


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b'{"a":1}\n{"a":2}\n', [{"a": 1}, {"a": 2}]),
        (b"1\r\n\r\n23", [1, 23]),
        (b'{}[]"a"4 null', [{}, [], "a", 4, None]),
        (b"[\n 1\n]\n[\n 2\n]", [[1], [2]]),
        (b"\xef\xbb\xbf1\n\xef\xbb\xbf2\n", [1, 2]),
        (b" \n", []),
    ],
)
def test_multiple_documents(feed, data, expected):
    assert list(sp.items(feed(data), "$", multiple=True)) == expected


def test_a_cut_last_document_is_an_error(feed):
    results = sp.items(feed(b'{"a":1}\n{"a":2'), "$", multiple=True)
    assert until_fault(results, sp.TruncatedError) == (
        [{"a": 1}],
        "expected a value, but the input ends at byte 14, in $[1].a",
    )


@pytest.mark.parametrize(
    ("data", "path", "expected"),
    [
        (b'{"a":1,"a":2}', "$.*", [1, 2]),
        (b'{"a":[1],"a":[2]}', "$.a[*]", [1, 2]),
        (b'{"a":1,"a":2}', "$", [{"a": 2}]),
        (b'[{"a":1,"a":2}]', "$[*].a", [2]),
        (b'[0,{"a":1,"a":2}]', "$..a", [2]),
    ],
)
def test_a_repeated_name_counts_each_time_only_in_an_entered_object(feed, data, path, expected):
    assert list(sp.items(feed(data), path)) == expected


@pytest.mark.parametrize(("size", "expected"), [(1 << 20, [2]), ((1 << 20) + 1, [1, 2])])
def test_a_member_is_entered_if_it_is_over_one_mebibyte(size, expected):
    member = b'{"a":1,"a":2'.ljust(size - 1) + b"}"
    assert list(sp.items(b"[%b]" % member, "$[*].a")) == expected


def test_a_parse_error_is_a_json_decode_error_with_a_place():
    with pytest.raises(json.JSONDecodeError) as caught:
        list(sp.items(b'{"a b": [0, x]}', "$.*"))
    error = caught.value
    assert (error.offset, error.pos, error.path) == (12, 12, ("a b", 1))
    assert str(error) == (
        """expected a value, but found 'x' at byte 12 (line 1, column 13), in $["a b"][1]"""
    )


@pytest.mark.parametrize(
    ("kind", "data", "path", "options"),
    [
        (sp.ParseError, b"[x]", "$[*]", {}),
        (sp.TruncatedError, b"[1", "$[*]", {}),
        (sp.ValidationError, b"[1]", "$[*]", {"type": str}),
        (sp.LimitError, b"[[1, 2, 3]]", "$[*]", {"max_item_size": 4}),
        (sp.PathNotFound, b"{}", "$.a", {}),
        (sp.PathError, b"{}", "a", {}),
    ],
)
def test_errors_can_cross_to_another_process(kind, data, path, options):
    with pytest.raises(sp.Error) as caught:
        list(sp.items(data, path, **options))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), vars(copy)) == (kind, str(caught.value), vars(caught.value))
