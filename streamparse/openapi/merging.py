"""`merge`: many OpenAPI documents as one, by the rules of Kubernetes' aggregator."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

import streamparse as sp
from streamparse.openapi.catalog import Catalog, Table
from streamparse.openapi.conflicts import Conflicts, content_digest
from streamparse.openapi.entries import PATHS, Entries, Section, Target
from streamparse.openapi.errors import DocumentError, MergeWarning
from streamparse.openapi.references import targets

# Nothing points at these with $ref, so they cannot take a suffix.
_ROUTES = (PATHS, ("webhooks",))
_SECURITY = (("securityDefinitions",), ("components", "securitySchemes"))


def merge(
    sources: Iterable[sp.Source], target: sp.Target, *, strict: bool = False, shallow: bool = False
) -> None:
    """Write OpenAPI documents in JSON, all v2 or all v3, as one. The first gives the header.

    Equal definitions are kept once. One that differs from an earlier one of its name takes a
    suffix, `_v2` and up, and the references to it follow. That makes the definitions that use it
    differ too, unless `shallow=True`, which compares them as written, as the aggregator does.

    A path that an earlier document has is left out, with a MergeWarning that lists it; with
    `strict=True` that raises DocumentError, as does a source that is not OpenAPI.

    Holds one entry at a time, and the names that clash. The rest waits in temporary files.
    """
    if isinstance(sources, str | bytes | os.PathLike):
        raise TypeError("merge takes a list of sources: put this one in brackets")
    with closing(Catalog()) as catalog:
        merger = _Merger(catalog, strict, shallow)
        for source in sources:
            merger.fold_in(Entries(source))
        sp.dump(merger.document(), target, allow_nan=True)


class _Merger:
    def __init__(self, catalog: Catalog, strict: bool, shallow: bool) -> None:
        self._catalog = catalog
        self._conflicts = Conflicts(catalog, shallow)
        self._strict = strict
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
        clashes = catalog.clashes()
        if lost := [target for target in clashes if target[0] in _ROUTES]:
            self._report(f"{document.label} has paths that an earlier document has", lost)
            _drop_routes(catalog.incoming, lost)
            clashes = catalog.clashes()
        schemes = [target for target in clashes if target[0] in _SECURITY]
        if differing := [target for target in schemes if self._differs(target)]:
            self._report(f"{document.label} has other security schemes of these names", differing)
        catalog.incoming.discard(schemes)
        self._conflicts.settle([target for target in clashes if target[0] not in _SECURITY])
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

    def _differs(self, target: Target) -> bool:
        incoming, merged = self._catalog.incoming[target], self._catalog.merged[target]
        return content_digest(incoming) != content_digest(merged)

    def _report(self, problem: str, losers: list[Target]) -> None:
        names = [name for _, name in losers]
        if self._strict:
            raise DocumentError(str(MergeWarning(problem, names)))
        warnings.warn(MergeWarning(f"{problem}, which are left out", names), stacklevel=4)


def _drop_routes(incoming: Table, lost: list[Target]) -> None:
    """Discard losing paths, and whatever nothing but they use."""
    doubtful = _reachable(incoming, lost)
    incoming.discard(lost)
    if not any(section in _ROUTES for section in incoming.sections()):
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
