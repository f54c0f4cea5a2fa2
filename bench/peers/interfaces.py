"""Every way to use streamparse on `{"items": [...]}`, and the best that others do for each.

Each function takes an `Input`, and gives the values or the path of a file that holds them.
"""

import asyncio
import json
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import chain
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import orjson

import streamparse as sp
from bench.harness.scenario import scratch
from bench.peers.records import (
    c_ijson,
    duckdb_connection,
    duckdb_query,
    duckdb_type,
    ijson_items,
    keeping_open,
    leaves,
    mapped,
)
from streamparse.benchkit import Command

PATH, PREFIX = "$.items[*]", "items.item"
STREAMPARSE = [sys.executable, "-m", "streamparse"]


class Input(NamedTuple):
    path: Path
    gzipped: Path
    url: str


class Few(msgspec.Struct):
    seq: int
    label: str


class AllFew(msgspec.Struct):
    items: list[Few]


def chunks(source: Input) -> Iterator[bytes]:
    return keeping_open(source.path, lambda file: iter(partial(file.read, 65536), b""))


def whole(data: Any) -> Iterator[Any]:
    return iter(orjson.loads(data)["items"])


def file_with_orjson(source):
    return whole(mapped(source.path))


def file_with_ijson(source):
    return ijson_items(source.path, PREFIX)


def after(read, work):
    """A peer that reads whole records, and then does `work` on them in Python."""
    return lambda source: work(read(source))


# Reading whole records


def items(source):
    return sp.items(source.path, PATH)


def select(source):
    return map(attrgetter("value"), sp.select(source.path, {"item": PATH}))


def loaded(source):
    with open(source.path, encoding="utf-8") as file:
        return iter(sp.load(file)["items"])


def loaded_with_json(source):
    with open(source.path, encoding="utf-8") as file:
        return iter(json.load(file)["items"])


def ijson_interface(source):
    import streamparse.ijson

    read = partial(streamparse.ijson.items, prefix=PREFIX, use_float=True)
    return keeping_open(source.path, read)


def pushed(source):
    def fed():
        parser = sp.Parser({"item": PATH})
        yield from map(parser.feed, chunks(source))
        yield parser.close()

    return map(attrgetter("value"), chain.from_iterable(fed()))


# Reading parts of records


def one_field(source):
    return sp.items(source.path, f"{PATH}.label")


def one_field_with_ijson(source):
    return ijson_items(source.path, f"{PREFIX}.label")


def few_with_msgspec(source):
    return msgspec.json.decode(mapped(source.path), type=AllFew).items


def typed(source):
    return sp.items(source.path, PATH, type=Few)


def filtered(source):
    return sp.items(source.path, "$.items[?@.seq < 500]")


def passing(records):
    return (record for record in records if record["seq"] < 500)


def rows(source):
    return sp.rows(source.path, f"{PATH}.parts[*]", carry={"label": f"{PATH}.label"})


def rows_of(records):
    for record in records:
        fields = {"label": record["label"]}
        for part in record["parts"]:
            yield part, fields


@cache
def model():
    import pydantic

    return pydantic.create_model("Record", seq=(int, ...), label=(str, ...), parts=(list, ...))


@cache
def document_model():
    import pydantic

    return pydantic.create_model("Document", items=(list[model()], ...))


def models(source):
    return sp.items(source.path, PATH, type=model())


def models_with_ijson(source):
    return map(model().model_validate, file_with_ijson(source))


def models_at_once(source):
    return document_model().model_validate_json(source.path.read_bytes()).items


# Async

_runner = asyncio.Runner()  # One loop for all calls, as a program has.


async def async_chunks(source):
    for chunk in chunks(source):
        yield chunk


def async_records_with_ijson(source):
    from ijson import from_iter

    return c_ijson().items(from_iter(async_chunks(source)), PREFIX, use_float=True)


def last_of(records) -> list[Any]:
    async def drain():
        record = None
        async for record in records():  # noqa: B007
            pass
        return [record]

    return _runner.run(drain())


def aitems(source):
    return last_of(lambda: sp.aitems(async_chunks(source), PATH))


def async_with_ijson(source):
    return last_of(lambda: async_records_with_ijson(source))


