"""The ways of finding a cluster and logging in to it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeAlias

from streamparse.kube.client.credentials import (
    SERVICE_ACCOUNT,
    Credentials,
    ServiceAccount,
    Tls,
    bearer,
    in_pod,
)
from streamparse.kube.client.official import OfficialClient
from streamparse.kube.client.transport import Transport

_Path: TypeAlias = str | os.PathLike[str]

# A healthy server answers a list within a minute, and sends a watch a bookmark about as often.
TIMEOUT = 90.0
RETRIES = 3


class Connecting:
    """The constructors of `Cluster`."""

    def __init__(
        self, load: Callable[[], Credentials], *, timeout: float = TIMEOUT, retries: int = RETRIES
    ) -> None:
        self._transport = Transport(load, timeout, retries)

    @classmethod
    def connect(
        cls,
        kubeconfig: _Path | None = None,
        context: str | None = None,
        *,
        timeout: float = TIMEOUT,
        retries: int = RETRIES,
    ) -> Self:
        """Connect in the way that suits where the program runs.

        It uses a kubeconfig if an argument or `KUBECONFIG` asks for one, else the service account
        of the Pod that it runs in, else `~/.kube/config`. Raises `ConfigError` if it cannot log in.
        """
        if in_pod() and not (kubeconfig or context or os.environ.get("KUBECONFIG")):
            return cls.in_cluster(timeout=timeout, retries=retries)
        return cls.from_kubeconfig(kubeconfig, context, timeout=timeout, retries=retries)

    @classmethod
    def in_cluster(
        cls, folder: _Path = SERVICE_ACCOUNT, *, timeout: float = TIMEOUT, retries: int = RETRIES
    ) -> Self:
        """Connect with the service account of the Pod that the program runs in.

        The token is read again every minute. Raises `ConfigError` outside a Pod.
        """
        return cls(ServiceAccount(Path(folder)), timeout=timeout, retries=retries)

    @classmethod
    def from_kubeconfig(
        cls,
        path: _Path | None = None,
        context: str | None = None,
        *,
        timeout: float = TIMEOUT,
        retries: int = RETRIES,
    ) -> Self:
        """Connect as kubectl does: with `path`, else the files in `KUBECONFIG`, else its default.

        Like kubectl, it runs the user's exec plugin, and saves refreshed OIDC tokens in the file.
        Raises `ConfigError` if the file, the plugin or the OIDC provider gives no login.
        """
        from streamparse.kube.client.kubeconfig import Kubeconfig  # It imports PyYAML.

        listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
        names = [path] if path else [name for name in listed.split(os.pathsep) if name]
        load = Kubeconfig([Path(name).expanduser() for name in names], context)
        return cls(load, timeout=timeout, retries=retries)

    @classmethod
    def from_url(
        cls,
        url: str,
        *,
        token: str | None = None,
        ca_file: _Path | None = None,
        timeout: float = TIMEOUT,
        retries: int = RETRIES,
    ) -> Self:
        """Connect to an address, such as that of `kubectl proxy`, with a fixed token or none.

        `ca_file` is the certificate authority to trust, in place of the system's.
        """
        tls = Tls(Path(ca_file).read_bytes() if ca_file else None)
        credentials = Credentials(url.rstrip("/"), tls, (bearer(token),) if token else ())
        return cls(lambda: credentials, timeout=timeout, retries=retries)

    @classmethod
    def from_client(
        cls, api_client: Any, *, timeout: float = TIMEOUT, retries: int = RETRIES
    ) -> Self:
        """Connect as a `kubernetes.client.ApiClient` does, of version 26 or later.

        It uses that client's server, certificates, headers and proxy, and asks it for its token
        before each request. The connections are our own, so closing one does not close the other.
        Raises `TypeError` for anything else, such as a `CoreV1Api` or an asyncio client.
        """
        return cls(OfficialClient(api_client), timeout=timeout, retries=retries)
