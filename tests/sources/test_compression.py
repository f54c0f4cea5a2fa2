import bz2
import gzip
import io
import lzma
import random
import sys
import tarfile
import tracemalloc
import zipfile
import zlib

import pytest

import streamparse as sp
from tests.sources.archives import tar_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DATA = b"".join(b'{"n":%d}\n' % random.Random(n).getrandbits(40) for n in range(8000))


def zipped(data, names=("a.json",), method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name in names:
            archive.writestr(name, data)
    return file.getvalue()


STREAMS = {
    "gzip": gzip.compress,
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
}
FORMATS = STREAMS | {"zip": zipped}


@pytest.fixture(params=["bytes", "path", "file", "stream", "trickle"])
def as_source(request, tmp_path):
    def make(data):
        (path := tmp_path / "no-suffix").write_bytes(data)
        return {
            "bytes": data,
            "path": path,
            "file": io.BytesIO(data),
            "stream": iter([data]),
            "trickle": [*(data[at : at + 1] for at in range(30)), data[30:]],
        }[request.param]

    return make


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_from_each_source(name, as_source):
    source = as_source(FORMATS[name](DATA))
    chunks = list(sp.chunks(source))
    assert b"".join(chunks) == DATA
    assert max(map(len, chunks)) <= 120 * 1024
    assert not getattr(source, "closed", False)


@pytest.mark.parametrize("name", STREAMS)
def test_streams_back_to_back_are_all_read(name, as_source):
    compress = STREAMS[name]
    assert b"".join(sp.chunks(as_source(compress(b"1\n") + compress(b"2\n")))) == b"1\n2\n"


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("name", FORMATS)
def test_no_prefix_of_an_archive_looks_complete(name, live):
    archive = FORMATS[name](b"1\n2\n")
    for size in range(1, len(archive)):
        with pytest.raises(sp.Error):
            list(sp.items([archive[:size]] if live else archive[:size], "$", multiple=True))


@pytest.mark.parametrize("name", STREAMS)
def test_a_missing_last_byte_is_a_truncation(name, as_source):
    with pytest.raises(sp.TruncatedError, match=f"the {name} data is cut short"):
        list(sp.chunks(as_source(STREAMS[name](DATA)[:-1])))


@pytest.mark.parametrize("data", [b"1\n", DATA], ids=["small", "large"])
def test_all_that_was_flushed_before_a_cut_is_delivered(data, as_source):
    compressor, seen = zlib.compressobj(wbits=31), []
    archive = compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH)
    with pytest.raises(sp.TruncatedError) as cut:
        seen.extend(sp.chunks(as_source(archive)))
    assert (b"".join(seen), cut.value.offset) == (data, len(data))


@pytest.mark.parametrize("name", FORMATS)
def test_damage_is_an_error(name, as_source):
    archive = bytearray(FORMATS[name](DATA))
    archive[len(archive) // 2] ^= 0x55
    with pytest.raises(sp.SourceError, match=f"the {name} data is damaged"):
        list(sp.chunks(as_source(bytes(archive))))


@pytest.mark.parametrize("name", STREAMS)
def test_a_damaged_second_stream_is_not_the_end(name, as_source):
    archive = STREAMS[name](b"1\n")
    with pytest.raises(sp.SourceError, match="damaged"):
        list(sp.chunks(as_source(archive + b"?" + archive[1:])))


@pytest.mark.parametrize("name", FORMATS)
def test_an_io_error_keeps_its_type(name):
    def failing():
        yield FORMATS[name](DATA)[:100]
        raise ConnectionResetError

    with pytest.raises(ConnectionResetError):
        list(sp.chunks(failing()))


@pytest.mark.parametrize("name", FORMATS)
def test_a_small_file_that_expands_hugely_takes_little_memory(name):
    size = 30 << 20
    bomb = FORMATS[name](b" " * size)
    list(sp.chunks(FORMATS[name](b"the imports")))
    tracemalloc.start()
    try:
        assert sum(map(len, sp.chunks(bomb))) == size
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


def test_live_gzip_is_delivered_as_it_arrives():
    compressor, sent = zlib.compressobj(wbits=31), []

    def events():
        for line in (b"1\n", b"2\n"):
            sent.append(line)
            yield compressor.compress(line) + compressor.flush(zlib.Z_SYNC_FLUSH)

    assert next(sp.chunks(events())) == b"1\n"
    assert sent == [b"1\n"]


def test_the_content_decides_and_not_the_name(tmp_path):
    (path := tmp_path / "plain.json.gz").write_bytes(b"[1]")
    assert list(sp.chunks(path)) == [b"[1]"]


def test_two_layers_are_read_and_three_are_refused():
    twice = gzip.compress(zipped(b"[1]"))
    assert list(sp.chunks(twice)) == [b"[1]"]
    with pytest.raises(sp.SourceError, match="more than 2 times"):
        list(sp.chunks(gzip.compress(twice)))


def test_a_zip_as_macos_makes_it():
    archive = zipped(b"[1]", ["data/", "data/a.json", "__MACOSX/data/._a.json"])
    assert list(sp.chunks(archive)) == [b"[1]"]


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (zipped(b"1", ["a.json", "b.json"]), r"of 2 files \('a.json', 'b.json'\): pass sp.files"),
        (zipped(b"1", []), "with no file in it"),
        (zipped(b"1", method=zipfile.ZIP_BZIP2), "neither stored nor deflated"),
    ],
    ids=["two", "none", "bzip2"],
)
def test_zips_that_are_refused(archive, message):
    with pytest.raises(sp.SourceError, match=message):
        list(sp.chunks(archive))


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tarball_is_refused_by_name(format):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", format=format) as archive:
        archive.addfile(tarfile.TarInfo("1.json"))
    with pytest.raises(sp.SourceError, match="tar archive"):
        list(sp.items(packed.getvalue(), "$", multiple=True))


