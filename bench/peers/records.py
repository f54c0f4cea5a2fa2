"""The six kinds of record that the reader is measured on, and how each peer best reads them."""

import json
import mmap
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

import streamparse as sp
from bench.inputs.api_paths import API_PATHS
from bench.inputs.documents import Document
from bench.inputs.flat import LOGS
from bench.inputs.geojson import GEOJSON
from bench.inputs.kubernetes import PODS, SECRETS
from bench.inputs.products import PRODUCTS


class Attributes(Struct):
    instanceType: str | None = None
    tenancy: str | None = None


class Product(Struct):
    sku: str
    attributes: Attributes


def product_fields(product):
    attributes = product["attributes"]
    return product["sku"], attributes.get("instanceType"), attributes.get("tenancy")


class Metadata(Struct):
    name: str
    namespace: str


class Status(Struct):
    phase: str


class Pod(Struct):
    metadata: Metadata
    status: Status


def pod_fields(pod):
    return pod["metadata"]["name"], pod["metadata"]["namespace"], pod["status"]["phase"]


class Secret(Struct):
    metadata: Metadata
    type: str


def secret_fields(secret):
    return secret["metadata"]["name"], secret["metadata"]["namespace"], secret["type"]


class Properties(Struct):
    zone: str
    area: float


class Feature(Struct):
    id: int
    properties: Properties


def feature_fields(feature):
    return feature["id"], feature["properties"]["zone"], feature["properties"]["area"]


class Entry(Struct):
    ts: int
    level: str


def entry_fields(entry):
    return entry["ts"], entry["level"]


class Operation(Struct):
    operationId: str
    tags: list[str]


class PathItem(Struct):
    get: Operation


def path_fields(item):
    return item["get"]["operationId"], item["get"]["tags"]


class Kind(NamedTuple):
    document: Document
    type: type
    """A few fields of a record, for those who can skip the rest."""
    fields: Callable[[Any], tuple[Any, ...]]
    """The same fields from a record that was built whole."""


KINDS = {
    "products": Kind(PRODUCTS, Product, product_fields),
    "pods": Kind(PODS, Pod, pod_fields),
    "secrets": Kind(SECRETS, Secret, secret_fields),
    "geojson": Kind(GEOJSON, Feature, feature_fields),
    "logs": Kind(LOGS, Entry, entry_fields),
    "openapi": Kind(API_PATHS, PathItem, path_fields),
}


class Records(NamedTuple):
    """A file of one kind of record. Reading gives records, or `(name, record)` if it is keyed."""

    path: Path
    kind_name: str

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]

    @property
    def container(self) -> str:
        return self.kind.document.container

    @property
    def keyed(self) -> bool:
        return self.kind.document.keyed

    def members(self, container: Any) -> Iterator[Any]:
        return iter(container.items() if self.keyed else container)

    def container_of(self, record_type: Any) -> Any:
        return dict[str, record_type] if self.keyed else list[record_type]

    def few_fields(self, records: Iterable[Any]) -> Iterator[Any]:
        fields = self.kind.fields
        if self.keyed:
            return ((name, fields(record)) for name, record in records)
        return map(fields, records)


def _file(kind: str, pretty: bool, size: int) -> Records:
    return Records(KINDS[kind].document.file(size, pretty), kind)


CASES = {
    f"{kind}-{layout}": partial(_file, kind, layout == "pretty")
    for kind in KINDS
    for layout in ("compact", "pretty")
}


def cases_of(*kinds: str) -> dict[str, Callable[[int], Records]]:
    return {kind: CASES[f"{kind}-compact"] for kind in kinds}


def leaves(items: Iterable[Any]) -> Iterator[list[Any]]:
    """Each item's fields in one list, whether they came as Structs or as tuples."""

    def flatten(value: Any) -> list[Any]:
        if isinstance(value, Struct):
            value = msgspec.structs.astuple(value)
        return [*chain.from_iterable(map(flatten, value))] if isinstance(value, tuple) else [value]

    return map(flatten, items)


def with_streamparse(records: Records, type: Any = Any) -> Iterator[Any]:
    if records.keyed:
        return sp.kvitems(records.path, f"$.{records.container}", type=type)
    return sp.items(records.path, f"$.{records.container}[*]", type=type)


def keeping_open(path: Path, read: Callable[[Any], Iterator[Any]]) -> Iterator[Any]:
    """`read(file)`, closing the file at its end without a Python frame for each item."""

    def once() -> Iterator[Iterator[Any]]:
        with open(path, "rb") as file:
            yield read(file)

    return chain.from_iterable(once())


def c_ijson() -> Any:
    """ijson's C back end, or an error: the others are many times slower."""
    import ijson

    return ijson.get_backend("yajl2_c")


