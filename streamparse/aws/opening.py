"""Opening an offer as the options say, and learning which version of it a server sent."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, Self

import streamparse as sp
from streamparse._support.urls import is_http_url, is_url
from streamparse.aws.errors import NotCached, OfferError
from streamparse.aws.options import Options

# Where a cached result will do, an endpoint that does not answer must not hold up a start.
# Even one retry could: a server may ask for minutes with Retry-After.
IMPATIENT: dict[str, Any] = {"timeout": 5, "retries": 0}


class OpenedOffer:
    """Within the block, `source` is what to read. Afterwards `etag` is that of the bytes read.

    `etag` is None if there was none, or if an `opener` made the requests out of our sight.
    """

    def __init__(self, source: sp.Source, options: Options, *, impatient: bool = False) -> None:
        self.source = source
        self._watcher = _ETagWatcher()
        self._options = options
        self._patience = IMPATIENT if impatient else {}

    @property
    def etag(self) -> str | None:
        return self._watcher.etag

    def __enter__(self) -> Self:
        options = self._options
        with ExitStack() as stack:
            if isinstance(self.source, sp.Files):
                self.source = stack.enter_context(_only_file(self.source))
            location = self.source.location if isinstance(self.source, sp.File) else self.source
            if options.get("offline") and is_url(location):
                raise NotCached(
                    "offline, and only regions are cached: name a region in place of the URL"
                )
            if isinstance(self.source, str) and (opener := options.get("opener")):
                self.source = stack.enter_context(opener(self.source))
            if is_http_url(self.source):
                self.source = self._download(stack)
            self._opened = stack.pop_all()
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool | None:
        return self._opened.__exit__(kind, error, traceback)

    def _download(self, stack: ExitStack) -> Iterator[bytes]:
        import requests

        session = self._options.get("session") or stack.enter_context(requests.Session())
        hooks: Any = session.hooks.get("response", ())
        if not isinstance(hooks, list):  # requests also takes a single function.
            hooks = session.hooks["response"] = [hooks] if callable(hooks) else [*hooks]
        hooks.append(self._watcher)
        stack.callback(hooks.remove, self._watcher)
        body = sp.chunks(self.source, session=session, **self._patience)
        stack.enter_context(closing(body))
        report = self._options.get("on_progress")
        return _reporting(body, report) if report else body


@contextmanager
def _only_file(files: sp.Files) -> Iterator[sp.File]:
    with closing(iter(files)) as found:
        file = next(found)
        # The member of a streamed archive can only be read until the next is taken.
        if file.location is None:
            yield file
        if other := next(found, None):
            raise OfferError(
                f"one offer file is read at a time, and this is several: {file.name}, {other.name}"
            )
        if file.location is not None:
            yield file


class _ETagWatcher:
    """A hook for `requests`. An HTTPError refers to it, so it must be fit to pickle."""

    def __init__(self) -> None:
        self.etag: str | None = None
        self._thread = threading.get_ident()

    def __call__(self, response: Any, **_: Any) -> None:
        # Other threads may be using the caller's session for other regions.
        if threading.get_ident() == self._thread and response.status_code == 200:
            self.etag = response.headers.get("ETag")


def _reporting(chunks: Iterator[bytes], report: Callable[[int], object]) -> Iterator[bytes]:
    done = 0
    for chunk in chunks:
        done += len(chunk)
        report(done)
        yield chunk
