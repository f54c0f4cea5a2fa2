"""An OpenID Connect provider on loopback whose refresh tokens work once, as Dex's do."""

import base64
import json
import threading
from urllib.parse import unquote_plus


def jwt(**claims):
    """Unsigned: enough for a client, which only looks at when it expires."""
    payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    return f"e30.{payload}.c2ln"


class Provider:
    """Hands out `id_token`. A service account's token will do, being a JWT too."""

    CLIENT, SECRET = "my client", "s3cret/+:"

    def __init__(self, https, id_token):
        self.https = https
        self.id_token = id_token
        self.refreshes = 0
        self.wants_client_in_form = False
        self._lock = threading.Lock()
        settings = json.dumps({"token_endpoint": https.url("/token")}).encode()
        https.routes |= {"/.well-known/openid-configuration": settings, "/token": self._refresh}

    @property
    def refresh_token(self):
        return f"refresh-{self.refreshes}"

    def _refresh(self, handler):
        with self._lock:
            if self._client(handler) != (self.CLIENT, self.SECRET):
                status, answer = 401, {"error": "invalid_client"}
            elif (offered := handler.form["refresh_token"]) != self.refresh_token:
                status = 400
                answer = {"error": "invalid_grant", "error_description": f"{offered} is spent"}
            else:
                self.refreshes += 1
                status, answer = 200, {"access_token": "a", "refresh_token": self.refresh_token}
                answer |= {"id_token": self.id_token} if self.id_token else {}
        handler.reply(status, json.dumps(answer).encode(), {"Content-Type": "application/json"})

    def _client(self, handler):
        if self.wants_client_in_form:
            return handler.form.get("client_id"), handler.form.get("client_secret")
        pair = base64.b64decode(handler.headers.get("Authorization", "").removeprefix("Basic "))
        return tuple(map(unquote_plus, pair.decode().split(":")))
