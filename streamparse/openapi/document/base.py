"""The v2 document that CRDs are added to, kept outside the heap."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

import streamparse as sp
from streamparse.openapi.document.entries import (
    DEFINITIONS,
    PARAMETERS,
    PATHS,
    Entries,
    Entry,
    Section,
)
from streamparse.openapi.document.store import Blob, Fragment, Store
from streamparse.openapi.document.stored import named
from streamparse.openapi.errors import DocumentError
from streamparse.openapi.generate.definitions import definition_name
from streamparse.openapi.generate.dialects import GROUP_VERSION_KIND
from streamparse.openapi.generate.paths import crd_of_path

# What would replace an entry: a CRD's name for a path, a claim to a kind for a definition.
Owner = str | tuple[str, str, str] | None

HEADER = {"swagger": "2.0", "info": {"title": "Kubernetes CRD Swagger", "version": "v0.1.0"}}


class _Kinds(msgspec.Struct):
    kinds: list[dict[str, str]] = msgspec.field(name=GROUP_VERSION_KIND, default_factory=list)


class Base:
    """Holds the names of the definitions and parameters. Everything else is in the store."""

    def __init__(self, source: sp.Source | None, store: Store) -> None:
        self.header: dict[str, Any] = HEADER
        # Names that no CRD can take over. One that wants such a name gets a suffix.
        self.names: dict[Section, set[str]] = {DEFINITIONS: set(), PARAMETERS: set()}
        self._runs: dict[Section, list[tuple[Owner, Fragment]]] = defaultdict(list)
        if source is not None:
            self._read(Entries(source), Blob(store))

    @property
    def sections(self) -> list[Section]:
        return list(self._runs)

    def members(self, section: Section, is_replaced: Callable[[Owner], bool]) -> Iterator[Fragment]:
        """A section's entries, without those that an earlier version of one of our CRDs left."""
        return (run for owner, run in self._runs.get(section, ()) if not is_replaced(owner))

    def _read(self, entries: Entries, blob: Blob) -> None:
        for entry in entries:
            owner = _owner(entry)
            if owner is None and entry.section in self.names:
                self.names[entry.section].add(entry.name)
            member = named(entry.name, entry.text)
            runs = self._runs[entry.section]
            if runs and runs[-1][0] == owner and runs[-1][1].end == blob.size:
                runs[-1] = owner, runs[-1][1]._replace(end=blob.append(b"," + member).end)
            else:
                runs.append((owner, blob.append(member)))
        if entries.version != 2:
            raise DocumentError(f"{entries.label}: a base must be OpenAPI v2, and this is v3")
        self.header = entries.header


def _owner(entry: Entry) -> Owner:
    if entry.section == PATHS:
        return crd_of_path(entry.name)
    if entry.section != DEFINITIONS:
        return None
    try:
        [claimed] = sp.loads(entry.text, type=_Kinds).kinds
        group, kind = claimed["group"], claimed["kind"]
        name = definition_name(group, claimed["version"], kind)
    except (ValueError, KeyError):
        return None
    # Built-in kinds are named after their Go packages, so only a CRD's name matches.
    return (group, "kind", kind) if re.sub(r"_v\d+$", "", entry.name) == name else None
