"""`load` at its real sizes, its temporary files, and its memory."""

import errno
import gc
import gzip
import io
import json
import os
import random
import stat
import sys
import threading
from contextlib import suppress

import psutil
import pytest

import streamparse as sp
from streamparse._api.load.cache import Cache, Capacity
from streamparse._api.load.sizes import SIZES
from streamparse._support.spool import ScratchFile
from tests.api.load.support import TINY, is_view, load_tiny, plain, shop
from tests.reader.support import peak_heap


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file of 6 MB, and what is in it."""
    rows = [{"id": n, "tags": ["a", {"b": n}], "text": "é" * 150} for n in range(18_000)]
    path = tmp_path_factory.mktemp("load") / "large.json"
    path.write_bytes(json.dumps({"count": 1, "rows": rows}, ensure_ascii=False).encode())
    return path, {"count": 1, "rows": rows}


@pytest.fixture
def open_files():
    """A function that counts the descriptors opened since. The collector is off meanwhile."""
    gc.collect()
    gc.disable()
    before = psutil.Process().num_fds()
    yield lambda: psutil.Process().num_fds() - before
    gc.enable()


def change_all(rows, value):
    for row in rows:
        row["mark"] = value


def test_a_small_document_is_plain_and_needs_no_file(open_files):
    data = sp.load(io.StringIO(json.dumps(shop(3000))))
    assert (type(data["orders"]), data, open_files()) == (list, shop(3000), 0)


@pytest.mark.parametrize("how", ["path", "text", "gzip", "path in place", "text in place"])
def test_a_large_document_from_any_source(large, how):
    path, expected = large
    with open(path, encoding="utf-8") as file:
        sources = {"path": path, "text": file}
        source = sources.get(how[:4]) or gzip.compress(path.read_bytes(), 1)
        data = sp.load(source, copy="in place" not in how)
    assert (type(data), is_view(data["rows"])) == (dict, True)
    assert data["rows"][-7] == expected["rows"][-7]
    assert data == expected


@pytest.mark.parametrize("size", [2000, None])
@pytest.mark.parametrize("fault", [b"", b'"x": tru}', b'"\xff"', b'"x": 1}]} 2'])
def test_load_itself_raises_what_json_would(large, tmp_path, open_files, size, fault):
    text = large[0].read_bytes()[:size].replace(b"}, {", b"},\n{")
    path = tmp_path / "bad.json"
    path.write_bytes(text[: text.rindex(b'"tags"')] + fault)
    with pytest.raises(sp.ParseError) as ours:
        sp.load(path)
    assert ours.value.lineno == path.read_bytes().count(b"\n") + 1
    with suppress(UnicodeDecodeError), pytest.raises(json.JSONDecodeError) as theirs:
        json.loads(path.read_bytes())
    assert b"\xff" in fault or ours.value.colno == theirs.value.colno
    assert open_files() == 0


@pytest.mark.parametrize("job", ["loop", "keep a few", "change", "at random", "dump"])
def test_memory_is_small(large, job, tmp_path):
    rows = sp.load(large[0])["rows"]
    jobs = {
        "loop": lambda: [sum(row["id"] for row in rows) for _ in range(2)],
        "keep a few": lambda: [row["tags"] for row in rows if row["id"] % 50 == 0],
        "change": lambda: change_all(rows, 1),
        "at random": lambda: sum(rows[n * 7919 % len(rows)]["id"] for n in range(6000)),
        "dump": lambda: sp.dump({"rows": rows}, tmp_path / "out.json"),
    }
    assert peak_heap(jobs[job]) < 5 << 20  # The rows take 14 MiB.


def test_what_was_held_leaves_once_it_is_dropped():
    data = load_tiny(shop())
    runs = data["orders"]._members.runs
    held = list(data["orders"])
    assert all(run.members for run in runs)
    del held
    for _ in range(200):
        assert len(list(data["prices"].values())) == len(list(data["levels"])) // 3
    assert not any(run.members or run.singles for run in runs)


@pytest.mark.parametrize("largest", [1 << 20, 100_000])
def test_the_cache_grows_for_what_is_used_in_turn_if_that_fits(monkeypatch, largest):
    tables = [{"table": list(range(10_000))} for _ in range(9)]
    sizes = TINY._replace(large=100_000, largest_cache=largest)
    view, reads, read = load_tiny(tables, sizes=sizes, chunk_size=9000), [], Cache._add
    monkeypatch.setattr(Cache, "_add", lambda *args: reads.append(1) or read(*args))
    assert sum(view[n % 3 * 3]["table"][n] for n in range(60)) == sum(range(60))
    assert len(reads) < 20 if largest > 100_000 else len(reads) == 60


def test_lookups_at_random_do_not_grow_the_cache():
    capacity, draw = Capacity(SIZES), random.Random(1).randrange
    for _ in range(20_000):
        capacity.note_miss(draw(10_000), 10_000)
    assert capacity.size == SIZES.cache


def test_where_counts_cannot_be_trusted_everything_stays(monkeypatch):
    monkeypatch.setattr(sys, "_is_gil_enabled", lambda: False, raising=False)
    rows = load_tiny(shop()["orders"])
    change_all(rows, 1)
    assert all(run.members and not run.changed for run in rows._members.runs)


def test_the_files_are_private_and_go_with_the_last_view(open_files):
    data = load_tiny(shop())
    rows = data["orders"]
    change_all(rows, 1)
    status = os.fstat(rows._cache._text._file._file.fileno())
    assert (stat.S_IMODE(status.st_mode), status.st_nlink) == (0o600, 0)
    row = rows[3]
    del data
    assert (open_files(), rows[50]["mark"]) == (2, 1)
    del rows
    assert (open_files(), row["mark"]) == (0, 1)


def test_close_ends_every_view_of_the_document(open_files):
    data = load_tiny(shop())
    change_all(data["orders"], 1)
    data["orders"].close()
    assert open_files() == 0
    for read in lambda: data["orders"][-1], lambda: list(data["levels"]), data["prices"].copy:
        with pytest.raises(ValueError, match="this document was closed"):
            read()


def test_changing_the_same_rows_again_takes_no_more_disk():
    rows = load_tiny(shop()["orders"])
    sizes = []
    for number in range(20):
        change_all(rows, "x" * (number % 3))
        sizes.append(rows._cache._changes._file.size)
    assert sizes[-1] == sizes[9]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_and_its_parent_each_keep_their_own_changes():
    rows = load_tiny(shop()["orders"])
    change_all(rows, "before")
    change_all(rows, "before")
    wait, go = os.pipe()
    if not (child := os.fork()):
        try:
            os.read(wait, 1)
            marks = [row["mark"] for row in rows]
            change_all(rows, "child!")
            marks += [row["mark"] for row in rows]
            os._exit(marks != ["before"] * 60 + ["child!"] * 60)
        finally:
            os._exit(2)
    change_all(rows, "parent")
    os.write(go, b"1")
    assert os.waitpid(child, 0)[1] == 0
    assert {row["mark"] for row in rows} == {"parent"}
    os.close(wait), os.close(go)


def test_threads_that_switch_at_any_moment_lose_no_change():
    rows = load_tiny(shop()["orders"])

    def work(seed):
        for index in random.Random(seed).sample(range(60), 60):
            rows[index]["ship"]["notes"].append(seed)
        for row in rows:
            row["ship"]["notes"].append(seed)

    threads = [threading.Thread(target=work, args=[seed]) for seed in range(8)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        list(map(threading.Thread.start, threads))
        list(map(threading.Thread.join, threads))
    finally:
        sys.setswitchinterval(interval)
    assert [sorted(row["ship"]["notes"]) for row in rows] == [sorted([*range(8)] * 2)] * 60


def no_room(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_disk_is_named(large, monkeypatch, open_files):
    monkeypatch.setattr(ScratchFile, "write", no_room)
    with pytest.raises(OSError, match="No space left.*set TMPDIR.*copy=False") as caught:  # noqa: RUF043
        sp.load(large[0])
    assert (caught.value.errno, open_files()) == (errno.ENOSPC, 0)


def test_a_full_disk_loses_no_change(monkeypatch):
    rows, marked = load_tiny(shop()["orders"]), []
    with monkeypatch.context() as patch:
        patch.setattr(ScratchFile, "write", no_room)
        with pytest.raises(OSError, match="cannot write the changes to the document"):
            for row in rows:
                row["mark"] = 1
                marked.append(row["id"])
    for _ in range(3):
        assert [row["id"] for row in rows if "mark" in row] == marked


def test_in_place_makes_no_copy_and_never_writes_the_source(tmp_path, open_files):
    path, text = tmp_path / "shop.json", b"\xef\xbb\xbf" + json.dumps(shop()).encode()
    path.write_bytes(text)
    data = load_tiny(path, copy=False)
    assert (plain(data), open_files()) == (shop(), 1)
    change_all(data["orders"], 1)
    assert data["orders"][0]["mark"] == 1
    assert path.read_bytes() == text
    sp.dump(data, path)  # This replaces the file, and the old one lives on for its views.
    assert data == json.loads(path.read_bytes())


def test_in_place_raises_once_the_file_has_changed(tmp_path):
    path = tmp_path / "shop.json"
    path.write_text(json.dumps(shop()))
    os.utime(path, (0, 0))
    data = load_tiny(path, copy=False)
    path.write_text(path.read_text().replace("Oslo", "Bern"))
    with pytest.raises(sp.SourceError, match=r"shop\.json has changed since it was loaded"):
        data["orders"][0]


def test_in_place_refuses_what_it_cannot_read_so(tmp_path):
    zipped, wide, usual = tmp_path / "a.gz", tmp_path / "wide.json", tmp_path / "a.json"
    zipped.write_bytes(gzip.compress(b"[]"))
    wide.write_text("[]", "utf-16")
    usual.write_text(" []")
    with gzip.open(zipped) as unzipped, open(usual, encoding="cp1252") as old, open(usual) as begun:
        begun.read(1)
        for source in zipped, wide, unzipped, old, begun, b"[]", "http://127.0.0.1:1/a.json":
            with pytest.raises(ValueError, match="copy=False needs a local file"):
                sp.load(source, copy=False)
