"""`Spec`: the OpenAPI documents of a changing set of CRDs."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import streamparse as sp
from streamparse.openapi.crd.model import Claims, Resource, Version, parse_crd
from streamparse.openapi.document.base import HEADER, Base, Owner
from streamparse.openapi.document.entries import DEFINITIONS, PARAMETERS, PATHS, Section
from streamparse.openapi.document.store import Blob, Fragment, Store
from streamparse.openapi.document.stored import Document, Part, encode_members, lay_out
from streamparse.openapi.errors import CRDError, NotInSpec
from streamparse.openapi.forks import lock_held_for_forks
from streamparse.openapi.generate.definitions import choose_names, definitions
from streamparse.openapi.generate.dialects import Dialect
from streamparse.openapi.generate.parameters import shared_parameters
from streamparse.openapi.generate.paths import paths
from streamparse.openapi.generate.standard_types import standard_types
from streamparse.openapi.leftovers import remove_old_v3, v3_path


class _Members(NamedTuple):
    """What one version of a CRD adds to one document."""

    paths: Fragment
    definitions: Fragment
    has_scale: bool


@dataclass(frozen=True, slots=True)
class Share:
    """One CRD's part of every document, encoded and stored. Both maps are by group version."""

    resource: Resource
    v2: dict[str, _Members]
    v3: dict[str, _Members]


