"""The requests of the programs that use no Kubernetes client."""

from typing import Any

import requests


def get(url: str, **params: Any) -> requests.Response:
    session = requests.Session()
    session.trust_env = False
    return session.get(url, params=params, stream=True)
