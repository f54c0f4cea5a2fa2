"""A SOCKS5 or HTTP proxy on loopback. Whatever is asked for, it connects to one local port."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress


class Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError, IndexError), self._secured() as client:
            hello = client.recv(4096)
            (self._socks if hello[0] == 5 else self._connect)(client, hello)
            with socket.create_connection(("127.0.0.1", self.server.target)) as upstream:
                other_end = {client: upstream, upstream: client}
                while True:
                    ready = select.select(list(other_end), [], [])[0][0]
                    if not (data := ready.recv(65536)):
                        return
                    other_end[ready].sendall(data)

    def _secured(self):
        tls = self.server.tls
        return tls.wrap_socket(self.request, server_side=True) if tls else self.request

    def _connect(self, client, hello):
        first, *headers = hello.decode().strip().split("\r\n")
        self.server.hosts.append(first.split()[1].rpartition(":")[0])
        self.server.logins += headers
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")

    def _socks(self, client, hello):
        """RFC 1928, with the passwords of RFC 1929."""
        offers_password = 2 in hello[2:]
        client.sendall(b"\5\2" if offers_password else b"\5\0")
        if offers_password:
            login = client.recv(4096)
            end = 2 + login[1]
            self.server.logins.append(f"{login[2:end].decode()}:{login[end + 1 :].decode()}")
            client.sendall(b"\1\0")
        request = client.recv(4096)
        is_name = request[3] == 3
        host = request[5:-2].decode() if is_name else socket.inet_ntoa(request[4:8])
        self.server.hosts.append(host)
        client.sendall(b"\5\0\0\1" + bytes(6))


@contextmanager
def tunnel_to(server, scheme):
    """A proxy for an `ApiServer`. `hosts` and `logins` record what its clients sent."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads = True
        proxy.target, proxy.hosts, proxy.logins, proxy.tls = server.port, [], [], None
        proxy.url = f"{scheme}://127.0.0.1:{proxy.server_address[1]}"
        if scheme == "https":
            proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            proxy.tls.load_cert_chain(server.folder / "server.crt", server.folder / "server.key")
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
