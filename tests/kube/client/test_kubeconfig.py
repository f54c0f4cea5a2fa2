import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import yaml

from streamparse import kube
from streamparse.kube.client import credentials
from tests.kube.client.control import inline, kubectl, kubectl_outcome, our_outcome, works
from tests.servers.loopback import serve
from tests.servers.scripted_api import discovery

CERTIFICATE = {"client-certificate": "admin.crt", "client-key": "admin.key"}


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ({"token": "ADMIN"}, "allowed"),
        ({"token": "wrong"}, "unauthorized"),
        ({"token": "ADMIN", "tokenFile": "missing"}, "allowed"),
        ({"token": "ADMIN", "tokenFile": "wrong"}, "unauthorized"),
        ({"tokenFile": "missing"}, "no login"),
        ({"tokenFile": "empty"}, "no login"),
        ({"token": "ADMIN", "exec": None, "as-groups": None, "client-key": "missing"}, "allowed"),
        ({"token": "ADMIN", "username": "a", "password": "b"}, "no login"),
        (CERTIFICATE, "allowed"),
        (CERTIFICATE | {"token": "wrong"}, "allowed"),
        (CERTIFICATE | {"client-key": "ca.crt"}, "no login"),
        ({"client-certificate": "admin.crt"}, "no login"),
        ({"client-certificate-data": "not base64!", "client-key": "admin.key"}, "no login"),
        ({"token": "ADMIN", "as": "józef 山"}, "józef 山"),
        ({"token": "ADMIN", "as": "jo", "as-groups": ["other", "system:masters"]}, "allowed"),
        ({"token": "ADMIN", "as-groups": ["system:masters"]}, "no login"),
        ({"token": "ADMIN", "as-uid": "7"}, "no login"),
        ({"token": "ADMIN", "as": "jo\nX-Other: 1"}, "no login"),
        ({"auth-provider": {"name": "gcp", "config": {"access-token": "ADMIN"}}}, "no login"),
        ({"token": 5}, "no login"),
    ],
    ids=str,
)
def test_a_user_is_to_us_who_it_is_to_kubectl(write, outcome, server, tmp_path, user, expected):
    (tmp_path / "wrong").write_text("wrong")
    (tmp_path / "empty").touch()
    user = json.loads(json.dumps(user).replace("ADMIN", server.token))
    assert outcome(write(user=user)) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda config: json.dumps(config, indent="\t"), "allowed"),
        (lambda config: f"---\n{yaml.safe_dump(config)}---\nother: 1\n", "allowed"),
        (lambda config: yaml.safe_dump(config).replace(": test", ": 2027-01-04"), "allowed"),
        (lambda config: json.dumps(config).replace("https:", "HTTPS:"), "allowed"),
        (lambda config: json.dumps(config | {"users": config["users"] * 2}), "no login"),
        (lambda config: json.dumps(config | {"users": None}), "no login"),
    ],
    ids=["tabs", "two documents", "a date as a name", "capitals", "a name twice", "no users"],
)
def test_a_file_is_read_as_kubectl_reads_it(write, outcome, change, expected):
    path = write()
    path.write_text(change(json.loads(path.read_text())))
    assert outcome(path) == expected


