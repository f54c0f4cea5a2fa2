import gzip
import io
import os
import pickle
import tarfile
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
import requests

import streamparse as sp
from streamparse._sources import never_blocks, rereader
from tests.servers.loopback import serve
from tests.sources.archives import tar_of, zip_of

LONG = "folder/" + "long-" * 40 + ".json"
LARGE = b'"' + b"x" * 300_000 + b'"'
MEMBERS = {"./a.json": b"1", "b.json.gz": gzip.compress(b"2"), "c.txt": b"-", LONG: LARGE}
WANTED = [b"1", b"2", LARGE]
ARCHIVES = {"zip": zip_of, "tar": tar_of, "tar.gz": partial(tar_of, compression="gz")}


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["b.json", "a.json", "[x].json", ".hidden.json", "d/c.json", "d/e/f.json", "g.txt"]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f'"{name}"')


def read(source):
    return b"".join(sp.chunks(source))


def names(*sources, **options):
    return [file.name for file in sp.files(*sources, **options)]


def test_patterns_match_files_in_order_of_name():
    Path("folder.json").mkdir()
    Path("latest").symlink_to("d")
    assert names("*.json") == ["[x].json", "a.json", "b.json"]
    assert names("**/[a-f].json") == ["a.json", "b.json", "d/c.json", "d/e/f.json"]
    assert names("d/**") == names("?/**/*.json") == ["d/c.json", "d/e/f.json"]
    assert names("latest/*/f.json") == ["latest/e/f.json"]
    assert names(Path.cwd() / ".h*") == [os.path.abspath(".hidden.json")]


def test_paths_lists_and_patterns_keep_the_order_given():
    found = names("b.json", ["[x].json", Path("a.json")], Path("d").glob("*.json"), "g.*")
    assert found == ["b.json", "[x].json", "a.json", "d/c.json", "g.txt"]
    assert names({"b.json", "a.json"}, sp.files("g.txt")) == ["a.json", "b.json", "g.txt"]


@pytest.mark.parametrize("sources", [["*.jsno"], ["a.json", "x/*"], ["missing.json"], [[]], []])
def test_what_names_no_file_is_an_error_at_once(sources):
    with pytest.raises(FileNotFoundError) as caught:
        sp.files(*sources)
    assert isinstance(caught.value, sp.SourceError)


def test_a_folder_is_told_the_pattern():
    with pytest.raises(sp.SourceError, match=r"d is a folder: .* 'd/\*\*/\*.json'"):
        sp.files("d")


def test_a_folder_that_cannot_be_listed_is_not_left_out(monkeypatch):
    def scandir(path, real=os.scandir):
        if path == "d":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(PermissionError):
        sp.files("**/*.json")


def test_files_can_be_pickled_and_read_again_from_another_folder(monkeypatch):
    found = pickle.loads(pickle.dumps(sp.files("?.json")))
    monkeypatch.chdir("d")
    assert [*map(read, found)] == [*map(read, found)] == [b'"a.json"', b'"b.json"']


def test_a_url_is_named_without_its_secrets_and_gets_the_session():
    with serve({"/a": b"1"}) as server, requests.Session() as session:
        session.headers["X-Key"] = "key"
        (file,) = sp.files(server.url("/a?sig=secret*"), session=session)
        assert (file.name, read(file)) == (server.url("/a"), b"1")
        assert "secret" not in repr(file)
    assert server.requests[0].headers["X-Key"] == "key"


@pytest.mark.parametrize("way", ["path", "bytes", "file", "stream", "trickle"])
@pytest.mark.parametrize("kind", ARCHIVES)
def test_the_members_of_an_archive(kind, way):
    Path("x").write_bytes(data := ARCHIVES[kind](MEMBERS | {"__MACOSX/._a.json": b"\0"}))
    source = {
        "path": "x",
        "bytes": data,
        "file": io.BytesIO(data),
        "stream": iter([data]),
        "trickle": (data[at : at + 99] for at in range(0, len(data), 99)),
    }[way]
    found = [(file.name, read(file)) for file in sp.files(source, member="**/*.json*")]
    assert [data for _, data in found] == WANTED
    assert found[0][0] == ("x/a.json" if way == "path" else "the input/a.json")


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_member_of_a_file_can_be_read_later_and_elsewhere(kind):
    Path("x").write_bytes(ARCHIVES[kind](MEMBERS))
    found = sp.files("x", member="*.json*")
    pickled = [pickle.dumps(file) for file in found]
    assert [read(pickle.loads(each)) for each in pickled] == WANTED
    assert [read(file) for file in list(found)] == WANTED


@pytest.mark.parametrize("kind", ARCHIVES)
def test_members_can_be_handed_to_a_pool(kind):
    contents = {f"{n:02}": b"%02d" % n * 100_000 for n in range(12)}
    Path("x").write_bytes(ARCHIVES[kind](contents))
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(read, sp.files("x", member="*"))] == [*contents.values()]


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_member_of_a_replaced_archive_is_not_read(kind):
    Path("x").write_bytes(ARCHIVES[kind]({"a": b"1", "b": b"2"}))
    _, second = sp.files("x", member="*")
    Path("x").write_bytes(ARCHIVES[kind]({"a": b"1", "c": b"3"}))
    with pytest.raises(sp.SourceError):
        read(second)


def test_a_member_of_a_stream_never_gives_anothers_bytes():
    found = iter(sp.files(iter([tar_of({"a": LARGE, "b": b"1", "c": LARGE})]), member="*"))
    begun = sp.chunks(next(found))
    next(begun)
    passed, _ = next(found), next(found)
    with pytest.raises(sp.SourceError, match="before the next"):
        next(begun)
    with pytest.raises(sp.SourceError, match="before the next"):
        read(passed)
    with pytest.raises(TypeError, match="cannot pickle"):
        pickle.dumps(passed)


