"""The parameters of a custom resource's operations, in our own words."""

import base64
from functools import cache
from typing import Any

import msgspec

from streamparse.openapi.generate.dialects import Dialect
from streamparse.openapi.generate.standard_types import DELETE_OPTIONS, META

LIST = (
    "allowWatchBookmarks",
    "continue",
    "fieldSelector",
    "labelSelector",
    "limit",
    "resourceVersion",
    "resourceVersionMatch",
    "sendInitialEvents",
    "timeoutSeconds",
    "watch",
)
READ = ("resourceVersion",)
WRITE = ("dryRun", "fieldManager", "fieldValidation")
PATCH = (*WRITE, "force")
DELETE = tuple(DELETE_OPTIONS)

_DESCRIPTIONS = DELETE_OPTIONS | {
    "allowWatchBookmarks": "Let a watch send BOOKMARK events, which only mark its progress.",
    "continue": "The token from the previous page's metadata, to get the next page.",
    "fieldManager": "The client to record as manager of the fields written. Apply needs one.",
    "fieldSelector": "Only objects whose fields match this.",
    "fieldValidation": "What to do about unknown and repeated fields: Ignore, Warn or Strict.",
    "force": "In an apply patch, take over fields that other clients manage.",
    "labelSelector": "Only objects whose labels match this.",
    "limit": "The most objects to put on one page.",
    "name": "The object's name.",
    "namespace": "The namespace to act in.",
    "pretty": "Pass true to have the answer indented.",
    "resourceVersion": "How recent the answer must be, or where a watch starts.",
    "resourceVersionMatch": "How a list takes resourceVersion: Exact or NotOlderThan.",
    "sendInitialEvents": "Start a watch with an event for each existing object, then a bookmark.",
    "timeoutSeconds": "End the list or watch after this long.",
    "watch": "Stream changes as events instead of listing.",
}
_TYPES = dict.fromkeys(("gracePeriodSeconds", "limit", "timeoutSeconds"), "integer") | {
    "allowWatchBookmarks": "boolean",
    "force": "boolean",
    "ignoreStoreReadErrorWithClusterBreakingPotential": "boolean",
    "orphanDependents": "boolean",
    "sendInitialEvents": "boolean",
    "watch": "boolean",
}
_NEVER_SHARED = ("name", "dryRun", "fieldValidation")
_SHARED_BODIES = (META + "Patch", META + "DeleteOptions")


@cache
def parameter_list(names: tuple[str, ...], dialect: Dialect) -> tuple[dict[str, Any], ...]:
    """The named parameters in the server's order; in v2, most as references to shared ones."""
    parameters = [_parameter(name, dialect) for name in sorted(names)]
    return tuple(
        _share(parameter)
        if dialect is Dialect.V2 and parameter["name"] not in _NEVER_SHARED
        else parameter
        for parameter in parameters
    )


def body_parameter(definition: str) -> dict[str, Any]:
    """A request's body as v2 describes it."""
    return _shared_body(definition) if definition in _SHARED_BODIES else _body(definition)


def body_requirement(definition: str) -> dict[str, bool]:
    return {} if definition == META + "DeleteOptions" else {"required": True}


@cache
def shared_parameters() -> dict[str, dict[str, Any]]:
    """The top-level `parameters` of a v2 document. The result is shared: do not change it."""
    shared = [_parameter(name, Dialect.V2) for name in _DESCRIPTIONS if name not in _NEVER_SHARED]
    shared += map(_body, _SHARED_BODIES)
    return {_shared_name(parameter): parameter for parameter in shared}


def _parameter(name: str, dialect: Dialect) -> dict[str, Any]:
    value = {"type": _TYPES.get(name, "string"), "uniqueItems": True}
    place = {"in": "path", "required": True} if name in ("name", "namespace") else {"in": "query"}
    parameter = {"name": name, "description": _DESCRIPTIONS[name], **place}
    return parameter | (value if dialect is Dialect.V2 else {"schema": value})


def _body(definition: str) -> dict[str, Any]:
    schema = Dialect.V2.reference(definition)
    return {"name": "body", "in": "body", **body_requirement(definition), "schema": schema}


@cache
def _shared_body(definition: str) -> dict[str, Any]:
    return _share(_body(definition))


def _share(parameter: dict[str, Any]) -> dict[str, Any]:
    return {"$ref": "#/parameters/" + _shared_name(parameter)}


def _shared_name(parameter: dict[str, Any]) -> str:
    """Named by its content's FNV-1 hash as on the server, so that merging never has to rename."""
    digest = 0xCBF29CE484222325
    for byte in msgspec.json.encode(parameter):
        digest = (digest * 0x100000001B3) % 2**64 ^ byte
    return f"{parameter['name']}-{base64.urlsafe_b64encode(digest.to_bytes(8)[:6]).decode()}"
