import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile

import pytest
import requests
import yaml

from streamparse import kube
from streamparse.kube.client import credentials


def works(cluster):
    with cluster:
        return cluster.get("ns", "default")["metadata"]["name"] == "default"


def inline(path):
    return base64.b64encode(path.read_bytes()).decode()


@pytest.fixture
def connect(server, tmp_path):
    def connect(**fields):
        return kube.Cluster.from_kubeconfig(server.write_kubeconfig(tmp_path / "config", **fields))

    return connect


@pytest.fixture
def account(server, tmp_path, monkeypatch):
    """What a Pod has."""
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
    shutil.copy(server.ca, tmp_path)
    (tmp_path / "token").write_text(server.token + "\n")
    (tmp_path / "namespace").write_text("kube-public")
    return tmp_path


class Plugin:
    """An exec plugin that prints the status it was last given, and counts its runs."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "plugin").write_text('#!/bin/sh\necho run >> runs\ncat "$ANSWER"\n')
        (folder / "plugin").chmod(0o700)
        self.version = "client.authentication.k8s.io/v1"
        environment = [{"name": "ANSWER", "value": "answer"}]
        self.user = {
            "exec": {"apiVersion": self.version, "command": "./plugin", "env": environment}
        }

    def gives(self, **status):
        answer = {"apiVersion": self.version, "kind": "ExecCredential", "status": status}
        (self.folder / "answer").write_text(json.dumps(answer))

    @property
    def runs(self):
        return len((self.folder / "runs").read_text().split())


@pytest.fixture
def plugin(tmp_path):
    return Plugin(tmp_path)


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
    assert credentials.load_service_account(account).server == f"https://[::1]:{server.port}"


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


def test_inline_keys_leave_no_file_behind(connect, server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    os.mkdir(tempfile.tempdir)
    user = {
        "client-certificate-data": inline(server.folder / "admin.crt"),
        "client-key-data": inline(server.folder / "admin.key"),
    }
    for _ in range(2):  # The official loader remembers the files that it wrote the first time.
        cluster = connect(
            user=user, certificate_authority=None, certificate_authority_data=inline(server.ca)
        )
        assert os.listdir(tempfile.tempdir) == []
        assert works(cluster)


def test_paths_are_relative_to_the_file_and_not_needed_later(connect, server, tmp_path):
    copies = [shutil.copy(server.folder / name, tmp_path) for name in ("admin.crt", "admin.key")]
    copies.append(shutil.copy(server.ca, tmp_path))
    user = {"client-certificate": "admin.crt", "client-key": "admin.key"}
    cluster = connect(user=user, certificate_authority="ca.crt")
    for copy in copies:
        os.remove(copy)
    assert works(cluster)


def test_a_token_file_is_reread(connect, server, tmp_path):
    (tmp_path / "token").write_text("stale\n")
    cluster = connect(user={"tokenFile": "token"})
    (tmp_path / "token").write_text(f"\ufeff{server.token}\r\n")
    assert works(cluster)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_as_editors_save_it(server, tmp_path, encoding):
    text = yaml.safe_dump(json.loads(server.kubeconfig.read_text()))
    (tmp_path / "config").write_text(text, encoding=encoding, newline="\r\n")
    assert works(kube.Cluster.from_kubeconfig(tmp_path / "config"))


def test_among_merged_files_the_first_wins(server, tmp_path, monkeypatch):
    context = {"name": "mine", "context": {"cluster": "test", "user": "test", "namespace": "first"}}
    (tmp_path / "first").write_text(json.dumps({"current-context": "mine", "contexts": [context]}))
    (tmp_path / "empty").touch()
    last = server.write_kubeconfig(tmp_path / "last", user={"token": "wrong"})
    paths = [tmp_path / "missing", tmp_path / "empty", tmp_path / "first", server.kubeconfig, last]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, paths)))
    cluster = kube.Cluster.from_kubeconfig()
    assert cluster.namespace == "first"
    assert works(cluster)
    assert kube.Cluster.from_kubeconfig(context="test").namespace == "default"
    with pytest.raises(kube.ConfigError, match="has no context 'prod'; it has mine, test"):
        kube.Cluster.from_kubeconfig(context="prod")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no current-context"),
        ("just words", "is not a kubeconfig"),
        ("contexts: [1]", "is not a kubeconfig"),
        ("users:\n- user: {token: hunter2\n", "cannot read .* line 2"),
        ("{current-context: a, contexts: [{name: a, context: {cluster: b}}]}", "no cluster 'b'"),
    ],
)
def test_a_broken_file_is_explained_and_not_quoted(tmp_path, text, message):
    (tmp_path / "config").write_text(text)
    with pytest.raises(kube.ConfigError, match=message) as raised:
        kube.Cluster.from_kubeconfig(tmp_path / "config")
    assert "hunter2" not in str(raised.value)


def test_a_token_with_a_line_break_is_refused_and_not_quoted(connect):
    with pytest.raises(kube.ConfigError, match=r"^the token holds a line break[^2]*$"):
        connect(user={"token": "hunter2\nX-Other: 1"})


def test_a_plugin_runs_again_only_when_its_token_is_refused(connect, plugin, server):
    plugin.gives(token="revoked")
    cluster = connect(user=plugin.user)
    plugin.gives(token=server.token, expirationTimestamp="2999-01-01T00:00:00Z")
    assert works(cluster)
    assert plugin.runs == 2


def test_a_plugin_runs_again_when_its_token_expires(connect, plugin, server, account_token):
    plugin.gives(token=account_token, expirationTimestamp="2001-01-01T00:00:00Z")
    cluster = connect(user=plugin.user)
    plugin.gives(token=server.token)
    assert works(cluster)


def test_a_plugin_can_give_a_new_certificate(connect, plugin, server):
    def give(name):
        certificate, key = ((server.folder / f"{name}.{x}").read_text() for x in ("crt", "key"))
        plugin.gives(clientCertificateData=certificate, clientKeyData=key)

    give("signer")  # Not signed by the cluster's authority.
    cluster = connect(user=plugin.user)
    give("admin")
    assert works(cluster)


def test_a_failing_plugin_is_an_error(connect, plugin, tmp_path):
    with pytest.raises(kube.ConfigError, match=r"\./plugin failed: .*returned 1.*answer"):
        connect(user=plugin.user)
    plugin.gives()
    with pytest.raises(kube.ConfigError, match="gave no token"):
        connect(user=plugin.user)
    (tmp_path / "plugin").unlink()
    with pytest.raises(kube.ConfigError, match="Ask the platform team"):
        connect(user={"exec": plugin.user["exec"] | {"installHint": "Ask the platform team"}})


def test_impersonation_is_honoured(connect, server):
    user = {"token": server.token, "as": "jo"}
    with pytest.raises(kube.Forbidden, match='User "jo"'):
        works(connect(user=user))
    assert works(connect(user=user | {"as-groups": ["other", "system:masters"]}))


def test_only_the_clusters_authority_is_trusted(connect, server, waits, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(server.ca))
    for authority in (None, str(server.folder / "signer.crt")):
        with pytest.raises(requests.exceptions.SSLError, match="certificate verify failed"):
            works(connect(certificate_authority=authority))
    assert waits == []


def test_the_servers_name_is_checked(connect):
    assert works(connect(tls_server_name="kubernetes"))
    with pytest.raises(requests.exceptions.SSLError, match="not valid for 'other'"):
        works(connect(tls_server_name="other"))


def test_verification_can_be_switched_off_with_a_warning(connect):
    with pytest.warns(match="Unverified HTTPS"):
        assert works(connect(certificate_authority=None, insecure_skip_tls_verify=True))


def test_the_environment_does_not_replace_our_settings(connect, tmp_path, proxy, monkeypatch):
    (tmp_path / ".netrc").write_text("default login a password b")
    monkeypatch.setenv("HTTPS_PROXY", f"http://{proxy.address}")
    assert works(connect())
    assert proxy.tunnels == []


def test_a_proxy_url_is_used(connect, server, proxy):
    assert works(connect(proxy_url=f"http://{proxy.address}"))
    assert set(proxy.tunnels) == {f"127.0.0.1:{server.port}"}


def test_a_kubeconfigs_token_is_not_sent_in_the_clear(connect, script):
    assert connect(server=script.http.url()).resource("things").kind == "Thing"
    assert not any("Authorization" in request.headers for request in script.http.requests)
