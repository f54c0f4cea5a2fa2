"""JSON Schema files, as kubeconform and yaml-language-server read them."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import streamparse as sp
from streamparse.openapi.crd.model import Claims, parse_crd
from streamparse.openapi.errors import NameConflict, SchemaWarning
from streamparse.openapi.leftovers import remove_old_schemas, schema_path
from streamparse.openapi.schemas.conversion import json_schema
from streamparse.openapi.schemas.portable import portable


def write_schemas(
    crds: Iterable[dict[str, Any]], folder: str | os.PathLike[str], *, prune: bool = False
) -> list[Path]:
    """Write a JSON Schema for each served version of each CRD, and return the paths.

    The files are `GROUP/kind_version.json` in `folder`. Those that an earlier call wrote there, for
    versions that these CRDs no longer serve, are then removed; with `prune=True`, those of other
    CRDs too. No other file is touched. A pattern that validators cannot share is left out, with a
    SchemaWarning.

    Holds one CRD at a time. Raises CRDError for a broken one, and NameConflict for one with
    another's kind; the files of the CRDs before it have been written by then.
    """
    claims = Claims()
    written: dict[Path, str] = {}
    files: dict[str, list[Path]] = {}
    kinds: set[tuple[str, str]] = set()
    for crd in crds:
        resource, versions = parse_crd(crd)
        claims.grant(resource)
        kinds.add((resource.group, resource.kind))
        # An earlier edition of this CRD may have had other versions.
        for path in files.pop(resource.name, ()):
            del written[path]
        for version in versions:
            path = schema_path(folder, version.group_version, resource.kind)
            if (holder := written.setdefault(path, resource.name)) != resource.name:
                raise NameConflict(f"{resource.name}: its file {path} already belongs to {holder}")
            notes: list[str] = []
            schema = portable(json_schema(version), notes.append)
            for note in notes:
                message = f"{resource.name} {version.name}: {note}"
                warnings.warn(message, SchemaWarning, stacklevel=2)
            path.parent.mkdir(parents=True, exist_ok=True)
            sp.dump(schema, path, indent=2, sort_keys=True)
            files.setdefault(resource.name, []).append(path)
    remove_old_schemas(folder, written, None if prune else kinds)
    return list(written)
