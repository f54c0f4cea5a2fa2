"""The lists of groups and resources that kubectl reads before it asks for OpenAPI."""

import re
from typing import Any

from streamparse.openapi.spec import Spec

_RANKED_VERSION = re.compile(r"v(\d+)(?:(beta|alpha)(\d+))?")


def groups(spec: Spec) -> dict[str, Any]:
    """An APIGroupList."""
    versions: dict[str, list[str]] = {}
    for group_version in spec.group_versions():
        group, version = group_version.split("/")
        versions.setdefault(group, []).append(version)
    listed = []
    for group, names in versions.items():
        ranked = [{"groupVersion": f"{group}/{v}", "version": v} for v in sorted(names, key=_rank)]
        listed.append({"name": group, "versions": ranked, "preferredVersion": ranked[0]})
    return {"apiVersion": "v1", "kind": "APIGroupList", "groups": listed}


def resources(spec: Spec, group_version: str) -> dict[str, Any]:
    """An APIResourceList. It names no verbs, since there are no objects here to act on."""
    listed = [
        {
            "name": resource.plural,
            "singularName": resource.singular,
            "shortNames": resource.short_names,
            "kind": resource.kind,
            "namespaced": resource.namespaced,
            "verbs": [],
        }
        for resource in spec.resources(group_version)
    ]
    header = {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": group_version}
    return {**header, "resources": listed}


def _rank(version: str) -> tuple[int, int, int, str]:
    """Kubernetes prefers stable to beta to alpha to any other name, and then higher numbers."""
    if match := _RANKED_VERSION.fullmatch(version):
        return (None, "beta", "alpha").index(match[2]), -int(match[1]), -int(match[3] or 0), ""
    return 3, 0, 0, version