def ijson_items(path: Path, prefix: str) -> Iterator[Any]:
    return keeping_open(path, lambda file: c_ijson().items(file, prefix, use_float=True))


def with_ijson(records: Records, ijson: Any = None, use_float: bool = True) -> Iterator[Any]:
    ijson = ijson or c_ijson()
    read, prefix = (ijson.kvitems, "") if records.keyed else (ijson.items, ".item")
    return keeping_open(
        records.path, lambda file: read(file, records.container + prefix, use_float=use_float)
    )


def with_json(records: Records) -> Iterator[Any]:
    with open(records.path, encoding="utf-8") as file:
        return records.members(json.load(file)[records.container])


def mapped(path: Path) -> memoryview:
    """The whole file without a copy: the fastest way to give it to msgspec or orjson."""
    with open(path, "rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def with_orjson(records: Records) -> Iterator[Any]:
    import orjson

    return records.members(orjson.loads(mapped(records.path))[records.container])


def load_container(records: Records, record_type: Any) -> Any:
    document = msgspec.defstruct("Whole", [(records.container, records.container_of(record_type))])
    return getattr(msgspec.json.decode(mapped(records.path), type=document), records.container)


def with_msgspec(records: Records, type: Any = Any) -> Iterator[Any]:
    return records.members(load_container(records, type))


@cache
def duckdb_connection() -> Any:
    """Kept between calls, as a program would. One thread costs the least CPU time."""
    import duckdb

    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def duckdb_query(path: Path, container: str, column_type: str | None, depth: int) -> str:
    """SQL for a row for each member of `container`, flattened to `depth`.

    Without `column_type`, DuckDB infers it. Told the file's layout, it is ten times as fast.
    """
    quoted = str(path).replace("'", "''")
    columns = f"columns={{{container}: '{column_type}'}}, " if column_type else ""
    members = f"map_entries({container})" if str(column_type).startswith("MAP") else container
    return (
        f"SELECT unnest({members}, max_depth := {depth}) FROM read_json('{quoted}', {columns}"
        f"format='unstructured', records=true, maximum_object_size={path.stat().st_size + 1})"
    )


def duckdb_type(python_type: Any) -> str:
    from msgspec import inspect

    def spell(kind: Any) -> str:
        match kind:
            case inspect.StructType(fields=fields):
                return f"STRUCT({', '.join(f'{f.name} {spell(f.type)}' for f in fields)})"
            case inspect.ListType(item_type=item):
                return f"{spell(item)}[]"
            case inspect.DictType(value_type=value):
                return f"MAP(VARCHAR, {spell(value)})"
            case inspect.UnionType(types=(present, inspect.NoneType())):
                return spell(present)
        scalars = {
            inspect.StrType: "VARCHAR",
            inspect.IntType: "BIGINT",
            inspect.FloatType: "DOUBLE",
        }
        return scalars[type(kind)]

    return spell(inspect.type_info(python_type))


def with_duckdb(records: Records) -> list[tuple[Any, ...]]:
    """The few fields of each record, in one flat tuple. DuckDB too skips the others."""
    column_type = duckdb_type(records.container_of(records.kind.type))
    query = duckdb_query(records.path, records.container, column_type, depth=4)
    return duckdb_connection().execute(query).fetchall()


def with_json_stream(records: Records) -> Iterator[Any]:
    import json_stream

    plain = json_stream.to_standard_types
    with open(records.path, "rb") as file:
        container = json_stream.load(file)[records.container]
        if records.keyed:
            yield from ((name, plain(record)) for name, record in container.items())
        else:
            yield from map(plain, container)


class Runs(NamedTuple):
    """Records cut in advance into small documents in memory: the ceiling of a streaming reader,
    which must also read the file and find the places to cut.
    """

    records: Records
    runs: list[bytes]

    @classmethod
    def cut(cls, size: int, records: Records) -> "Runs":
        members = load_container(records, msgspec.Raw)
        pieces = records.members(members)
        if records.keyed:
            pieces = (b"%b:%b" % (msgspec.json.encode(name), raw) for name, raw in pieces)
        runs, run = [], bytearray()
        for piece in pieces:
            if len(run) >= size:
                runs.append(run)
                run = bytearray()
            run += b",%b" % piece
        brackets = b"{%b}" if records.keyed else b"[%b]"
        return cls(records, [brackets % each[1:] for each in (*runs, run)])

    def decode(self, type: Any = Any) -> Iterator[Any]:
        decoded = map(msgspec.json.Decoder(self.records.container_of(type)).decode, self.runs)
        return chain.from_iterable(map(dict.items, decoded) if self.records.keyed else decoded)
