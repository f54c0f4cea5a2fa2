"""The ID token of a kubeconfig's `auth-provider: oidc`, refreshed and saved as kubectl does."""

import base64
import json
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

import requests

from streamparse._support.backoff import TRANSIENT_STATUSES
from streamparse._support.urls import redact_url
from streamparse.kube.client.config_file import ConfigFile, save_provider_settings, updating
from streamparse.kube.client.config_format import User, from_base64
from streamparse.kube.client.connections import Connections
from streamparse.kube.client.credentials import Tls
from streamparse.kube.errors import ConfigError, causes

# A token counts as expired this many seconds early, in case the server's clock is ahead of ours.
_EXPIRY_MARGIN = 10.0
_TIMEOUT = 30.0


class ProviderDown(ConfigError, ConnectionError):
    """The provider may answer later. As an I/O error, this does not end a watch."""


def id_token(path: Path, user: str) -> str:
    """A token that has not expired, from the file or else from the provider.

    A refresh token may work only once. So the file is read anew each time, since kubectl may have
    spent the one that we saw last. It stays locked from that reading until the next one is saved.
    """
    if token := _unexpired(_settings(ConfigFile.read(path), user)):
        return token
    try:
        with updating(path) as file:
            settings = _settings(file, user)
            if token := _unexpired(settings):
                return token
            answer = _refresh(settings)
            tokens = {
                name.replace("_", "-"): answer[name]
                for name in ("id_token", "refresh_token")
                if answer.get(name) and isinstance(answer[name], str)
            }
            save_provider_settings(path, user, tokens)
    except ProviderDown:
        raise
    except OSError as error:
        raise ConfigError(
            f"the OIDC id-token has expired, and new tokens cannot be saved in {path}: "
            f"{error.strerror}"
        ) from None
    if "id-token" not in tokens:
        raise ConfigError("the OIDC provider gave no id_token; log in with the scope openid")
    return str(tokens["id-token"])


def good_until(token: str) -> float:
    try:
        _, payload, _ = token.split(".")
        claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
        return float(claims.get("exp", 0)) - _EXPIRY_MARGIN
    except (ValueError, TypeError, AttributeError):
        raise ConfigError("the OIDC id-token is not a JWT; log in again") from None


def _settings(file: ConfigFile, user: str) -> dict[str, str]:
    provider = file.entry("user", user, User).auth_provider
    settings = provider.config if provider else {}
    for name in ("idp-issuer-url", "client-id"):
        if not settings.get(name):
            raise ConfigError(f"the auth-provider of user {user!r} in {file.path} has no {name}")
    return settings


def _unexpired(settings: dict[str, str]) -> str | None:
    token = settings.get("id-token")
    return token if token and time.time() < good_until(token) else None


def _refresh(settings: dict[str, str]) -> dict[str, Any]:
    if not settings.get("refresh-token"):
        raise ConfigError("there is no valid OIDC id-token, and no refresh-token; log in again")
    issuer = settings["idp-issuer-url"].removesuffix("/")
    provider = f"the OIDC provider at {redact_url(issuer)}"
    try:
        with requests.Session() as session:
            session.trust_env = False  # Neither `.netrc` nor `REQUESTS_CA_BUNDLE` has a say.
            connections = Connections(Tls(_authority(settings)), None)
            session.mount("https://", connections)
            session.mount("http://", connections)
            found = session.get(f"{issuer}/.well-known/openid-configuration", timeout=_TIMEOUT)
            endpoint = _read_answer(found, provider, "its settings").get("token_endpoint")
            if not isinstance(endpoint, str):
                raise ConfigError(f"{provider} names no token_endpoint")
            answer = _ask_for_tokens(session, endpoint, settings)
            return _read_answer(answer, provider, "new tokens")
    except requests.RequestException as error:
        if isinstance(error, ValueError):
            raise ConfigError(f"{provider}: its address is not a usable URL") from None
        *_, root = causes(error)
        kind = ConfigError if isinstance(error, requests.exceptions.SSLError) else ProviderDown
        raise kind(f"cannot reach {provider}: {root}") from None


def _authority(settings: dict[str, str]) -> bytes | None:
    if inline := settings.get("idp-certificate-authority-data"):
        return from_base64(inline, "idp-certificate-authority-data")
    # Unlike the other paths of a kubeconfig, kubectl takes this one from the working folder.
    path = settings.get("idp-certificate-authority")
    try:
        return Path(path).read_bytes() if path else None
    except OSError as error:
        raise ConfigError(f"cannot read idp-certificate-authority: {error}") from None


def _ask_for_tokens(
    session: requests.Session, endpoint: str, settings: dict[str, str]
) -> requests.Response:
    """Some providers want the client named in a header, and others in the form."""
    client, secret = settings["client-id"], settings.get("client-secret", "")
    form = {"grant_type": "refresh_token", "refresh_token": settings["refresh-token"]}
    # A redirect would send the refresh token on to wherever it points.
    options: dict[str, Any] = {"timeout": _TIMEOUT, "allow_redirects": False}
    answer = session.post(endpoint, form, auth=(quote_plus(client), quote_plus(secret)), **options)
    if answer.ok:
        return answer
    named = {"client_id": client, "client_secret": secret or None}
    second = session.post(endpoint, form | named, **options)
    # A 401 says only that the provider did not like the way in which the client was named.
    return answer if second.status_code == 401 else second


def _read_answer(answer: requests.Response, provider: str, wanted: str) -> dict[str, Any]:
    try:
        fields = json.loads(answer.content)
    except ValueError:
        fields = None
    if isinstance(fields, dict) and answer.status_code == 200:
        return fields
    # Only the error's code: its description may quote the token.
    code = fields.get("error") if isinstance(fields, dict) else None
    reason = code or (answer.reason if answer.status_code != 200 else "the answer is not JSON")
    advice = "; log in again" if code == "invalid_grant" else ""
    kind = ProviderDown if answer.status_code in TRANSIENT_STATUSES else ConfigError
    raise kind(f"{provider} did not give {wanted}: {reason} (HTTP {answer.status_code}){advice}")
