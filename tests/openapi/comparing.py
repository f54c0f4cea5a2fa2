"""What it means for a document to equal kube-apiserver's: all but Kubernetes' own texts."""

import difflib
import json

from tests.openapi.manifests import META

STANDARD = (META, "io.k8s.api.autoscaling.v1.")
KINDS = "x-kubernetes-group-version-kind"


def comparable(document):
    """`{("path" or "definition", name): text}`, with shared parameters written out."""
    definitions = document.get("definitions") or document["components"]["schemas"]
    shared = document.get("parameters", {})
    found = {("path", name): _path(item, shared) for name, item in document["paths"].items()}
    for name, schema in definitions.items():
        is_list = "items" in schema.get("required", ()) and "ListMeta" in json.dumps(schema)
        schema = _schema(schema, name.startswith(STANDARD) or is_list, is_resource=True)
        if name == META + "DeleteOptions":
            del schema[KINDS]  # The server lists its built-in API groups here.
        found["definition", name] = schema
    # As text, 1 differs from 1.0 and from true.
    return {key: json.dumps(value, sort_keys=True, indent=1) for key, value in found.items()}


def assert_same(ours, theirs):
    """Takes what `comparable` gives, and fails on one entry, which is quick to show."""
    assert ours.keys() == theirs.keys(), ours.keys() ^ theirs.keys()
    for key in ours:
        lines = ours[key].splitlines(), theirs[key].splitlines()
        assert ours[key] == theirs[key], "\n".join([str(key), *difflib.unified_diff(*lines)])


def _path(value, shared):
    if isinstance(value, list):
        return [_path(each, shared) for each in value]
    if not isinstance(value, dict):
        return value
    if value.get("$ref", "").startswith("#/parameters/"):
        value = shared[value["$ref"].removeprefix("#/parameters/")]
    return {k: bool(v) if k == "description" else _path(v, shared) for k, v in value.items()}


def _schema(node, is_supplied, is_resource=False):
    node = dict(node)
    if is_supplied and "description" in node:
        node["description"] = bool(node["description"])
    injected = is_resource or node.get("x-kubernetes-embedded-resource")
    added = ("apiVersion", "kind", "metadata") if injected else ()
    if "properties" in node:
        node["properties"] = {
            name: _schema(child, is_supplied or name in added)
            for name, child in node["properties"].items()
        }
    for keyword in ("items", "additionalProperties"):
        if isinstance(node.get(keyword), dict):
            node[keyword] = _schema(node[keyword], is_supplied)
    return node
