"""The paths that kube-apiserver publishes for one version of a CRD."""

import re
from http import HTTPStatus
from typing import Any, NamedTuple

from streamparse.openapi.crd.model import Version
from streamparse.openapi.generate import parameters
from streamparse.openapi.generate.definitions import Names
from streamparse.openapi.generate.dialects import GROUP_VERSION_KIND, Dialect
from streamparse.openapi.generate.standard_types import AUTOSCALING, META

_MEDIA_TYPES = ("application/json", "application/yaml")
_PATCH_TYPES = (
    "application/json-patch+json",
    "application/merge-patch+json",
    "application/apply-patch+yaml",
)
_RESPONSES = {code: {"description": HTTPStatus(code).phrase} for code in (200, 201, 202, 401)}
_RESOURCE_PATH = re.compile(r"/apis/([^/]+)/[^/]+/(?:namespaces/\{namespace\}/)?([^/]+)")


class _Action(NamedTuple):
    name: str
    verb: str
    query: tuple[str, ...]
    codes: tuple[int, ...]
    description: str


_LIST = _Action("list", "list", parameters.LIST, (200,), "List or watch {} objects.")
_LIST_ALL = _Action("list", "list", (), (200,), "List or watch {} objects in every namespace.")
_CREATE = _Action("post", "create", parameters.WRITE, (200, 201, 202), "Store a new {}.")
_CLEAR = _Action("deletecollection", "delete", parameters.LIST, (200,), "Remove each matching {}.")
_READ = _Action("get", "read", parameters.READ, (200,), "Fetch one {}.")
_REPLACE = _Action("put", "replace", parameters.WRITE, (200, 201), "Overwrite one {}.")
_PATCH = _Action("patch", "patch", parameters.PATCH, (200,), "Change part of one {}.")
_DELETE = _Action("delete", "delete", parameters.DELETE, (200, 202), "Remove one {}.")


def paths(version: Version, names: Names, dialect: Dialect) -> dict[str, Any]:
    """Each URL of the version, with its operations."""
    resource = version.resource
    operation = _Operations(version, dialect).describe
    prefix = f"/apis/{version.group_version}/"
    found: dict[str, Any] = {}
    shared: tuple[str, ...] = ("pretty",)
    if resource.namespaced:
        found[prefix + resource.plural] = {
            "get": operation(_LIST_ALL, names.list_kind),
            "parameters": parameters.parameter_list((*shared, *parameters.LIST), dialect),
        }
        prefix += "namespaces/{namespace}/"
        shared += ("namespace",)
    collection = prefix + resource.plural
    found[collection] = {
        "get": operation(_LIST, names.list_kind),
        "post": operation(_CREATE, names.kind, body=names.kind),
        "delete": operation(_CLEAR, META + "Status"),
        "parameters": parameters.parameter_list(shared, dialect),
    }

    def one_object(kind: str, part: str = "") -> dict[str, Any]:
        return {
            "get": operation(_READ, kind, part=part),
            "put": operation(_REPLACE, kind, body=kind, part=part),
            "patch": operation(_PATCH, kind, body=META + "Patch", part=part),
            "parameters": parameters.parameter_list((*shared, "name"), dialect),
        }

    item = collection + "/{name}"
    found[item] = one_object(names.kind)
    found[item]["delete"] = operation(_DELETE, META + "Status", body=META + "DeleteOptions")
    if version.has_status:
        found[item + "/status"] = one_object(names.kind, "status")
    if version.has_scale:
        found[item + "/scale"] = one_object(AUTOSCALING + "Scale", "scale")
    return found


def crd_of_path(path: str) -> str | None:
    """The name of the CRD that would publish `path`."""
    match = _RESOURCE_PATH.match(path)
    return f"{match[2]}.{match[1]}" if match else None


def _identifier(name: str) -> str:
    """`cert-manager.io` as `certManagerIo`, and `3d` as `D`."""
    return re.sub(r"(?:^[^a-zA-Z]+|[^a-zA-Z0-9]+)(.?)", lambda drop: drop[1].upper(), name)


def _capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]


class _Operations:
    def __init__(self, version: Version, dialect: Dialect) -> None:
        self._resource = resource = version.resource
        self._dialect = dialect
        group, name = _identifier(resource.group.removesuffix(".k8s.io")), _identifier(version.name)
        self._group_version = _capitalised(group) + _capitalised(name)
        self._kind = _identifier(resource.kind)
        self._common = {
            "tags": [f"{group}_{name}"],
            GROUP_VERSION_KIND: version.group_version_kind(resource.kind),
        }

    def describe(
        self, action: _Action, answer: str, *, body: str = "", part: str = ""
    ) -> dict[str, Any]:
        """One operation. `answer` and `body` name definitions, and `part` a subresource."""
        subject = f"{self._resource.kind}'s {part}" if part else self._resource.kind
        operation: dict[str, Any] = {
            **self._common,
            "description": action.description.format(subject),
            "operationId": self._operation_id(action, part),
            "x-kubernetes-action": action.name,
        }
        inputs = parameters.parameter_list(action.query, self._dialect)
        consumes = _PATCH_TYPES if action is _PATCH else _MEDIA_TYPES
        if self._dialect is Dialect.V2:
            operation |= {"consumes": consumes, "produces": _MEDIA_TYPES, "schemes": ["https"]}
            success = {"schema": self._dialect.reference(answer)}
            if body:
                inputs = (parameters.body_parameter(body), *inputs)
        else:
            success = self._content(answer, _MEDIA_TYPES)
            if body:
                required = parameters.body_requirement(body)
                operation["requestBody"] = self._content(body, consumes) | required
        if inputs:
            operation["parameters"] = inputs
        operation["responses"] = {str(code): _RESPONSES[code] | success for code in action.codes}
        operation["responses"]["401"] = _RESPONSES[401]
        return operation

    def _operation_id(self, action: _Action, part: str) -> str:
        if action is _LIST_ALL:
            subject = self._kind + "ForAllNamespaces"
        else:
            collection = "Collection" if action is _CLEAR else ""
            scope = "Namespaced" if self._resource.namespaced else ""
            subject = collection + scope + self._kind + part.title()
        return action.verb + self._group_version + _capitalised(subject)

    def _content(self, definition: str, media_types: tuple[str, ...]) -> dict[str, Any]:
        media = {"schema": self._dialect.reference(definition)}
        return {"content": dict.fromkeys(media_types, media)}
