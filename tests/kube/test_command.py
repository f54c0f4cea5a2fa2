"""The programs that stand on the library: the command line and the examples."""

import json
import os
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from click.testing import CliRunner

from streamparse.cli import main
from tests.kube.objects import Account, encoded
from tests.servers.apiserver import wait_until


@pytest.fixture
def run(server):
    def run(*arguments):
        return CliRunner().invoke(main, ["kube", *arguments, f"--kubeconfig={server.kubeconfig}"])

    return run


@contextmanager
def running(kubeconfig, *arguments):
    environment = os.environ | {"KUBECONFIG": str(kubeconfig)}
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_list_prints_json_lines(run, objects):
    created = objects.fill(3)
    result = run("list", objects.resource, "-n", objects.namespace)
    assert [json.loads(line) for line in result.stdout.splitlines()] == created
    result = run("list", objects.resource, "-n", objects.namespace, "--format=json", "--limit=2")
    assert json.loads(result.stdout) == created[:2]


def test_list_takes_kubectls_options(run, maps):
    maps.create("a", {"test": maps.namespace})
    maps.create("b", {"test": maps.namespace})
    selector = f"test={maps.namespace}"
    assert run("list", "cm", "-l", selector, "--count").stdout == "0\n"
    assert run("list", "cm", "-l", selector, "--count", "-A", "--context=test").stdout == "2\n"
    one = ["--field-selector", "metadata.name=b", "--metadata-only"]
    assert json.loads(run("list", "cm", "-Al", selector, *one).stdout)["metadata"]["name"] == "b"


def test_columns(run, maps):
    created = maps.create("a", {"app.io/name": "web"}, text="=1+1")
    table = run("list", "cm", "-n", maps.namespace, "--format=table").stdout
    assert table.split()[3:] == [maps.namespace, "a", created["metadata"]["creationTimestamp"]]
    columns = "name,labels.app.io/name,data.text,managedFields.0.operation"
    csv = run("list", "cm", "-n", maps.namespace, "--format=csv", "--columns", columns).stdout
    assert csv.splitlines() == [columns, "a,web,'=1+1,Update"]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv.gz", "out.parquet"])
@pytest.mark.parametrize("verb", ["list", "watch"])
def test_a_file_of_secrets_is_private(run, secrets, tmp_path, verb, name):
    secrets.create("a", password=encoded("hunter2"))
    target = tmp_path / name
    target.touch(0o644)
    result = run(verb, "secrets", "-n", secrets.namespace, "--limit=1", "-o", str(target))
    assert (result.exit_code, stat.S_IMODE(target.stat().st_mode)) == (0, 0o600)
    assert target.stat().st_size


@pytest.mark.parametrize("options", [[], ["--format=csv", "--columns=name,annotations"]])
@pytest.mark.parametrize("verb", ["list", "watch"])
def test_metadata_only_prints_no_values(run, secrets, maps, verb, options):
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": "hunter2", "note": "kept"}
    for objects in (secrets, maps):
        objects.create("a", None, annotations, password=encoded("hunter2"))
        choice = [objects.resource, "-n", objects.namespace, "--metadata-only", "--limit=1"]
        printed = run(verb, *choice, *options).stdout
        assert ("kept" in printed, "hunter2" in printed) == (True, False)


@pytest.mark.parametrize("habit", ["json", "yaml", "wide", "jsonpath={.items}"])
def test_kubectls_output_option_makes_no_file(run, tmp_path, monkeypatch, habit):
    monkeypatch.chdir(tmp_path)
    assert run("list", "pods", "-o", habit).exit_code == 2
    assert not (tmp_path / habit).exists()


def test_parquet(run, maps, tmp_path):
    from pyarrow import parquet

    created, target = maps.fill(3), str(tmp_path / "maps.parquet")
    assert run("list", "cm", "-n", maps.namespace, "-o", target).exit_code == 0
    assert parquet.read_table(target)["data"].to_pylist() == [obj["data"] for obj in created]
    run("list", "cm", "-n", maps.namespace, "-o", target, "--columns=name")
    assert parquet.read_table(target).to_pylist()[0] == {"name": "item-000"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["podz"], "the cluster has no resource 'podz'; did you mean pods?"),
        (["pods", "--context=prod"], "has no context 'prod'; it has test"),
        (["pods", "-l", "a b"], "(HTTP 400)"),
    ],
)
def test_a_failure_is_one_line(run, arguments, message):
    result = run("list", *arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.endswith(f"{message}\n")
    assert result.stderr.count("\n") == 1


def test_watch_prints_each_event_at_once_until_interrupted(server, maps):
    old = maps.create("old")
    with running(
        server.kubeconfig, "-m", "streamparse", "kube", "watch", "cm", "-n", maps.namespace
    ) as watch:
        assert json.loads(watch.stdout.readline()) == {"type": "ADDED", "object": old}
        changed = maps.update("old", text="x")
        assert json.loads(watch.stdout.readline()) == {"type": "MODIFIED", "object": changed}
        watch.send_signal(signal.SIGINT)
        assert watch.wait(10) == 130


def test_watch_as_csv(run, maps):
    maps.create("a")
    options = ["--format=csv", "--columns=event,name", "--limit=1"]
    result = run("watch", "cm", "-n", maps.namespace, *options)
    assert result.stdout.splitlines() == ["event,name", "ADDED,a"]


def test_the_example_fetches_only_the_secrets_that_changed(server, secrets):
    example = Path(__file__).parents[2] / "examples/changed_secrets.py"
    secrets.create("db", password=encoded("one"))
    secrets.create("tls", key=encoded("key"))
    with running(server.kubeconfig, example, secrets.namespace) as program:

        def said():
            return program.stdout.readline().strip().replace(f"{secrets.namespace}/", "")

        assert [said(), said(), said()] == ["db exists", "tls exists", "watching 2 Secrets"]
        secrets.update("tls", {"only": "a-label"})
        secrets.update("db", password=encoded("two"), user=encoded("me"))
        secrets.delete("tls")
        assert [said(), said()] == ["db changed, and now holds: password, user", "tls was deleted"]


def test_the_operator_retries_and_reports_its_health(server, proxy, maps, tmp_path):
    example = Path(__file__).parents[2] / "examples/checksum_operator.py"
    account = Account(server, maps.namespace)
    login = {"user": {"token": account.token}, "server": f"https://{proxy.address}"}
    kubeconfig = server.write_kubeconfig(tmp_path / "kubeconfig", **login)
    maps.create("a", text="1")

    def checksum():
        return maps.current()[maps.key("a")]["metadata"].get("annotations")

    with running(kubeconfig, example, maps.namespace, "0") as program, requests.Session() as http:
        http.trust_env = False
        url = f"http://127.0.0.1:{program.stdout.readline().split()[-1]}"
        wait_until(lambda: 'reconciles_total{outcome="failure"}' in http.get(f"{url}/metrics").text)
        rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]
        roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles"
        server.patch(f"{roles}/{account.name}", {"rules": rules})
        first = wait_until(checksum)
        with proxy.outage():
            wait_until(lambda: http.get(f"{url}/healthz").status_code == 503)
            maps.update("a", text="2")
        wait_until(lambda: checksum() != first)
        assert http.get(f"{url}/healthz").text == "ok"
        wait_until(lambda: "informer_events 3.0" in http.get(f"{url}/metrics").text)
