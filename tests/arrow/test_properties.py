"""Whatever the items, and however late they change, the table holds what `json.load` gives."""

import json
import random
from collections import Counter

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from streamparse import arrow
from streamparse.arrow import converting
from tests.arrow.support import assert_holds, connect

SCALARS = [
    [None],
    [True, False],
    [0, 1, 7, 2**53],
    [-1, -(2**53)],
    [2**53 + 1, 2**63 - 1, -(2**53) - 1, -(2**63)],
    [2**63, 2**64 - 1],
    [2**64, -(2**63) - 1, 10**40],
    [2.5, 2.0, -0.0, 1e300, 5e-324],
    [float("nan"), float("inf"), float("-inf")],
    ["", "tea", "2020-05-01", "1", "null", "é\U0001f989", "한", "a\0b", 'q"\\\n'],
    ["\ud83d", "x\udc00"],
]
NAMES = ["a", "b", "c", "d", "value", "é", "a.b", "class"]
ODD_NAMES = ['q"', "\\", "\n", "a\0", "\ud800"]


def maker(rng, depth=0):
    """A function that makes values of one shape, as the rows of real files are."""
    roll = rng.random()
    if depth < 3 and roll < (0.85 if depth == 0 else 0.25):
        names = rng.sample(NAMES, rng.randint(0, 4))
        if rng.random() < 0.1:
            names.append(rng.choice(ODD_NAMES))
        members = {name: changing(rng, depth + 1) for name in names}
        return lambda: {name: make() for name, make in members.items() if rng.random() < 0.8}
    if depth < 3 and roll < (0.9 if depth == 0 else 0.45):
        element = changing(rng, depth + 1)
        return lambda: [element() for _ in range(rng.randint(0, 3))]
    choices = rng.choice(SCALARS + SCALARS[1:4] + SCALARS[7:8] * 2 + SCALARS[9:10] * 2)
    return lambda: rng.choice(choices)


def changing(rng, depth=0):
    """As `maker`, but now and then null, and perhaps of another shape from some value on."""
    early, late = maker(rng, depth), maker(rng, depth)
    left = rng.randint(1, 10) if rng.random() < 0.3 else 10**6
    nulls = rng.choice([0, 0, 0, 0.3 if depth else 0.05])

    def make():
        nonlocal left
        left -= 1
        return None if rng.random() < nulls else (early if left >= 0 else late)()

    return make


def test_random_items_read_back_as_json_load_gives_them(tiny_batches, tmp_path, monkeypatch):
    writes, reached, duck = [], Counter(), connect()
    write = converting.write_parquet
    monkeypatch.setattr(converting, "write_parquet", lambda *args: writes.append(1) or write(*args))
    for seed in range(400):
        rng = random.Random(seed)
        make = changing(rng)
        text = json.dumps(
            [make() for _ in range(rng.randint(1, 12))],
            ensure_ascii=rng.random() < 0.5,
            indent=rng.choice([None, 1]),
        )
        data = text.encode(errors="surrogatepass")
        items, path = json.loads(data), tmp_path / f"{seed}.parquet"
        writes.clear()
        arrow.to_parquet(rng.choice([data, iter([data])]), "$[*]", path, batch_size=5)

        table = pq.read_table(path)
        streamed = arrow.read(data, "$[*]", batch_size=3).read_all()
        assert streamed.schema == table.schema, seed
        spreads = table.column_names != ["value"] or (
            all(isinstance(item, dict) and item.keys() <= {"value"} for item in items)
            and any(items)
        )
        for rows in (
            table.to_pylist(),
            streamed.to_pylist(),
            pl.read_parquet(path).to_dicts(),
            duck.read_parquet(str(path)).to_arrow_table().to_pylist(),
        ):
            for row, item in zip(rows, items, strict=True):
                assert_holds(pa.struct(table.schema), row, item if spreads else {"value": item})
        reached["restart" if len(writes) > 1 else "one pass"] += 1
        reached.update(word for word in KINDS if word in str(pa.struct(table.schema)))

    assert min(reached[word] for word in ["restart", "one pass", *KINDS]) >= 10, reached


KINDS = ["json", " int64", "uint64", "double", "bool", "string", "null", "list<", ": struct<"]
