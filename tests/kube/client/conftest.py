import os
import shutil

import pytest

from streamparse import kube
from streamparse.kube.client import credentials
from tests.kube.client.control import kubectl_outcome, our_outcome
from tests.servers.https import serve_https


@pytest.fixture(autouse=True)
def no_settings_of_the_developer(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name == "POD_NAMESPACE":
            monkeypatch.delenv(name)


@pytest.fixture
def write(server, tmp_path):
    """Writes a kubeconfig, beside copies of the server's certificates."""
    for name in ("ca.crt", "admin.crt", "admin.key"):
        shutil.copy(server.folder / name, tmp_path)
    return lambda **fields: server.write_kubeconfig(tmp_path / "config", **fields)


@pytest.fixture
def connect(write):
    return lambda **fields: kube.Cluster.from_kubeconfig(write(**fields))


@pytest.fixture
def outcome(server):
    """What comes of a kubeconfig, which must be the same for kubectl and for us."""

    def outcome(kubeconfig):
        ours = our_outcome(kubeconfig)
        assert ours == kubectl_outcome(server, kubeconfig)
        return ours

    return outcome


@pytest.fixture
def https(server):
    with serve_https(server.folder) as https:
        yield https


@pytest.fixture
def account(server, tmp_path, monkeypatch):
    """What a Pod has."""
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
    monkeypatch.setattr(credentials, "SERVICE_ACCOUNT", tmp_path)
    shutil.copy(server.ca, tmp_path)
    (tmp_path / "token").write_text(server.token + "\n")
    (tmp_path / "namespace").write_text("kube-public")
    return tmp_path
