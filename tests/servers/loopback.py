"""A real HTTP server on loopback, which misbehaves on request.

    with serve({"/a.json": b"[1]", "/b.json": Resource(path, cuts=[100])}) as server:
        sp.items(server.url("/a.json"), "$[*]")
        server.requests[0].headers["Range"]

A route is bytes, a `Path`, a `Resource`, or a function that is given the `Handler`.
`server.routes` can be changed while the server runs.
"""

import io
import re
import threading
import zlib
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    method: str


@dataclass
class Resource:
    """A static file with an ETag, which answers Range and If-Range."""

    body: bytes | Path
    headers: dict = field(default_factory=dict)  # added to each answer; None removes one
    statuses: list = field(default_factory=list)  # errors that the first requests get
    cuts: list = field(default_factory=list)  # body bytes after which the next ones are dropped
    ranges: bool = True

    def __call__(self, handler):
        if self.statuses:
            return handler.reply(self.statuses.pop(0), b'{"error":"refused"}', self.headers)
        on_disk = isinstance(self.body, Path)
        with self.body.open("rb") if on_disk else io.BytesIO(self.body) as file:
            size = file.seek(0, io.SEEK_END)
            version = self.body.stat().st_mtime_ns if on_disk else zlib.crc32(self.body)
            headers = {"ETag": f'"{version:x}"', "Content-Length": size} | self.headers
            start = self._range_start(handler.headers, headers)
            if start:
                headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
                headers["Content-Length"] = size - start
            handler.start(206 if start else 200, headers)
            if handler.command == "HEAD":
                return None
            left = self.cuts.pop(0) if self.cuts else size
            file.seek(start)
            while piece := file.read(min(left, 1 << 18)):
                handler.wfile.write(piece)
                left -= len(piece)
        return None

    def _range_start(self, asked, headers):
        span = re.fullmatch(r"bytes=(\d+)-", asked.get("Range", ""))
        unchanged = asked.get("If-Range") in (None, headers["ETag"], headers.get("Last-Modified"))
        return int(span[1]) if span and self.ranges and unchanged else 0


class Handler(BaseHTTPRequestHandler):
    """Answers one request on each connection."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append(Request(self.path, dict(self.headers), self.command))
        route = self.server.routes.get(self.path.partition("?")[0])
        # A client that has what it wants hangs up.
        with suppress(ConnectionError):
            if route is None:
                self.reply(404, b'{"error":"not found"}')
            else:
                (route if callable(route) else Resource(route))(self)

    do_HEAD = do_GET

    def start(self, status=200, headers=None):
        """Send the status and headers; the body then goes to `self.wfile`."""
        self.send_response(status)
        for name, value in ({"Connection": "close"} | (headers or {})).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def reply(self, status, body=b"", headers=None):
        self.start(status, {"Content-Length": len(body)} | (headers or {}))
        self.wfile.write(body)

    def stream(self, pieces, headers=None, finish=True):
        """Send each piece at once in chunked encoding; `finish=False` drops the connection."""
        self.start(200, {"Transfer-Encoding": "chunked"} | (headers or {}))
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if finish:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, routes):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes = routes
        self.requests = []

    def url(self, path=""):
        return f"http://127.0.0.1:{self.server_port}{path}"


@contextmanager
def serve(routes=None):
    with Server(dict(routes or {})) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
