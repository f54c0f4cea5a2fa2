"""A msgspec that words these otherwise would make the reader refuse valid JSON."""

import msgspec
import pytest

from streamparse._reader.scan import messages


def error_of(data, wanted=msgspec.Raw):
    with pytest.raises(msgspec.DecodeError) as caught:
        msgspec.json.decode(data, type=wanted)
    return caught.value


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"[1] ,2", (5, True)),
        (b'"a"}', (4, True)),
        (b"[1,x]", (3, False)),
        (b"[1,NaN]", (3, False)),
        (b'{"a" 1}', (5, False)),
        (b"[1,", (None, False)),
        (b'["a', (None, False)),
    ],
)
def test_where_decoding_stopped(data, expected):
    assert messages.where_decoding_stopped(error_of(data)) == expected


def test_a_number_out_of_range():
    assert messages.is_out_of_range(error_of(b"1e999", float))
    assert messages.is_out_of_range(error_of(b"7" * 5000, int))
    assert not messages.is_out_of_range(error_of(b'"1"', float))


def test_a_misfit_and_its_field():
    class Pod(msgspec.Struct):
        ports: list[int]

    assert messages.split_misfit(error_of(b"1", str)) == ("Expected `str`, got `int`", "")
    assert messages.split_misfit(error_of(b'{"ports":[1,"x"]}', Pod)) == (
        "Expected `int`, got `str`",
        "ports[1]",
    )
