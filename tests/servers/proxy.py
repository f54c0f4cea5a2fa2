"""A TCP proxy on loopback that cuts and stalls what passes through it."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Link(socketserver.BaseRequestHandler):
    """One client's connection. TLS passes through untouched."""

    def handle(self):
        proxy = self.server
        if proxy.down:
            return
        self.stalled = False
        if self.request.recv(7, socket.MSG_PEEK) == b"CONNECT":
            proxy.tunnels.append(self.request.recv(4096).split()[1].decode())
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with suppress(OSError), socket.create_connection(proxy.target) as self.upstream:
            proxy.links.add(self)
            requests = threading.Thread(target=self.forward_requests, daemon=True)
            requests.start()
            self.forward_answers()
            requests.join()
        proxy.links.discard(self)

    def forward_requests(self):
        with suppress(OSError):
            while data := self.request.recv(65536):
                self.upstream.sendall(data)
        self.cut()

    def forward_answers(self):
        left = self.server.cut_after
        with suppress(OSError):
            while left and (data := self.upstream.recv(min(left, 65536))):
                left -= len(data)
                if not self.stalled:
                    self.request.sendall(data)
        self.server.cuts += not left
        if not self.stalled:
            self.cut()

    def cut(self):
        for end in (self.request, self.upstream):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Link)
        self.target = ("127.0.0.1", port)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.links = set()
        self.tunnels = []
        self.down = False
        self.cut_after = 1 << 60  # Bytes from the server that each new connection lasts for.
        self.cuts = 0

    def cut(self):
        for link in list(self.links):
            link.cut()

    def stall(self):
        """The open connections go silent without closing, as when a NAT forgets them."""
        for link in list(self.links):
            link.stalled = True

    @contextmanager
    def outage(self):
        self.down = True
        self.cut()
        try:
            yield
        finally:
            self.down = False


@contextmanager
def proxy_to(port):
    with Proxy(port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
            proxy.cut()
