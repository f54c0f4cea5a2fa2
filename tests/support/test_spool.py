import os
import tempfile

import psutil
import pytest

from streamparse._support.spool import DiskQueue, ScratchFile, Spool

RECORDS = [b"a" * 10, b"", b"b" * 100_000, b"c"]


@pytest.mark.parametrize("in_memory", [0, 10, 50, 10**6])
def test_records_come_back_in_order(in_memory):
    with DiskQueue(in_memory) as queue:
        for _ in range(2):
            for record in RECORDS:
                queue.put(record)
            assert queue and queue.size == 100_011
            assert list(queue.drain()) == RECORDS
            assert not queue and queue.size == 0


def test_what_is_put_while_draining_waits_for_the_next_drain():
    queue = DiskQueue()
    queue.put(b"1")
    queue.put(b"2")
    for record in queue.drain():
        queue.put(record * 2)
    assert list(queue.drain()) == [b"11", b"22"]


def test_the_file_has_no_name_and_goes_with_its_records(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = psutil.Process().num_fds()
    queue = DiskQueue(in_memory=1)
    queue.put(b"1")
    assert psutil.Process().num_fds() <= before
    queue.put(b"2")
    assert os.listdir(tmp_path) == []
    assert list(queue.drain()) == [b"1", b"2"]
    assert psutil.Process().num_fds() <= before


def test_a_read_past_the_end_is_short():
    file = ScratchFile()
    assert [file.append(b"abc"), file.append(b"de")] == [0, 3]
    assert file.read(2, 10) == b"cde"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_fork_each_process_has_its_own_queue():
    queue = DiskQueue()
    queue.put(b"shared")
    wait, go = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.read(wait, 1)
            queue.put(b"child")
            os._exit(list(queue.drain()) != [b"shared", b"child"])
        finally:
            os._exit(2)
    queue.put(b"parent")
    records = queue.drain()
    queue.put(b"later")
    os.write(go, b"x")
    assert os.waitpid(child, 0)[1] == 0
    assert list(records) == [b"shared", b"parent"]
    os.close(wait)
    os.close(go)


def test_values_that_cannot_be_pickled_keep_their_place():
    spool, entries = Spool(), [1, lambda: 2, 3, 4]
    for entry in entries:
        spool.append(entry)
        spool.settle()
    assert [entry for some, _ in spool.drain() for entry in some] == entries