def test_a_member_pattern_that_matches_nothing_says_what_is_there():
    with pytest.raises(FileNotFoundError, match=r"the first are 'a.json', .*: 'z\*'"):
        names(tar_of(MEMBERS), member="z*")


TAR = tar_of({"a": b"1", "b": b"2"})


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        *((TAR[:size], "cut short") for size in (512, 600, 1024, 1100, 1537, 2048)),
        (TAR[:1024] + b"?" + TAR[1025:], "damaged at byte 1024"),
        (TAR + TAR, "other bytes after the end"),
        (gzip.compress(TAR)[:-8] + bytes(8), "gzip data is damaged"),
        (tar_of({"a": b"1", "b": "a"}), "is a link"),
        (zip_of({"a": b"1"})[:-5], "cut short or damaged"),
        (b"[1, 2]", "no zip or tar archive"),
    ],
    ids=lambda value: str(len(value)),
)
def test_a_bad_archive_is_a_file_that_cannot_be_read(archive, message):
    Path("bad").write_bytes(archive)
    Path("good").write_bytes(tar_of({"z": b"3"}))
    outcomes = []
    for file in sp.files("bad", "good", member="*"):
        try:
            outcomes.append(read(file).decode())
        except sp.Error as error:
            outcomes.append(f"{file.name}: {error}")
    assert outcomes[-2].startswith("bad") and message in outcomes[-2]
    assert outcomes[-1] == "3"


def test_a_members_name_cannot_carry_a_terminals_escape():
    assert names(tar_of({"a\x1b[2J\n": b"1"}), member="*") == ["the input/a\\x1b[2J\\n"]


def test_a_tar_stream_of_many_members_takes_flat_memory():
    def peak(count):
        stream = iter([TAR[:1024]] * count + [bytes(1024)])
        tracemalloc.start()
        try:
            assert sum(len(read(file)) for file in sp.files(stream, member="*")) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(1000) < 100_000


def test_an_archive_object_is_told_what_to_pass():
    with zipfile.ZipFile(io.BytesIO(zip_of(MEMBERS))) as archive:
        with pytest.raises(sp.SourceError, match=r"a ZipFile is an archive.*: pass sp.files"):
            read(archive)
        assert [*map(read, sp.files(archive, member="*.json*"))] == WANTED
        assert read(archive.open("c.txt")) == b"-"
    with tarfile.open(fileobj=io.BytesIO(TAR)) as archive:
        with pytest.raises(sp.SourceError, match=r"a TarFile is an archive.*: pass sp.files"):
            read(archive)
        with pytest.raises(sp.SourceError, match="pass the path or the file"):
            [*map(read, sp.files(archive, member="*"))]


def test_a_member_of_tarfiles_own_stream_is_read():
    with tarfile.open(fileobj=io.BytesIO(tar_of(MEMBERS, "gz")), mode="r|*") as archive:
        found = [
            list(sp.items(archive.extractfile(each), "$")) for each in archive if each.size > 1
        ]
    assert found == [[2], ["x" * 300_000]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: ["a.json", "b.json"],
        lambda: ("missing.jsonl.gz",),
        lambda: ["[x].json"],
        lambda: ["2024.json"],
        lambda: iter(["plain"]),
        lambda: ["https://user:secret@host/a"],
        lambda: Path().glob("*.json"),
        lambda: [io.BytesIO(b"1")],
        lambda: list(sp.files("a.json")),
    ],
)
def test_a_list_of_files_is_not_taken_for_chunks(make):
    Path("plain").touch()
    with pytest.raises((sp.SourceError, TypeError), match=r"chunks of one stream.*sp.files"):
        list(sp.items(make(), "$", multiple=True, on_error=pytest.fail))


@pytest.mark.parametrize("pieces", [["1", "2"], ['"a.json', '"'], ["true"], ['["a.json', '"]']])
def test_chunks_of_json_are_not_taken_for_files(pieces):
    Path(pieces[0]).touch()
    assert read(pieces) == "".join(pieces).encode()


def test_what_is_all_there_can_be_read_again():
    Path("x").write_bytes(zip_of({"a": b'"a.json"'}))
    with open("a.json") as text, open("a.json", "rb") as binary:
        local = [*sp.files("a.json"), *sp.files("x", member="a")]
        for source in ["a.json", b'"a.json"', text, binary, *local]:
            again = rereader(source)
            assert never_blocks(source) and read(source) == b'"a.json"'
            for _ in range(2):
                with again() as fresh:
                    assert read(fresh) == b'"a.json"'


def test_an_open_file_is_read_again_from_where_reading_began_and_put_back():
    file = io.BytesIO(b"0123")
    file.seek(1)
    again = rereader(file)
    file.seek(3)
    with again() as fresh:
        assert read(fresh) == b"123"
    assert file.tell() == 3


def test_a_changed_file_is_not_read_again():
    again = rereader(sp.files("?.json"))
    Path("b.json").write_text("1")
    with pytest.raises(sp.SourceError, match=r"b.json changed"):
        again()


def test_streams_and_urls_cannot_be_read_again():
    os.mkfifo("pipe")
    wrapper = gzip.GzipFile(fileobj=io.BytesIO())
    for source in ["pipe", "http://127.0.0.1/a", iter([b"1"]), wrapper, sp.files("a.json", "pipe")]:
        assert not never_blocks(source) and rereader(source) is None
