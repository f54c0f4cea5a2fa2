"""The body at any path of the API server, as a source."""

from collections.abc import AsyncIterator, Generator
from contextlib import ExitStack, closing

import streamparse as sp
from streamparse.kube.bridge import Bridge
from streamparse.kube.client.transport import Transport
from streamparse.kube.retry import retrying
from streamparse.kube.stop import Stop

_HEADERS = {"Accept": "application/json, */*;q=0.5", "Accept-Encoding": "gzip"}


class Body:
    """A source for any reading function, blocking or async. Each use makes a new request."""

    def __init__(self, transport: Transport, path: str) -> None:
        # Anything else would be joined to the server's name, and take the credentials elsewhere.
        if not path.startswith("/"):
            raise ValueError("raw takes a path that begins with /, such as /openapi/v2")
        self._transport = transport
        self._path = path

    def __repr__(self) -> str:
        return f"<Body of {self._path}>"

    def __iter__(self) -> Generator[bytes, None, None]:
        return self._chunks(None)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        stop, size = Stop(), 0

        def counted() -> Generator[bytes, None, None]:
            nonlocal size
            with closing(self._chunks(stop)) as chunks:
                for chunk in chunks:
                    size += len(chunk)
                    yield chunk

        with closing(Bridge(counted(), lambda: size, stop, f"get of {self._path}")) as bridge:
            while True:
                try:
                    chunk = await bridge.take()
                except StopAsyncIteration:
                    return
                yield chunk

    def _chunks(self, stop: Stop | None) -> Generator[bytes, None, None]:
        transport, action = self._transport, f"get {self._path}"
        with ExitStack() as stack:
            response = retrying(
                lambda: stack.enter_context(transport.get(action, self._path, {}, _HEADERS, stop)),
                transport.retries,
                stop,
            )
            yield from sp.chunks(response)
