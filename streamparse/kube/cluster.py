"""The way in: one cluster, and the ways of reading it."""

import threading
import weakref
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Self

import streamparse as sp
from streamparse.kube.client.credentials import Credentials
from streamparse.kube.connecting import RETRIES, TIMEOUT, Connecting
from streamparse.kube.discovery import Discovery, Resource
from streamparse.kube.informer import Informer, Informers
from streamparse.kube.informer.cache import Indexes
from streamparse.kube.informer.dispatcher import Handler
from streamparse.kube.informer.keep import metadata
from streamparse.kube.listing import PAGE_SIZE, Listing
from streamparse.kube.objects import decoder
from streamparse.kube.query import Query
from streamparse.kube.retry import retrying
from streamparse.kube.selectors import Selector, field_selector, label_selector
from streamparse.kube.stop import Stop
from streamparse.kube.watch import Changes, Watch, current_version


class Cluster(Connecting):
    """A Kubernetes cluster, for reading. Any number of threads may share one.

    A connection is given up after `timeout` seconds of silence. A get or a list is tried again
    `retries` times in a row, then raises the `ApiError` or I/O error; a watch never gives up on
    those. Resources are named as for kubectl: `pods`, `deploy`, `certificates.cert-manager.io`.
    """

    def __init__(
        self, load: Callable[[], Credentials], *, timeout: float = TIMEOUT, retries: int = RETRIES
    ) -> None:
        super().__init__(load, timeout=timeout, retries=retries)
        self._discovery = Discovery(self._transport)
        self._followers: weakref.WeakValueDictionary[int, Watch[Any] | Informer[Any]]
        self._followers = weakref.WeakValueDictionary()

    @property
    def namespace(self) -> str:
        """The namespace of the context, or of the Pod."""
        return self._transport.credentials.namespace

    def resource(self, name: str) -> Resource:
        """What a name stands for. Raises `UnknownResource`."""
        return self._discovery.find(name)

    def get(
        self,
        resource: str,
        name: str,
        *,
        namespace: str | None = None,
        type: Any = Any,
        metadata_only: bool = False,
    ) -> Any:
        """One object, by default from `self.namespace`. Raises `NotFound` if there is none.

        `name` may also be an informer's key, `namespace/name`.
        """
        if namespace is None and "/" in name:
            namespace, _, name = name.partition("/")
        found = self._discovery.find(resource, "get")
        query = self._query(found, namespace or self.namespace, None, None, metadata_only)
        decode = decoder(type, found)

        def attempt() -> bytes:
            with query.get(name) as response:
                (whole,) = sp.items(response, "$", type=sp.Raw)
                return bytes(whole)

        return decode(retrying(attempt, self._transport.retries))

    def list(
        self,
        resource: str,
        *,
        namespace: str | None = None,
        labels: Selector = None,
        fields: Selector = None,
        type: Any = Any,
        metadata_only: bool = False,
        page_size: int = PAGE_SIZE,
    ) -> Listing[Any]:
        """The objects of one moment, one at a time, by default from all namespaces.

        The list is complete and has no repeats, or it raises: `Expired` if it is read so slowly
        that the server forgets that moment, `sp.ValidationError` if an object does not fit `type`.
        """
        found = self._discovery.find(resource, "list")
        return Listing(
            self._query(found, namespace, labels, fields, metadata_only), type, page_size
        )

    def watch(
        self,
        resource: str,
        *,
        namespace: str | None = None,
        labels: Selector = None,
        fields: Selector = None,
        type: Any = Any,
        metadata_only: bool = False,
        existing: bool = True,
        resource_version: str | None = None,
    ) -> Watch[Any]:
        """Each existing object as ADDED, then every change as it arrives, until it is closed.

        With `existing=False` it starts from now, and with `resource_version` from there. It holds
        one event, and resumes after any cut. It raises `Expired` if the server has lost the history
        to resume from, and `Unauthorized`, `Forbidden` or `NotFound` if it is refused.
        """
        found = self._discovery.find(resource, "watch")
        query = self._query(found, namespace, labels, fields, metadata_only)
        if resource_version == "0":
            raise ValueError("version 0 gives no place to resume from; leave resource_version out")
        version = resource_version or ("" if existing else current_version(query))
        watch: Watch[Any] = Watch(Changes(query, type, version, Stop()), existing=not version)
        self._followers[id(watch)] = watch
        return watch

    def informer(
        self,
        resource: str,
        *,
        namespace: str | None = None,
        labels: Selector = None,
        fields: Selector = None,
        keep: Any = None,
        indexes: Indexes | None = None,
        on_change: Handler | None = None,
        resync: float | None = None,
    ) -> Informer[Any]:
        """Start a cache that follows the server until it is closed.

        It holds each whole object compressed, or only what `keep` makes of it: `kube.metadata`,
        `kube.digest`, a type, or a function of the object, which may return None to leave it out.
        `indexes` names functions of the kept value, for `lookup`. `on_change(key, old, new)` runs
        on a thread of its own, with None for `old` on an add and for `new` on a delete; and, every
        `resync` seconds, for each object as its own update.
        """
        found = self._discovery.find(resource, "list", "watch")
        query = self._query(found, namespace, labels, fields, keep is metadata)
        return self._inform(query, keep, indexes, on_change, resync, threading.Semaphore())

    def informers(
        self,
        patterns: str | Iterable[str],
        *,
        namespace: str | None = None,
        labels: Selector = None,
        fields: Selector = None,
        keep: Any = None,
        indexes: Indexes | None = None,
        on_change: Callable[[str, str, Any, Any], object] | None = None,
        resync: float | None = None,
        max_lists: int = 4,
    ) -> Informers[Any]:
        """Start an informer for each kind that matches, as in `*.azure.com/*;apps/Deployment`.

        At most `max_lists` list at one time. The handler is `on_change(kind, key, old, new)`,
        on one thread for each kind. A pattern that matches nothing raises `UnknownResource`.
        """
        if max_lists < 1:
            raise ValueError(f"max_lists must be at least 1, not {max_lists}")
        texts = patterns.split(";") if isinstance(patterns, str) else patterns
        turns = threading.Semaphore(max_lists)
        started = []
        for found in self._discovery.matching([t.strip() for t in texts if t.strip()] or [""]):
            query = self._query(found, namespace, labels, fields, keep is metadata)
            handler = partial(on_change, found.group_kind) if on_change else None
            started.append(self._inform(query, keep, indexes, handler, resync, turns))
        return Informers(started)

    def close(self) -> None:
        """Close the cluster's watches, informers and connections."""
        for reference in self._followers.valuerefs():
            if (follower := reference()) is not None:
                follower.close()
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _query(
        self,
        resource: Resource,
        namespace: str | None,
        labels: Selector,
        fields: Selector,
        metadata_only: bool,
    ) -> Query:
        return Query(
            self._transport,
            resource,
            namespace if namespace and resource.namespaced else "",
            label_selector(labels),
            field_selector(fields),
            metadata_only,
        )

    def _inform(
        self,
        query: Query,
        keep: Any,
        indexes: Indexes | None,
        on_change: Handler | None,
        resync: float | None,
        turns: threading.Semaphore,
    ) -> Informer[Any]:
        informer: Informer[Any] = Informer(query, keep, indexes or {}, on_change, resync, turns)
        self._followers[id(informer)] = informer
        return informer
