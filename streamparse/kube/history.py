"""Small questions about the server's history: where it stands, and what happened since when."""

from contextlib import closing
from dataclasses import replace

import streamparse as sp
from streamparse.kube.bodies import documents
from streamparse.kube.errors import ApiError, VersionAhead, refusal
from streamparse.kube.events import is_change
from streamparse.kube.objects import identify
from streamparse.kube.pages import Pages
from streamparse.kube.query import Params, Query
from streamparse.kube.stop import Stop


def current_version(query: Query, stop: Stop | None, condition: Params | None = None) -> str:
    """The version of the present, from the smallest list that there is."""
    smallest = replace(query, labels="", metadata_only=True)
    with smallest.list({"limit": 1, **(condition or {})}, stop) as response:
        # Read to its end, the answer leaves a connection that can be used again.
        (version,) = sp.items(response, "$.metadata.resourceVersion", type=str)
        return str(version)


def check_reached(query: Query, version: str, stop: Stop) -> None:
    """Raise `Expired` if the server is behind `version`, as after etcd is restored from a backup.

    The server would accept a watch from there, and say nothing until it had caught up.
    """
    try:
        current_version(
            query, stop, {"resourceVersion": version, "resourceVersionMatch": "NotOlderThan"}
        )
    except VersionAhead:
        # The answer may come from a cache that lags. A list with no version does not.
        if not _is_at_least(present := current_version(query, stop), version):
            reason = (
                f"the server is at version {present}, behind our {version}, "
                "as after etcd is restored from a backup"
            )
            raise refusal(f"watch {query}", 410, reason) from None
    except ApiError as error:
        # A user may watch and not list, and an aggregated API may not know the condition.
        if error.status not in (400, 403, 405, 422):
            raise


def has_changed(query: Query, version: str, stop: Stop) -> bool:
    """Whether a brief watch from `version` shows a change. Raises `Expired` as a watch does."""
    params: Params = {"resourceVersion": version, "timeoutSeconds": 1}
    with replace(query, metadata_only=True).watch(params, stop, patient=False) as response:
        return any(is_change(line, query) for line in documents(response))


def has_newer_object(query: Query, version: str, stop: Stop) -> bool:
    """Like `has_changed`, but it needs no history, costs a list, and sees no deletion."""
    with closing(Pages(replace(query, metadata_only=True), stop).objects()) as objects:
        return any(not _is_at_least(version, identify(obj).resource_version) for obj in objects)


def _is_at_least(version: str, other: str) -> bool:
    """Versions that come from etcd are numbers. Of any others, nothing can be said."""
    return version.isdecimal() and other.isdecimal() and int(version) >= int(other)
