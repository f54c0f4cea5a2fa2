"""Our answers against those of a real kube-apiserver."""

import json
import re

import pytest
import requests
from click.testing import CliRunner

from streamparse import kube, openapi
from streamparse.cli import main
from streamparse.openapi.schemas.patterns import translate
from tests.openapi import engines, patterns, probes
from tests.openapi.comparing import assert_same, comparable
from tests.openapi.manifests import STRING, crd, document_of, record, spec_of, text_of, version
from tests.servers.apiserver import CRDS, ApiServer, wait_until

INSTALLED = [*probes.ACCEPTED, probes.JUDGED]
# & stands for a space.
SCALARS = """= << y N on oFF Null ~ 2024-01-02 2024-01-02T03:04:05Z 1:30 0755 089 0x1F 0X1f -0x1
    0o17 0b11 -0b11 1_000 _1 1__0 +1 1e3 1.5e-3 -.5 .5 5. 1.0 1e999 0x 1e . 1.2.3 00 -0 .5_5
    9223372036854775807 9223372036854775808 18446744073709551616 0x1ffffffffffffffff
    0777777777777777777777777 "on" '1' !!str&1 !!int&"1" !!float&1 !!binary&aGk= !mine&1 !&1"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ApiServer(tmp_path_factory.mktemp("apiserver")) as server:
        wait_until(lambda: "/apis/apiextensions.k8s.io/" in server.get("/openapi/v2")["paths"])
        server.base = server.request("GET", "/openapi/v2").content
        server.install_crds(*INSTALLED)
        yield server


def once_published(server, url, ours):
    """The server's document, which lags behind its CRDs."""

    def complete():
        try:
            theirs = server.get(url)
        except requests.HTTPError:
            return None
        return theirs if len(theirs["paths"]) >= len(ours["paths"]) else None

    return wait_until(complete)


def accepts(server, url, body, **params):
    try:
        server.request("POST", url, body, params={"dryRun": "All", **params})
    except requests.HTTPError as error:
        assert error.response.status_code in (400, 422), error
        return False
    return True


def test_v2_equals_the_servers(server):
    ours = document_of(spec_of(*INSTALLED, base=server.base))
    assert_same(comparable(ours), comparable(once_published(server, "/openapi/v2", ours)))


@pytest.mark.parametrize("group_version", spec_of(*INSTALLED).group_versions())
def test_v3_equals_the_servers(server, group_version):
    ours = document_of(spec_of(*INSTALLED), group_version)
    theirs = once_published(server, f"/openapi/v3/apis/{group_version}", ours)
    assert_same(comparable(ours), comparable(theirs))


@pytest.mark.parametrize("problem", probes.REFUSED)
def test_the_server_refuses_the_crds_that_we_do(server, problem):
    assert accepts(server, CRDS, crd())
    assert not accepts(server, CRDS, probes.REFUSED[problem])


def test_the_verdicts_that_our_schemas_are_held_to_are_the_servers(server):
    def is_valid(resource):
        url = "/apis/verdicts.example.com/v1/verdicts"
        return accepts(server, url, resource, fieldValidation="Strict")

    assert [each for each in probes.VALID if not is_valid(each)] == []
    assert [each for each in probes.INVALID if is_valid(each)] == []


def test_yaml_scalars_mean_to_us_what_they_do_to_the_server(server):
    scalars = SCALARS.split()
    default = "".join(f"\n    - {scalar.replace('&', ' ')}" for scalar in scalars)
    default += "\n    - {1: a, 0x10: b, on: c, n: d, 1.5: e, '<<': f}"
    default += "\n    - {a: 1, <<: [&m {a: 2, b: 2}, {b: 3, c: 3}], c: 4, d: *m}"
    manifest = crd(root=record(a={"x-kubernetes-preserve-unknown-fields": True}))
    flow = json.dumps(manifest["spec"]).replace("true}}", 'true, "default": *values}}', 1)
    text = f"""apiVersion: {manifest["apiVersion"]}\nkind: {manifest["kind"]}
metadata:\n  name: kites.toys.example.com\n  unknown: &values{default}\nspec: {flow}\n""".encode()
    headers = {"Content-Type": "application/yaml"}
    stored = server.request("POST", CRDS, data=text, headers=headers, params={"dryRun": "All"})
    ours, theirs = (
        document_of(spec_of(each), "toys.example.com/v1")["components"]["schemas"]
        ["com.example.toys.v1.Kite"]["properties"]["a"]["default"]
        for each in (next(openapi.read_crds(text)), stored.json())
    )  # fmt: skip
    assert len(theirs) == len(scalars) + 2
    assert [*map(repr, ours)] == [*map(repr, theirs)]


