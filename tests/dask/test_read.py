import gzip
import inspect
import json
import os
import re
import signal
import tarfile
import time
import tracemalloc
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import dask
import fsspec
import msgspec
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st

import streamparse as sp
from streamparse.dask import cuts, read
from tests.servers.loopback import serve

PAGE = Path(__file__).parents[2] / "docs" / "dask.md"
ROWS = [{"id": number, "note": '"},{"id":' * (number % 3), "é": [number]} for number in range(300)]


@dataclass
class Row:
    id: int


class Importable(msgspec.Struct):
    id: int


@pytest.fixture(autouse=True)
def in_this_process():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(params=[None, 24], ids=["usual-probes", "short-probes"])
def probe_size(request, monkeypatch):
    """Short probes let guesses stand in small files, wrong ones too."""
    if request.param:
        monkeypatch.setattr(cuts, "_PROBE_SIZE", request.param)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")

    def save(data, name="input.json"):
        (folder / name).write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return folder / name

    return save


def outcome(compute):
    try:
        return repr(compute())
    except sp.Error as error:
        return type(error), str(error)


def described(error):
    # A part of a file cannot know its line numbers.
    return type(error), error.reason, error.offset, error.path, error.data


def assert_same_as_items(file, path, size, skips_faults=False, **options):
    """Gives the number of partitions."""
    expected, found = [], []

    def reporting_to(faults):
        return {**options, "on_error": faults.append} if skips_faults else options

    bag = read(file, path, partition_size=size, **reporting_to(found))
    result = outcome(bag.compute)
    assert result == outcome(lambda: list(sp.items(file, path, **reporting_to(expected))))
    if isinstance(result, str):
        assert sorted(map(described, found), key=repr) == sorted(map(described, expected), key=repr)
    return bag.npartitions


@pytest.mark.parametrize(
    ("document", "path"),
    [
        (ROWS, "$[*]"),
        ({"before": [1], "rows": ROWS, "after": {"rows": [2]}}, "$.rows[*].id"),
        ({'a"\ud800': 1, "a.b": [0, {"é": ROWS}, 2]}, "$['a.b'][1].é[*]"),
        ({"rows": {f'key, "{row["id"]}"': row for row in ROWS}}, "$.rows.*"),
        ({"rows": ROWS}, "$.rows[?@.id > 250 && match(@.note, '.+')].id"),
        ({"rows": ROWS}, "$.rows..id"),
        ({"rows": [*ROWS, {"late": 1}]}, "$.rows[*].late"),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.filterwarnings("error")
@pytest.mark.usefixtures("probe_size")
def test_a_file_is_split_between_members(save, document, path, indent):
    text = json.dumps(document, indent=indent).replace("\n", "\r\n")
    file = save(text.encode("utf-8-sig" if indent else "utf-8"))
    assert assert_same_as_items(file, path, 1000) >= file.stat().st_size // 1200


@pytest.mark.parametrize(
    "path", ["$[5]", "$[::7]", "$[*,3]", "$[?@.id < 9, 200]", "$..[0]", "$", "$[3].absent[*]"]
)
def test_a_path_that_depends_on_position_is_not_split(save, path):
    assert assert_same_as_items(save(ROWS), path, 1000) == 1


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: gzip.compress(text.encode())[:20],
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-32-be"),
    ],
)
def test_a_file_whose_bytes_are_converted_is_not_split(save, encode):
    assert assert_same_as_items(save(encode(json.dumps(ROWS))), "$[*]", 10) == 1


@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n", ""])
@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.usefixtures("probe_size")
def test_documents_are_split(save, gap, indent):
    file = save(gap.join(json.dumps(row, indent=indent) for row in ROWS).encode())
    assert assert_same_as_items(file, "$.é[0]", 1000, multiple=True) > 10


