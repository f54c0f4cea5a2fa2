import pytest

import streamparse as sp
from tests.reader.support import until_fault

EACH = {"each": "$[*]"}


def values(matches):
    return [match.value for match in matches]


def test_a_match_comes_with_the_chunk_that_completes_it():
    parser = sp.Parser(EACH)
    chunks = [b'[{"a"', b":1}", b", 2", b"3", b',"\xc3', b'\xa9"', b",tru", b"e", b"]"]
    found = [values(parser.feed(chunk)) for chunk in chunks]
    assert found == [[], [{"a": 1}], [], [], [23], ["é"], [], [True], []]
    assert not parser.done
    assert values(parser.close()) == []
    assert parser.done


@pytest.mark.parametrize("size", [10, 20_000, 3_000_000])
def test_an_item_of_any_size_comes_with_its_last_byte(size):
    parser = sp.Parser(EACH)
    start = b'[["' + b"x" * size + b'"'
    for at in range(0, len(start), 4096):
        assert values(parser.feed(start[at : at + 4096])) == []
    assert values(parser.feed(b"]")) == [["x" * size]]


def test_a_number_at_the_end_comes_with_close():
    parser = sp.Parser({"each": "$"}, multiple=True)
    assert values(parser.feed(b"1\n2")) == [1]
    assert values(parser.close()) == [2]


def test_matches_that_were_not_taken_come_from_the_next_call():
    parser = sp.Parser(EACH)
    assert next(parser.feed(b"[" + b"1," * 500)).value == 1
    parser.feed(b"2,")
    parser.feed(b"3]")
    assert values(parser.close()) == [1] * 499 + [2, 3]


def test_chunks_can_be_text_or_a_buffer_that_is_used_again():
    parser = sp.Parser(EACH)
    buffer = bytearray(b"[1,")
    parser.feed(buffer)
    buffer[:] = b"22,"
    parser.feed(memoryview(buffer))
    parser.feed(b"")
    assert values(parser.feed('"é\ud83d"]')) == [1, 22, "é\ud83d"]


def test_a_fault_comes_after_the_matches_and_then_from_every_call():
    parser = sp.Parser(EACH)
    message = "expected a value, but found '}' at byte 3, in $[1]"
    found, fault = until_fault(parser.feed(b"[1,}"), sp.ParseError)
    assert (values(found), fault) == ([1], message)
    assert until_fault(parser.feed(b"2]"), sp.ParseError) == ([], message)
    with pytest.raises(sp.ParseError):
        parser.close()
    assert not parser.done


def test_close_raises_for_cut_input_even_if_it_is_not_iterated():
    parser = sp.Parser(EACH)
    assert values(parser.feed(b"[1,")) == [1]
    with pytest.raises(sp.TruncatedError):
        parser.close()
    with pytest.raises(ValueError, match=r"^the parser is closed$"):
        parser.feed(b"2]")


def test_with_stop_early_it_says_when_to_stop_feeding():
    parser = sp.Parser({"a": "$.a[*]"}, stop_early=True)
    assert (values(parser.feed(b'{"a":[1,')), parser.done) == ([1], False)
    assert (values(parser.feed(b'2],"b":')), parser.done) == ([2], True)
    assert values(parser.close()) == []


def test_no_match_begins_before_what_was_settled():
    data = b'{"a": [' + b'{"b": "cdef"}, ' * 40 + b"0]}"
    parser, settled = sp.Parser({"a": ("$.a[*]", sp.Raw)}), 0
    for at in range(0, len(data), 37):
        assert all(match.offset >= settled for match in parser.feed(data[at : at + 37]))
        settled = parser.settled
    assert settled == len(data)
