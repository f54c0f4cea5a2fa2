"""From JSON to Arrow and Parquet, against DuckDB on one thread, which is told the columns."""

import os
from dataclasses import dataclass
from functools import partial

import msgspec

from bench.harness.scenario import MiB, Scenario, scratch
from bench.inputs.flat import ROWS
from bench.inputs.tables import KEYED, SERVICES, SPARSE, SPARSE_TYPES, array, gzipped

NEEDS = ["pyarrow", "duckdb"]
BUDGET = {"rss": 180 * MiB}


def duck():
    import duckdb

    no_downloads = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(config={"threads": 1, **no_downloads})


def read_json(path, columns, **options):
    options.setdefault("format", "'newline_delimited'" if path.suffix == ".jsonl" else "'array'")
    settings = "".join(f", {name}={value}" for name, value in options.items())
    # Without records=true, DuckDB takes five times as long on the nested file.
    return f"read_json('{path}', columns={columns}, records=true{settings})"


def connected(path):
    """DuckDB's start is not on the clock."""
    connection = duck()
    connection.execute("set enable_progress_bar = false")
    return connection, path


def duck_to_parquet(query, prepared):
    connection, path = prepared
    connection.execute(f"copy ({query(path)}) to '{scratch('duckdb.parquet')}'")
    return scratch("duckdb.parquet")


def to_parquet(path, json_path=None, **options):
    from streamparse import arrow

    is_lines = path.suffix == ".jsonl"
    json_path = json_path or ("$" if is_lines else "$[*]")
    arrow.to_parquet(path, json_path, scratch("ours.parquet"), multiple=is_lines, **options)
    return scratch("ours.parquet")


def digest(table):
    """Each column's type, and a hash of its values with their row numbers."""
    numbered = table.project("row_number() over () as row_index, *")
    hashes = numbered.aggregate("sum(hash(row_index, columns(* exclude row_index)))").fetchall()[0]
    return sorted(zip(table.columns, map(str, table.types), hashes, strict=True))


@dataclass(eq=False)
class Written:
    """Two files agree if they hold the same values, and ours is within 1.3x of DuckDB's size."""

    is_ours: bool
    size: int
    values: list

    def __eq__(self, other):
        ours, theirs = (self, other) if self.is_ours else (other, self)
        footers = MiB // 4  # They outweigh the values of a small file.
        return ours.values == theirs.values and ours.size <= 1.3 * theirs.size + footers


def written(path):
    with duck() as connection:
        values = digest(connection.read_parquet(str(path)))
    return Written(path.name == "ours.parquet", os.path.getsize(path), values)


def parquet_scenario(name, about, inputs, ours, query, target, **options):
    scenario = Scenario(name, about, inputs, answer=written, memory="rss", needs=NEEDS, **options)
    scenario.contender("streamparse", budget=BUDGET)(ours)
    scenario.contender("DuckDB", target=target, prepare=connected)(partial(duck_to_parquet, query))
    return scenario


FLAT_COLUMNS = {
    "id": "BIGINT",
    "uuid": "VARCHAR",
    "name": "VARCHAR",
    "email": "VARCHAR",
    "active": "BOOLEAN",
    "score": "DOUBLE",
    "created": "VARCHAR",
    "tags": "VARCHAR[]",
    "address": "STRUCT(city VARCHAR, zip VARCHAR)",
    "note": "VARCHAR",
}
FLAT_FILES = {"array": partial(array, ROWS), "lines": ROWS.lines}

flat = parquet_scenario(
    "table-flat",
    "Flat rows to Parquet, with no type.",
    FLAT_FILES,
    to_parquet,
    lambda path: f"from {read_json(path, FLAT_COLUMNS)}",
    target=1,
)

sparse = parquet_scenario(
    "table-sparse",
    "Rows that each have about 8 of 300 columns, to Parquet, with no type.",
    partial(array, SPARSE),
    to_parquet,
    lambda path: f"from {read_json(path, {'id': 'BIGINT', **SPARSE_TYPES})}",
    target=0.5,
    rounds=1,
)

keyed = parquet_scenario(
    "table-keyed",
    "Rows with an object keyed by a million ids, which both write as JSON, with no type.",
    partial(array, KEYED),
    to_parquet,
    lambda path: f"from {read_json(path, {'id': 'BIGINT', 'title': 'VARCHAR', 'ratings': 'JSON'})}",
    target=0.5,
)


def prices_to_parquet(path):
    carry = {"code": "$.services[*].code", "provider": "$.services[*].groups[*].provider"}
    return to_parquet(path, "$.services[*].groups[*].prices[*]", carry=carry)


def prices_query(path):
    """DuckDB takes the whole document as one value, and then unnests it."""
    price = "STRUCT(type VARCHAR, rate DOUBLE, expires VARCHAR, places VARCHAR[], class VARCHAR)"
    service = f"STRUCT(code VARCHAR, groups STRUCT(provider BIGINT, prices {price}[])[])"
    largest = expanded_size(path) + MiB
    document = read_json(
        path, {"services": f"{service}[]"}, format="'unstructured'", maximum_object_size=largest
    )
    return f"""
        with services as (select unnest(services, max_depth := 2) from {document}),
            groups as (select code, unnest(groups, max_depth := 2) from services)
        select code, provider, unnest(prices, max_depth := 2) from groups"""


def expanded_size(path):
    """From the gzip trailer."""
    with open(path, "rb") as file:
        file.seek(-4, os.SEEK_END)
        return int.from_bytes(file.read(), "little")


nested = parquet_scenario(
    "table-nested",
    "Prices three levels deep in a gzipped file, each with two fields of its parents, to Parquet.",
    partial(gzipped, SERVICES),
    prices_to_parquet,
    prices_query,
    target=2,
    size_of=expanded_size,
)


def batches_digest(batches):
    import pyarrow as pa

    with duck() as connection:
        return tuple(digest(connection.from_arrow(pa.Table.from_batches(list(batches)))))


three = Scenario(
    "table-three-columns",
    "Three columns of flat rows, as Arrow batches.",
    FLAT_FILES,
    answer=batches_digest,
    memory="rss",
    needs=NEEDS,
)


class Three(msgspec.Struct, gc=False):
    id: int
    name: str
    score: float


@three.contender("streamparse", budget=BUDGET)
def read_three(path):
    from streamparse import arrow

    is_lines = path.suffix == ".jsonl"
    yield from arrow.read(path, "$" if is_lines else "$[*]", type=Three, multiple=is_lines)


@three.contender("DuckDB", target=1, prepare=connected)
def duck_three(prepared):
    connection, path = prepared
    columns = {name: FLAT_COLUMNS[name] for name in Three.__struct_fields__}
    yield from connection.sql(f"from {read_json(path, columns)}").to_arrow_reader(65_536)
