"""List, watch and cache Kubernetes objects without running out of memory."""

from streamparse.kube.cluster import Cluster
from streamparse.kube.errors import (
    ApiError,
    ConfigError,
    Expired,
    Forbidden,
    KeepError,
    NotFound,
    Unauthorized,
    UnknownResource,
)
from streamparse.kube.events import Event
from streamparse.kube.informer import Informer
from streamparse.kube.informer.following import Stats
from streamparse.kube.informer.group import Informers
from streamparse.kube.informer.keep import Digest, digest, metadata
from streamparse.kube.listing import Listing
from streamparse.kube.resources import Resource
from streamparse.kube.watch import Watch

__all__ = [
    "ApiError",
    "Cluster",
    "ConfigError",
    "Digest",
    "Event",
    "Expired",
    "Forbidden",
    "Informer",
    "Informers",
    "KeepError",
    "Listing",
    "NotFound",
    "Resource",
    "Stats",
    "Unauthorized",
    "UnknownResource",
    "Watch",
    "digest",
    "metadata",
]
