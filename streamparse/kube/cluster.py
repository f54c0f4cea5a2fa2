"""The way in: one cluster, and the ways of reading it."""

import builtins
import threading
import weakref
from collections.abc import Callable, Iterable
from functools import partial
from types import UnionType
from typing import Any, Self, TypeVar, overload

import streamparse as sp
from streamparse.kube.bridge import in_thread, running_loop
from streamparse.kube.client.credentials import Credentials
from streamparse.kube.connecting import RETRIES, TIMEOUT, Connecting
from streamparse.kube.discovery import Discovery
from streamparse.kube.errors import UnknownResource
from streamparse.kube.informer import Informer, Settings
from streamparse.kube.informer.cache import Indexes
from streamparse.kube.informer.dispatcher import Caller, Handler
from streamparse.kube.informer.following import Following, aclose_all, close_all
from streamparse.kube.informer.group import Informers
from streamparse.kube.informer.keep import keeper_for, metadata
from streamparse.kube.listing import Listing
from streamparse.kube.objects import Decoder, OnError, require_plain_function
from streamparse.kube.pages import PAGE_SIZE
from streamparse.kube.query import Query
from streamparse.kube.raw import Body
from streamparse.kube.resources import Resource
from streamparse.kube.retry import retrying
from streamparse.kube.selectors import Selector, field_selector, label_selector, namespace_name
from streamparse.kube.stop import Stop
from streamparse.kube.target import Target
from streamparse.kube.watch import Watch

T = TypeVar("T")
_Follower = TypeVar("_Follower", bound=Watch[Any] | Following)


