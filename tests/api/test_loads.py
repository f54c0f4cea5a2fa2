import io
import json
from decimal import Decimal

import msgspec
import pytest

import streamparse as sp


class Reading(msgspec.Struct):
    level: float


DOCUMENTS = [
    '{"a": [1, 2.5, null, true], "é": "森", "a": -0.0}',
    "null",
    " 12 ",
    "[NaN, -Infinity, 1e999]",
    "[-73000000000000000021]",
    r'"\ud83d"',
    '"\ud83d"',
]


@pytest.mark.parametrize("text", DOCUMENTS, ids=ascii)
@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig", "utf-16", "utf-32-be"])
@pytest.mark.parametrize("parse_float", [None, Decimal])
def test_answers_are_those_of_json_loads(text, encoding, parse_float):
    data = text.encode(encoding, "surrogatepass") if encoding else text
    expected = json.loads(data, parse_float=parse_float)
    assert repr(sp.loads(data, parse_float=parse_float)) == repr(expected)


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, sp.Raw, bytes.decode])
def test_any_bytes_or_text_can_be_given_a_type(kind):
    assert sp.loads(kind(b'{"level": 2, "other": "\xc3\xa9"}'), type=Reading) == Reading(2)
    assert sp.loads(kind(b'{"level": 2, "other": NaN}'), Reading) == Reading(2)
    assert bytes(sp.loads(kind(b" [1.10] "), sp.Raw)) == b"[1.10]"
    assert bytes(sp.loads(kind(b" [NaN] "), sp.Raw)) == b"[NaN]"


def test_a_raw_does_not_change_with_the_buffer_that_it_came_from():
    buffer = bytearray(b"[[1]]")
    (raw,) = sp.loads(buffer, list[sp.Raw])
    buffer[2:3] = b"22"
    assert bytes(raw) == b"[1]"


@pytest.mark.parametrize("wanted", [object, Reading, sp.Raw])
@pytest.mark.parametrize(
    ("data", "kind", "offset"),
    [
        (b"", sp.TruncatedError, 0),
        (b'{"level": 1', sp.TruncatedError, 11),
        (b'{"level": 1} 2', sp.ParseError, 13),
        (b'{"level": 1, "other": "\xff"}', sp.ParseError, 23),
        (b"\x1f\x8b\x08\x08", sp.ParseError, 0),
    ],
)
def test_faults_are_ours_and_placed(wanted, data, kind, offset):
    with pytest.raises(kind) as caught:
        sp.loads(data, wanted)
    assert caught.value.offset == offset


@pytest.mark.parametrize("kind", [str, str.encode])
def test_a_fault_has_the_line_and_column_that_json_gives(kind):
    with pytest.raises(json.JSONDecodeError) as caught:
        sp.loads(kind('[\n "é" 2]'))
    assert (caught.value.lineno, caught.value.colno) == (2, 6)


def test_a_misfit_names_its_field():
    with pytest.raises(sp.ValidationError, match="Expected `float`, got `str` for its field level"):
        sp.loads('{"level": "high"}', Reading)


def test_endless_nesting_is_a_limit():
    with pytest.raises(sp.LimitError):
        sp.loads("[" * 50_000)


@pytest.mark.parametrize(
    ("given", "message"),
    [(3, "not int$"), (None, "not NoneType$"), (io.BytesIO(), "for a file or a path, use load")],
)
def test_what_is_no_text_is_refused(given, message):
    with pytest.raises(TypeError, match=message):
        sp.loads(given)