@pytest.mark.parametrize("kind", ["array", "object", "lines"])
def test_usual_files_are_cut_side_by_side(save, kind):
    rows = [{**row, "parts": [{"a": {}, "b": {}}] * 5} for row in ROWS * 30]
    documents = {"array": rows, "object": dict(enumerate(rows))}
    data = documents.get(kind) or "\n".join(map(json.dumps, rows)).encode()
    cutter = cuts.Cutter.of(str(save(data)), "$[*]", kind == "lines", False, 200_000)
    assert all(cutter.prove(cutter.layout(), number) for number in range(3))


def test_a_long_nested_array_is_never_cut(save):
    file = save([{"parts": [{"id": number} for number in range(40_000)]}] * 4)
    cutter = cuts.Cutter.of(str(file), "$[*]", False, False, 100_000)
    assert cutter.prove(cutter.layout(), 1)  # whole members, but of the nested array
    assert assert_same_as_items(file, "$[*].parts[7]", 100_000) == 4


def test_the_error_is_the_first_in_the_file_whichever_partition_runs(save):
    file = save([*ROWS, {"id": "first"}, *ROWS, {"id": "second"}])
    last = read(file, "$[*]", type=Row, partition_size=1000).to_delayed()[-1]
    assert outcome(last.compute) == outcome(lambda: list(sp.items(file, "$[*]", type=Row)))
    assert "$[300]" in outcome(last.compute)[1]


def test_on_error_is_told_the_place_in_the_file_under_a_repeated_name(save):
    rows = json.dumps([*ROWS, {"id": None}, *ROWS, {"id": None}])
    file = save(f'{{"rows": {rows}, "rows": {rows}}}'.encode())
    assert assert_same_as_items(file, "$.rows[*]", 1000, skips_faults=True, type=Row) > 10


MEMBERS = ['{"id":1}', '{"id": 2, "s": "],\\n"}', '{\n "id": 3\n}', '{"id":"x"}', "12", "[NaN]"]
MEMBERS += ['{"id": 4, "s": [{"k":{}},\n{"k":{}},{"k":{},"k":{},"k":{}},\n{},{},{},{}]}']
JUNK = [b"", b",", b"]", b"}", b"[", b'"', b"\n", b"\xff", b"\nBZh\n", b"\n\x00\x00", None]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(MEMBERS), min_size=2, max_size=12),
    st.sampled_from(["array", "object", "lines"]),
    st.integers(1, 40),
    st.data(),
)
@pytest.mark.usefixtures("probe_size")
def test_damaged_files_give_what_items_gives(save, members, kind, size, choices):
    text = {
        "array": '{"rows":[' + ", ".join(members) + '],"z":[0]}',
        "object": '{"rows":{' + ",".join(f'"k" :{member}' for member in members) + "}}",
        "lines": "\n".join(members) + "\n",
    }[kind]
    data = text.encode()
    at, junk = choices.draw(st.integers(0, len(data))), choices.draw(st.sampled_from(JUNK))
    assert_same_as_items(
        save(data[:at] if junk is None else data[:at] + junk + data[at:]),
        "$" if kind == "lines" else "$.rows[*]",
        size,
        multiple=kind == "lines",
        type=choices.draw(st.sampled_from([object, Row])),
        skips_faults=choices.draw(st.booleans()),
    )


def test_sources_of_every_kind_come_in_order(save, monkeypatch):
    monkeypatch.chdir(save([2], "part-b.json").parent)
    save([1], "part-a.json")
    with serve({"/a.json": b"[3]"}) as server:
        bag = read(["part-*.json", server.url("/a.json"), b"[4]", save([5], "[x].json")], "$[*]")
        monkeypatch.chdir("/")
        assert bag.compute() == [1, 2, 3, 4, 5]
    assert read([], "$[*]").compute() == []


def test_urls_and_patterns_of_any_store():
    store = fsspec.filesystem("memory")
    store.pipe({"/bag/b.json.gz": gzip.compress(b"[2]"), "/bag/a.json": b"[1]"})
    bag = read(["memory://bag/*", "memory://bag/a.json"], "$[*]")
    assert (bag.npartitions, bag.compute()) == (3, [1, 2, 1])


