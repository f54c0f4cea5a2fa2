import linecache
import mmap
import socket
import threading
import tracemalloc

import pytest

from streamparse.benchkit import OverBudget, find_leaks


def test_a_planted_leak_is_found_and_its_line_named():
    history = []

    def resync():
        scratch = bytes(1_000_000)
        history.append(bytes(5000))  # the leak
        return len(scratch)

    leaks = find_leaks(resync, 200)
    worst = leaks.lines[0]
    assert linecache.getline(worst.file, worst.number).endswith("# the leak\n")
    assert leaks.heap == pytest.approx(200 * 5000, rel=0.05)
    with pytest.raises(OverBudget, match=f"test_leaks.py:{worst.number}"):
        leaks.assert_none()
    assert not tracemalloc.is_tracing()


def test_caches_replaced_buffers_and_cycles_are_no_leak():
    state = {}

    def step():
        state.setdefault("cache", bytes(1_000_000))
        state["buffer"] = bytes(1_000_000)
        cycle = [bytes(100_000)]
        cycle.append(cycle)

    assert abs(find_leaks(step).heap) < 4096


def test_sockets_that_pile_up_are_found():
    sockets = []
    leaks = find_leaks(lambda: sockets.append(socket.socket()), 5)
    for each in sockets:
        each.close()
    assert leaks.descriptors == 5
    with pytest.raises(OverBudget, match="open files and sockets by 5"):
        leaks.assert_none()


def test_threads_that_pile_up_are_found():
    done = threading.Event()
    leaks = find_leaks(lambda: threading.Thread(target=done.wait).start(), 5)
    done.set()
    with pytest.raises(OverBudget, match="threads by 5"):
        leaks.assert_none()


def test_memory_that_python_did_not_allocate_shows_in_rss():
    kept = []

    def step():
        kept.append(pages := mmap.mmap(-1, 2**20))
        pages.write(bytes(2**20))

    leaks = find_leaks(step, times=50)
    assert leaks.heap < 2**16 and leaks.rss == pytest.approx(25 * 2**20, rel=0.2)
    with pytest.raises(OverBudget, match="RSS by"):
        leaks.assert_none()
