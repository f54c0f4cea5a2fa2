"""One consistent list, read page by page and taken up again where the server cut it."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

import msgspec

import streamparse as sp
from streamparse._support.models import is_kubernetes_model, is_model_type
from streamparse._support.type_parts import describe, fields_of
from streamparse.kube.bodies import full_pieces
from streamparse.kube.errors import refusal
from streamparse.kube.objects import Decoder, hides_content, misfit
from streamparse.kube.query import Params, Query
from streamparse.kube.resources import Resource
from streamparse.kube.retry import Backoff, is_throttling
from streamparse.kube.stop import Stop

PAGE_SIZE = 500


class _ListMetadata(msgspec.Struct):
    resource_version: str = msgspec.field(default="", name="resourceVersion")
    next_page: str | None = msgspec.field(default=None, name="continue")


class Pages:
    """The server cuts a response after a minute, so a slow consumer meets cuts as a rule.

    A snapshot always comes in the same order. After a cut, the page is asked for again, from the
    same snapshot, and as many objects are passed over as were delivered.
    """

    def __init__(
        self, query: Query, stop: Stop | None, page_size: int = PAGE_SIZE, version: str = ""
    ) -> None:
        """With `version`, the objects are as they were at that version."""
        self.stop = stop
        self.resource_version = version
        self.resource: Resource | None = None
        """The version of the kind that the objects come in."""
        self.bytes_read = 0
        self.had_outage = False
        self.finish: Callable[[Any], Any]
        """Raises `sp.ValidationError` if the item does not fit."""
        self.survives_misfits = False
        """Set this before reading, for a misfit to be found by `finish` and not to end `read`."""
        self.is_read_ahead = False
        """Set this before reading, if many items will wait for `finish` at one time."""
        self._query = query
        self._page_size = page_size
        self._next_page: str | None = None

    def objects(self) -> Generator[bytes, None, None]:
        """Each object's JSON."""
        with closing(self.read(bytes)) as items:
            for item in items:
                yield self.finish(item)

    def read(self, type: Any, *, as_listed: bool = False) -> Generator[Any, None, None]:
        """The items, of which `finish` makes objects of `type`.

        With `as_listed`, a model of the official client is just as that client's list gives it.
        """
        token = None
        page_start = delivered = 0
        backoff: Backoff | None = None
        while True:
            position, delivered_before = page_start, delivered
            try:
                with closing(self._page(token, type, as_listed, delivered > 0)) as page:
                    ahead = list(islice(page, 1))
                    if not self.resource_version:  # Read a page of one to its end: see `_params`.
                        ahead.extend(islice(page, 1))
                    for item in chain(_emptying(ahead), page):
                        position += 1
                        if position > delivered:
                            delivered = position
                            yield item
            except Exception as error:
                progressed = delivered > delivered_before
                if progressed or not backoff:
                    backoff = Backoff(self.stop)
                snapshot_lost = delivered and not (token or self.resource_version)
                if snapshot_lost or not backoff.allows(error, self._query.transport.retries):
                    raise
                if not progressed:
                    self.had_outage |= delivered > 0 and not is_throttling(error)
                    backoff.wait(error)
                continue
            if not self._next_page:
                return
            token, page_start, backoff = self._next_page, position, None

    def _params(self, token: str | None) -> Params:
        if token:
            return {"limit": self._page_size, "continue": token}
        # A CRD's list names its snapshot after the items, too late for a cut, so its first page
        # is one object.
        limit = 1 if self._query.target.resolve(self.stop).may_be_custom else self._page_size
        if not self.resource_version:
            return {"limit": limit}
        version = self.resource_version
        return {"limit": limit, "resourceVersion": version, "resourceVersionMatch": "Exact"}

    def _page(
        self, token: str | None, type: Any, as_listed: bool, has_begun: bool
    ) -> Generator[Any, None, None]:
        try:
            with self._query.list(self._params(token), self.stop) as response:
                if self.resource != self._query.resource:
                    if has_begun:
                        raise refusal(f"list {self._query}", 410, "it moved to another version")
                    self.resource = self._query.resource
                    self._type, self.finish = self._reading(type, as_listed)
                paths = {"item": ("$.items[*]", self._type), "list": ("$.metadata", _ListMetadata)}
                with sp.select(self._counted(full_pieces(response)), paths) as matches:
                    for name, _, value in matches:
                        if name == "item":
                            yield value
                        else:
                            self.resource_version = value.resource_version
                            self._next_page = value.next_page
            return
        except sp.ValidationError as error:
            data, reason = error.data, error.reason
        raise misfit(self._query.resource, data, reason)

    def _counted(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self.bytes_read += len(piece)
            yield piece

    def _reading(self, type: Any, as_listed: bool) -> tuple[Any, Callable[[Any], Any]]:
        """The type to give the reader, and what is left to do to each item.

        Built-in lists leave `kind` and `apiVersion` out of their items. They are put back, so that
        an object is the same from a list as from a watch or a get.
        """
        resource = self._query.resource
        header = {"kind": resource.kind, "apiVersion": resource.api_version}
        needs_header = not (as_listed and is_kubernetes_model(type)) and _may_read(type, header)
        # With many whole objects alive at once, the garbage collector doubles the time.
        is_dict = type is Any or type is dict
        one_by_one = is_model_type(type) or (is_dict and self.is_read_ahead)
        if not (one_by_one or self.survives_misfits or hides_content(self._query)):
            if is_dict:
                return Any, lambda item: item if "kind" in item else header | item
            if not needs_header:
                return type, lambda item: item

        opening = msgspec.json.encode(header)[:-1] + b","
        decode = Decoder(type, self._query).decode

        def finish(item: sp.Raw) -> Any:
            data = memoryview(item)
            is_whole = not needs_header or bytes(data[:7]) in (b'{"kind"', b'{"apiVe')
            return decode(bytes(data) if is_whole else b"".join((opening, data[1:])))

        return sp.Raw, finish


def _emptying(items: list[Any]) -> Iterator[Any]:
    """Unlike a list's own iterator, it does not hold what it has given."""
    while items:
        yield items.pop(0)


def _may_read(type: Any, names: dict[str, str]) -> bool:
    fields = () if is_model_type(type) else fields_of(describe(type))
    return not fields or any(field.encode_name in names for field in fields)
