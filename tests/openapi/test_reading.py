import gzip
import io
import json
import tracemalloc

import pytest
import yaml

from streamparse import openapi
from tests.openapi import probes
from tests.openapi.manifests import PRESERVE, STRING, crd, record
from tests.servers import loopback

KITE, YOYO = crd(), crd("Yoyo", root=record(note=STRING | {"description": "é 😀\nmore"}))
SERVICE = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {}}
CRD_LIST = {"apiVersion": KITE["apiVersion"], "kind": KITE["kind"] + "List"}


def read(text):
    return list(openapi.read_crds(text.encode() if isinstance(text, str) else text))


def bare(manifest):
    return {name: manifest[name] for name in ("metadata", "spec")}


def with_note(text):
    """A CRD in YAML, with `text` as a member that nothing checks."""
    return f"note: {text}\n{yaml.safe_dump(KITE)}"


LAYOUTS = {
    "documents": [SERVICE, KITE, {}, YOYO],
    "list": [{"apiVersion": "v1", "kind": "List", "items": [KITE, SERVICE, YOYO]}],
    "typed list": [CRD_LIST | {"items": [bare(KITE), bare(YOYO)]}],
    "lists in a list": [{"kind": "List", "items": [KITE, CRD_LIST | {"items": [bare(YOYO)]}]}],
    "items cut from a typed list": [bare(KITE), bare(SERVICE), bare(YOYO)],
    "other lists": [{"kind": "PodList", "items": [bare(SERVICE)]}, {"items": None}, KITE, YOYO],
}
WRITERS = {
    "yaml": lambda each: yaml.safe_dump_all(each, sort_keys=False, allow_unicode=True),
    "sorted yaml": lambda each: "# a comment\n---\n---\nnull\n---\n" + yaml.safe_dump_all(each),
    "flow yaml": lambda each: yaml.safe_dump_all(each, default_flow_style=True),
    "json": lambda each: "".join(map(json.dumps, each)),
    "sorted json": lambda each: "\n".join(json.dumps(d, indent="\t", sort_keys=True) for d in each),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("writer", WRITERS)
def test_every_layout_gives_the_same_crds(layout, writer):
    assert [*map(bare, read(WRITERS[writer](LAYOUTS[layout])))] == [bare(KITE), bare(YOYO)]


@pytest.mark.parametrize("writer", ["yaml", "sorted json"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_files_as_windows_saves_them_however_they_are_split(writer, encoding):
    data = ("\n" + WRITERS[writer]([KITE, YOYO])).replace("\n", "\r\n").encode(encoding)
    assert read(data) == read(data[at : at + 1] for at in range(len(data))) == [KITE, YOYO]


def test_an_array_of_crds():
    assert read(json.dumps([KITE, YOYO])) == [KITE, YOYO]


def test_folders_are_searched_in_order_of_name(tmp_path):
    for folder in ("b", ".git"):
        (tmp_path / folder).mkdir()
    (tmp_path / "b/yoyo.YML").write_text(yaml.safe_dump(YOYO))
    (tmp_path / "b/loop").symlink_to(tmp_path)
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(KITE).encode()))
    (tmp_path / "empty.yaml").touch()
    for passed_over in ("README.md", ".a.yaml", ".git/a.yaml"):
        (tmp_path / passed_over).write_text("{{ not yaml")
    assert read(tmp_path) == [KITE, YOYO]


def test_urls_and_open_files():
    with loopback.serve({"/kite": yaml.safe_dump(KITE).encode()}) as server:
        crds = openapi.read_crds(server.url("/kite"), io.StringIO(json.dumps(YOYO)))
        assert list(crds) == [KITE, YOYO]


def test_an_error_does_not_repeat_a_urls_secrets():
    with (
        loopback.serve({"/a": b"a: b"}) as server,
        pytest.raises(openapi.CRDError, match=r"in http://127\.0\.0\.1:\d+/a$"),
    ):
        list(openapi.read_crds(server.url("/a?token=secret").replace("//", "//me:secret@")))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[=, <<, 2024-01-02, 1:30, 1.2.3, 0x]", ["=", "<<", "2024-01-02", "1:30", "1.2.3", "0x"]),
        (
            "[y, N, yes, Off, oFF, 'on', ~, Null]",
            [True, False, True, False, "oFF", "on", None, None],
        ),
        ("[0755, 0o17, 089, 0x1F, 0b11, 1_000]", [493, 15, 89, 31, 3, 1000]),
        ("[1e3, -.5, 1.0, 18446744073709551616]", [1000, -0.5, 1, 18446744073709552000]),
        ("[!!str 1, !!int '1', !!binary aGk=]", ["1", 1, "hi"]),
        ("{1: a, 0x10: b, on: c, y: d}", {"1": "a", "16": "b", "true": "d"}),
        ("{a: 1, <<: [{a: 2, b: 2}, {b: 3, c: 3}], c: 4}", {"a": 2, "b": 2, "c": 4}),
        ("[&a {b: &c 1}, *a, *c, {'<<': 1}]", [{"b": 1}, {"b": 1}, 1, {"<<": 1}]),
        ("|-\n  12", "12"),
    ],
)
def test_scalars_mean_what_they_do_to_kubernetes(text, value):
    assert repr(read(with_note(text))[0]["note"]) == repr(value)


