import copy
import gzip
import io
import json
import os
import tracemalloc
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamparse as sp
from streamparse import DROP, rewrite


def rewritten(text, changes, chunk_size=None, **options):
    data = text.encode() if isinstance(text, str) else text
    size = chunk_size or len(data)
    target = io.BytesIO()
    rewrite((data[at : at + size] for at in range(0, len(data), size)), target, changes, **options)
    return target.getvalue().decode()


def same(value):
    return value


@pytest.mark.parametrize("chunk_size", [None, 1, 7])
def test_everything_else_is_copied_as_it_stands(chunk_size):
    text = '{ "x" : 1.10e400,"\\u00e9":NaN, "a": [1,  2], "a\\"": "\\ud83d é" }\r\n'
    assert rewritten(text, {"$.a[*]": lambda n: n * 10}, chunk_size) == text.replace(
        "[1,  2]", "[10,  20]"
    )


@pytest.mark.parametrize("chunk_size", [None, 1])
@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("[1, 2, 3]", "$[0]", "[2, 3]"),
        ("[1, 2, 3]", "$[1]", "[1, 3]"),
        ("[1, 2, 3]", "$[2]", "[1, 2]"),
        ("[1, 2, 3]", "$[0,1]", "[3]"),
        ("[1, 2, 3]", "$[0,0]", "[2, 3]"),
        ("[\n  1,\n  2\n]", "$[0]", "[\n  2\n]"),
        ("[\n  1,\n  2\n]", "$[*]", "[]"),
        ('{"a": 1, "b\\\\": 2, "c\\",": 3}', "$[?@ > 1]", '{"a": 1}'),
        ('{"" : 1 , "b" : 2}', "$['']", '{"b" : 2}'),
        ('[{"key": 1, "key": 2, "b": 3}]', "$[*].key", '[{"b": 3}]'),
        ('{"s": {"s": 1}, "t": [{"s": 2}]}', "$..s", '{"t": [{}]}'),
    ],
)
def test_dropping_takes_the_name_and_one_comma(text, path, expected, chunk_size):
    assert rewritten(text, {path: DROP}, chunk_size) == expected
    assert rewritten(text, {path: lambda value: DROP}, chunk_size) == expected


VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", '",', "\\", "]}", "é", 1.5]),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(st.sampled_from(["a", "b", "", '"', "\\", ",", "é"]), inner)
    ),
    max_leaves=30,
)


def change(value):
    return DROP if len(json.dumps(value)) % 3 == 0 else {"was": [value]}


def changed(value, levels):
    """What `change` at each of these levels below `value` gives, inner values first."""
    below = {level - 1 for level in levels if level}
    if isinstance(value, list):
        value = [new for item in value if (new := changed(item, below)) is not DROP]
    elif isinstance(value, dict):
        value = {name: new for name in value if (new := changed(value[name], below)) is not DROP}
    return change(value) if 0 in levels else value


@given(
    VALUES,
    st.sets(st.integers(1, 3), min_size=1),
    st.sampled_from([None, 0, 2, "\t"]),
    st.sampled_from([None, 1, 5]),
)
def test_the_result_is_that_of_changing_the_loaded_document(value, levels, indent, chunk_size):
    changes = {"$" + "[*]" * level: change for level in levels}
    text = rewritten(json.dumps([value] * 3, indent=indent), changes, chunk_size, missing_ok=True)
    assert json.loads(text) == changed([value] * 3, levels)


