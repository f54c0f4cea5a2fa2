import uuid

import pytest

from streamparse import kube
from streamparse.kube import retry
from streamparse.kube.informer import group
from streamparse.kube.stop import Stop
from tests.kube.objects import Collection, crd, through
from tests.servers.apiserver import ApiServer
from tests.servers.loopback import serve
from tests.servers.proxy import proxy_to
from tests.servers.scripted_api import Script


@pytest.fixture(autouse=True)
def no_cluster_of_the_developer(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.01)
    monkeypatch.setattr(retry, "LONGEST_WAIT", 0.2)
    monkeypatch.setattr(group, "DISCOVERY_SECONDS", 0.5)


@pytest.fixture
def waits(monkeypatch):
    """The seconds that each back-off would have slept for, at the usual settings."""
    slept = []
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.5)
    monkeypatch.setattr(retry, "LONGEST_WAIT", 30.0)
    monkeypatch.setattr(Stop, "sleep", lambda self, seconds: slept.append(seconds))
    return slept


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Without a watch cache, `compact` expires watches and continue tokens at once."""
    with ApiServer(tmp_path_factory.mktemp("apiserver"), "--watch-cache=false") as server:
        server.install_crds(
            crd("example.org", "Widget", "wg", versions=("v1", "v1beta1")),
            crd("example.org", "Region", scope="Cluster"),
            crd("sql.azure.com", "Server"),
            crd("cache.azure.com", "Server"),
            crd("cache.azure.com", "Rule", "pods"),
        )
        yield server


@pytest.fixture
def namespace(server):
    name = f"test-{uuid.uuid4().hex[:8]}"
    server.create("/api/v1/namespaces", {"metadata": {"name": name}})
    return name


@pytest.fixture
def maps(server, namespace):
    return Collection(server, namespace)


@pytest.fixture
def secrets(server, namespace):
    return Collection(server, namespace, "Secret")


@pytest.fixture(params=[("ConfigMap", None), ("Widget", "example.org")], ids=["built-in", "custom"])
def objects(request, server, namespace):
    """Built-in and custom lists differ in the order of their members and in what items carry."""
    return Collection(server, namespace, *request.param)


@pytest.fixture
def cluster(server):
    with kube.Cluster.from_kubeconfig(server.kubeconfig) as cluster:
        yield cluster


@pytest.fixture
def proxy(server):
    with proxy_to(server.port) as proxy:
        yield proxy


@pytest.fixture
def proxied(server, proxy):
    with through(proxy, server) as cluster:
        yield cluster


@pytest.fixture
def account_token(server, namespace):
    """The token of a service account that may do nothing."""
    accounts = f"/api/v1/namespaces/{namespace}/serviceaccounts"
    server.create(accounts, {"metadata": {"name": "nobody"}})
    return server.create(f"{accounts}/nobody/token", {"spec": {}})["status"]["token"]


@pytest.fixture
def script():
    with serve() as http:
        script = Script(http)
        yield script
        script.cluster.close()
        script.released.set()
