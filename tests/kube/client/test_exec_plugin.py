import json
import os
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamparse import kube
from tests.kube.client.control import PATH, kubectl, our_outcome, works

V1, BETA = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
SCRIPT = """#!/bin/sh
set -f
echo $KUBERNETES_EXEC_INFO >> "$FOLDER/requests"
echo "$PWD $# $* $(test -t 0 && echo terminal)" >> "$FOLDER/runs"
if test -t 0; then printf 'Code: ' >&2; read code; test "$code" = 123 || exit 3; fi
cat "$FOLDER/answer"
"""


class Plugin:
    """Prints the status that it was last given, and records how it was run."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "plugin").write_text(SCRIPT)
        (folder / "plugin").chmod(0o700)
        (folder / "runs").touch()

    def user(self, **fields):
        variables = [{"name": "FOLDER", "value": str(self.folder)}]
        usual = {"apiVersion": V1, "command": "./plugin", "interactiveMode": "IfAvailable"}
        return {"exec": usual | {"env": variables, "args": None} | fields}

    def gives(self, **status):
        self.prints(json.dumps({"apiVersion": V1, "kind": "ExecCredential", "status": status}))

    def prints(self, text):
        (self.folder / "answer").write_text(text)

    @property
    def runs(self):
        return (self.folder / "runs").read_text().splitlines()

    @property
    def requests(self):
        return list(map(json.loads, (self.folder / "requests").read_text().splitlines()))


@pytest.fixture
def plugin(tmp_path, server):
    plugin = Plugin(tmp_path)
    plugin.gives(token=server.token)
    return plugin


@pytest.fixture
def terminal():
    """A standard input at which the right code has been typed, twice."""
    keyboard, stdin = pty.openpty()
    os.write(keyboard, b"123\n123\n")
    yield stdin
    os.close(keyboard)
    os.close(stdin)


def run_ours(kubeconfig, stdin):
    program = "import sys; from streamparse import kube; kube.Cluster.connect(sys.argv[1])"
    command = [sys.executable, "-c", program, kubeconfig]
    return subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("with_cluster", [False, True])
def test_it_is_run_as_kubectl_runs_it(write, outcome, plugin, with_cluster):
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"a": [1, None]}}
    path = write(
        user=plugin.user(args=["a b", "$HOME;"], provideClusterInfo=with_cluster),
        certificate_authority="ca.crt",
        tls_server_name="kubernetes",
        extensions=[{"name": "other", "extension": {"b": 2}}, extension],
    )
    assert outcome(path) == "allowed"
    assert plugin.runs == [f"{os.getcwd()} 2 a b $HOME; "] * 2
    ours, theirs = plugin.requests
    assert ours == theirs
    assert ("cluster" in ours["spec"]) == with_cluster


@pytest.mark.parametrize(
    ("mode", "asks"), [("IfAvailable", True), ("Always", True), ("Never", False)]
)
def test_a_prompt_is_shown_although_stdout_is_piped(write, plugin, server, terminal, mode, asks):
    path = write(user=plugin.user(interactiveMode=mode))
    for done in (
        run_ours(path, terminal),
        kubectl(server, path, "get", "--raw", PATH, stdin=terminal),
    ):
        assert (done.returncode, done.stderr) == (0, "Code: " if asks else "")
    assert [run.endswith("terminal") for run in plugin.runs] == [asks] * 2
    assert [request["spec"]["interactive"] for request in plugin.requests] == [asks] * 2


def test_failing_at_a_terminal_is_a_config_error(write, plugin, tmp_path, terminal):
    (tmp_path / "answer").unlink()
    *_, last = (lines := run_ours(write(user=plugin.user()), terminal).stderr.splitlines())
    assert lines[0].startswith("Code: cat: ")
    assert "ConfigError: the credential plugin ./plugin failed with exit code 1" in last


def test_a_plugin_that_needs_a_terminal_is_not_run_without_one(write, plugin, server):
    path = write(user=plugin.user(interactiveMode="Always"))
    for done in run_ours(path, subprocess.DEVNULL), kubectl(server, path, "get", "--raw", PATH):
        assert "standard input is not a terminal" in done.stderr
    assert plugin.runs == []


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"client-certificate": "admin.crt", "client-key": "admin.key"}, "allowed"),
        ({"token": "wrong"}, "unauthorized"),
        ({"username": "a", "password": "b"}, "anonymous"),
        ({"auth-provider": {"name": "oidc"}}, "no login"),
    ],
    ids=str,
)
def test_it_is_not_run_beside_another_login(write, outcome, plugin, other, expected):
    assert outcome(write(user=plugin.user() | other)) == expected
    assert plugin.runs == []


@pytest.mark.parametrize(
    "fields",
    [
        {"command": "plugin"},  # A bare name is looked up in PATH alone.
        {"command": "./ca.crt"},
        {"command": ""},
        {"interactiveMode": "Sometimes"},
        {"apiVersion": "v1"},
        {"apiVersion": BETA},  # It answers in another version.
    ],
    ids=str,
)
def test_bad_settings_are_refused_as_by_kubectl(write, outcome, plugin, fields):
    assert outcome(write(user=plugin.user(**fields))) == "no login"


def test_a_bare_name_is_found_in_our_own_path(write, outcome, plugin, tmp_path, monkeypatch):
    user = plugin.user(command="plugin")
    user["exec"]["env"].append({"name": "PATH", "value": os.environ["PATH"]})
    monkeypatch.setenv("PATH", str(tmp_path))
    assert outcome(write(user=user)) == "allowed"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (f"apiVersion: {V1}\nkind: ExecCredential\nstatus: {{token: ADMIN}}", "allowed"),
        (json.dumps({"apiVersion": V1, "status": {"token": "ADMIN"}}), "allowed"),
        (json.dumps({"kind": "ExecCredential", "status": {"token": "ADMIN"}}), "no login"),
        (json.dumps({"apiVersion": V1, "kind": "ExecCredential"}), "no login"),
        (
            json.dumps({"apiVersion": V1, "status": {"token": "t", "clientKeyData": "k"}}),
            "no login",
        ),
        (
            json.dumps({"apiVersion": V1, "status": {"token": "t", "expirationTimestamp": "soon"}}),
            "no login",
        ),
        ("ADMIN", "no login"),
        ("", "no login"),
    ],
)
def test_its_output_is_judged_as_by_kubectl(write, outcome, plugin, server, output, expected):
    plugin.prints(output.replace("ADMIN", server.token))
    assert outcome(write(user=plugin.user())) == expected


@pytest.mark.parametrize("output", ["hunter2", '{"status": {"token": "hunter2"', '["hunter2"]'])
def test_bad_output_is_not_quoted(connect, plugin, output):
    plugin.prints(output)
    message = r"^the credential plugin \./plugin did not print an ExecCredential in JSON$"
    with pytest.raises(kube.ConfigError, match=message):
        connect(user=plugin.user())


def test_interactive_mode_may_be_left_out(write, plugin):
    assert our_outcome(write(user=plugin.user(interactiveMode=None))) == "allowed"


def test_a_missing_plugin_shows_its_install_hint(connect, plugin):
    with pytest.raises(kube.ConfigError, match=r"\./gone was not found\. Ask the platform team"):
        connect(user=plugin.user(command="./gone", installHint="Ask the platform team"))


@pytest.mark.parametrize("expiry", [None, "2999-01-01T00:00:00Z", "0001-01-01T00:00:00Z"])
def test_it_runs_again_once_when_its_token_is_refused(connect, plugin, server, expiry):
    plugin.gives(token="revoked")
    with connect(user=plugin.user()) as cluster, ThreadPoolExecutor(8) as threads:
        plugin.gives(token=server.token, expirationTimestamp=expiry)
        assert all(threads.map(cluster.get, ["ns"] * 16, ["default"] * 16))
    assert len(plugin.runs) == 2


def test_it_runs_again_when_its_token_expires(connect, plugin, server, account_token):
    plugin.gives(token=account_token, expirationTimestamp="2001-01-01T00:00:00.123456789+02:00")
    cluster = connect(user=plugin.user())
    plugin.gives(token=server.token)
    assert works(cluster)


def test_it_can_give_a_new_certificate(connect, plugin, server):
    def give(name):
        certificate, key = ((server.folder / f"{name}.{x}").read_text() for x in ("crt", "key"))
        plugin.gives(clientCertificateData=certificate, clientKeyData=key)

    give("signer")  # Not signed by the cluster's authority.
    cluster = connect(user=plugin.user())
    give("admin")
    assert works(cluster)
