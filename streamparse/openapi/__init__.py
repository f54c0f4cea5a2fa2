"""OpenAPI documents and JSON Schemas from CustomResourceDefinitions, without a cluster."""

from streamparse.openapi.crd.reading import cluster_crds, read_crds
from streamparse.openapi.errors import (
    CRDError,
    DocumentError,
    MergeWarning,
    NameConflict,
    NotInSpec,
    SchemaWarning,
)
from streamparse.openapi.merging import merge
from streamparse.openapi.schemas import write_schemas
from streamparse.openapi.server.app import App
from streamparse.openapi.server.following import follow_cluster, follow_files
from streamparse.openapi.server.serving import serve
from streamparse.openapi.spec import Spec

__all__ = [
    "App",
    "CRDError",
    "DocumentError",
    "MergeWarning",
    "NameConflict",
    "NotInSpec",
    "SchemaWarning",
    "Spec",
    "cluster_crds",
    "follow_cluster",
    "follow_files",
    "merge",
    "read_crds",
    "serve",
    "write_schemas",
]