class Cluster(Connecting):
    """A Kubernetes cluster, for reading. Threads, tasks and forked processes may share one.

    A request is given up after `timeout` seconds of silence. A get or a list is tried again
    `retries` times in a row, then raises the `ApiError` or I/O error; a watch never gives up on
    those. Resources are named as for kubectl (`pods`, `deploy`, `certificates.cert-manager.io`), or
    as `group/Kind`. An unknown one raises `UnknownResource`: at the call or, inside an event loop,
    at the first use of the result.
    """

    def __init__(
        self, load: Callable[[], Credentials], *, timeout: float = TIMEOUT, retries: int = RETRIES
    ) -> None:
        super().__init__(load, timeout=timeout, retries=retries)
        self._discovery = Discovery(self._transport)
        self._followers: weakref.WeakValueDictionary[int, Watch[Any] | Following]
        self._followers = weakref.WeakValueDictionary()

    @property
    def namespace(self) -> str:
        """The namespace of the context, or of the Pod."""
        return self._transport.credentials.namespace

    def resource(self, name: str) -> Resource:
        """What a name stands for. Raises `UnknownResource`."""
        return self._discovery.find(name)

    @overload
    def get(
        self,
        resource: str,
        name: str,
        *,
        namespace: str | None = ...,
        type: type[T],
        metadata_only: bool = ...,
    ) -> T: ...
    @overload
    def get(
        self,
        resource: str,
        name: str,
        *,
        namespace: str | None = ...,
        type: Any = ...,
        metadata_only: bool = ...,
    ) -> Any: ...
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
        return self._get(resource, name, namespace, type, metadata_only, None)

    @overload
    async def aget(
        self,
        resource: str,
        name: str,
        *,
        namespace: str | None = ...,
        type: type[T],
        metadata_only: bool = ...,
    ) -> T: ...
    @overload
    async def aget(
        self,
        resource: str,
        name: str,
        *,
        namespace: str | None = ...,
        type: Any = ...,
        metadata_only: bool = ...,
    ) -> Any: ...
    async def aget(
        self,
        resource: str,
        name: str,
        *,
        namespace: str | None = None,
        type: Any = Any,
        metadata_only: bool = False,
    ) -> Any:
        """`get` for asyncio."""
        return await in_thread(partial(self._get, resource, name, namespace, type, metadata_only))

    @overload
    def list(
        self,
        resource: str,
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: type[T],
        metadata_only: bool = ...,
        page_size: int = ...,
        on_error: OnError | None = ...,
    ) -> Listing[T]: ...
    @overload
    def list(
        self,
        resource: str,
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: Any = ...,
        metadata_only: bool = ...,
        page_size: int = ...,
        on_error: OnError | None = ...,
    ) -> Listing[Any]: ...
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
        on_error: OnError | None = None,
    ) -> Listing[Any]:
        """The objects of one moment, one at a time, by default from all namespaces.

        The list is complete and has no repeats, or it raises: `Expired` if it is read so slowly
        that the server forgets that moment, `sp.ValidationError` if an object does not fit `type`.
        With `on_error`, that function is given the `sp.ValidationError` and the list goes on.
        """
        require_plain_function("on_error", on_error)
        query_for = self._choosing(namespace, labels, fields, metadata_only)
        return Listing(query_for(self._target(resource, "list")), type, page_size, on_error)

    @overload
    def watch(
        self,
        resource: str,
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: type[T],
        metadata_only: bool = ...,
        existing: bool = ...,
        resource_version: str | None = ...,
        duration: float | None = ...,
        on_error: OnError | None = ...,
    ) -> Watch[T]: ...
    @overload
    def watch(
        self,
        resource: str,
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: Any = ...,
        metadata_only: bool = ...,
        existing: bool = ...,
        resource_version: str | None = ...,
        duration: float | None = ...,
        on_error: OnError | None = ...,
    ) -> Watch[Any]: ...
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
        duration: float | None = None,
        on_error: OnError | None = None,
    ) -> Watch[Any]:
        """Each existing object as ADDED, then every change, until `duration` seconds or `close`.

        With `existing=False` it starts from now, and with `resource_version` from there. It holds
        one event, and resumes after any cut. It raises `Expired` if the server has lost the history
        to resume from, and `Unauthorized`, `Forbidden` or `NotFound` if it is refused. An object
        that does not fit `type` raises `sp.ValidationError`, or that is given to `on_error`.
        """
        require_plain_function("on_error", on_error)
        if str(resource_version) == "0":
            raise ValueError("version 0 gives no place to resume from; leave resource_version out")
        if duration is not None and not duration > 0:
            raise ValueError(f"duration must be a positive number of seconds, not {duration}")
        query_for = self._choosing(namespace, labels, fields, metadata_only)
        query = query_for(self._target(resource, "watch"))
        version = str(resource_version) if resource_version else "" if existing else None
        return self._adopt(Watch(query, type, version, duration, on_error))

    @overload
    def informer(
        self,
        resource: str,
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: Any = ...,
        keep: type[T],
        indexes: Indexes | None = ...,
        on_change: Handler | None = ...,
        resync: float | None = ...,
    ) -> Informer[T]: ...
    @overload
    def informer(
        self,
        resource: str,
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: Any = ...,
        keep: Callable[[Any], T | None],
        indexes: Indexes | None = ...,
        on_change: Handler | None = ...,
        resync: float | None = ...,
    ) -> Informer[T]: ...
    @overload
    def informer(
        self,
        resource: str,
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: type[T],
        keep: None = ...,
        indexes: Indexes | None = ...,
        on_change: Handler | None = ...,
        resync: float | None = ...,
    ) -> Informer[T]: ...
    @overload
    def informer(
        self,
        resource: str,
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: Any = ...,
        keep: UnionType | None = ...,
        indexes: Indexes | None = ...,
        on_change: Handler | None = ...,
        resync: float | None = ...,
    ) -> Informer[Any]: ...
    def informer(
        self,
        resource: str,
        *,
        namespace: str | None = None,
        labels: Selector = None,
        fields: Selector = None,
        type: Any = Any,
        keep: Any = None,
        indexes: Indexes | None = None,
        on_change: Handler | None = None,
        resync: float | None = None,
    ) -> Informer[Any]:
        """Start a cache that follows the server until it is closed.

        It holds each whole object compressed, and builds a dict or a `type` at each read. Or it
        holds only what `keep` makes of the object: `kube.metadata`, `kube.digest`, a type, or a
        function, which may return None to leave the object out. `indexes` names functions of the
        kept value, for `lookup`.

        `on_change(key, old, new)` gets None for `old` on an add and for `new` on a delete; and,
        every `resync` seconds, each object as its own update. It runs on a thread of its own, or,
        if it is async, on the running loop.
        """
        query_for = self._choosing(namespace, labels, fields, keep is metadata)
        settings = _settings(keep, type, indexes, on_change, resync, max_lists=1)
        return self._adopt(Informer(query_for(self._target(resource, "list", "watch")), settings))

    @overload
    def informers(
        self,
        patterns: str | Iterable[str],
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: Any = ...,
        keep: type[T],
        indexes: Indexes | None = ...,
        on_change: Callable[[str, str, Any, Any], object] | None = ...,
        resync: float | None = ...,
        max_lists: int = ...,
        missing_ok: bool = ...,
    ) -> Informers[T]: ...
    @overload
    def informers(
        self,
        patterns: str | Iterable[str],
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: Any = ...,
        keep: Callable[[Any], T | None],
        indexes: Indexes | None = ...,
        on_change: Callable[[str, str, Any, Any], object] | None = ...,
        resync: float | None = ...,
        max_lists: int = ...,
        missing_ok: bool = ...,
    ) -> Informers[T]: ...
    @overload
    def informers(
        self,
        patterns: str | Iterable[str],
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: type[T],
        keep: None = ...,
        indexes: Indexes | None = ...,
        on_change: Callable[[str, str, Any, Any], object] | None = ...,
        resync: float | None = ...,
        max_lists: int = ...,
        missing_ok: bool = ...,
    ) -> Informers[T]: ...
    @overload
    def informers(
        self,
        patterns: str | Iterable[str],
        *,
        namespace: str | None = ...,
        labels: Selector = ...,
        fields: Selector = ...,
        type: Any = ...,
        keep: UnionType | None = ...,
        indexes: Indexes | None = ...,
        on_change: Callable[[str, str, Any, Any], object] | None = ...,
        resync: float | None = ...,
        max_lists: int = ...,
        missing_ok: bool = ...,
    ) -> Informers[Any]: ...
    def informers(
        self,
        patterns: str | Iterable[str],
        *,
        namespace: str | None = None,
        labels: Selector = None,
        fields: Selector = None,
        type: Any = Any,
        keep: Any = None,
        indexes: Indexes | None = None,
        on_change: Callable[[str, str, Any, Any], object] | None = None,
        resync: float | None = None,
        max_lists: int = 4,
        missing_ok: bool = False,
    ) -> Informers[Any]:
        """Start an informer for each kind that matches, as in `*.azure.com/*;deployments`.

        Kinds that are installed or removed later are followed. At most `max_lists` list at one
        time. The handler is `on_change(kind, key, old, new)`, and kinds do not wait for each other.
        A name with no wildcard that is unknown at the start raises `UnknownResource`, unless
        `missing_ok`. The other keywords are those of `informer`.
        """
        texts = patterns.split(";") if isinstance(patterns, str) else patterns
        if not (wanted := [text.strip() for text in texts if text.strip()]):
            raise UnknownResource("informers needs a pattern, such as *.azure.com/* or pods")
        query_for = self._choosing(namespace, labels, fields, keep is metadata)
        settings = _settings(keep, type, indexes, on_change, resync, max_lists)
        # A mistake in these shows now, and not when some kind is installed.
        keeper_for(keep, type, query_for(Target(self._discovery, wanted[0], ())))
        return self._adopt(Informers(self._discovery, wanted, missing_ok, query_for, settings))

    def raw(self, path: str) -> Body:
        """The body at any path, such as `/openapi/v2`, as a source for `sp.items` and the rest.

        It is requested when it is read, and held a chunk at a time. A refusal raises `ApiError`.
        """
        return Body(self._transport, path)

    def close(self) -> None:
        """Close the cluster's watches, informers and connections."""
        close_all(self._close_watches())
        self._transport.close()

    async def aclose(self) -> None:
        """`close` for asyncio."""
        try:
            await aclose_all(self._close_watches())
        finally:
            self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _get(
        self,
        resource: str,
        name: str,
        namespace: str | None,
        type: Any,
        metadata_only: bool,
        stop: Stop | None,
    ) -> Any:
        if namespace is None and "/" in name:
            namespace, _, name = name.partition("/")
        query_for = self._choosing(namespace or self.namespace, None, None, metadata_only)
        query = query_for(Target(self._discovery, resource, ("get",)))
        query.target.resolve(stop)

        def attempt() -> bytes:
            with query.get(name, stop) as response:
                (whole,) = sp.items(response, "$", type=sp.Raw)
                return bytes(whole)

        return Decoder(type, query).decode(retrying(attempt, self._transport.retries, stop))

    def _target(self, name: str, *verbs: str) -> Target:
        target = Target(self._discovery, name, verbs)
        if not running_loop():  # A loop must not wait for discovery: the reader's thread will ask.
            target.resolve()
        return target

    def _choosing(
        self, namespace: str | None, labels: Selector, fields: Selector, metadata_only: bool
    ) -> Callable[[Target], Query]:
        return partial(
            Query,
            self._transport,
            namespace=namespace_name(namespace),
            labels=label_selector(labels),
            fields=field_selector(fields),
            metadata_only=metadata_only,
        )

    def _adopt(self, follower: _Follower) -> _Follower:
        self._followers[id(follower)] = follower
        return follower

    def _close_watches(self) -> builtins.list[Following]:
        """Returns the informers, which are still to be closed."""
        followers = [reference() for reference in self._followers.valuerefs()]
        for follower in followers:
            if isinstance(follower, Watch):
                follower.close()
        return [follower for follower in followers if isinstance(follower, Following)]


def _settings(
    keep: Any,
    type: Any,
    indexes: Indexes | None,
    on_change: Callable[..., object] | None,
    resync: float | None,
    max_lists: int,
) -> Settings:
    if max_lists < 1:
        raise ValueError(f"max_lists must be at least 1, not {max_lists}")
    caller = None if on_change is None else Caller(on_change)
    return Settings(keep, type, indexes or {}, caller, resync, threading.Semaphore(max_lists))
