"""The examples in the Kubernetes pages of docs/."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from streamparse.cli import main
from tests.kube.objects import Collection, encoded

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def what_the_page_speaks_of(server, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(server.kubeconfig))
    secrets, pods = Collection(server, "default", "Secret"), Collection(server, "default", "Pod")
    secrets.create("db", password=encoded("x"))
    spec = {"nodeName": "node-a", "containers": [{"name": "web", "image": "web"}]}
    metadata = {"name": "web-1", "labels": {"tier": "web"}}
    server.create(pods.path, {"metadata": metadata, "spec": spec})
    yield
    secrets.delete("db")
    pods.delete("web-1?gracePeriodSeconds=0")


@pytest.fixture
def printed(capsys):
    def run(page):
        scope = {}
        for block in blocks(page, "python"):
            exec(block, scope)
        scope["cluster"].close()
        return capsys.readouterr().out.splitlines()

    return run


def test_the_first_page(printed):
    name, checksum, event = printed("kubernetes.md")
    assert (name, len(checksum), event) == ("web-1", 64, "ADDED web-1")


def test_informers(printed):
    lines = printed("kubernetes-informers.md")
    assert lines[:3] == ["added default/web-1", "node-a", "['default/web-1']"]
    assert "default/db" in lines[-1]


def test_asyncio(printed):
    assert printed("kubernetes-async.md") == ["web-1", "['password']", "default/web-1 is new"]


def test_each_step_from_the_official_client_gives_the_same_report(printed, server, monkeypatch):
    from kubernetes import client, config

    # The client reads KUBECONFIG when it is imported, and keeps what it loads as its default.
    monkeypatch.setattr(
        config, "load_config", lambda: config.load_kube_config(str(server.kubeconfig))
    )
    monkeypatch.setattr(client.Configuration, "_default", None)
    assert printed("kubernetes-moving.md") == ["web-1 node-a"] * 5


def test_commands():
    (commands,) = blocks("kubernetes.md", "sh")
    for command in commands.splitlines():
        result = CliRunner().invoke(main, shlex.split(command)[1:])
        assert (result.exit_code, result.stderr) == (0, "")
        assert "web-1" in result.stdout