@pytest.mark.parametrize("indent", [1, 2, 4, "\t"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_new_value_is_indented_like_the_old(indent, newline):
    def saved(records):
        return json.dumps({"r": records}, indent=indent).replace("\n", newline)

    records = [{"id": n, "tags": ["a"]} for n in range(3000)]
    changes = {"$.r[*]": lambda r: DROP if r["id"] % 3 == 0 else {**r, "new": {"n": iter([1])}}}
    expected = [{**r, "new": {"n": [1]}} for r in records if r["id"] % 3]
    assert rewritten(saved(records), changes) == saved(expected)


def test_two_paths_to_one_value_apply_in_the_order_given():
    changes = {"$[1]": lambda n: n + 1, "$[*]": lambda n: n * 10}
    assert rewritten("[1,2]", changes) == "[10,30]"


def test_what_was_read_is_passed_on():
    text = '[[NaN,-Infinity,123456789012345678901234567890,"\\ud83d"]]'
    assert rewritten(text, {"$[*]": same}) == text
    assert rewritten("[[1.10]]", {"$[*]": same}, parse_float=Decimal) == "[[1.10]]"


def test_json_lines():
    changes = {"$": lambda r: sp.Raw(b'{\n"n":0}') if r["n"] % 2 == 0 else DROP}
    text = "".join(f'{{"n": {n}}}\r\n' for n in range(1, 6))
    assert rewritten(text, changes, multiple=True) == '{"n":0}\r\n' * 2
    assert rewritten('{"a":1,"b":2}\n{"a":3}\n', {"$.a": DROP}, multiple=True) == '{"b":2}\n{}\n'


@pytest.mark.parametrize("chunk_size", [None, 1])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_any_encoding_comes_out_as_utf8(encoding, chunk_size):
    data = '{"é": ["森", "x"]}'.encode(encoding)
    assert rewritten(data, {"$.*[1]": str.upper}, chunk_size) == '{"é": ["森", "X"]}'


def test_a_compressed_file_is_rewritten_from_itself(tmp_path):
    path = tmp_path / "state.json.gz"
    sp.dump({"serial": 1, "rows": range(100_000)}, path)
    rewrite(path, path, {"$.serial": lambda n: n + 1})
    assert json.loads(gzip.decompress(path.read_bytes())) == {
        "serial": 2,
        "rows": [*range(100_000)],
    }


def forgetful(record):
    record["n"] = 0


@pytest.mark.parametrize(
    ("text", "changes", "error", "message"),
    [
        ('{"r":[1,2', {"$.r[*]": same}, sp.TruncatedError, "the input ends"),
        ('{"r":[1]} x', {"$.r[*]": same}, sp.ParseError, "byte 10"),
        ('{"r":[1]}', {"$.rows[*]": same}, sp.PathNotFound, "rows"),
        ('{"r":[0]}', {"$.r[*]": lambda n: 1 / n}, ZeroDivisionError, "division"),
        ('{"r":[1]}', {"$.r[*]": lambda n: [object()]}, sp.EncodeError, r"at \$.r\[0\]\[0\]$"),
        ('{"r":[{}]}', {"$.r[*]": forgetful}, sp.EncodeError, "returned None for an object"),
        ('[{"n":0},{},{},{}]', {"$[*]": forgetful}, sp.EncodeError, r"for null, at \$\[0\]"),
        ('{"r":[1]}', {"$": DROP}, sp.EncodeError, "cannot drop the whole document"),
        ('{"r":[1]}', {"$.r": 5}, TypeError, "must be sp.DROP or a function"),
        (f"[{'1' * 5000}]", {"$[*]": same}, sp.ParseError, r"in \$\[0\]"),
        (f"[1,{' ' * 300_000}2]", {"$[1]": DROP}, sp.LimitError, "name and white space exceed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_failure_leaves_the_file_as_it_was(tmp_path, text, changes, error, message):
    path = tmp_path / "data.json"
    path.write_text(text)
    with pytest.raises(error, match=message):
        rewrite(path, path, changes)
    assert path.read_text() == text
    assert os.listdir(tmp_path) == [path.name]


def test_drop_inside_a_value_is_not_written():
    with pytest.raises(sp.EncodeError, match=r"type Drop .* at \$\[0\].a$"):
        rewritten("[1]", {"$[*]": lambda n: {"a": DROP}})


def test_documents_that_touch_do_not_run_together():
    assert rewritten("[1][2]", {"$": sum}, multiple=True) == "1\n2"


@pytest.mark.parametrize("separator", [",", ", ", ",\n  "])
@pytest.mark.parametrize("kept", [range(0), range(5), range(5, 30_000), range(1, 30_000, 7)])
def test_long_runs_of_records(separator, kept):
    def array(numbers):
        return f"[{separator.join(map(str, numbers))}]"

    changes = {"$[*]": lambda n: n**5 if n in kept else DROP}
    assert rewritten(array(range(30_000)), changes) == array(n**5 for n in kept)


def test_a_value_can_be_made_null():
    assert rewritten('[{"a":NaN}]', {"$[*].a": lambda value: None}) == '[{"a":null}]'
    assert rewritten('[{"a":NaN}]', {"$[*]": lambda value: sp.Raw(b"null")}) == "[null]"


@pytest.mark.parametrize("chunk_size", [None, 1])
def test_a_filter_that_returns_nothing_for_the_records_to_keep_is_an_error(chunk_size):
    def drop_zeros(record):
        return None if record["a"] else DROP

    with pytest.raises(sp.EncodeError, match=r"returned None for an object .* at \$\[2\]"):
        rewritten('[{"a":0},{"a":0},{"a":1},{"a":2}]', {"$[*]": drop_zeros}, chunk_size)


def test_a_change_that_runs_out_of_values_does_not_drop_the_rest(tmp_path):
    path = tmp_path / "numbers.json"
    path.write_text("[1,2,3,4,5,6]")
    names = iter("abc")
    with pytest.raises((StopIteration, RuntimeError)):
        rewrite(path, path, {"$[*]": lambda _: next(names)})
    assert path.read_text() == "[1,2,3,4,5,6]"


@pytest.mark.parametrize("chunk_size", [None, 1])
@pytest.mark.parametrize("beside", ["1", "NaN", "1" * 30, '"\\ud800"'])
@pytest.mark.parametrize(
    "number", ["0.12345678901234567890123", "99999999999999.99", "1e400", "-1E-400", "0.1"]
)
def test_numbers_that_a_change_leaves_alone_keep_their_value(number, beside, chunk_size):
    def change(record):
        assert record["a"] == float(number)
        return copy.deepcopy(record)

    text = "[" + ",".join([f'{{"a":{number},"b":{beside}}}'] * 5) + "]"
    assert rewritten(text, {"$[*]": change}, chunk_size) == text


@pytest.mark.parametrize("usual", ["1.25", "0.30000000000000004"])
@pytest.mark.parametrize(
    "number", ["0.10000000000000001", "9007199254740993e0", "1e400", "-1E-400", "4e-324", "NaN"]
)
def test_one_number_among_many_floats_keeps_its_value(number, usual):
    numbers = [usual] * 9000
    numbers[7000] = number
    text = "[" + ",".join(f"[{each}]" for each in numbers) + "]"
    assert rewritten(text, {"$[*]": same}) == text
    assert rewritten(text, {"$": same}) == text


@pytest.mark.parametrize(
    ("start", "middle", "end", "count"),
    [
        (b'{"r":[', b'{"text":"%b"},' % (b"x" * 1000), b"0]}", 12_000),
        (b'{"r":[', b"0,", b"0]}", 60_000),
        (b'{"r":[0],"skipped":"', b"x" * 1000, b'"}', 12_000),
    ],
    ids=["records", "tiny scalars", "a long string"],
)
def test_memory_stays_small(tmp_path, start, middle, end, count):
    source, target = tmp_path / "in.json", tmp_path / "out.json"
    source.write_bytes(start + middle * count + end)
    rewritten("[0]", {"$[*]": same})
    tracemalloc.start()
    try:
        rewrite(source, target, {"$.r[*]": same})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert target.read_bytes() == source.read_bytes()
    assert peak < 3 * 2**20


@pytest.mark.parametrize(
    ("odd", "expected"),
    [
        ('{"b":2}', '{"b":2}'),
        ('{"a":{"id" : 1,"id":2}}', '{"a":{"id" : 0,"id":0}}'),
        ('{"a":{"id":1},"a":{}}', '{"a":{"id":0},"a":{}}'),
        (r'{"id":1,"a":{"\u0069d":1}}', r'{"id":1,"a":{"\u0069d":0}}'),
        (r'{"a":{"my\"id":1,"id":{"id":1}}}', r'{"a":{"my\"id":1,"id":0}}'),
        ('[{"id":1}]', '[{"id":1}]'),
    ],
)
def test_one_field_of_many_records_where_one_is_odd(odd, expected):
    def among(usual, one):
        return "[" + ",".join([usual] * 900 + [one] + [usual] * 900) + "]"

    text = among('{"a":{"id":7}}', odd)
    assert rewritten(text, {"$[*].a.id": lambda _: 0}) == among('{"a":{"id":0}}', expected)
