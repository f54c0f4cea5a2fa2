"""Where a cluster is and how to prove who we are; and finding that out inside a Pod."""

import math
import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from streamparse.kube.errors import ConfigError

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
# The kubelet replaces a token at least two minutes before it runs out.
TOKEN_FILE_SECONDS = 60.0


@dataclass(frozen=True)
class Tls:
    """Certificates and keys, in PEM. Without `authority`, the system's own are trusted."""

    authority: bytes | None = None
    certificate_and_key: bytes | None = field(default=None, repr=False)
    server_name: str | None = None
    verify: bool = True


@dataclass(frozen=True)
class Credentials:
    """All that a request needs, good until `expires` on the clock of `time.time`."""

    server: str
    tls: Tls = Tls()
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    proxy: str | None = field(default=None, repr=False)
    namespace: str = "default"
    expires: float = math.inf


def bearer(token: str) -> tuple[str, str]:
    token = token.strip()
    # Left to the HTTP library, this fault would be reported with the token in the message.
    if not (token.isascii() and token.isprintable()):
        raise ConfigError("the token holds a line break, or a character outside ASCII")
    return "Authorization", f"Bearer {token}"


def read_token(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def in_pod() -> bool:
    return bool(os.environ.get("KUBERNETES_SERVICE_HOST"))


def load_service_account(folder: Path) -> Credentials:
    if not in_pod():
        raise ConfigError("not running in a Pod: KUBERNETES_SERVICE_HOST is not set")
    host = os.environ["KUBERNETES_SERVICE_HOST"]
    port = os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    try:
        return Credentials(
            server=f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}",
            tls=Tls((folder / "ca.crt").read_bytes()),
            headers=(bearer(read_token(folder / "token")),),
            namespace=(folder / "namespace").read_text().strip(),
            expires=time.time() + TOKEN_FILE_SECONDS,
        )
    except OSError as error:
        raise ConfigError(
            f"cannot read the Pod's service account: {error}; "
            "is automountServiceAccountToken switched off?"
        ) from None