class Spec:
    """The documents that kube-apiserver would publish: one in v2, and v3 for each group version.

    Each CRD is encoded once, into a temporary file, and only its names stay in memory. `base` is
    a v2 document to add to, such as a cluster's `/openapi/v2`; it is streamed into that file too.
    Raises DocumentError if it is something else. All methods may be called from any thread, and a
    forked child has a copy that is independent of its parent's.
    """

    def __init__(self, base: sp.Source | None = None) -> None:
        self._store = Store()
        self._base = Base(base, self._store)
        self._taken = {
            Dialect.V2: self._base.names[DEFINITIONS] | standard_types(Dialect.V2).keys(),
            Dialect.V3: set(standard_types(Dialect.V3)),
        }
        self._v3_types = {
            scale: Blob(self._store).append(encode_members(standard_types(Dialect.V3, scale)))
            for scale in (False, True)
        }
        self._lock = lock_held_for_forks()
        self._shares: dict[str, Share] = {}
        self._claims = Claims()
        self._by_group_version: dict[str, dict[str, Share]] = {}
        self._documents: dict[str | None, Document] = {}

    def __len__(self) -> int:
        return len(self._shares)

    def __contains__(self, name: object) -> bool:
        return name in self._shares

    def add(self, crd: dict[str, Any]) -> None:
        """Add a CRD, or replace the one of the same name. `crd` is neither changed nor kept.

        Raises CRDError if it is broken, and NameConflict if another CRD of its group holds one of
        its kinds or resource names. Nothing has changed then.
        """
        share = self.encode(crd)
        with self._lock:
            self._claims.grant(share.resource)
            self._put(share)

    def remove(self, name: str) -> None:
        """Take out the CRD called `name`, such as `widgets.example.com`. Raises NotInSpec."""
        with self._lock:
            if name not in self._shares:
                raise NotInSpec(f"the spec has no CRD called {name}")
            self._claims.release(name)
            self._drop(name)

    def encode(self, crd: dict[str, Any]) -> Share:
        """Do the work of `add` without changing any document, for `replace_all`."""
        resource, versions = parse_crd(crd)
        blob = Blob(self._store)
        try:
            v2, v3 = (
                {each.group_version: self._members(each, dialect, blob) for each in versions}
                for dialect in (Dialect.V2, Dialect.V3)
            )
        except (TypeError, UnicodeError, RecursionError) as error:
            raise CRDError(f"{resource.name}: cannot be written as JSON: {error}") from None
        return Share(resource, v2, v3)

    def replace_all(self, shares: Iterable[Share]) -> None:
        """Hold exactly these CRDs, in one step. Of two with one name the later counts.

        Raises NameConflict, and then nothing has changed.
        """
        wanted = {share.resource.name: share for share in shares}
        with self._lock:
            going = [name for name, share in self._shares.items() if wanted.get(name) is not share]
            coming = [
                share for name, share in wanted.items() if self._shares.get(name) is not share
            ]
            claims = self._claims.copy()
            for name in going:
                claims.release(name)
            for share in coming:
                claims.grant(share.resource)
            self._claims = claims
            for name in going:
                self._drop(name)
            for share in coming:
                self._put(share)

    def group_versions(self) -> list[str]:
        """Each group version that has a v3 document, such as `example.com/v1`."""
        with self._lock:
            return sorted(self._by_group_version)

    def resources(self, group_version: str) -> list[Resource]:
        """The names of the CRDs that serve a group version. Raises NotInSpec."""
        with self._lock:
            return [share.resource for share in self._serving(group_version)]

    def document(self, group_version: str | None = None) -> Document:
        """The v2 document as it is now, or one group version's v3 document. Raises NotInSpec."""
        with self._lock:
            if group_version not in self._documents:
                parts = self._v2() if group_version is None else self._v3(group_version)
                self._documents[group_version] = Document(parts, self._store)
            return self._documents[group_version]

    def v3_documents(self) -> dict[str, Document]:
        """Every v3 document as it is now, by group version."""
        with self._lock:
            return {name: self.document(name) for name in self.group_versions()}

    def etag(self, group_version: str | None = None) -> str:
        """The upper-case hex SHA-512 of what `write` would write."""
        return self.document(group_version).etag

    def write(self, target: sp.Target, group_version: str | None = None) -> None:
        """Copy a document to an open file, or to a path, which is replaced atomically."""
        self.document(group_version).write(target)

    def write_v3(self, folder: str | os.PathLike[str], *, prune: bool = False) -> list[Path]:
        """Write each v3 document as `apis/GROUP/VERSION.json` in `folder`, and return the paths.

        Documents that an earlier call wrote there, for versions that these CRDs no longer serve,
        are then removed; with `prune=True`, those of other CRDs too. No other file is touched.
        """
        written = []
        for group_version, document in self.v3_documents().items():
            path = v3_path(folder, group_version)
            path.parent.mkdir(parents=True, exist_ok=True)
            document.write(path)
            written.append(path)
        with self._lock:
            names = set(self._shares)
        remove_old_v3(folder, written, None if prune else names)
        return written

    def _members(self, version: Version, dialect: Dialect, blob: Blob) -> _Members:
        names = choose_names(version, self._taken[dialect])
        return _Members(
            blob.append(encode_members(paths(version, names, dialect))),
            blob.append(encode_members(definitions(version, names, dialect))),
            version.has_scale,
        )

    def _put(self, share: Share) -> None:
        name = share.resource.name
        if name in self._shares:
            self._drop(name)
        self._shares[name] = share
        self._documents.pop(None, None)
        for group_version in share.v3:
            self._by_group_version.setdefault(group_version, {})[name] = share
            self._documents.pop(group_version, None)

    def _drop(self, name: str) -> None:
        self._documents.pop(None, None)
        for group_version in self._shares.pop(name).v3:
            self._documents.pop(group_version, None)
            del self._by_group_version[group_version][name]
            if not self._by_group_version[group_version]:
                del self._by_group_version[group_version]

    def _v2(self) -> list[Part]:
        base = self._base
        members = [each for name in sorted(self._shares) for each in self._shares[name].v2.values()]
        sections: dict[Section, list[Part]] = {
            section: [*base.members(section, self._replaces)]
            for section in (PATHS, DEFINITIONS, PARAMETERS, *base.sections)
        }
        if members:
            types = standard_types(Dialect.V2, any(each.has_scale for each in members))
            # The base's own standard types serve for our CRDs too.
            for section, common in ((DEFINITIONS, types), (PARAMETERS, shared_parameters())):
                missing = common.keys() - base.names[section]
                sections[section].append(encode_members({name: common[name] for name in missing}))
        sections[PATHS] += (each.paths for each in members)
        sections[DEFINITIONS] += (each.definitions for each in members)
        return lay_out(base.header, sections)

    def _replaces(self, owner: Owner) -> bool:
        return owner in self._shares or owner in self._claims

    def _serving(self, group_version: str) -> list[Share]:
        if group_version not in self._by_group_version:
            raise NotInSpec(f"the spec has no group version {group_version}")
        shares = self._by_group_version[group_version]
        return [shares[name] for name in sorted(shares)]

    def _v3(self, group_version: str) -> list[Part]:
        members = [share.v3[group_version] for share in self._serving(group_version)]
        types = self._v3_types[any(each.has_scale for each in members)]
        return lay_out(
            {"openapi": "3.0.0", "info": HEADER["info"]},
            {
                PATHS: [each.paths for each in members],
                ("components", "schemas"): [types, *(each.definitions for each in members)],
            },
        )
