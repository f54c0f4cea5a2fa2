"""What programs written for ijson rely on, and where streamparse knowingly differs."""

import asyncio
import gzip
import importlib
import io
import json
import math
import re
import subprocess
import sys
import tarfile
import tracemalloc
from collections import OrderedDict
from decimal import Decimal
from pathlib import Path

import ijson as real
import pytest

import streamparse.ijson as ijson

PAGE = Path(__file__).parents[2] / "docs" / "moving.md"
DATA = b'{"rows": [{"b": 1.10, "a": {"x": 1, "x": 2}}, 7]}'
ROWS = [{"b": Decimal("1.10"), "a": {"x": 2}}, 7]


def public_names(module):
    return {name for name in vars(module) if name[0].isalpha()}


def test_every_public_name_is_there():
    assert public_names(real) - public_names(ijson) <= {"utils35"}
    assert ijson.__version__ == real.__version__
    assert ijson.common.JSONError is ijson.JSONError is real.JSONError
    assert getattr(ijson.backends, ijson.backend).items is ijson.items


@pytest.mark.parametrize("name", ["adapters", "common", "compat", "utils", "backends.python"])
def test_submodules_can_be_imported(name):
    ours, theirs = (importlib.import_module(f"{p}ijson.{name}") for p in ("streamparse.", ""))
    assert public_names(ours) == public_names(theirs)


@pytest.mark.parametrize("name", [*real.ALL_BACKENDS, "unknown"])
def test_a_back_end_loads_exactly_if_ijsons_does(name):
    try:
        theirs = real.get_backend(name)
    except ImportError:
        with pytest.raises(ImportError):
            ijson.get_backend(name)
    else:
        assert ijson.get_backend(name).parse is theirs.parse
        assert list(ijson.get_backend(name).items(DATA, "rows.item")) == ROWS


def test_without_ijson_the_error_says_what_to_install():
    program = "import sys; sys.modules['ijson'] = None; import streamparse.ijson"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install ".[ijson]"' in run.stderr


def member_of_a_streamed_tar():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        entry = tarfile.TarInfo("rows.json")
        entry.size = len(DATA)
        tar.addfile(entry, io.BytesIO(DATA))
    tar = tarfile.open(fileobj=io.BytesIO(archive.getvalue()), mode="r|")  # noqa: SIM115
    return tar.extractfile(tar.next())


@pytest.mark.parametrize(
    "source",
    [
        lambda: DATA,
        DATA.decode,
        lambda: io.StringIO(DATA.decode()),
        lambda: gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(DATA))),
        member_of_a_streamed_tar,
        lambda: ijson.from_iter([DATA[:9], DATA[9:]]),
        lambda: ijson.parse(DATA),
        lambda: ijson.parse(ijson.basic_parse(DATA)),
    ],
)
def test_sources(source):
    assert repr(list(ijson.items(source(), "rows.item"))) == repr(ROWS)
    assert list(ijson.kvitems(source(), "rows.item.a")) == [("x", 1), ("x", 2)]


def test_a_str_is_never_a_path_and_a_file_stays_open(tmp_path):
    path = tmp_path / "rows.json"
    path.write_bytes(DATA)
    with pytest.raises(ijson.JSONError):
        list(ijson.items(str(path), "rows.item"))
    with pytest.raises(ValueError, match="Unknown source type"):
        ijson.items(path, "rows.item")
    with path.open("rb") as file:
        assert list(ijson.items(file, "rows.item")) == ROWS
        assert not file.closed


def test_a_small_buf_size_reads_no_further_than_ijson_does():
    files = [io.BytesIO(json.dumps([{"a": 1}] * 1000).encode()) for _ in range(2)]
    ours = [files[0].tell() for _ in ijson.items(files[0], "item", buf_size=16)]
    assert ours == [files[1].tell() for _ in real.items(files[1], "item", buf_size=16)]


class AsyncFile:
    def __init__(self, data):
        self._file = io.BytesIO(data)

    async def read(self, size):
        return self._file.read(size)


def in_every_form(name, data, *arguments, **options):
    """The results of the pulled, awaited and pushed forms."""

    async def awaited(function):
        return [value async for value in function(AsyncFile(data), *arguments, **options)]

    pushed = ijson.sendable_list()
    coroutine = getattr(ijson, f"{name}_coro")(pushed, *arguments, **options)
    coroutine.send(data)
    coroutine.close()
    return [
        list(getattr(ijson, name)(data, *arguments, **options)),
        asyncio.run(awaited(getattr(ijson, name))),
        asyncio.run(awaited(getattr(ijson, f"{name}_async"))),
        pushed,
    ]


