"""Credentials from a kubeconfig's `exec` plugin, run as kubectl runs it."""

import base64
import json
import math
import os
import shutil
import subprocess
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from streamparse.kube.client.config_format import Cluster, Exec, convert, decode, parse
from streamparse.kube.errors import ConfigError

_EXTENSION = "client.authentication.k8s.io/exec"


class Grant(msgspec.Struct, rename="camel"):
    """The `status` that a plugin prints."""

    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None

    @property
    def certificate_and_key(self) -> bytes | None:
        parts = (self.client_certificate_data, self.client_key_data)
        return "\n".join(parts).encode() if all(parts) else None

    @property
    def expires(self) -> float:
        moment = self.expiration_timestamp
        # A Go program that sets no time prints the year 1.
        return moment.timestamp() if moment and moment.year > 1 else math.inf


class _Output(msgspec.Struct, rename="camel"):
    api_version: str = ""
    kind: str = "ExecCredential"
    status: Grant = msgspec.field(default_factory=Grant)


def run_plugin(plugin: Exec, folder: Path, cluster: Cluster, authority: bytes | None) -> Grant:
    """Run it in our own working folder. Its prompts and complaints go to our standard error."""
    name = f"the credential plugin {plugin.command}"
    interactive = plugin.interactive_mode != "Never" and os.isatty(0)
    if plugin.interactive_mode == "Always" and not interactive:
        raise ConfigError(
            f"{name} has interactiveMode: Always, but standard input is not a terminal"
        )
    spec: dict[str, Any] = {"interactive": interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster, authority)
    request = {"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec}
    variables = {variable.name: variable.value or "" for variable in plugin.env}
    try:
        done = subprocess.run(
            [_program(plugin.command, folder), *plugin.args],
            env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
    except FileNotFoundError:
        raise ConfigError(f"{name} was not found. {plugin.install_hint}".strip()) from None
    except (OSError, ValueError) as error:
        raise ConfigError(f"{name} could not be started: {error}") from None
    if done.returncode:
        raise ConfigError(
            f"{name} failed with exit code {done.returncode}; its messages are on standard error"
        )
    return _read_output(done.stdout, plugin.api_version, name)


def _program(command: str, folder: Path) -> str:
    if os.path.dirname(command):
        return str(folder / command)
    # Like kubectl, look in our own PATH, and not first in one that the plugin's `env` sets.
    return shutil.which(command) or command


def _cluster_info(cluster: Cluster, authority: bytes | None) -> dict[str, Any]:
    info = {
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": base64.b64encode(authority or b"").decode(),
        "proxy-url": cluster.proxy_url,
        "disable-compression": cluster.disable_compression,
    }
    config = next((one.extension for one in cluster.extensions if one.name == _EXTENSION), None)
    return {name: value for name, value in info.items() if value} | {"config": config}


def _read_output(printed: bytes, api_version: str, name: str) -> Grant:
    try:
        fields = parse(decode(printed))
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise ConfigError(f"{name} did not print an ExecCredential in JSON")
    output = convert(fields, _Output, f"the output of {name}")
    if (output.kind, output.api_version) != ("ExecCredential", api_version):
        raise ConfigError(
            f"{name} printed kind {output.kind!r} of apiVersion {output.api_version!r}, "
            f"but the kubeconfig asks for an ExecCredential of {api_version}"
        )
    grant = output.status
    if bool(grant.client_certificate_data) != bool(grant.client_key_data):
        raise ConfigError(f"{name} gave only one of a certificate and its key")
    if not (grant.token or grant.certificate_and_key):
        raise ConfigError(f"{name} gave no token, and no certificate with a key")
    return grant