def last_with_orjson(source):
    return orjson.loads(mapped(source.path))["items"][-1:]


def written(pieces) -> Path:
    async def write():
        with scratch("out").open("wb") as file:
            async for piece in pieces:
                file.write(piece)

    _runner.run(write())
    return scratch("out")


def async_copy(source):
    return written(sp.aiterencode({"items": sp.aitems(async_chunks(source), PATH)}))


def async_copy_with_ijson(source):
    async def pieces():
        before = b'{"items":['
        async for record in async_records_with_ijson(source):
            yield before + orjson.dumps(record)
            before = b","
        yield b"]}"

    return written(pieces())


# Sources


def gzipped(source):
    return sp.items(source.gzipped, PATH)


def gzipped_with_ijson(source):
    from isal import igzip

    def read(file):
        return c_ijson().items(igzip.open(file), PREFIX, use_float=True)

    return keeping_open(source.gzipped, read)


def gzipped_with_orjson(source):
    from isal import igzip

    return whole(igzip.decompress(source.gzipped.read_bytes()))


def two_files(source):
    return sp.items(sp.files([source.path, source.gzipped]), PATH)


def http(source):
    return sp.items(source.url, PATH)


def http_with_ijson(source):
    import requests

    return c_ijson().items(requests.get(source.url, stream=True).raw, PREFIX, use_float=True)


def http_with_orjson(source):
    import requests

    return whole(requests.get(source.url).content)


# Writing


def rewritten(source):
    sp.rewrite(source.path, scratch("out"), {PATH: lambda record: record})
    return scratch("out")


def copied(source):
    sp.dump({"items": items(source)}, scratch("out"))
    return scratch("out")


def copied_with_ijson(source):
    with scratch("out").open("wb") as file:
        file.write(b'{"items":[')
        records = map(orjson.dumps, file_with_ijson(source))
        file.write(next(records))
        file.writelines(b"," + record for record in records)
        file.write(b"]}")
    return scratch("out")


def copied_with_orjson(source):
    scratch("out").write_bytes(orjson.dumps(orjson.loads(mapped(source.path))))
    return scratch("out")


def read_document(path):
    return whole(path.read_bytes())


def to_parquet(record_type, source):
    from streamparse import arrow

    arrow.to_parquet(source.path, PATH, scratch("out.parquet"), type=record_type)
    return scratch("out.parquet")


def to_parquet_with_duckdb(record_type, source):
    column_type = None if record_type is Any else duckdb_type(list[record_type])
    query = duckdb_query(source.path, "items", column_type, depth=2)
    duckdb_connection().execute(
        f"COPY ({query}) TO ? (FORMAT parquet)", [str(scratch("out.parquet"))]
    )
    return scratch("out.parquet")


def read_parquet(path):
    """Only two columns: DuckDB and we type the irregular ones differently."""
    from pyarrow import parquet

    table = parquet.read_table(path, columns=["seq", "label"])
    return [table["seq"].to_pylist(), [str(label) for label in table["label"].to_pylist()]]


# Commands


def program(*argv):
    return lambda source: Command([*argv, source.path], scratch("out"))


def script(code):
    loading = "import orjson, sys; items = orjson.loads(open(sys.argv[1], 'rb').read())['items']"
    return program(sys.executable, "-c", f"{loading}; {code}")


def read_lines(path):
    """jq writes 1.0 as 1, so all numbers are compared as floats."""
    return keeping_open(path, partial(map, partial(json.loads, parse_int=float)))


def events_with_ijson(source):
    deque(keeping_open(source.path, partial(c_ijson().parse, use_float=True)), maxlen=0)


def nothing(result):
    """For jobs whose results have no common form."""


class Interface(NamedTuple):
    about: str
    ours: Callable[[Input], Any]
    rivals: Mapping[str, Callable[[Input], Any]]
    """What people use for this job today."""
    loaders: Mapping[str, Callable[[Input], Any]] = {}
    """The fastest way to do it by loading everything."""
    answer: Callable[[Any], Any] | None = None
    needs: tuple[str, ...] = ()
    is_command: bool = False


def on_whole_records(work):
    return {"ijson": after(file_with_ijson, work)}, {"orjson": after(file_with_orjson, work)}