def test_files_are_split_and_so_are_archives(save, tmp_path, client):
    small, large = save([0], "small.json"), save(ROWS)
    with (
        zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped,
        tarfile.open(tmp_path / "a.tgz", "w:gz") as tar,
    ):
        for file in (large, small):
            zipped.write(file, file.name)
            tar.add(file, file.name)
    counts = []
    for files in (
        sp.files(large, small),
        sp.files(tmp_path / "a.zip", member="*.json"),
        sp.files(tmp_path / "a.tgz", member="*.json"),
    ):
        bag = read(files, "$[*]", partition_size=4000)
        assert bag.compute() == [*ROWS, 0]
        counts.append(bag.npartitions)
    assert counts[0] > 3 and counts[1:] == [2, 1]
    with (tmp_path / "a.zip").open("rb") as opened, pytest.raises(TypeError, match="paths or URLs"):
        read(sp.files(opened, member="*"), "$[*]")


@pytest.mark.parametrize("size", [None, 1000])
def test_an_error_names_its_file_and_on_error_passes_over_it(size, save):
    bad, good = save(json.dumps(ROWS).encode()[:-1], "bad.json"), save([1], "good.json")
    for sources in ([bad, good], sp.files(bad, good)):
        with pytest.raises(sp.TruncatedError, match=r"bad\.json: "):
            read(sources, "$[*]", partition_size=size).compute()
    bag = read(sp.files(bad, good), "$[*]", partition_size=size, on_error=_note_file)
    _NOTED.clear()
    assert (bag.compute(), _NOTED) == ([*ROWS, 1], [str(bad)])


_NOTED = []


def _note_file(error):
    _NOTED.append(error.file)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", ["$[*].idd", "$[*]['id','nte']", "$[?@.idd > 0]"])
def test_a_split_file_warns_of_a_mistyped_name(path, save):
    file = save([*ROWS, {"late": 1}])
    with pytest.warns(sp.PathWarning) as expected:
        items = list(sp.items(file, path))
    with pytest.warns(sp.PathWarning) as caught:
        assert read(file, path, partition_size=1000).compute() == items
    assert [str(each.message) for each in caught] == [str(each.message) for each in expected]
    with pytest.raises(sp.PathNotFound):
        read(file, path, partition_size=1000, strict_paths=True).compute()
    assert read(file, path, partition_size=1000, missing_ok=True).compute() == items
    assert read(file, "$[*].late", partition_size=1000, strict_paths=True).compute() == [1]


def test_help_shows_the_options():
    assert {"partition_size", "multiple", "on_error"} <= inspect.signature(read).parameters.keys()


def test_mistakes_are_refused_before_anything_is_computed(save):
    file = save(ROWS)
    with pytest.raises(sp.PathError, match=r"write \$\.rows\[\*\]"):
        read(file, "rows.item")
    with pytest.raises(TypeError, match="mutliple"):
        read(file, "$", mutliple=True)
    with pytest.raises(FileNotFoundError, match="absent"):
        read(file.with_name("absent-*.json"), "$")
    with pytest.raises(ValueError, match="partition_size"):
        read(file, "$", partition_size=0)
    with file.open("rb") as opened, pytest.raises(TypeError, match="not BufferedReader"):
        read(opened, "$")


def test_a_file_that_changed_after_it_was_split_is_an_error(save):
    bag = read(save(ROWS), "$[*]", partition_size=1000)
    save(ROWS[1:])
    with pytest.raises(sp.SourceError, match="has changed since it was split"):
        bag.compute()


def test_a_partition_is_streamed_through_a_reduction(save):
    bag = read(save(ROWS * 400), "$[*]").pluck("id").sum()
    tracemalloc.start()
    try:
        assert bag.compute() == 400 * sum(range(300))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4 << 20


