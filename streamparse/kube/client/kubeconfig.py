"""Credentials from kubeconfig files, through the official client's loader.

Where that loader differs from kubectl, the work is done here and its result handed over: it takes
the last file's current context, only logs a failed plugin, and reads a token file once.
"""
# mypy: allow-untyped-calls

import base64
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from streamparse._support.extras import needs_extra
from streamparse.kube.client import credentials
from streamparse.kube.client.connections import kubectl_proxy
from streamparse.kube.client.credentials import Credentials, Tls, bearer, read_token
from streamparse.kube.errors import ConfigError

with needs_extra("kube"):
    import yaml
    from kubernetes.client import Configuration
    from kubernetes.config import ConfigException, load_kube_config_from_dict
    from kubernetes.config.exec_provider import ExecProvider
    from kubernetes.config.kube_config import ConfigNode

# A credential that is renewed this long before it runs out cannot expire on its way to the server.
_EXPIRY_MARGIN = 10.0
_FILE_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass
class _Section:
    """One named cluster, user or context, and the folder that its paths are relative to."""

    fields: dict[str, Any]
    folder: Path


class Kubeconfig:
    """One context of the merged files. Each call gives fresh credentials for it."""

    def __init__(self, paths: Sequence[Path], context: str | None) -> None:
        self._where = ", ".join(map(str, paths))
        self._files = {path: _read(path) for path in paths if path.exists()}
        if not self._files:
            raise ConfigError(f"no kubeconfig at {self._where}; name one, or set KUBECONFIG")
        current = (file.get("current-context") for file in self._files.values())
        context = context or next(filter(None, current), None)
        if not context:
            raise ConfigError(f"{self._where} has no current-context; name a context")
        self._context = self._find("context", context).fields
        self._cluster = self._find("cluster", self._context.get("cluster"))
        server = self._cluster.fields.get("server")
        if not isinstance(server, str) or not server:
            raise ConfigError(f"the cluster of context {context!r} in {self._where} has no server")
        if "://" not in server:
            server = self._cluster.fields["server"] = f"https://{server}"
        # Like kubectl, never send credentials in the clear.
        if self._context.get("user") and server.startswith("https://"):
            self._user = self._find("user", self._context["user"])
        else:
            self._user = _Section({}, self._cluster.folder)

    def __call__(self) -> Credentials:
        try:
            user, expires = self._current_user()
            return self._load(user, expires)
        except (ConfigException, OSError, ValueError) as error:
            raise ConfigError(f"cannot use {self._where}: {error}") from None

    def _find(self, kind: str, name: str | None) -> _Section:
        names = []
        for path, file in self._files.items():
            for entry in file.get(f"{kind}s") or ():
                if entry.get("name") == name:
                    return _section(entry.get(kind) or {}, path.absolute().parent)
                names.append(str(entry.get("name")))
        known = ", ".join(names) or "none"
        raise ConfigError(f"{self._where} has no {kind} {name!r}; it has {known}")

    def _current_user(self) -> tuple[dict[str, Any], float]:
        """The user, with what a token file or plugin gives now, and when to ask again."""
        user = dict(self._user.fields)
        soon = time.time() + credentials.TOKEN_FILE_SECONDS
        plugin = user.pop("exec", None)
        if "tokenFile" in user:
            user["token"] = read_token(Path(user.pop("tokenFile")).read_bytes())
            return user, soon
        if not plugin or "token" in user:
            return user, soon if "auth-provider" in user else math.inf

        status = self._run(plugin)
        if status.get("token"):
            user["token"] = status["token"]
        if status.get("clientCertificateData") and status.get("clientKeyData"):
            user["client-certificate-data"] = _base64(status["clientCertificateData"])
            user["client-key-data"] = _base64(status["clientKeyData"])
        elif "token" not in user:
            raise ConfigError(f"{plugin['command']} gave no token, and no certificate with a key")
        if not status.get("expirationTimestamp"):
            return user, math.inf
        expires = datetime.fromisoformat(status["expirationTimestamp"]).timestamp()
        return user, expires - _EXPIRY_MARGIN

    def _run(self, plugin: dict[str, Any]) -> dict[str, Any]:
        cluster = ConfigNode("cluster", self._cluster.fields)
        try:
            provider = ExecProvider(ConfigNode("exec", plugin), str(self._user.folder), cluster)
            return provider.run() or {}
        except (ConfigException, OSError) as error:
            hint = plugin.get("installHint", "") if isinstance(error, FileNotFoundError) else ""
            message = f"the credential plugin {plugin.get('command')} failed: {error}. {hint}"
            raise ConfigError(message.strip()) from None

    def _load(self, user: dict[str, Any], expires: float) -> Credentials:
        if "token" in user:
            user["token"] = bearer(user["token"])[1].removeprefix("Bearer ")
        config = {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": self._cluster.fields}],
            "users": [{"name": "it", "user": user}],
        }
        loaded = Configuration()
        # The loader writes inline keys to files. These go at once, so none outlives the process.
        with tempfile.TemporaryDirectory() as folder:
            load_kube_config_from_dict(
                config, client_configuration=loaded, persist_config=False, temp_file_path=folder
            )
            own = [Path(name).read_bytes() for name in (loaded.cert_file, loaded.key_file) if name]
            tls = Tls(
                authority=Path(loaded.ssl_ca_cert).read_bytes() if loaded.ssl_ca_cert else None,
                certificate_and_key=b"\n".join(own) or None,
                server_name=self._cluster.fields.get("tls-server-name"),
                verify=loaded.verify_ssl,
            )
        # The name under which the loader files the header differs between its versions.
        headers = [("Authorization", value) for value in loaded.api_key.values()]
        return Credentials(
            server=loaded.host,
            tls=tls,
            headers=(*headers, *_impersonation(user)),
            proxy=kubectl_proxy(url) if (url := self._cluster.fields.get("proxy-url")) else None,
            namespace=str(self._context.get("namespace", "default")),
            expires=expires,
        )


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = yaml.safe_load(file) or {}
    except (OSError, yaml.YAMLError) as error:
        raise ConfigError(f"cannot read {path}: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict) or not all(
        isinstance(entry, dict) and isinstance(entry.get(kind) or {}, dict)
        for kind in ("cluster", "user", "context")
        for entry in content.get(f"{kind}s") or ()
    ):
        raise ConfigError(f"{path} is not a kubeconfig: expected lists of clusters and contexts")
    return content


def _section(fields: dict[str, Any], folder: Path) -> _Section:
    fields = {name: value for name, value in fields.items() if value}
    paths = {name: str(folder / fields[name]) for name in _FILE_FIELDS if name in fields}
    return _Section(fields | paths, folder)


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _impersonation(user: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The loader ignores these fields, which would leave us with more rights than were meant."""
    if "as" in user:
        yield "Impersonate-User", user["as"]
    if "as-uid" in user:
        yield "Impersonate-Uid", str(user["as-uid"])
    for group in user.get("as-groups", ()):
        yield "Impersonate-Group", group
    for name, values in user.get("as-user-extra", {}).items():
        for value in values:
            yield f"Impersonate-Extra-{quote(name, safe='')}", value
