import subprocess
import sys

import pytest

from streamparse import kube
from streamparse.kube.client import credentials
from tests.kube.client.control import works


def test_in_a_pod_nothing_heavy_is_imported(account):
    program = f"""
import sys
from streamparse import kube
cluster = kube.Cluster.in_cluster({str(account)!r})
assert list(cluster.list("namespaces"))
print(cluster.namespace, *(name in sys.modules for name in ("kubernetes", "yaml")))"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output == "kube-public False False\n"


def test_a_rotated_token_is_picked_up_before_the_old_one_fails(account, account_token, monkeypatch):
    monkeypatch.setattr(credentials, "TOKEN_FILE_SECONDS", 0)
    with kube.Cluster.in_cluster(account) as cluster:
        cluster.get("ns", "default")
        (account / "token").write_text(account_token)
        with pytest.raises(kube.Forbidden, match="nobody"):
            cluster.get("ns", "default")


def test_a_refused_token_is_reread_at_once(account, server):
    (account / "token").write_text("stale")
    cluster = kube.Cluster.in_cluster(account)
    with pytest.raises(kube.Unauthorized, match="credentials are missing, wrong or expired"):
        cluster.get("ns", "default")
    (account / "token").write_text(server.token)
    assert works(cluster)


def test_an_ipv6_address_gets_brackets(account, server, monkeypatch):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "::1")
    assert credentials.ServiceAccount(account)().server == f"https://[::1]:{server.port}"


def test_outside_a_pod_the_error_says_so(tmp_path):
    with pytest.raises(kube.ConfigError, match="not running in a Pod"):
        kube.Cluster.in_cluster(tmp_path)


def test_connect_takes_the_home_folder_last(server, tmp_path, monkeypatch):
    with pytest.raises(kube.ConfigError, match=r"no kubeconfig at .*\.kube/config"):
        kube.Cluster.connect()
    (tmp_path / ".kube").mkdir()
    server.write_kubeconfig(tmp_path / ".kube/config", namespace="home")
    assert kube.Cluster.connect().namespace == "home"

    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setattr(kube.Cluster, "in_cluster", lambda **options: "the Pod's")
    assert kube.Cluster.connect() == "the Pod's"
    monkeypatch.setenv("KUBECONFIG", str(server.write_kubeconfig(tmp_path / "a", namespace="env")))
    assert kube.Cluster.connect().namespace == "env"
    assert kube.Cluster.connect(server.kubeconfig).namespace == "default"


def test_a_token_file_that_is_being_replaced_does_no_harm(account, monkeypatch):
    monkeypatch.setattr(credentials, "TOKEN_FILE_SECONDS", 0)
    cluster = kube.Cluster.in_cluster(account)
    (account / "token").write_text("")
    (account / "ca.crt").unlink()
    assert works(cluster)
    with pytest.raises(kube.ConfigError, match="automountServiceAccountToken"):
        kube.Cluster.in_cluster(account)


def test_pod_namespace_comes_before_the_accounts(account, monkeypatch):
    monkeypatch.setenv("POD_NAMESPACE", "downward")
    assert kube.Cluster.in_cluster(account).namespace == "downward"
    monkeypatch.setenv("POD_NAMESPACE", "")
    assert kube.Cluster.in_cluster(account).namespace == "kube-public"
    (account / "namespace").unlink()
    assert kube.Cluster.in_cluster(account).namespace == "default"


def test_a_context_with_no_namespace_takes_the_pods(account, connect, monkeypatch):
    assert connect(namespace=None).namespace == "kube-public"
    monkeypatch.setenv("POD_NAMESPACE", "downward")
    assert connect(namespace=None).namespace == "downward"
    assert connect(namespace="default").namespace == "default"
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST")
    assert connect(namespace=None).namespace == "default"
