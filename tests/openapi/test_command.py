import json
import subprocess
import sys
import tarfile

import pytest
import requests
import yaml
from click.testing import CliRunner

from streamparse.cli import main
from tests.openapi.manifests import crd, document_of, spec_of, text_of, version
from tests.servers.apiserver import wait_until

KITE, DRUM = crd(), crd("Drum", "music.example.com")


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["openapi", *arguments], input=stdin)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kite.yaml").write_text(yaml.safe_dump(KITE))
    return tmp_path


def test_build_from_a_file_and_stdin_to_stdout():
    result = run("build", "kite.yaml", "-", stdin=json.dumps(DRUM))
    assert (result.stdout_bytes, result.stderr) == (text_of(spec_of(KITE, DRUM)), "")


def test_build_onto_a_base_in_both_versions(folder):
    spec_of(DRUM).write("base.json")
    result = run("build", ".", "--base", "base.json", "-o", "v2.json", "--v3", "v3")
    assert (result.exit_code, result.output) == (0, "")
    assert json.loads((folder / "v2.json").read_bytes()) == document_of(spec_of(KITE, DRUM))
    v3 = (folder / "v3/apis/toys.example.com/v1.json").read_bytes()
    assert v3 == text_of(spec_of(KITE), "toys.example.com/v1")


def test_a_broken_crd_is_one_line_and_leaves_the_output_alone(folder):
    (folder / "out.txt").write_text("before")
    (folder / "z.json").write_text(json.dumps(crd("Top", scope="Global")))
    result = run("build", ".", "-o", "out.txt")
    assert (result.exit_code, (folder / "out.txt").read_text()) == (1, "before")
    assert result.stderr == (
        "streamparse: error: z.json: tops.toys.example.com: "
        "spec.scope must be Namespaced or Cluster, not Global\n"
    )


@pytest.mark.parametrize("command", [["schemas", "-o"], ["build", "--v3"]])
@pytest.mark.parametrize("name", ["..", "../a.b", "a/../../b", "a\\b", "a.b\n", "a\0"])
def test_no_name_leads_out_of_the_output_folder(folder, command, name):
    before = list(folder.rglob("*"))
    for manifest in (
        crd(group=name),
        crd(name, names={"plural": "kites", "singular": "kite", "listKind": "Kites"}),
        crd(versions=[version(name)]),
    ):
        result = run(*command, "out/inner", "-", stdin=json.dumps(manifest))
        assert (result.exit_code, " must be " in result.stderr) == (1, True)
    assert list(folder.rglob("*")) == before


def test_schemas(folder):
    assert run("schemas", "kite.yaml", "-o", "out").exit_code == 0
    schema = json.loads((folder / "out/toys.example.com/kite_v1.json").read_bytes())
    assert schema["properties"]["kind"]["enum"] == ["Kite"]


def test_merge_keeps_equal_paths_once():
    spec_of(KITE).write("a.json")
    spec_of(KITE, DRUM).write("b.json.gz")
    result = run("merge", "a.json", "b.json.gz")
    assert (json.loads(result.stdout), result.stderr) == (document_of(spec_of(KITE, DRUM)), "")


def test_merge_loses_paths_only_if_asked_and_names_each():
    spec_of(KITE).write("a.json")
    spec_of(crd(versions=[version(root={"type": "object"})]), DRUM).write("b.json")
    result = run("merge", "a.json", "b.json")
    assert (result.exit_code, result.stdout, "--keep-first" in result.stderr) == (1, "", True)
    result = run("merge", "a.json", "b.json", "--keep-first")
    assert json.loads(result.stdout) == document_of(spec_of(KITE, DRUM))
    lost = [line.rpartition(" ")[2] for line in result.stderr.splitlines()]
    assert lost == list(document_of(spec_of(KITE))["paths"])


@pytest.mark.parametrize(
    "arguments",
    [
        ["build", ".", "--kubeconfig", "none"],
        ["serve", ".", "--from-cluster", "--kubeconfig", "none"],
    ],
)
def test_options_that_do_not_go_together(arguments):
    assert run(*arguments).exit_code == 2


def test_serve_follows_a_folder_until_it_is_stopped(folder):
    command = [sys.executable, "-m", "streamparse", "openapi", "serve", ".", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            greeting, _, url = server.stderr.readline().strip().rpartition(" ")
            assert greeting == "streamparse: serving 1 CRD at"
            (folder / "drum.json").write_text(json.dumps(DRUM))
            expected = text_of(spec_of(KITE, DRUM))
            with requests.Session() as session:
                session.trust_env = False
                assert wait_until(lambda: session.get(url + "/openapi/v2").content == expected)
        finally:
            server.terminate()
        assert server.communicate(timeout=10)[1] == "streamparse: read drum.json again\n"


@pytest.fixture
def chart(folder):
    (folder / "chart/templates").mkdir(parents=True)
    (folder / "chart/templates/a.yaml").write_text('{{- include "labels" . }}\nkind: Pod\n')
    with tarfile.open("chart.tgz", "w:gz") as archive:
        archive.add("chart")
        archive.add("kite.yaml", "chart/crds/kite.yaml")


@pytest.mark.parametrize("name", ["chart", "chart.tgz"])
def test_a_helm_chart_gets_advice_that_works_in_a_shell(name, chart):
    result = run("schemas", name, "-o", "schemas")
    assert result.exit_code == 1
    assert "helm template --include-crds" in result.stderr and "sp.files" not in result.stderr


def test_patterns_and_members_of_archives(chart, folder):
    expected = text_of(spec_of(KITE))
    assert run("build", "chart.tgz", "--member", "*/crds/*.yaml").stdout_bytes == expected
    assert run("build", "k*.yaml").stdout_bytes == expected
    (folder / "v2.json").write_bytes(expected)
    assert json.loads(run("merge", "v?.json").stdout) == json.loads(expected)
    assert "no file matches" in run("build", "x*.yaml").stderr
