import subprocess
import sys
import tracemalloc

import pytest

from streamparse._writer import Object, iterencode
from streamparse._writer.gauge import Gauge

MIB = 2**20
RECORD = {"name": "x" * 200, "tags": [1, 2, 3], "parent": None}
RECORDS = [RECORD] * 100_000


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: RECORDS, id="a list"),
        pytest.param(lambda: dict.fromkeys(map(str, range(100_000)), RECORD), id="a dict"),
        pytest.param(lambda: iter(RECORDS), id="an iterator"),
        pytest.param(lambda: [[{"a": RECORDS}]], id="deep in small containers"),
        pytest.param(lambda: [*range(50_000), {"a": RECORDS}], id="after many small items"),
        pytest.param(lambda: [0] * 50_000 + ["x" * 100_000] * 250, id="items that grow"),
        pytest.param(lambda: Object([("kind", "List"), ("items", RECORDS)]), id="in an Object"),
        pytest.param(lambda: {"blob": "x" * 24_000_000}, id="one string"),
    ],
)
def test_a_large_value_is_written_in_small_pieces(make):
    value = make()
    list(iterencode(None))
    tracemalloc.start()
    try:
        sizes = [len(chunk) for chunk in iterencode(value)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(sizes) > 20 * MIB
    assert min(sizes) > 0
    assert peak < 4 * MIB


def test_importing_the_writer_loads_no_encoder_or_compressor():
    code = "import sys, streamparse._writer; print({'orjson', 'isal', 'shutil'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_gauge_tells_small_from_large():
    """It rests on how msgspec resizes a buffer. If that changed, writing would crawl."""
    gauge = Gauge()
    sizes = [10, 1000, 100_000, 1000]
    assert [gauge.fits(RECORDS[:size]) for size in sizes] == [True, True, False, True]
