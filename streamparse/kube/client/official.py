"""Credentials from an `ApiClient` of the official client, which is never imported here."""

import ssl
from typing import Any

import urllib3

from streamparse.kube.client.credentials import (
    Credentials,
    Headers,
    Proxy,
    Tls,
    default_namespace,
    file_reader,
)
from streamparse.kube.errors import ConfigError


class OfficialClient:
    """Each call gives what the client would use for its own next request.

    TLS and proxy settings come from its pool of connections, which took them from its
    `configuration` once. The client's refresh of a token can reset that object to the kubeconfig.
    """

    def __init__(self, api_client: Any) -> None:
        pool = getattr(getattr(api_client, "rest_client", None), "pool_manager", None)
        if not isinstance(pool, urllib3.PoolManager):
            kind = type(api_client)
            advice = (
                "pass its .api_client"
                if hasattr(api_client, "api_client")
                else "for a kubeconfig or a Pod's account, use Cluster.connect()"
            )
            raise TypeError(
                "expected a blocking kubernetes.client.ApiClient, "
                f"not {kind.__module__}.{kind.__qualname__}; {advice}"
            )
        self._client = api_client
        self._namespace = default_namespace()
        self._read = file_reader()

    def __call__(self) -> Credentials:
        headers = self._headers()  # First, because a refresh may change the rest.
        pool = self._client.rest_client.pool_manager
        try:
            tls = self._tls(pool.connection_pool_kw)
        except OSError as error:
            raise ConfigError(f"cannot read the ApiClient's certificates: {error}") from None
        return Credentials(
            server=self._client.configuration.host.rstrip("/"),
            tls=tls,
            headers=headers,
            proxy=_proxy(pool),
            namespace=self._namespace,
            expires=0,  # Only the client knows when its token expires, so ask it each time.
        )

    def _headers(self) -> Headers:
        headers = urllib3.HTTPHeaderDict(self._client.default_headers)
        if self._client.cookie:
            headers["Cookie"] = self._client.cookie
        try:
            authorization = _authorization(self._client.configuration)
        except OSError:
            raise  # It may pass, so a watch goes on trying.
        except Exception as error:
            raise ConfigError(f"the ApiClient could not refresh its token: {error}") from error
        if authorization:
            headers["Authorization"] = authorization.strip()
        return tuple((name, str(value)) for name, value in headers.items())

    def _tls(self, options: dict[str, Any]) -> Tls:
        authorities = [self._read(options["ca_certs"])] if options.get("ca_certs") else []
        if inline := options.get("ca_cert_data"):
            text = inline if isinstance(inline, str) else ssl.DER_cert_to_PEM_cert(inline)
            authorities.append(text.encode())
        own = [self._read(options[name]) for name in ("cert_file", "key_file") if options.get(name)]
        expected_name: Any = options.get("assert_hostname")
        context = options.get("ssl_context")
        verify_mode = options.get("cert_reqs", context.verify_mode if context else None)
        return Tls(
            authority=b"\n".join(authorities) or None,
            certificate_and_key=b"\n".join(own) if options.get("cert_file") else None,
            server_name=options.get("server_hostname"),
            verify=urllib3.util.resolve_cert_reqs(verify_mode) != ssl.CERT_NONE,
            expected_name=None if expected_name is True else expected_name,
            context=context,
        )


def _authorization(configuration: Any) -> str | None:
    """Either call runs the client's `refresh_api_key_hook`."""
    settings = configuration.auth_settings()
    if "BearerToken" in settings:
        value: str | None = settings["BearerToken"]["value"]
    elif "authorization" in configuration.api_key:  # 36.0.0 overlooks what its own loader set.
        value = configuration.get_api_key_with_prefix("authorization")
    else:
        value = None
    return value


def _proxy(pool: Any) -> Proxy:
    """The client has applied its `no_proxy`, and the environment's settings, already."""
    if isinstance(pool, urllib3.ProxyManager) and pool.proxy and pool.proxy_config:
        headers = tuple(pool.proxy_headers.items())
        return Proxy(pool.proxy.url, headers, pool.proxy_config.ssl_context)
    return Proxy(getattr(pool, "proxy_url", ""))  # Only a pool for SOCKS has one.
