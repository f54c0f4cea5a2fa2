"""`serve`: the application on cheroot."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from streamparse._support.extras import needs_extra
from streamparse.openapi.server.app import App
from streamparse.openapi.spec import Spec

# A download occupies a thread until its client has read it all.
_THREADS = 16


@contextmanager
def serve(spec: Spec, host: str = "127.0.0.1", port: int = 0) -> Iterator[str]:
    """Serve `spec` over HTTP until the block ends, and give the URL. Port 0 is any free one.

    There is no authentication. Raises OSError if the address cannot be had.
    """
    with needs_extra("openapi"):
        from cheroot.wsgi import Server

    server = Server((host, port), App(spec), numthreads=_THREADS, request_queue_size=128)
    server.prepare()
    thread = threading.Thread(target=server.serve, name="streamparse-openapi-server")
    thread.start()
    try:
        host, port = server.bind_addr[:2]
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    finally:
        server.stop()
        thread.join()
