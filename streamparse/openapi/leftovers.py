"""Removing the files that we wrote to a folder before, and would not write now.

A file is ours if it has this project's own description of a standard type, lies where we would have
put what it holds, and is laid out as we write it, which another tool's copy is not. That needs no
list of files, and also knows those of version 0.1.0.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import streamparse as sp
from streamparse.openapi.generate.dialects import Dialect
from streamparse.openapi.generate.standard_types import META, TYPE_FIELDS, standard_types

Folder = str | os.PathLike[str]

_IN_NAMESPACE = "namespaces/{namespace}/"


def schema_path(folder: Folder, group_version: str, kind: str) -> Path:
    group, _, version = group_version.partition("/")
    return Path(folder, group, f"{kind.lower()}_{version}.json")


def v3_path(folder: Folder, group_version: str) -> Path:
    return Path(folder, "apis", group_version + ".json")


def remove_old_schemas(
    folder: Folder, written: Collection[Path], kinds: Collection[tuple[str, str]] | None
) -> None:
    """With `kinds`, only those of these groups and kinds."""
    for path in _others(folder, "*/*_*.json", written):
        match _values(path, "$.properties.apiVersion", "$.properties.kind"):
            case {"enum": [str(version)]}, {"enum": [str(kind)], "description": text} if (
                text == TYPE_FIELDS["kind"]["description"]
                and path == schema_path(folder, version, kind)
                and (kinds is None or (path.parent.name, kind) in kinds)
                and _is_laid_out_by_us(path)
            ):
                _remove(path)


def remove_old_v3(folder: Folder, written: Collection[Path], crds: Collection[str] | None) -> None:
    """With the names of `crds`, only the documents that describe no other CRD."""
    name = META + "ObjectMeta"
    description = sp.format_path(("components", "schemas", name, "description"))
    for path in _others(folder, "apis/*/*.json", written):
        if _values(path, description) == [standard_types(Dialect.V3)[name]["description"]]:
            prefix = f"/apis/{path.parent.name}/{path.stem}/"
            urls = [url for url, _ in sp.kvitems(path, "$.paths", type=sp.Raw, missing_ok=True)]
            if {url.startswith(prefix) for url in urls} != {True} or not _is_one_line(path):
                continue
            ends = (url.removeprefix(prefix).removeprefix(_IN_NAMESPACE) for url in urls)
            described = {f"{end.partition('/')[0]}.{path.parent.name}" for end in ends}
            if crds is None or described.issubset(crds):
                _remove(path)


def _is_laid_out_by_us(schema: Path) -> bool:
    text = schema.read_bytes()
    return (
        text.rstrip() == b"".join(sp.iterencode(sp.loads(text), indent=2, sort_keys=True)).rstrip()
    )


def _is_one_line(path: Path) -> bool:
    return not any(b"\n" in chunk.rstrip() for chunk in sp.chunks(path))


def _others(folder: Folder, pattern: str, written: Collection[Path]) -> Iterator[Path]:
    found = set(Path(folder).glob(pattern)).difference(written)
    return (path for path in found if path.is_file() and not path.is_symlink())


def _values(path: Path, *queries: str) -> list[Any]:
    """The value of each query, or None. A file that cannot be read is somebody else's."""
    found = {}
    with suppress(sp.Error, OSError):
        matches = sp.select(path, {query: query for query in queries}, missing_ok=True)
        found = {match.name: match.value for match in matches}
    return [found.get(query) for query in queries]


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    with suppress(OSError):  # It has other files.
        path.parent.rmdir()
