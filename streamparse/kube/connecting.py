"""The ways of finding a cluster and logging in to it."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Self, TypeAlias

from streamparse.kube.client.credentials import (
    SERVICE_ACCOUNT,
    Credentials,
    Tls,
    bearer,
    in_pod,
    load_service_account,
)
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
        """Use a kubeconfig if one is asked for, else the Pod's account, else `~/.kube/config`."""
        if in_pod() and not (kubeconfig or context or os.environ.get("KUBECONFIG")):
            return cls.in_cluster(timeout=timeout, retries=retries)
        return cls.from_kubeconfig(kubeconfig, context, timeout=timeout, retries=retries)

    @classmethod
    def in_cluster(
        cls, folder: _Path = SERVICE_ACCOUNT, *, timeout: float = TIMEOUT, retries: int = RETRIES
    ) -> Self:
        """Use the Pod's service account, whose token is reread as it rotates."""
        return cls(partial(load_service_account, Path(folder)), timeout=timeout, retries=retries)

    @classmethod
    def from_kubeconfig(
        cls,
        path: _Path | None = None,
        context: str | None = None,
        *,
        timeout: float = TIMEOUT,
        retries: int = RETRIES,
    ) -> Self:
        """Use `path`, else those in `KUBECONFIG`, else `~/.kube/config`. Raises `ConfigError`."""
        from streamparse.kube.client.kubeconfig import (
            Kubeconfig,  # This brings in the official client.
        )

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
        """Use an address as it is, such as that of `kubectl proxy`."""
        tls = Tls(Path(ca_file).read_bytes() if ca_file else None)
        credentials = Credentials(url.rstrip("/"), tls, (bearer(token),) if token else ())
        return cls(lambda: credentials, timeout=timeout, retries=retries)
