"""Credentials from kubeconfig files, by the rules of client-go's `tools/clientcmd`."""

import base64
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from streamparse._support.urls import is_http_url, is_url, redact_url
from streamparse.kube.client import oidc
from streamparse.kube.client.config_file import ConfigFile
from streamparse.kube.client.config_format import Cluster, Context, User, from_base64
from streamparse.kube.client.connections import kubectl_proxy
from streamparse.kube.client.credentials import (
    Credentials,
    Proxy,
    Tls,
    bearer,
    default_namespace,
    file_reader,
    next_reread,
    read_token,
)
from streamparse.kube.client.exec_plugin import run_plugin
from streamparse.kube.errors import ConfigError

_PLUGIN_FOR_PROVIDER = {"gcp": "gke-gcloud-auth-plugin", "azure": "kubelogin"}


class Kubeconfig:
    """One context of the merged files. Each call gives fresh credentials for it."""

    def __init__(self, paths: Sequence[Path], context_name: str | None) -> None:
        self._where = ", ".join(map(str, paths))
        self._files = [ConfigFile.read(path) for path in paths if os.path.exists(path)]
        if not self._files:
            raise ConfigError(f"no kubeconfig at {self._where}; name one, or set KUBECONFIG")
        current = (file.current_context for file in self._files)
        context_name = context_name or next(filter(None, current), None)
        if not context_name:
            raise ConfigError(f"{self._where} has no current-context; name a context")
        context = self._file_with("context", context_name).entry("context", context_name, Context)

        self._cluster_file = self._file_with("cluster", context.cluster)
        self._cluster = self._cluster_file.entry("cluster", context.cluster, Cluster)
        if not self._cluster.server:
            raise ConfigError(f"the cluster {context.cluster!r} in {self._where} has no server")
        server = _server_url(self._cluster.server)
        self._uses_tls = server.startswith("https:")

        self._user_name = context.user
        self._user_file, self._user = self._cluster_file, User()
        is_defined = any(context.user in file.names("user") for file in self._files)
        if context.user and (is_defined or self._uses_tls):
            self._user_file = self._file_with("user", context.user)
            self._user = self._user_file.entry("user", context.user, User)
        if problem := _contradiction(self._user):
            raise ConfigError(f"the user {context.user!r} in {self._user_file.path} {problem}")

        self._read = file_reader()
        self._without_login = Credentials(
            server=server,
            headers=tuple(_impersonation(self._user)),
            proxy=_proxy(self._cluster.proxy_url),
            namespace=context.namespace or default_namespace(),
            compression=not self._cluster.disable_compression,
        )

    def __call__(self) -> Credentials:
        # Like kubectl, never send credentials in the clear.
        if not self._uses_tls:
            return self._without_login
        try:
            return self._log_in()
        except ConfigError:
            raise
        except OSError as error:
            raise ConfigError(f"cannot use {self._where}: {error}") from None

    def _file_with(self, kind: str, name: str) -> ConfigFile:
        """Where several files have the name, the first one wins."""
        for file in self._files:
            if name in file.names(kind):
                return file
        known = ", ".join(name for file in self._files for name in file.names(kind)) or "none"
        raise ConfigError(f"{self._where} has no {kind} {name!r}; it has {known}")

    def _log_in(self) -> Credentials:
        user = self._user
        authority = self._authority()
        certificate = self._certificate_and_key()
        header = self._authorization()
        expires = next_reread() if user.token_file or user.client_certificate else math.inf
        if user.auth_provider and not header:
            token = oidc.id_token(self._user_file.path, self._user_name)
            header, expires = bearer(token), min(expires, oidc.good_until(token))
        elif user.exec and not header and not certificate:
            grant = run_plugin(user.exec, self._user_file.path.parent, self._cluster, authority)
            header = bearer(grant.token) if grant.token else None
            certificate, expires = grant.certificate_and_key, grant.expires
        tls = Tls(
            authority=authority,
            certificate_and_key=certificate,
            server_name=self._cluster.tls_server_name or None,
            verify=not self._cluster.insecure_skip_tls_verify,
        )
        headers = self._without_login.headers + ((header,) if header else ())
        return replace(self._without_login, tls=tls, headers=headers, expires=expires)

    def _authority(self) -> bytes | None:
        inline, path = self._cluster.certificate_authority_data, self._cluster.certificate_authority
        return self._pem("certificate-authority", inline, path, self._cluster_file)

    def _certificate_and_key(self) -> bytes | None:
        user, file = self._user, self._user_file
        inline, path = user.client_certificate_data, user.client_certificate
        if not (certificate := self._pem("client-certificate", inline, path, file)):
            return None
        key = self._pem("client-key", user.client_key_data, user.client_key, file)
        return certificate + b"\n" + (key or b"")

    def _pem(self, field: str, inline: str, path: str, named_in: ConfigFile) -> bytes | None:
        if inline:
            return from_base64(inline, f"{field}-data in {named_in.path}")
        return self._read(named_in.path.parent / path) if path else None

    def _authorization(self) -> tuple[str, str] | None:
        """From a token file, a token or a password, in that order."""
        user = self._user
        if user.token_file:
            try:
                return bearer(read_token(self._read(self._user_file.path.parent / user.token_file)))
            except OSError:
                if not user.token:
                    raise
        if user.token:
            return bearer(user.token)
        if user.username:
            pair = base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
            return "Authorization", f"Basic {pair}"
        return None


def _server_url(server: str) -> str:
    """To kubectl, a bare `host:port` is plain HTTP, even beside a certificate authority."""
    if not is_url(server):
        server = f"http://{server}"
    if not is_http_url(server):
        raise ConfigError(f"the server {redact_url(server)} must start with https:// or http://")
    scheme, _, rest = server.partition("://")
    return f"{scheme.lower()}://{rest.partition('?')[0].partition('#')[0].rstrip('/')}"


def _proxy(url: str) -> Proxy | None:
    if not url:
        return None
    proxy = kubectl_proxy(url)
    if not proxy.url.startswith(("http:", "https:", "socks5h:")):
        raise ConfigError(f"the proxy-url {redact_url(url)} must be http, https or socks5")
    return proxy


def _contradiction(user: User) -> str | None:
    """What leaves it unclear whom we would be acting as."""
    if (user.token or user.token_file) and (user.username or user.password):
        return "has both a token and a password; keep one"
    if user.exec and user.auth_provider:
        return "has both exec and auth-provider; keep one"
    has_certificate = user.client_certificate or user.client_certificate_data
    if has_certificate and not (user.client_key or user.client_key_data):
        return "has a client certificate, but no client-key or client-key-data"
    if (user.as_uid or user.as_groups or user.as_user_extra) and not user.as_user:
        return "has as-uid, as-groups or as-user-extra, but no user name in `as`"
    if user.auth_provider and (name := user.auth_provider.name) != "oidc":
        plugin = _PLUGIN_FOR_PROVIDER.get(name, "an exec plugin")
        return f"has the auth-provider {name!r}, which kubectl does not have either; use {plugin}"
    return None


def _impersonation(user: User) -> Iterator[tuple[str, str]]:
    if user.as_user:
        yield "Impersonate-User", user.as_user
    if user.as_uid:
        yield "Impersonate-Uid", user.as_uid
    for group in user.as_groups:
        yield "Impersonate-Group", group
    for name, values in user.as_user_extra.items():
        for value in values:
            yield f"Impersonate-Extra-{quote(name, safe='')}", value
