"""`merge`: many OpenAPI documents as one, by the rules of Kubernetes' aggregator."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import Any

import streamparse as sp
from streamparse.openapi.document.entries import PATHS, Entries, Section, Target
from streamparse.openapi.errors import DocumentError, MergeWarning
from streamparse.openapi.inputs import each_of
from streamparse.openapi.merging.catalog import Catalog, Table
from streamparse.openapi.merging.conflicts import Conflicts
from streamparse.openapi.merging.references import targets

# Nothing points at these with $ref, so they cannot take a suffix.
_ROUTES = (PATHS, ("webhooks",))
_SECURITY = (("securityDefinitions",), ("components", "securitySchemes"))
# What a header says for all of its document's paths.
_SETTINGS = ("host", "schemes", "consumes", "produces", "security", "servers", "jsonSchemaDialect")


def merge(
    sources: Iterable[sp.Source],
    target: sp.Target,
    *,
    keep_first: bool = False,
    shallow: bool = False,
) -> None:
    """Write OpenAPI documents in JSON or YAML, all v2 or all v3, as one in JSON.

    `sources` is a list of sources, or `sp.files`.

    The first gives the header. Equal paths and definitions are kept once. A definition that differs
    from an earlier one of its name takes a suffix, `_v2` and up, and the references to it follow.
    That makes whatever uses it differ too, unless `shallow=True`, which compares definitions as
    written, as the aggregator does.

    Raises DocumentError for a source that is not OpenAPI, and if two disagree on a path, a security
    scheme or a setting such as `basePath`. With `keep_first=True` the earlier one counts instead,
    and a MergeWarning lists what was left out.

    Holds one entry at a time, and the names that clash. The rest waits in temporary files.
    """
    if isinstance(sources, str | bytes | os.PathLike):
        raise TypeError("merge takes a list of sources: put this one in brackets")
    with closing(Catalog()) as catalog:
        merger = _Merger(catalog, keep_first, shallow)
        for source in chain.from_iterable(map(each_of, sources)):
            merger.fold_in(Entries(source))
        sp.dump(merger.document(), target, allow_nan=True)


class _Merger:
    def __init__(self, catalog: Catalog, keep_first: bool, shallow: bool) -> None:
        self._catalog = catalog
        self._conflicts = Conflicts(catalog, shallow)
        self._keep_first = keep_first
        self._first: Entries | None = None

    def fold_in(self, document: Entries) -> None:
        catalog = self._catalog
        catalog.incoming.fill(document)
        first = self._first = self._first or document
        if document.version != first.version:
            raise DocumentError(
                f"{document.label} is OpenAPI v{document.version}, "
                f"but {first.label} is v{first.version}"
            )
        if _has_routes(catalog.incoming):
            ours, theirs = _settings(first.header), _settings(document.header)
            self._give_way(document, "settings", [n for n in theirs if theirs[n] != ours.get(n)])
        routes, schemes, renamable = self._clashes()
        self._give_way(document, "security schemes", _names(self._conflicts.differing(schemes, [])))
        if routes and (lost := self._conflicts.differing(routes, renamable)):
            self._give_way(document, "paths", _names(lost))
            _drop_routes(catalog.incoming, lost)
            routes, schemes, renamable = self._clashes()
        catalog.incoming.discard(routes + schemes)
        self._conflicts.settle(renamable)
        _add_tags(first.header, document.header)
        catalog.admit()

    def document(self) -> dict[str, Any]:
        """The result, whose sections are read from the catalog as they are written."""
        if self._first is None:
            raise DocumentError("there is nothing to merge: give at least one document")
        document = self._first.header
        for section in self._catalog.merged.sections():
            holder = document
            if len(section) > 1:
                holder = document[section[0]] = document.get(section[0]) or {}
            holder[section[-1]] = sp.Object(self._members(section))
        return document

    def _members(self, section: Section) -> Iterator[tuple[str, sp.Raw]]:
        return ((name, sp.Raw(text)) for _, name, text in self._catalog.merged.entries(section))

    def _clashes(self) -> tuple[list[Target], list[Target], list[Target]]:
        """The incoming routes, security schemes and other entries whose names are taken."""
        clashes = self._catalog.clashes()
        return (
            [target for target in clashes if target[0] in _ROUTES],
            [target for target in clashes if target[0] in _SECURITY],
            [target for target in clashes if target[0] not in _ROUTES + _SECURITY],
        )

    def _give_way(self, document: Entries, what: str, names: list[str]) -> None:
        if not names:
            return
        problem = f"{document.label} has {what} that differ from an earlier document's"
        if not self._keep_first:
            raise DocumentError(
                f"{MergeWarning(problem, names)}; "
                "to leave them out, use --keep-first (keep_first=True)"
            )
        warnings.warn(MergeWarning(f"{problem}, which are left out", names), stacklevel=4)


def _names(entries: list[Target]) -> list[str]:
    return [name for _, name in entries]


def _has_routes(table: Table) -> bool:
    return any(section in _ROUTES for section in table.sections())


def _settings(header: dict[str, Any]) -> dict[str, Any]:
    return {name: header[name] for name in _SETTINGS if header.get(name) is not None} | {
        "basePath": header.get("basePath") or "/",
        # A schema means other things in 3.0 and 3.1.
        "openapi": str(header.get("openapi"))[:3],
    }


def _add_tags(header: dict[str, Any], other: dict[str, Any]) -> None:
    """Operations name their tags, and only the header describes them."""
    ours, theirs = _tags(header), _tags(other)
    if added := [tag for name, tag in theirs.items() if name not in ours]:
        header["tags"] = [*ours.values(), *added]


def _tags(header: dict[str, Any]) -> dict[str, Any]:
    tags = header.get("tags") or ()
    return {str(tag.get("name") if isinstance(tag, dict) else tag): tag for tag in tags}


def _drop_routes(incoming: Table, lost: list[Target]) -> None:
    """Discard losing paths, and whatever nothing but they use."""
    doubtful = _reachable(incoming, lost)
    incoming.discard(lost)
    if not _has_routes(incoming):
        incoming.clear()
        return
    still_used = {
        used
        for section, name, text in incoming.entries()
        if (section, name) not in doubtful
        for used in targets(text)
        if used in doubtful
    }
    incoming.discard(doubtful - _reachable(incoming, still_used))


def _reachable(table: Table, roots: Iterable[Target]) -> set[Target]:
    pending = [root for root in roots if root in table]
    reached = set(pending)
    while pending:
        found = [used for used in targets(table[pending.pop()]) - reached if used in table]
        reached.update(found)
        pending += found
    return reached
