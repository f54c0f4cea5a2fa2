"""Where a cluster is and how to prove who we are; and finding that out inside a Pod."""

import math
import os
import re
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from streamparse.kube.errors import ConfigError

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
# How often files are read again. The kubelet replaces a token two minutes before it expires.
TOKEN_FILE_SECONDS = 60.0

Headers: TypeAlias = tuple[tuple[str, str], ...]
"""Names and values. A name may repeat, as `Impersonate-Group` does."""


@dataclass(frozen=True)
class Tls:
    """Certificates and keys, in PEM. Without `authority`, the system's own are trusted."""

    authority: bytes | None = None
    certificate_and_key: bytes | None = field(default=None, repr=False)
    server_name: str | None = None
    verify: bool = True
    expected_name: str | Literal[False] | None = None
    """The name that the server's certificate must have, if not the server's own. False is any."""
    context: ssl.SSLContext | None = None
    """One that the user made, to which the rest is added."""


@dataclass(frozen=True)
class Proxy:
    """The proxy for every request. An empty `url` means none, whatever the environment says."""

    url: str = field(repr=False)
    headers: Headers = field(default=(), repr=False)
    context: ssl.SSLContext | None = None


@dataclass(frozen=True)
class Credentials:
    """All that a request needs, good until `expires` on the clock of `time.time`."""

    server: str
    tls: Tls = Tls()
    headers: Headers = field(default=(), repr=False)
    proxy: Proxy | None = None
    """None leaves the choice to `HTTPS_PROXY` and `NO_PROXY`."""
    namespace: str = "default"
    expires: float = math.inf
    compression: bool = True

    def __post_init__(self) -> None:
        # Left to the HTTP library, this fault would be reported with the value in the message.
        for name, value in self.headers:
            if re.search(r"[\r\n\0]", value):
                raise ConfigError(f"the value for the header {name} holds a line break or a NUL")


def bearer(token: str) -> tuple[str, str]:
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise ConfigError("the token holds a line break, or a character outside ASCII")
    return "Authorization", f"Bearer {token}"


def read_token(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace")


def next_reread() -> float:
    return time.time() + TOKEN_FILE_SECONDS


def file_reader() -> Callable[[str | Path], bytes]:
    """A function that reads files which another program replaces from time to time.

    While a file is missing or empty, the function gives what that file held before.
    """
    latest: dict[str | Path, bytes] = {}

    def read(path: str | Path) -> bytes:
        try:
            if (content := Path(path).read_bytes()).strip():
                latest[path] = content
        except OSError:
            if path not in latest:
                raise
        if path not in latest:
            raise OSError(f"{path} is empty")
        return latest[path]

    return read


def in_pod() -> bool:
    return bool(os.environ.get("KUBERNETES_SERVICE_HOST"))


def default_namespace() -> str:
    """For a login that names none. Like kubectl, this takes the Pod's where there is one."""
    has_account = in_pod() and os.path.exists(SERVICE_ACCOUNT / "token")
    return _pod_namespace(SERVICE_ACCOUNT) if has_account else "default"


def _pod_namespace(folder: Path) -> str:
    try:
        of_account = (folder / "namespace").read_text().strip()
    except OSError:
        of_account = ""
    return os.environ.get("POD_NAMESPACE") or of_account or "default"


class ServiceAccount:
    """The account of the Pod that we run in. Each call reads its files again."""

    def __init__(self, folder: Path) -> None:
        if not in_pod():
            raise ConfigError("not running in a Pod: KUBERNETES_SERVICE_HOST is not set")
        host = os.environ["KUBERNETES_SERVICE_HOST"]
        port = os.environ.get("KUBERNETES_SERVICE_PORT") or "443"
        self._server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
        self._folder = folder.absolute()
        self._namespace = _pod_namespace(folder)
        self._read = file_reader()

    def __call__(self) -> Credentials:
        try:
            return Credentials(
                server=self._server,
                tls=Tls(self._read(self._folder / "ca.crt")),
                headers=(bearer(read_token(self._read(self._folder / "token"))),),
                namespace=self._namespace,
                expires=next_reread(),
            )
        except OSError as error:
            raise ConfigError(
                f"cannot read the Pod's service account: {error}; "
                "is automountServiceAccountToken switched off?"
            ) from None
