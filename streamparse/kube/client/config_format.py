"""The parts of a kubeconfig that we use, and reading them from its YAML or JSON."""

import binascii
import json
from contextlib import suppress
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct, field

from streamparse._support.extras import needs_extra
from streamparse.kube.errors import ConfigError

with needs_extra("kube"):
    import yaml

T = TypeVar("T")


class Context(Struct):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class Extension(Struct):
    name: str = ""
    extension: Any = None


class Cluster(Struct, rename="kebab"):
    server: str = ""
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: list[Extension] = []


class Variable(Struct):
    name: str
    value: str | None = None


class Exec(Struct, rename="camel"):
    command: str
    api_version: Literal[
        "client.authentication.k8s.io/v1",
        "client.authentication.k8s.io/v1beta1",
        "client.authentication.k8s.io/v1alpha1",
    ]
    args: list[str] = []
    env: list[Variable] = []
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: Literal["Never", "IfAvailable", "Always", ""] = "IfAvailable"


class AuthProvider(Struct):
    name: str = ""
    config: dict[str, str] = {}


class User(Struct, rename="kebab"):
    token: str = ""
    token_file: str = field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    exec: Exec | None = None
    auth_provider: AuthProvider | None = None
    as_user: str = field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}


class _Loader(yaml.SafeLoader):
    """Go leaves a date, or a lone `=`, as text."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def parse(text: str) -> Any:
    """The first document. Raises `ValueError`, in words that cannot quote a secret."""
    with suppress(ValueError):  # PyYAML refuses JSON that is indented with tabs.
        return json.loads(text)
    try:
        return next(yaml.load_all(text, _Loader), None)
    except (yaml.YAMLError, ValueError) as error:
        marks = (getattr(error, name, None) for name in ("problem_mark", "context_mark"))
        places = [f"line {mark.line + 1}, column {mark.column + 1}" for mark in marks if mark]
        place = f" at {', in what starts at '.join(places)}" if places else ""
        raise ValueError(f"it is not valid YAML or JSON{place}") from None


def decode(content: bytes) -> str:
    return content.decode(json.detect_encoding(content))


def convert(fields: Any, type: type[T], what: str) -> T:
    try:
        return msgspec.convert(_without_nulls(fields or {}), type)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{what} is not valid: {error}") from None


def _without_nulls(value: Any) -> Any:
    """To Go, null is the same as absent, and kubectl itself writes `args: null`."""
    if not isinstance(value, dict):
        return value
    return {name: _without_nulls(member) for name, member in value.items() if member is not None}


def from_base64(text: str, name: str) -> bytes:
    try:
        return binascii.a2b_base64("".join(text.split()), strict_mode=True)
    except ValueError:
        raise ConfigError(f"{name} is not valid base64") from None
