"""Small CRDs of our own, and short ways to build documents from them."""

import io
import json

from streamparse import openapi

PRESERVE = {"x-kubernetes-preserve-unknown-fields": True}
EMBEDDED = {"x-kubernetes-embedded-resource": True}
INT_OR_STRING = {"x-kubernetes-int-or-string": True}
STRING = {"type": "string"}
INTEGER = {"type": "integer"}
META = "io.k8s.apimachinery.pkg.apis.meta.v1."
SCALE = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}


def record(**properties):
    return {"type": "object", "properties": properties}


def array(items):
    return {"type": "array", "items": items}


def mapping(values):
    return {"type": "object", "additionalProperties": values}


def version(name="v1", root=None, **more):
    root = record(spec=record(size=INTEGER)) if root is None else root
    return {"name": name, "served": True, "schema": {"openAPIV3Schema": root}, **more}


def crd(kind="Kite", group="toys.example.com", *, root=None, versions=None, names=(), **spec):
    names = {"kind": kind, "plural": kind.lower() + "s", **dict(names)}
    first, *others = versions or [version(root=root)]
    manifest = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": names,
            "versions": [{**first, "storage": True}, *others],
            **spec,
        },
    }
    if group.endswith(".k8s.io"):
        manifest["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a test"}
    return json.loads(json.dumps(manifest))


def spec_of(*crds, base=None):
    spec = openapi.Spec(base)
    for each in crds:
        spec.add(each)
    return spec


def text_of(spec, group_version=None):
    spec.write(file := io.BytesIO(), group_version)
    return file.getvalue()


def document_of(spec, group_version=None):
    return strict_loads(text_of(spec, group_version))


def strict_loads(text):
    def without_repeats(pairs):
        assert len(dict(pairs)) == len(pairs), [name for name, _ in pairs]
        return dict(pairs)

    return json.loads(text, object_pairs_hook=without_repeats)