WHOLE = {"ijson": file_with_ijson}, {"orjson": file_with_orjson}
COPY = {"ijson": copied_with_ijson}, {"orjson": copied_with_orjson}, read_document

INTERFACES = {
    "items": Interface("Every record, from a path.", items, *WHOLE),
    "select": Interface("Every record, as a Match.", select, *WHOLE),
    # ijson's own push interface is slower than its `items`.
    "parser": Interface("Every record, from chunks fed to a Parser.", pushed, *WHOLE),
    "ijson": Interface("Every record, through streamparse.ijson.", ijson_interface, *WHOLE),
    "load": Interface(
        "A loop over every record that sp.load gives.",
        loaded,
        {"json.load": loaded_with_json},
        {"orjson": file_with_orjson},
    ),
    "field": Interface(
        "One field of every record.",
        one_field,
        {"ijson": one_field_with_ijson},
        {"msgspec": after(few_with_msgspec, partial(map, attrgetter("label")))},
    ),
    "typed": Interface(
        "Two fields of every record, with type=.",
        typed,
        {"ijson": after(file_with_ijson, partial(map, itemgetter("seq", "label")))},
        {"msgspec": few_with_msgspec},
        leaves,
    ),
    "filter": Interface("The records that pass a filter.", filtered, *on_whole_records(passing)),
    "rows": Interface(
        "Each nested value, with a field of its record.", rows, *on_whole_records(rows_of)
    ),
    "pydantic": Interface(
        "Every record, as a pydantic model.",
        models,
        {"ijson": models_with_ijson},
        {"pydantic": models_at_once},
        partial(map, vars),
        ("pydantic",),
    ),
    "aitems": Interface(
        "Every record, from async chunks.",
        aitems,
        {"ijson": async_with_ijson},
        {"orjson": last_with_orjson},
    ),
    "gzip": Interface(
        "Every record of a compressed file.",
        gzipped,
        {"ijson": gzipped_with_ijson},
        {"orjson": gzipped_with_orjson},
    ),
    "files": Interface(
        "Every record of a file, and of its compressed copy, through sp.files.",
        two_files,
        {"ijson": lambda source: chain(file_with_ijson(source), gzipped_with_ijson(source))},
        {"orjson": lambda source: chain(file_with_orjson(source), gzipped_with_orjson(source))},
    ),
    "http": Interface(
        "Every record, from a URL.", http, {"ijson": http_with_ijson}, {"orjson": http_with_orjson}
    ),
    "dump": Interface("A copy, with items and dump.", copied, *COPY),
    "rewrite": Interface("A copy, with a function called on every record.", rewritten, *COPY),
    "aiterencode": Interface(
        "A copy, with aitems and aiterencode.",
        async_copy,
        {"ijson": async_copy_with_ijson},
        {"orjson": copied_with_orjson},
        read_document,
    ),
    "arrow": Interface(
        "Parquet, with an inferred schema.",
        partial(to_parquet, Any),
        {"DuckDB": partial(to_parquet_with_duckdb, Any)},
        answer=read_parquet,
        needs=("pyarrow", "duckdb"),
    ),
    "arrow-typed": Interface(
        "Parquet of two fields, with type=.",
        partial(to_parquet, Few),
        {"DuckDB": partial(to_parquet_with_duckdb, Few)},
        answer=read_parquet,
        needs=("pyarrow", "duckdb"),
    ),
    "shape": Interface(
        "The tree of a file's paths, beside a pass over its events that does nothing.",
        lambda source: sp.shape(source.path),
        {"ijson": events_with_ijson},
        answer=nothing,
    ),
    "command": Interface(
        "streamparse select, of every record.",
        program(*STREAMPARSE, "select", PATH),
        {name: program(name, "-c", ".items[]") for name in ("jq", "jaq")},
        {"orjson": script("open(1, 'wb').writelines(orjson.dumps(x) + b'\\n' for x in items)")},
        read_lines,
        ("jq", "jaq"),
        is_command=True,
    ),
    "validate": Interface(
        "streamparse validate.",
        program(*STREAMPARSE, "validate"),
        {name: program(name, "empty") for name in ("jq", "jaq")},
        {"orjson": script("pass")},
        nothing,
        ("jq", "jaq"),
        is_command=True,
    ),
}
