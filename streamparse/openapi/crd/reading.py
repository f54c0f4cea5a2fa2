"""CRDs from files, folders, URLs, streams and clusters."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, TypeVar

import streamparse as sp
from streamparse._support.urls import source_name
from streamparse.openapi.crd.model import KIND, condition, parse_crd
from streamparse.openapi.errors import CRDError, YAMLError
from streamparse.openapi.inputs import files_in, is_json, peek, utf8_chunks

if TYPE_CHECKING:
    from streamparse.kube import Cluster

T = TypeVar("T")

_JSON_PATHS = {"items": "$.items[*]"} | {
    name: f"$.{name}" for name in ("apiVersion", "kind", "metadata", "spec", "status")
}

_TEMPLATE = re.compile(rb"\{\{-? *(?:\.(?:Values|Release|Chart)\b|(?:if|include|range|with) |/\*)")
_HELM_ADVICE = (
    "; this looks like a Helm template, which must be rendered first: "
    "helm template --include-crds CHART | streamparse openapi schemas -"
)

# Each object, and if it is an item of a list, those of the list's fields that came before it.
_Objects = Iterator[tuple[Any, dict[str, Any]]]


def read_crds(*sources: sp.Source) -> Generator[dict[str, Any], None, None]:
    """Yield each CustomResourceDefinition in `sources`, holding one at a time.

    A source is a folder, which is searched for YAML and JSON files, `sp.files`, or anything that
    `sp.chunks` reads. A file may hold several documents, and `List`s. Other kinds are passed over,
    and so are CRDs that a server has marked as not established.

    Raises CRDError, with the file and the field, for a CRD that is broken or not of
    apiextensions.k8s.io/v1, for bad YAML or JSON, and at the end if there was no CRD at all.
    """
    found = False
    for file in chain.from_iterable(map(files_in, sources)):
        for manifest in crds_in(file, _checked):
            found = True
            yield manifest
    if not found:
        raise no_crds(sources)


def cluster_crds(cluster: "Cluster") -> Iterator[dict[str, Any]]:
    """Yield the CRDs that a cluster has established, holding one at a time."""
    return (crd for crd in cluster.list("crds") if condition(crd, "Established"))


def no_crds(sources: Iterable[sp.Source]) -> CRDError:
    names = ", ".join(map(source_name, sources))
    return CRDError(f"no {KIND} in {names or 'an empty list of sources'}")


def crds_in(
    file: sp.Source, convert: Callable[[dict[str, Any]], T], *, may_be_empty: bool = True
) -> Iterator[T]:
    """What `convert` makes of each CRD in one file. Its errors get the file's name too."""
    head, is_empty = b"", True
    try:
        with closing(utf8_chunks(file)) as chunks:
            head, whole = peek(chunks)
            for manifest, around in _objects(head, whole):
                is_empty = is_empty and not _is_object(manifest)
                yield from map(convert, _pick(manifest, around))
    except (CRDError, YAMLError, sp.ParseError, sp.LimitError, UnicodeError) as error:
        advice = _HELM_ADVICE if _TEMPLATE.search(head) else ""
        raise CRDError(f"{source_name(file)}: {error}{advice}") from error
    if is_empty and not may_be_empty:
        raise CRDError(f"{source_name(file)}: it has no Kubernetes object")


def _is_object(manifest: Any) -> bool:
    """Whether it is more than the first lines of one, in a file that is being written."""
    return isinstance(manifest, dict) and (
        "metadata" in manifest or str(manifest.get("kind")).endswith("List")
    )


def _checked(manifest: dict[str, Any]) -> dict[str, Any]:
    parse_crd(manifest)
    return manifest


def _objects(head: bytes, whole: Iterator[bytes]) -> _Objects:
    if not is_json(head):
        from streamparse.openapi.yaml.objects import yaml_objects

        return yaml_objects(whole)
    if head.lstrip().startswith(b"["):
        return ((item, {}) for item in sp.items(whole, "$[*]", multiple=True, missing_ok=True))
    return _json_objects(whole)


def _json_objects(chunks: Iterator[bytes]) -> _Objects:
    matches = sp.select(chunks, _JSON_PATHS, multiple=True, missing_ok=True)
    for _, document in groupby(matches, lambda match: match.path[0]):
        fields: dict[str, Any] = {}
        for name, _, value in document:
            if name == "items":
                yield value, fields
            else:
                fields[name] = value
        yield fields, {}


def _pick(manifest: Any, around: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if not isinstance(manifest, dict):
        return
    if isinstance(manifest.get("items"), list):
        for item in manifest["items"]:
            yield from _pick(item, manifest)
        return
    if "kind" not in manifest and _is_bare_crd(manifest, around):
        version = {"apiVersion": around["apiVersion"]} if "apiVersion" in around else {}
        manifest = {**version, "kind": KIND, **manifest}
    # The second test lets a misspelt kind be an error, where it would be passed over.
    is_crd = manifest.get("kind") == KIND or (
        str(manifest.get("apiVersion")).startswith("apiextensions.k8s.io/") and "spec" in manifest
    )
    if is_crd and condition(manifest, "Established") is not False:
        yield manifest


def _is_bare_crd(item: dict[str, Any], around: dict[str, Any]) -> bool:
    """Items of a typed list have no kind, and with sorted keys the list's own comes after them."""
    if "kind" in around:
        return bool(around["kind"] == KIND + "List")
    spec = item.get("spec")
    return isinstance(spec, dict) and "group" in spec and "names" in spec