def test_a_bag_can_feed_two_computations(save):
    bag = read(save(ROWS), "$[*].id", partition_size=1000)
    assert dask.compute(bag.count(), bag.max()) == (300, 299)


def test_the_examples_run(tmp_path, monkeypatch, client):
    monkeypatch.chdir(tmp_path)
    orders = [{"id": number, "total": 2.5} for number in range(100)]
    sp.dump({"orders": orders}, "orders.json")
    Path("logs").mkdir()
    Path("logs/a.jsonl").write_text('{"level": "info"}\nnot JSON\n{"level": "info"}\n')
    names = {"__name__": "__main__"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)), names)
    assert (names["revenue"], names["counts"]) == (250, [("info", 2)])


@pytest.fixture(scope="module")
def cluster_client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster_client, in_this_process):
    with dask.config.set(scheduler=cluster_client):
        yield cluster_client


def test_an_error_comes_back_from_a_worker_whole(save, client):
    file = save(json.dumps(ROWS).encode()[:-100])
    assert assert_same_as_items(file, "$[*]", 1000) > 10
    with pytest.raises(sp.TruncatedError) as raised:
        read(file, "$[*]", partition_size=1000).compute()
    assert raised.value.offset == file.stat().st_size


def test_a_file_is_read_again_by_each_call(save, client):
    kept = read(save([1]), "$[*]").persist()
    assert kept.compute() == [1]
    assert read(save([2]), "$[*]").compute() == [2]


def wait_once_at_the_middle(folder, row):
    note = folder / "worker"
    if row.id == 150 and not note.exists():
        (folder / "draft").write_text(str(os.getpid()))
        (folder / "draft").rename(note)
        time.sleep(60)
    return row


def test_a_worker_killed_in_mid_run_loses_and_repeats_nothing(save, client, tmp_path):
    workers = client.run(os.getpid).values()
    rows = read(save({"rows": ROWS}), "$.rows[*]", type=Row, partition_size=1000)
    future = client.compute(rows.map(partial(wait_once_at_the_middle, tmp_path)))
    deadline = time.monotonic() + 30
    while not (tmp_path / "worker").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    victim = int((tmp_path / "worker").read_text())
    assert victim in workers
    os.kill(victim, signal.SIGKILL)
    assert future.result(timeout=40) == [Row(number) for number in range(300)]


SCRIPT = """
class Size(enum.Enum):
    SMALL = "s"

class Place(typing.TypedDict):
    city: str
    floor: typing.NotRequired[int]

class Point(typing.NamedTuple):
    x: int
    y: int = 7

@dataclasses.dataclass
class Order:
    id: int
    size: Size
    place: Place
    point: Point
    parts: list[int] = dataclasses.field(default_factory=list)
    note: str = "none"
"""


@pytest.mark.parametrize("scheduler", ["distributed", "processes"])
def test_the_classes_of_a_script_travel_both_ways(save, client, scheduler):
    names = {"__name__": "__main__"}
    exec(f"import dataclasses, enum, typing\n{SCRIPT}", names)
    order = names["Order"]
    orders = [{"id": n, "size": "s", "place": {"city": "x"}, "point": [n]} for n in range(100)]
    options = {"scheduler": scheduler, "num_workers": 2} if scheduler == "processes" else {}
    bag = read(save(orders), "$[*]", type=order, partition_size=1000)
    expected = msgspec.convert(orders, list[order])
    assert bag.compute(**options) == expected
    bag = read(save([*orders, {"id": 1}]), "$[*]", type=order, partition_size=1000)
    with pytest.raises(sp.ValidationError, match=r"missing required field `size`.*\$\[100\]"):
        bag.compute(**options)


def test_a_struct_that_workers_cannot_import_is_refused(save, client):
    class Local(msgspec.Struct):
        id: int

    with pytest.raises(TypeError, match="Local would reach a worker without its fields"):
        read(save(ROWS), "$[*]", type=list[Local] | None)
    assert read(save(ROWS), "$[*]", type=Importable).take(1) == (Importable(0),)