@pytest.mark.parametrize("tail", [b"<!-- mirror -->", b"\n", b"\0\0x"])
@pytest.mark.parametrize("name", STREAMS)
def test_bytes_after_the_end_are_an_error_after_all_the_items(name, tail, as_source):
    seen, source = [], as_source(STREAMS[name](str(list(range(50))).encode()) + tail)
    with pytest.raises(sp.SourceError, match=f"other bytes after the end of the {name} data"):
        seen.extend(sp.items(source, "$[*]"))
    assert seen == list(range(50))


@pytest.mark.parametrize("name", STREAMS)
def test_padding_is_no_cut(name, as_source):
    padded = STREAMS[name](b"1\n") + bytes(512)
    assert b"".join(sp.chunks(as_source(padded * 2))) == b"1\n1\n"


@pytest.mark.parametrize("name", STREAMS)
def test_a_cut_in_the_signature_of_a_later_member_is_a_cut(name):
    archive = STREAMS[name](b"1\n")
    with pytest.raises(sp.TruncatedError):
        list(sp.chunks(archive + archive[:1]))


@pytest.mark.parametrize(
    ("flags", "fields"), [(4, b"\4\0abcd"), (8, b"name\0"), (28, b"\4\0abcdname\0comment\0")]
)
def test_a_gzip_header_may_be_split_anywhere(flags, fields):
    plain = gzip.compress(b"1\n")
    archive = (plain[:3] + bytes([flags]) + plain[4:10] + fields + plain[10:]) * 2
    for at in range(len(archive)):
        assert b"".join(sp.chunks([archive[:at], archive[at:]])) == b"1\n1\n"
    assert b"".join(sp.chunks(bytes([byte]) for byte in archive)) == b"1\n1\n"


def test_zstd_frames_that_are_meant_to_be_skipped():
    index = b"\x5e\x2a\x4d\x18\2\0\0\0ab"  # The seekable format ends with one.
    assert list(sp.chunks(b"\x50" + index[1:] + zstd.compress(b"1") + index)) == [b"1"]


def test_a_member_for_each_line_gives_few_chunks():
    assert list(sp.chunks(gzip.compress(b"1\n") * 1000)) == [b"1\n" * 1000]


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"\x04\x22\x4d\x18", "lz4 data"),
        (b"7z\xbc\xaf'", "7z data"),
        (tar_of({"a": b"1"}), "a tar"),
    ],
    ids=["lz4", "7z", "tar"],
)
def test_what_cannot_be_read_is_named_and_not_passed_over(data, name):
    for source in (data, io.BytesIO(data)):
        with pytest.raises(sp.SourceError, match=f"the input is {name}"):
            list(sp.items(source, "$", multiple=True, on_error=pytest.fail))
