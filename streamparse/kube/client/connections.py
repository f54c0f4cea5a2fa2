"""A pool of connections, made as kubectl makes them: its TLS, its proxies and keep-alive."""

import ipaddress
import socket
import ssl
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import requests
from requests.adapters import HTTPAdapter

from streamparse._support.extras import needs_extra
from streamparse._support.urls import is_url
from streamparse.kube.client.credentials import Proxy, Tls
from streamparse.kube.errors import ConfigError

# Idle connections that are kept for reuse. Each watch holds one, and more are opened as needed.
_POOL_SIZE = 64

# The kernel probes a silent peer after 30 s, and gives up 15 s later. kubectl takes as long, with
# HTTP/2 pings. The probes also keep a NAT from forgetting a quiet watch. macOS has another name
# for the first setting.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}
_SOCKET_OPTIONS = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, name), value)
        for name, value in _KEEP_ALIVE.items()
        if hasattr(socket, name)
    ),
]


class Connections(HTTPAdapter):
    """Makes every connection with one `SSLContext`, which needs no file once it is built."""

    def __init__(self, tls: Tls, proxy: Proxy | None) -> None:
        super().__init__(pool_maxsize=_POOL_SIZE)
        self._tls = tls
        self._proxy = proxy
        # Bad certificates are reported at once. The system's are slow to load, so they wait until
        # a request needs TLS.
        self._context = _ssl_context(tls) if tls.authority or tls.certificate_and_key else None
        self._proxy_by_origin: dict[tuple[str, str], str] = {}

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> Any:
        origin = urlsplit(str(request.url))[:2]
        if origin not in self._proxy_by_origin:
            chosen = self._proxy or _environment_proxy(str(request.url))
            self._proxy_by_origin[origin] = chosen.url
        url = self._proxy_by_origin[origin]
        options["proxies"] = {"all": url} if url else {}
        return super().send(request, *args, **options)

    def build_connection_pool_key_attributes(
        self, request: requests.PreparedRequest, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, self._tls.verify)
        if host["scheme"] == "https" and not self._context:
            self._context = _ssl_context(self._tls)
        return host, {
            **pool,
            "ssl_context": self._context,
            "server_hostname": self._tls.server_name,
            "assert_hostname": self._tls.expected_name,
            "socket_options": _SOCKET_OPTIONS,
        }

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The inherited method would add the public authorities to the cluster's own."""

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        if proxy.startswith("socks"):
            with needs_extra("kube"):
                __import__("socks")
        elif proxy.startswith("https:") and proxy not in self.proxy_manager:
            options["proxy_ssl_context"] = self._proxy_context()
        return super().proxy_manager_for(proxy, **options)

    def proxy_headers(self, proxy: str) -> Any:
        from_url = super().proxy_headers(proxy)
        return from_url | dict(self._proxy.headers if self._proxy else ())

    def _proxy_context(self) -> ssl.SSLContext:
        if self._proxy and self._proxy.context:
            return self._proxy.context
        # kubectl checks a proxy against the cluster's authority, and Python against the system's.
        context = _ssl_context(replace(self._tls, context=None))
        context.load_default_certs()
        return context


def kubectl_proxy(url: str) -> Proxy:
    """What kubectl takes a proxy's address to mean."""
    scheme, _, rest = url.partition("://") if is_url(url) else ("http", "", url)
    # Go has a SOCKS proxy look the server's name up. Python does so only for `socks5h`.
    scheme = "socks5h" if scheme.lower() == "socks5" else scheme.lower()
    return Proxy(f"{scheme}://{rest}")


def _environment_proxy(url: str) -> Proxy:
    parts = urlsplit(url)
    settings = getproxies()
    exempt = (
        parts.hostname == "localhost"
        or _in_networks(parts.hostname or "", f"127.0.0.0/8,::1,{settings.get('no', '')}")
        or requests.utils.should_bypass_proxies(url, no_proxy=None)
    )
    if exempt or not settings.get(parts.scheme):
        return Proxy("")
    return kubectl_proxy(settings[parts.scheme])


def _in_networks(host: str, networks: str) -> bool:
    """requests knows only IPv4 networks, and a cluster's own may be IPv6."""
    for network in networks.split(","):
        with suppress(ValueError):  # One of the two is a name.
            if ipaddress.ip_address(host) in ipaddress.ip_network(network.strip(), strict=False):
                return True
    return False


def _ssl_context(tls: Tls) -> ssl.SSLContext:
    # Not `create_default_context`: its strict checks refuse the authorities of older clusters.
    context = tls.context or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if not tls.verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif tls.authority is not None:
            # A cluster's authority may be an intermediate one, which kubectl trusts as it is.
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            context.load_verify_locations(cadata=tls.authority.decode("ascii", "ignore"))
        elif not tls.context:
            context.load_default_certs()
        if tls.certificate_and_key:
            with tempfile.TemporaryDirectory() as folder:  # `ssl` reads a key only from a file.
                file = Path(folder, "client.pem")
                file.write_bytes(tls.certificate_and_key)
                context.load_cert_chain(file, password="")
    except (ssl.SSLError, ValueError) as error:
        raise ConfigError(f"a certificate or key is not usable PEM: {error}") from None
    return context
