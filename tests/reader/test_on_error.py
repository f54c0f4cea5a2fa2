import pytest

import streamparse as sp
from tests.reader.support import message_of, until_fault


def read(source, path="$", **options):
    """The values, with what `on_error` is told in its turn between them."""
    events = []

    def report(error):
        events.append((type(error), message_of(error), error.data))

    for value in sp.items(source, path, on_error=report, **options):
        events.append(value)
    return events


def test_an_item_that_does_not_fit_is_reported_in_its_turn(feed):
    message = "Expected `int`, got `array`: the item does not fit at byte 4, in $[1]"
    events = read(feed(b"[1, [ 2 ], 3]"), "$[*]", type=int)
    assert events == [1, (sp.ValidationError, message, b"[ 2 ]"), 3]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"oops", "expected a value, but found 'oops' at byte 4, in $[1]"),
        (b'{"a":', "expected a value, but the line ends at byte 9, in $[1].a"),
        (b'{"a":"b', "expected a closing quote, but the line ends at byte 11, in $[1].a"),
        (b'"caf\xe9"', "0xe9 is not valid UTF-8 at byte 8, in $[1]"),
        (b"2020-01-02 up", "expected the end of the line, but found '-' at byte 8, in $[1]"),
        (b"404 [x]", "expected the end of the line, but found '[' at byte 8, in $[1]"),
        (b"{} ok", "expected the end of the line, but found 'ok' at byte 7, in $[1]"),
    ],
)
def test_a_bad_line_costs_only_that_line(feed, newline, line, message):
    data = newline.join([b"[0]\n" + line, b"[2]", b"[3]"])
    assert read(feed(data), multiple=True) == [[0], (sp.ParseError, message, line), [2], [3]]


@pytest.mark.parametrize("line", [b'["a', b'["a\xc3'])
def test_a_cut_last_line_is_reported_as_truncated(feed, line):
    message = f"expected a closing quote, but the input ends at byte {2 + len(line)}, in $[1][0]"
    assert read(feed(b"1\n" + line), multiple=True) == [1, (sp.TruncatedError, message, line)]


def test_a_bad_indented_document_is_one_report(feed):
    bad = b'{\n  "a": x,\n  "b": 1\n}'
    message = "expected a value, but found 'x' at byte 9, in $[0].a"
    assert read(feed(bad + b"\n{}"), multiple=True) == [(sp.ParseError, message, bad), {}]


def test_no_line_is_lost_after_an_invalid_character_of_utf32(feed):
    data = '1\n"'.encode("utf-32-le") + b"\0\0\0\x7f" + '"\n2\n'.encode("utf-32-le")
    message = "the bytes here are not a character that JSON can have at byte 12, in $[1]"
    assert read(feed(data), multiple=True) == [1, (sp.ParseError, message, b'"\x1a"'), 2]


def test_lines_that_are_all_cut_before_a_value_are_not_deep_nesting():
    events = read(b'{"a":\n' * 1500 + b"x\n7", multiple=True)
    assert [data for _, _, data in events[:-1]] == [b'{"a":'] * 1500 + [b"x"]
    assert events[-1] == 7


def test_a_line_that_is_too_deep_still_raises():
    results = sp.items(b"1\n" + b"[" * 50_000, "$", multiple=True, on_error=pytest.fail)
    assert until_fault(results, sp.LimitError)[0] == [1]


def test_a_bad_line_is_held_only_up_to_max_item_size():
    source = [b"1\n", *[b"x" * 40] * 9]
    results = sp.items(source, "$", multiple=True, on_error=pytest.fail, max_item_size=100)
    assert until_fault(results, sp.LimitError) == (
        [1],
        "a line is longer than max_item_size (100 bytes), and on_error must hold it "
        "at byte 2, in $[1]",
    )


def test_malformed_json_in_a_single_document_still_raises(feed):
    results = sp.items(feed(b"[1,\nx,\n2]"), "$[*]", on_error=pytest.fail)
    assert until_fault(results, sp.ParseError)[0] == [1]


def test_the_callback_can_give_up():
    def give_up(error):
        raise RuntimeError(error.data.decode())

    results = sp.items(b"1\nx\n2\n", "$", multiple=True, on_error=give_up)
    assert until_fault(results, RuntimeError) == ([1], "x")


def test_the_start_of_a_bad_line_is_no_value_even_among_lines_of_several_documents(feed):
    message = "expected the end of the line, but found 'monkeys' at byte 10, in $[4]"
    events = read(feed(b"1 2\n3 4\n5 monkeys"), multiple=True)
    assert events == [1, 2, 3, 4, (sp.ParseError, message, b"5 monkeys")]


@pytest.mark.parametrize("bad", [b'{\n "a": 9\n} oops', b'"x" "y" oops', b"7 8 oops"])
def test_text_after_a_document_spoils_it_however_the_input_is_split(feed, bad):
    good = bad.removesuffix(b" oops") + b"\n"
    values = list(sp.items(good * 3, "$", multiple=True))
    *before, (kind, _, data), after = read(feed(good * 3 + bad + b"\n[]"), multiple=True)
    assert (before, kind, data, after) == (values, sp.ParseError, bad, [])