def test_build_from_a_cluster(server, tmp_path):
    options = ["--from-cluster", "--kubeconfig", str(server.kubeconfig)]
    result = CliRunner().invoke(main, ["openapi", "build", *options])
    assert result.stdout_bytes == text_of(spec_of(*INSTALLED)), result.stderr
    (tmp_path / "more.json").write_text(json.dumps(crd()))
    result = CliRunner().invoke(main, ["openapi", "build", *options, str(tmp_path)])
    assert result.stdout_bytes == text_of(spec_of(*INSTALLED, crd())), result.stderr


def test_following_a_cluster(server, monkeypatch, caplog):
    def has_caught_up(*added):
        etag = spec_of(*INSTALLED, *added).etag()
        return wait_until(lambda: spec.etag() == etag)

    spec, first = openapi.Spec(), crd("Late", names={"shortNames": ["late1"]})
    changed = crd("Late", versions=[version(root=record(more=STRING))])
    rival, neighbour = crd("Late", names={"plural": "rivals", "singular": "rival"}), crd("Other")
    with kube.Cluster.connect(server.kubeconfig) as cluster, openapi.follow_cluster(spec, cluster):
        assert len(spec) == len(INSTALLED)
        server.install_crds(first, neighbour)
        assert has_caught_up(first, neighbour)
        # Neither a CRD that is never established nor a name that is refused holds up the rest.
        server.create(CRDS, rival)
        server.patch(f"{CRDS}/others.toys.example.com", {"spec": {"names": {"singular": "late"}}})
        server.patch(f"{CRDS}/lates.toys.example.com", {"spec": changed["spec"]})
        assert has_caught_up(changed, neighbour)
        # A CRD that cannot be encoded stays as it last was.
        monkeypatch.setattr(
            spec, "encode", lambda crd: openapi.Spec.encode(spec, crd | {"spec": 1})
        )
        server.patch(f"{CRDS}/lates.toys.example.com", {"spec": first["spec"]})
        wait_until(lambda: "lates.toys.example.com" in caplog.text)
        server.delete(f"{CRDS}/rivals.toys.example.com")
        monkeypatch.undo()
        server.delete(f"{CRDS}/others.toys.example.com")
        assert has_caught_up(changed)
        server.delete(f"{CRDS}/lates.toys.example.com")
        assert has_caught_up()


PATTERNS = [*patterns.WRITTEN, *patterns.generated(150)]


@pytest.fixture(scope="module")
def taken_by_go(server):
    """For each pattern, the texts that the server takes: as it was written, and as we write it."""
    spellings = [*PATTERNS, *(translate(pattern)[0] for pattern in PATTERNS)]
    fields = {f"p{number}": STRING | {"pattern": each} for number, each in enumerate(spellings)}
    server.install_crds(crd("Text", "go.example.com", scope="Cluster", root=record(**fields)))
    taken = {name: [] for name in fields}
    for text in patterns.TEXTS:
        body = {"apiVersion": "go.example.com/v1", "kind": "Text", "metadata": {"name": "a"}}
        with pytest.raises(requests.HTTPError) as refusal:  # One pattern matches nothing.
            server.create("/apis/go.example.com/v1/texts", body | dict.fromkeys(fields, text))
        refused = {cause["field"] for cause in refusal.value.response.json()["details"]["causes"]}
        for name in fields.keys() - refused:
            taken[name].append(text)
    server.delete(f"{CRDS}/texts.go.example.com")
    verdicts = list(taken.values())
    return verdicts[: len(PATTERNS)], verdicts[len(PATTERNS) :]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("engine", ["go", "python", "javascript"])
def test_patterns_give_the_servers_verdicts(engine, taken_by_go, tmp_path):
    expected, found = taken_by_go
    assert sum(0 < len(each) < len(patterns.TEXTS) for each in expected) > len(PATTERNS) * 0.7
    if engine != "go":
        fields = {f"p{number}": STRING | {"pattern": each} for number, each in enumerate(PATTERNS)}
        [path] = openapi.write_schemas([crd(root=record(**fields))], tmp_path)
        written = json.loads(path.read_bytes())["properties"]
        judge = getattr(engines, f"taken_in_{engine}")
        found = judge([written[name] for name in fields], patterns.TEXTS)
    wrong = {}
    for pattern, ours, theirs in zip(PATTERNS, found, expected, strict=True):
        if engine == "python" and re.search(r"\[\^|\\[sW]|\\PL|\(\?s|\{\^|Any|\[:\^", pattern):
            # The one known difference: Python's `$`, after something that can be a newline.
            ours = [text for text in ours if text in theirs or not text.endswith("\n")]
        if ours != theirs:
            wrong[pattern] = set(ours) ^ set(theirs)
    assert wrong == {}