@pytest.mark.parametrize("name", ["items", "kvitems"])
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (DATA, {}),
        (DATA, {"map_type": dict, "allow_comments": False}),
        (DATA, {"map_type": OrderedDict}),
        (b"/* rows */" + DATA, {"allow_comments": True}),
    ],
)
def test_options_in_every_form(name, data, options):
    expected = list(getattr(real, name)(data, "rows.item", **options))
    assert repr(in_every_form(name, data, "rows.item", **options)) == repr([expected] * 4)


def test_an_unknown_option_is_refused_at_once():
    with pytest.raises(TypeError, match="multiple"):
        ijson.items(DATA, "", multiple=True)


@pytest.mark.parametrize(
    ("data", "prefix", "expected"),
    [
        (b'{"a.b": 1, "a": {"b": 2}}', "a.b", [1, 2]),
        (b'[{"item": 1}, [2]]', "item.item", [1, 2]),
        (b'[{"": {"": 1, "": 2}}]', "item..", [1, 2]),
        (b'{"a": 1}', "b.item", []),
        (b'{"a": 1}', None, []),
    ],
)
def test_prefixes(data, prefix, expected):
    assert list(ijson.items(data, prefix)) == list(real.items(data, prefix)) == expected


@pytest.mark.parametrize("data", [b"", b" \n"])
def test_no_document_is_an_error_with_multiple_values_too(data):
    with pytest.raises(ijson.IncompleteJSONError):
        list(ijson.items(data, "", multiple_values=True))


def test_an_error_is_ijsons_and_says_where():
    values = ijson.items(b"[1] [2]", "item")
    assert next(values) == 1
    with pytest.raises(ijson.IncompleteJSONError, match=r"multiple_values=True.*byte 4") as raised:
        next(values)
    assert not isinstance(raised.value, ValueError)
    assert raised.value.__cause__.offset == 4


def test_a_coroutine_ends_at_close_or_an_empty_chunk():
    coroutine = ijson.items_coro(ijson.sendable_list(), "")
    coroutine.send(b"[1")
    with pytest.raises(ijson.IncompleteJSONError):
        coroutine.close()
    found = ijson.sendable_list()
    coroutine = ijson.items_coro(found, "")
    next(coroutine)
    coroutine.send(bytearray(b"12"))
    with pytest.raises(StopIteration):
        coroutine.send(b"")
    assert found == [12]


class Flaky:
    def __init__(self, *results):
        self._results = iter(results)

    def read(self, size):
        result = next(self._results)
        if isinstance(result, Exception):
            raise result
        return result


def test_reading_can_go_on_after_a_timeout():
    values = ijson.items(Flaky(b"[1,", TimeoutError(), b"2]", b""), "item")
    assert next(values) == 1
    with pytest.raises(TimeoutError):
        next(values)
    assert list(values) == [2]


def test_reading_can_go_on_after_a_cancelled_wait():
    async def read():
        stream = asyncio.StreamReader()
        values = ijson.items(stream, "item")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(values), 0.01)
        stream.feed_data(b"[1]")
        stream.feed_eof()
        return [value async for value in values]

    assert asyncio.run(read()) == [1]


def test_a_file_with_no_data_yet_is_not_taken_to_have_ended():
    with pytest.raises(TypeError):
        list(ijson.items(Flaky(b"1\n", None), "", multiple_values=True))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"[NaN, 1e400, 9300000000000000007]", [math.nan, math.inf, 9300000000000000007]),
        (rb'["\ud83d", "\ud83d\u0041", "\udc00"]', ["\ud83d", "\ud83dA", "\udc00"]),
        ("[1]".encode("utf-8-sig"), [1]),
        ("[1]".encode("utf-16"), [1]),
    ],
)
def test_what_ijson_refuses_or_garbles_is_read_as_json_does(data, expected):
    assert repr(list(ijson.items(data, "item", use_float=True))) == repr(expected)


@pytest.mark.parametrize("data", [b"[1,2", b'[1] "a', b"[1,\f2]", b"[1," + b"[" * 50_000])
def test_what_ijson_lets_through_is_an_error(data):
    found = []
    with pytest.raises(ijson.JSONError):
        found += ijson.items(data, "item")
    assert found == [1]


@pytest.mark.parametrize("multiple", [False, True])
def test_a_huge_parent_is_not_held(multiple):
    rates = b'{"rate": 1.5, "pad": "%b"},' % (b"x" * 200) * 250
    chunks = [b'[{"rates": [', *[rates] * 400, b"{}]}]"]
    tracemalloc.start()
    try:
        values = ijson.items(ijson.from_iter(chunks), "item.rates.item", multiple_values=multiple)
        assert sum(1 for _ in values) == 100_001
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4 << 20


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("orders.json").write_text('{"orders": [{"id": 1, "total": 2.50}], "next": "abc"}')
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)), {})
    assert capsys.readouterr().out == "1 2.5\n1 2.5\n1 2.50\n"