def alias_bomb():
    levels = [f"&a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(30)]
    return f"[&a0 x, {', '.join(levels)}]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_note(".inf"), "line 1: .inf is not a JSON number; quote it if it is text"),
        (with_note("{~: 1}"), "line 1: a key must be text, a number or a boolean"),
        (with_note("{<<: 1}"), "line 1: << takes a mapping or a list of mappings"),
        (with_note("&a [*a]"), "line 1: the alias *a comes before its anchor is complete"),
        (with_note(alias_bomb()), "line 1: aliases expand to more than 8 MiB"),
        (with_note("[" * 900 + "]" * 900), "the YAML is nested too deeply"),
        ("a: b\nc: d: e", "line 2: not YAML: mapping values are not allowed in this context"),
        ("a: \udcff", "byte 3: not YAML in UTF-8"),
        (json.dumps(KITE)[:-1], "at byte"),
        (json.dumps(KITE | {"kind": "CRD"}), "kind must be CustomResourceDefinition, not CRD"),
        (
            yaml.safe_dump(KITE | {"apiVersion": "apiextensions.k8s.io/v1beta1"}),
            "kites.toys.example.com: apiVersion must be apiextensions.k8s.io/v1, not "
            "apiextensions.k8s.io/v1beta1, which Kubernetes 1.22 removed",
        ),
        (
            json.dumps(CRD_LIST | {"apiVersion": "apiextensions.k8s.io/v1beta1", "items": [{}]}),
            "CustomResourceDefinition: metadata is required",
        ),
        (json.dumps(crd(root=PRESERVE | {"default": [1e999]})), "default must be a finite number"),
        *(
            (json.dumps(manifest), f"{manifest['metadata']['name']}: {problem}")
            for problem, manifest in probes.REFUSED.items()
        ),
    ],
    ids=lambda value: value[-40:],
)
def test_a_fault_is_reported_with_its_file_and_place(tmp_path, text, message):
    (path := tmp_path / "crd.yaml").write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(openapi.CRDError) as error:
        read(tmp_path)
    assert str(error.value).startswith(f"{path}: ")
    assert message in str(error.value)


@pytest.mark.parametrize("text", ["", "words", json.dumps(SERVICE), "kind: List\nitems: []"])
def test_finding_no_crd_is_an_error(tmp_path, text):
    (path := tmp_path / "a.yaml").write_text(text)
    with pytest.raises(openapi.CRDError) as error:
        read(path)
    assert str(error.value) == f"no CustomResourceDefinition in {path}"


def test_a_crd_that_a_server_has_not_established_is_passed_over():
    refused = {"status": {"conditions": [{"type": "Established", "status": "False"}]}}
    generated = {"status": {"acceptedNames": {"kind": ""}, "conditions": None}}
    assert read(json.dumps([KITE | refused, YOYO | generated])) == [YOYO | generated]


@pytest.mark.parametrize("writer", ["yaml", "json"])
def test_a_long_list_is_never_held_whole(writer):
    item = crd(root=record() | {"description": "x" * 50_000})
    text = json.dumps(item).encode()
    start, each, end = {
        "yaml": (b"kind: List\nitems:\n", b"- %b\n" % text, b""),
        "json": (b'{"items":[', text + b",", b"{}]}"),
    }[writer]
    read(start + each + end)
    tracemalloc.start()
    try:
        assert sum(1 for _ in openapi.read_crds([start, *[each] * 400, end])) == 400
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


def test_json_objects_between_yaml_markers():
    both = [crd(), crd("Drum")]
    assert list(openapi.read_crds("\n---\n".join(map(json.dumps, both)).encode())) == both


def test_yaml_files_joined_without_a_marker_are_refused():
    text = yaml.safe_dump(crd()) + yaml.safe_dump(crd("Drum"))
    with pytest.raises(openapi.CRDError, match=r"line \d+: kind is given twice; is a --- missing"):
        list(openapi.read_crds(text.encode()))


@pytest.mark.parametrize("password", ["hun/ter2", "hun?ter2", "hun#ter2", "hun@ter2"])
@pytest.mark.parametrize(
    "read",
    [lambda url: list(openapi.read_crds(url)), openapi.Spec, lambda url: openapi.merge([url], "x")],
)
def test_a_password_in_a_url_is_never_shown(read, password, monkeypatch):
    # Such a URL names another host than it seems to, so nothing may really be requested.
    monkeypatch.setattr("streamparse.chunks", lambda url: (each for each in [b"{]"]))
    with pytest.raises((openapi.CRDError, openapi.DocumentError)) as caught:
        read(f"https://me:{password}@127.0.0.1/crds.yaml")
    assert "hun" not in str(caught.value) and "ter2" not in str(caught.value)


def test_a_helm_template_says_how_to_render_it():
    template = b"{{- if .Values.crds.enabled }}\nkind: CustomResourceDefinition\n{{- end }}\n"
    with pytest.raises(
        openapi.CRDError, match=r"helm template --include-crds CHART \| streamparse"
    ):
        list(openapi.read_crds(template))
