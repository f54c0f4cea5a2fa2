import codecs
import gzip
import io
import mmap
import os
import subprocess
import sys
import tempfile

import psutil
import pytest

import streamparse as sp

TEXT = '["' + "森🌲é" * 30_000 + '"]'
DATA = TEXT.encode()


class OnlyRead:
    """Like the body of an S3 object."""

    def __init__(self, data):
        self.read = io.BytesIO(data).read


class WithoutRead1(io.BufferedIOBase):
    def __init__(self, data):
        self.read = io.BytesIO(data).read


SOURCES = {
    "path": lambda path: path,
    "str path": str,
    "bytes": lambda path: DATA,
    "bytearray": lambda path: bytearray(DATA),
    "memoryview": lambda path: memoryview(DATA),
    "BytesIO": lambda path: io.BytesIO(DATA),
    "StringIO": lambda path: io.StringIO(TEXT),
    "binary file": lambda path: open(path, "rb"),  # noqa: SIM115
    "raw file": io.FileIO,
    "text file": lambda path: open(path, encoding="utf-8"),  # noqa: SIM115
    "UTF-16 text": lambda path: io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-16")), "utf-16"),
    "codecs reader": lambda path: codecs.getreader("utf-16")(io.BytesIO(TEXT.encode("utf-16"))),
    "only read": lambda path: OnlyRead(DATA),
    "no read1": lambda path: WithoutRead1(DATA),
    "byte chunks": lambda path: [b"", DATA[:3], b"", bytearray(DATA[3:])],
    "text chunks": lambda path: iter(["", TEXT[:3], "", TEXT[3:]]),
}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "input.json"
    path.write_bytes(DATA)
    return path


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_the_same_small_chunks_and_stays_open(kind, path):
    source = SOURCES[kind](path)
    chunks = list(sp.chunks(source))
    assert b"".join(chunks) == DATA
    assert all(type(chunk) is bytes and 0 < len(chunk) <= 120 * 1024 for chunk in chunks)
    if isinstance(source, io.IOBase):
        assert not source.closed
        source.close()


def test_a_memory_map(path):
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        assert b"".join(sp.chunks(mapped)) == DATA


@pytest.mark.parametrize("make", [tempfile.NamedTemporaryFile, tempfile.SpooledTemporaryFile])
@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_temporary_files(make, encoding):
    with make(mode="w+" if encoding else "w+b", encoding=encoding) as file:
        file.write(TEXT if encoding else DATA)
        file.seek(0)
        assert b"".join(sp.chunks(file)) == DATA


@pytest.mark.parametrize("mode", ["r", "rb"])
def test_a_file_is_read_from_where_the_caller_left_it(mode, path):
    path.write_bytes(b"# a first line\n[1]")
    with open(path, mode) as file:
        file.readline()
        assert list(sp.chunks(file)) == [b"[1]"]


def test_a_text_file_keeps_its_error_handler(path):
    path.write_bytes(b'"\xff"')
    with open(path, encoding="utf-8", errors="replace") as file:
        assert sp.first(file, "$") == "\ufffd"


def test_a_wrapper_is_read_through_its_own_read():
    class Upper:
        def __init__(self, file):
            self.file = file

        def __getattr__(self, name):
            return getattr(self.file, name)

        def read(self, size):
            return self.file.read(size).upper()

    assert list(sp.chunks(Upper(io.BytesIO(b'"a"')))) == [b'"A"']


def test_a_lone_surrogate_in_text_survives():
    assert sp.first(io.StringIO('"\ud83c"'), "$") == "\ud83c"


@pytest.mark.parametrize(
    ("mode", "encoding", "sent"),
    [("rb", None, b"1"), ("r", "utf-8", b"1"), ("r", "latin-1", b"1\n")],
)
def test_a_pipe_gives_what_has_arrived(mode, encoding, sent):
    reading, writing = os.pipe()
    with open(reading, mode, encoding=encoding) as pipe, open(writing, "wb", 0) as writer:
        writer.write(sent)
        assert next(sp.chunks(pipe)) == sent


def test_a_non_blocking_file_with_no_data_has_not_ended():
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    with open(reading, "rb", 0) as pipe, open(writing, "wb"):  # noqa: SIM117
        with pytest.raises(sp.SourceError, match="non-blocking"):
            list(sp.chunks(pipe))


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_stopping_early_closes_a_path(compress, path):
    def is_open():
        return str(path) in [file.path for file in psutil.Process().open_files()]

    path.write_bytes(compress(DATA))
    chunks = sp.chunks(path)
    next(chunks)
    assert is_open()
    chunks.close()
    assert not is_open()


def test_stopping_early_leaves_the_callers_generator_running():
    source = (piece for piece in [b"1", b"2", b"3"])
    chunks = sp.chunks(source)
    next(chunks)
    chunks.close()
    assert list(source) == [b"2", b"3"]


@pytest.mark.parametrize("text", ['{"a": 1}', " [1, 2]\n", '{"cut": [', "[" + "1," * 9999 + "1]"])
def test_json_text_as_a_str_shows_the_fix(text):
    with pytest.raises(sp.SourceError, match=r"pass text.encode\(\) or io.StringIO\(text\)$"):
        list(sp.chunks(text))


def test_a_name_that_starts_with_a_bracket_is_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError):
        list(sp.chunks("[2024] report.json"))
    (tmp_path / "[1]").write_bytes(b"2")
    assert list(sp.chunks("[1]")) == [b"2"]


def test_an_unknown_scheme_is_named_and_its_password_is_not():
    with pytest.raises(sp.SourceError, match=r"cannot open nosuch://host/a.json: ") as caught:
        list(sp.chunks("nosuch://user:secret@host/a.json"))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("source", "message"),
    [(None, "not NoneType"), ({"a": 1}, "not dict"), ([{"a": 1}], "bytes or str, not dict")],
)
def test_what_is_no_source(source, message):
    with pytest.raises(TypeError, match=message):
        list(sp.chunks(source))


def test_a_plain_file_imports_nothing_heavy(path):
    program = (
        "import sys, streamparse as sp; list(sp.chunks(sys.argv[1]));"
        "print(*{'requests', 'isal', 'fsspec', 'zipfile', 'asyncio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, path]).strip() == b""


def test_a_url_after_white_space_says_so_and_hides_its_password():
    with pytest.raises(sp.SourceError, match=r"^the URL has white space"):
        list(sp.chunks(" http://user:secret@127.0.0.1/a.json"))
