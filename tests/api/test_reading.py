import gc
import io
from pathlib import Path

import pytest

import streamparse as sp
from tests.reader.support import exhaust, never_again, peak_heap, until_fault

LIST = b'{"meta": {"next": "p2"}, "rows": [{"id": 1}, {"id": 2}], "by": {"x": 1, "y": [2]}}'


def test_kvitems_gives_the_members_of_an_object():
    assert list(sp.kvitems(LIST, "$.by")) == [("x", 1), ("y", [2])]
    assert list(sp.kvitems(LIST, "$.rows[*]", type=float)) == [("id", 1.0), ("id", 2.0)]
    assert list(sp.kvitems(b'{"a":1,"a":2}', "$")) == [("a", 1), ("a", 2)]
    assert list(sp.kvitems(b'{"a":null}', "$.a")) == []


def test_kvitems_refuses_an_array():
    message = "$.rows leads nowhere: $.rows is an array, not an object"
    assert until_fault(sp.kvitems(LIST, "$.rows"), sp.PathNotFound) == ([], message)


def test_select_answers_overlapping_paths_in_document_order():
    paths = {"id": ("$.rows[*].id", float), "row": "$.rows[1]", "next": "$.meta.next"}
    assert [tuple(match) for match in sp.select(LIST, paths)] == [
        ("next", ("meta", "next"), "p2"),
        ("id", ("rows", 0, "id"), 1.0),
        ("row", ("rows", 1), {"id": 2}),
        ("id", ("rows", 1, "id"), 2.0),
    ]


def test_a_raw_match_has_its_offset_and_the_index_of_its_document():
    matches = sp.select(b'{"a": 1}\n{"a": [ ]}', {"a": ("$.a", sp.Raw)}, multiple=True)
    found = [(match.path, bytes(match.value), match.offset) for match in matches]
    assert found == [((0, "a"), b"1", 6), ((1, "a"), b"[ ]", 15)]
    matches = sp.select([b"[", b"1," * 500, b"1]"], {"a": ("$[*]", sp.Raw)}, offsets=False)
    assert [match.offset for match in matches] == [None] * 501


def test_mistakes_in_a_call_are_raised_by_the_call():
    with pytest.raises(TypeError, match="paths are given by name"):
        sp.select(LIST, ["$.rows"])
    with pytest.raises(TypeError, match="multple"):
        sp.items(LIST, "$", multple=True)


@pytest.mark.parametrize("path", ["$.rows[*].id", "$.rows[0].id"])
def test_first_reads_no_further_than_it_must(path):
    assert sp.first(never_again(LIST[:43]), path) == 1


def test_first_with_nothing_to_find():
    assert sp.first(never_again(b'{"meta": {},'), "$.meta.next", default=None) is None
    assert sp.first(b'{"a": null}', "$.a", default=0) is None
    with pytest.raises(sp.PathNotFound, match=r"^\$\[\*\] selects nothing in this document$"):
        sp.first(b"[]", "$[*]")
    with pytest.raises(sp.PathNotFound, match=r"\$\.meta has no 'last'; it has 'next'$"):
        sp.first(LIST, "$.meta.last")


def test_a_default_does_not_hide_cut_input():
    with pytest.raises(sp.TruncatedError):
        sp.first(b'{"a": 12', "$.a", default=None)


def test_stop_early_ends_once_no_path_can_match():
    paths = {"next": "$.meta.next", "id": "$.rows[*].id"}
    start = LIST[: LIST.index(b', "by"')]
    assert [m.value for m in sp.select(never_again(start), paths, stop_early=True)] == ["p2", 1, 2]
    assert list(sp.items(never_again(b"[0,1,2,"), "$[1:3]", stop_early=True)) == [1, 2]
    assert len(until_fault(sp.select(start, paths), sp.TruncatedError)[0]) == 3


def test_batches_hold_what_came_before_each_read():
    source = never_again(b"[1,2,3,")
    with sp.items(source, "$[*]") as results:
        found = []
        for batch in results.batches():
            found += batch
            if len(found) == 3:
                break
    assert found == [1, 2, 3]


def test_batches_go_on_from_the_items_that_were_taken():
    results = sp.items(b"[1,2,3,4]", "$[*]")
    assert next(results) == 1
    assert list(results.batches()) == [[2, 3, 4]]
    assert list(results) == []


def test_an_io_error_keeps_its_type_and_comes_after_the_items():
    def source():
        yield b"[1,2,"
        raise ConnectionResetError("gone")

    assert until_fault(sp.items(source(), "$[*]"), ConnectionResetError) == ([1, 2], "gone")


def test_memory_does_not_grow_with_the_number_of_items():
    chunks = [b"[", *[b'{"id":1,"text":"%b"},' % (b"x" * 80) * 600] * 300, b"0]"]
    assert peak_heap(lambda: exhaust(sp.items(chunks, "$[*]"))) < 1 << 20


def leave_the_block(file):
    with sp.items(file, "$[*]") as results:
        next(results)
        assert is_open(file)
    assert list(results) == []
    return results


def drop_the_iterator(file):
    for _ in sp.items(file, "$[*]"):
        break


def take_the_first(file):
    return sp.first(file, "$[*]")


def meet_a_fault(file):
    with pytest.raises(sp.ValidationError) as caught:
        list(sp.items(file, "$[*]", type=str))
    return caught


def drop_the_rows(file):
    next(sp.rows(file, "$[*]", carry={"first": "$[0]"}))


def is_open(file):
    return any(link.resolve() == file for link in Path("/proc/self/fd").iterdir())


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
@pytest.mark.parametrize(
    "stop", [leave_the_block, drop_the_iterator, take_the_first, meet_a_fault, drop_the_rows]
)
def test_a_file_is_closed_at_once_on_an_early_exit(tmp_path, stop):
    file = tmp_path.resolve() / "numbers.json"
    file.write_bytes(b"[" + b"1," * 500_000 + b"1]")
    gc.disable()
    try:
        _still_held = stop(file)
        assert not is_open(file)
    finally:
        gc.enable()


def test_what_the_caller_opened_stays_open():
    file = io.BytesIO(LIST)
    assert sp.first(file, "$.meta.next") == "p2"
    assert not file.closed
