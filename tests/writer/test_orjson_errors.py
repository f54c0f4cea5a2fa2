import orjson
import pytest

from streamparse._writer.orjson_errors import is_about_a_name, is_too_deep

CYCLE = []
CYCLE.append(CYCLE)


class Monkey:
    """Its name holds the word "key"."""


@pytest.mark.parametrize(
    ("value", "default", "expected"),
    [
        ({1: 2}, None, (True, False)),
        (CYCLE, None, (False, True)),
        (Monkey(), lambda value: value, (False, True)),
        (Monkey(), None, (False, False)),
        (2**64, None, (False, False)),
        ("\ud800", None, (False, False)),
    ],
    ids=["name", "cycle", "endless default", "unknown type", "big integer", "surrogate"],
)
def test_the_wording_that_we_read(value, default, expected):
    with pytest.raises(orjson.JSONEncodeError) as caught:
        orjson.dumps(value, default)
    assert (is_about_a_name(caught.value), is_too_deep(caught.value)) == expected
