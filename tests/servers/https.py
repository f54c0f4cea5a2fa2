"""The loopback server behind TLS, with the certificate of a test's API server."""

import ssl
from contextlib import contextmanager
from urllib.parse import parse_qsl

from tests.servers.loopback import Handler, serve


class FormHandler(Handler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.form = dict(parse_qsl(body.decode()))
        self.do_GET()


@contextmanager
def serve_https(folder, routes=None):
    """`folder` is an `ApiServer`'s. `server.certificates` has each client's, or None."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.crt", folder / "server.key")
    context.load_verify_locations(folder / "ca.crt")
    context.verify_mode = ssl.CERT_OPTIONAL
    with serve(routes) as server:
        accept = server.get_request

        def accept_tls():
            plain, address = accept()
            connection = context.wrap_socket(plain, server_side=True)
            server.certificates.append(connection.getpeercert())
            return connection, address

        server.certificates = []
        server.get_request = accept_tls
        server.RequestHandlerClass = FormHandler
        server.url = lambda path="": f"https://127.0.0.1:{server.server_port}{path}"
        yield server