@pytest.mark.parametrize("scheme", ["https://", "http://", ""])
@pytest.mark.parametrize(
    "user",
    [
        {"token": "t", "as": "jo", "as-uid": "7", "as-user-extra": {"a.io/b c": ["x"]}},
        {"username": "jo", "password": "pä:ss"},
    ],
    ids=["token", "password"],
)
def test_we_send_the_headers_that_kubectl_sends(write, server, https, scheme, user):
    def about_the_user(request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        return {n: v for n, v in headers.items() if n.startswith(("authorization", "impersonate"))}

    with serve() as http:
        stand_in = https if scheme == "https://" else http
        stand_in.routes |= {f"/pre{path}": body for path, body in discovery(things="Thing").items()}
        address = f"127.0.0.1:{stand_in.server_port}"
        path = write(server=f"{scheme}{address}/pre/" if scheme else address, user=user)
        stand_in.routes |= discovery(things="Thing")
        assert kubectl(server, path, "get", "--raw", "/api").returncode == 0
        assert kube.Cluster.from_kubeconfig(path).resource("things").kind == "Thing"
    theirs, ours, *_ = stand_in.requests
    assert ours.path.startswith("/pre/api" if scheme else "/api")
    assert about_the_user(ours) == about_the_user(theirs)
    assert ("authorization" in about_the_user(ours)) == (scheme == "https://")


def test_a_bare_address_of_a_tls_server_is_explained(write, server):
    path = write(server=f"127.0.0.1:{server.port}")
    assert "BadRequest" in kubectl(server, path, "get", "--raw", "/api").stderr
    with pytest.raises(kube.ApiError, match="its address must start with https://"):
        works(kube.Cluster.from_kubeconfig(path))


def test_an_inline_authority_wins_over_a_file_although_kubectl_refuses_both(write, server):
    path = write(certificate_authority="missing", certificate_authority_data=inline(server.ca))
    assert (our_outcome(path), kubectl_outcome(server, path)) == ("allowed", "no login")


def test_the_official_client_is_not_imported(server):
    program = f"""
import sys
sys.modules["kubernetes"] = None
from streamparse import kube
print(kube.Cluster.from_kubeconfig({str(server.kubeconfig)!r}).get("ns", "default")["kind"])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "Namespace\n"


def test_inline_keys_load_in_many_threads_and_leave_no_file(write, server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    os.mkdir(tempfile.tempdir)
    key = inline(server.folder / "admin.key")
    user = {
        "client-certificate-data": inline(server.folder / "admin.crt"),
        "client-key-data": f"{key[:64]}\n{key[64:]}\n",
    }
    path = write(
        user=user, certificate_authority=None, certificate_authority_data=inline(server.ca)
    )
    with ThreadPoolExecutor(8) as threads:
        clusters = list(threads.map(kube.Cluster.from_kubeconfig, [path] * 200))
    assert os.listdir(tempfile.tempdir) == []
    assert all(map(works, clusters[::50]))


def test_paths_are_relative_to_the_file_and_not_needed_later(connect, tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "TOKEN_FILE_SECONDS", 0)
    cluster = connect(user=CERTIFICATE, certificate_authority="ca.crt")
    for name in ("admin.crt", "admin.key", "ca.crt", "config"):
        os.remove(tmp_path / name)
    assert works(cluster)


def test_a_renewed_certificate_is_picked_up(write, server, tmp_path):
    def install(name):
        for suffix in ("crt", "key"):
            shutil.copy(server.folder / f"{name}.{suffix}", tmp_path / f"admin.{suffix}")

    install("signer")  # Not signed by the cluster's authority.
    cluster = kube.Cluster.from_kubeconfig(write(user=CERTIFICATE))
    install("admin")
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
        ("users:\n- user: {token: *hunter2}\n", "cannot read .* line 2"),
        ("users: 5", "is not a kubeconfig"),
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


@pytest.mark.parametrize(
    "fields",
    [
        {"server": "ftp://jo:hunter2@127.0.0.1:1"},
        {"server": "https://jo:hunter2/x@127.0.0.1:1"},
        {"proxy_url": "ftp://jo:hunter2@127.0.0.1:1"},
        {"proxy_url": "http://jo:hunter2/x@127.0.0.1:1"},
    ],
    ids=str,
)
def test_a_password_in_a_bad_address_is_not_quoted(connect, fields):
    with pytest.raises((kube.ConfigError, ValueError)) as raised:
        works(connect(**fields))
    assert "hunter2" not in str(raised.value)
    assert raised.value.__cause__ is None


@pytest.mark.parametrize(("disabled", "encoding"), [(False, "gzip"), (True, "identity")])
def test_compression_can_be_disabled(connect, https, disabled, encoding):
    empty = b'{"metadata":{"resourceVersion":"1"},"items":[]}'
    https.routes |= discovery(things="Thing") | {"/api/v1/things": empty}
    assert list(connect(server=https.url(), disable_compression=disabled).list("things")) == []
    assert https.requests[-1].headers["Accept-Encoding"] == encoding
