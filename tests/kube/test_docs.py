"""The examples in docs/kubernetes.md."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from streamparse.cli import main
from tests.kube.objects import Collection, encoded

PAGE = (Path(__file__).parents[2] / "docs/kubernetes.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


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


def test_python(capsys):
    scope = {}
    for block in blocks("python"):
        exec(block, scope)
    scope["cluster"].close()
    printed = capsys.readouterr().out.splitlines()
    assert printed[0] == "web-1"
    assert printed[2:6] == ["ADDED web-1", "added default/web-1", "node-a", "['default/web-1']"]
    assert "default/db" in printed[-1]


def test_commands():
    (commands,) = blocks("sh")
    for command in commands.splitlines():
        result = CliRunner().invoke(main, shlex.split(command)[1:])
        assert (result.exit_code, result.stderr) == (0, "")
        assert "web-1" in result.stdout
