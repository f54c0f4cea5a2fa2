import copy
import gzip
import hashlib
import itertools
import json
import os
import signal
import threading
import time
import tracemalloc

import pytest
import yaml

from streamparse import openapi
from tests.openapi import probes
from tests.openapi.manifests import (
    META,
    PRESERVE,
    SCALE,
    STRING,
    crd,
    document_of,
    record,
    spec_of,
    text_of,
    version,
)

KITE, YOYO, DRUM = crd(), crd("Yoyo"), crd("Drum", "music.example.com", scope="Cluster")
TOYS = "toys.example.com/v1"
BASE = {
    "definitions": {
        META + "ObjectMeta": {"description": "The base's own."},
        "com.example.toys.v1.Kite": {"description": "Not a custom resource."},
        "com.example.toys.v1.Kite_v2": {},
    },
    "x-before": [10**30, float("inf"), {"paths": 2}],
    "paths": {"/healthz": {"get": {}}, "/apis/apps/v1/deployments": {}},
    "responses": {},
    "info": {"title": "é", "version": "1"},
    "swagger": "2.0",
}


def large(kind, filler):
    return crd(kind, root=record(a=STRING) | {"description": filler * 300_000})


def references(value):
    if isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"]
    if isinstance(value, dict):
        value = [member for name, member in value.items() if name != "default"]
    for member in value if isinstance(value, list) else ():
        yield from references(member)


def test_a_namespaced_crd():
    document = document_of(spec_of(KITE))
    assert list(document["paths"]) == [
        "/apis/toys.example.com/v1/kites",
        "/apis/toys.example.com/v1/namespaces/{namespace}/kites",
        "/apis/toys.example.com/v1/namespaces/{namespace}/kites/{name}",
    ]
    kite = document["definitions"]["com.example.toys.v1.Kite"]
    assert kite["properties"]["spec"] == record(size={"type": "integer"})
    assert kite["properties"]["metadata"]["$ref"] == f"#/definitions/{META}ObjectMeta"


def test_every_reference_leads_somewhere():
    spec = spec_of(*probes.ACCEPTED, crd("Status", "meta.apis.pkg.apimachinery.k8s.io"))
    for group_version in (None, *spec.group_versions()):
        document = document_of(spec, group_version)
        found = set(references(document))
        assert len(found) > 10
        for reference in found:
            place = document
            for step in reference.split("/")[1:]:
                place = place[step]


def test_any_order_and_any_history_give_the_same_bytes():
    expected = spec_of(KITE, YOYO, DRUM)
    reordered = [json.loads(json.dumps(each, sort_keys=True)) for each in (KITE, YOYO, DRUM)]
    for order in itertools.permutations(reordered):
        scaled = version("v2", subresources={"scale": SCALE})
        spec = spec_of(crd("Gone"), crd(versions=[scaled]))
        spec.etag()
        for each in order:
            spec.add(each)
        spec.remove("gones.toys.example.com")
        assert spec.group_versions() == ["music.example.com/v1", TOYS]
        assert (text_of(spec), text_of(spec, TOYS)) == (text_of(expected), text_of(expected, TOYS))


def test_the_etag_is_the_sha512_of_the_document():
    spec = spec_of(KITE, DRUM)
    before = spec.etag(), spec.etag(TOYS), spec.etag("music.example.com/v1")
    spec.add(YOYO)
    after = spec.etag(), spec.etag(TOYS), spec.etag("music.example.com/v1")
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, False, True]
    assert after[1] == hashlib.sha512(text_of(spec, TOYS)).hexdigest().upper()


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        (crd(names={"plural": "rivals"}), "the kind Kite already belongs to kites.toys"),
        (crd("KiteList"), "the kind KiteList already belongs to kites.toys"),
        (crd("Yoyo", names={"listKind": "Kite"}), "yoyos.toys.example.com: the kind Kite already"),
        (crd("Top", names={"shortNames": ["kite"]}), "the resource name kite already belongs"),
        (crd(versions=[version(), version("v2", STRING)]), "must be object at the root"),
        (crd(root=record() | {"description": "\ud800"}), "cannot be written as JSON"),
        ({"kind": "Service", "metadata": {"name": "a"}}, "kind must be CustomResourceDefinition"),
    ],
)
def test_a_failed_add_changes_nothing(refused, message):
    spec = spec_of(KITE, YOYO)
    with pytest.raises(openapi.CRDError, match=message):
        spec.add(refused)
    spec.add(DRUM)
    assert text_of(spec) == text_of(spec_of(KITE, YOYO, DRUM))
    with pytest.raises(openapi.NameConflict):
        spec.add(crd("Yoyo", names={"plural": "rivals"}))


def test_an_add_that_fills_the_disk_changes_nothing():
    resource = pytest.importorskip("resource")
    spec, limits = spec_of(KITE), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            spec.add(large("Kite", "abcd"))
        after = text_of(spec)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert after == text_of(spec_of(KITE))


def test_a_kind_is_free_in_another_group_and_after_removal():
    spec = spec_of(KITE, crd(group="birds.example.com"))
    spec.remove("kites.toys.example.com")
    spec.add(crd(names={"plural": "rivals"}))
    assert ("rivals.toys.example.com" in spec, len(spec)) == (True, 2)


def test_unknown_names_raise(tmp_path):
    spec = spec_of(KITE)
    with pytest.raises(openapi.NotInSpec, match="no CRD called kites"):
        spec.remove("kites")
    with pytest.raises(openapi.NotInSpec, match="no group version toys/v1"):
        spec.write(tmp_path / "out.json", "toys/v1")
    assert list(tmp_path.iterdir()) == []


def test_add_leaves_the_manifest_alone():
    manifests = copy.deepcopy(probes.ACCEPTED)
    spec_of(*manifests)
    assert manifests == probes.ACCEPTED


def test_with_nothing_served_the_document_is_empty():
    document = document_of(spec_of(crd(versions=[version(served=False)])))
    assert (document["paths"], document["definitions"]) == ({}, {})


def test_a_legacy_crd_that_a_server_still_holds_takes_any_field():
    established = {"status": {"conditions": [{"type": "Established", "status": "True"}]}}
    legacy = crd(versions=[{"name": "v1", "served": True}], preserveUnknownFields=True)
    expected = spec_of(crd(root=record() | PRESERVE))
    assert text_of(spec_of(legacy | established)) == text_of(expected)


def test_replaced_fragments_do_not_pile_up():
    def disk_used():
        return os.fstat(spec._store.current().file._file.fileno()).st_size

    spec = spec_of(large("Kite", "a"), large("Yoyo", "a"))
    at_first = disk_used()
    for turn in range(50):
        spec.add(large("Kite", "bc"[turn % 2]))
        spec.document().gzipped()
    assert disk_used() < 2 * at_first
    assert text_of(spec) == text_of(spec_of(large("Kite", "c"), large("Yoyo", "a")))


def test_a_document_outlives_changes():
    spec = spec_of(large("Kite", "a"))
    expected, reading = text_of(spec), iter(spec.document())
    start = next(reading)
    for filler in "bcd":
        spec.add(large("Kite", filler))
    del spec
    assert start + b"".join(reading) == expected


def test_a_path_is_compressed_by_its_suffix(tmp_path):
    spec_of(KITE).write(path := tmp_path / "v2.json.gz")
    assert gzip.decompress(path.read_bytes()) == text_of(spec_of(KITE))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_base_is_kept_whole(encoding, indent):
    base = json.dumps(BASE, indent=indent, ensure_ascii=False).encode(encoding)
    assert document_of(spec_of(base=base)) == BASE | {"parameters": {}}
    document = document_of(spec_of(KITE, base=base))
    assert BASE["definitions"].items() < document["definitions"].items()
    assert BASE["paths"].items() < document["paths"].items()
    listed = document["definitions"]["com.example.toys.v1.KiteList"]["properties"]["items"]
    assert listed["items"] == {"$ref": "#/definitions/com.example.toys.v1.Kite_v3"}


def test_a_base_in_yaml():
    base = yaml.safe_dump(document_of(spec_of(YOYO))).encode()
    assert document_of(spec_of(KITE, base=base)) == document_of(spec_of(KITE, YOYO))


def test_a_crd_replaces_its_earlier_self_in_the_base():
    earlier = crd(versions=[version("v1", subresources={"status": {}}), version("v1alpha1")])
    base = text_of(spec_of(earlier, YOYO))
    spec = spec_of(KITE, base=base)
    assert document_of(spec) == document_of(spec_of(KITE, YOYO))
    spec.remove("kites.toys.example.com")
    assert document_of(spec) == json.loads(base)


@pytest.mark.parametrize(
    ("base", "message"),
    [
        (b'{"openapi": "3.0.0"}', "a base must be OpenAPI v2"),
        (b'{"paths": {}}', 'not OpenAPI: it has no "swagger" or "openapi"'),
        (b"[]", "not OpenAPI"),
        (b'{"swagger": "2.0", "paths": [1]}', r"\$\.paths must be an object"),
        (b'{"swagger": "2.0", "paths": {"/a": {}', "not JSON"),
        (b"swagger: '2.0'\npaths: {", "line 3: not YAML"),
        (b"swagger: '2.0'\n---\nswagger: '2.0'", "line 3: a second document starts here"),
        (b"swagger: '2.0'\npaths: {<<: {}}", "line 2: << can only be used inside"),
        (b"", "not OpenAPI"),
        (b'{"swagger": "2.0", "definitions": 3}', r"\$\.definitions must be an object"),
        (b'{"swagger": "2.0", "components": []}', r"\$\.components must be an object"),
        (b'{"swagger": "2.0", "tags": 3}', r"\$\.tags must be a list"),
    ],
)
def test_a_bad_base_is_refused(base, message):
    with pytest.raises(openapi.DocumentError, match=message):
        openapi.Spec(base)


def test_neither_the_base_nor_the_crds_stay_in_memory(tmp_path):
    def base():
        yield b'{"swagger":"2.0","definitions":{"a":{}'
        for number in range(300):
            yield b',"%d":{"description":"%b"}' % (number, b"x" * 100_000)
        yield b"}}"

    tracemalloc.start()
    try:
        spec = openapi.Spec(base())
        for number in range(100):
            spec.add(large(f"Kind{number}", "a"))
        spec.write(tmp_path / "v2.json")
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()
    assert (tmp_path / "v2.json").stat().st_size > 60_000_000


def in_a_child(check, wait=None):
    """Fork, and return a function that waits for the child and asserts that `check` held there."""
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            if wait:
                os.read(wait, 1)
            os._exit(not check())
        finally:
            os._exit(2)

    def join():
        assert os.waitpid(child, 0)[1] == 0

    return join


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_children_read_at_once():
    spec = spec_of(large("Kite", "a"), large("Yoyo", "b"))
    expected = text_of(spec)

    def read_often():
        return all(b"".join(spec.document()) == expected for _ in range(30))

    for join in [in_a_child(read_often) for _ in range(3)]:
        join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_fork_neither_side_sees_the_others_changes():
    spec = spec_of(large("Kite", "a"))

    def change_and_compare(*letters):
        for letter in letters:
            spec.add(large("Yoyo", letter))
        return text_of(spec) == text_of(spec_of(large("Kite", "a"), large("Yoyo", letters[-1])))

    wait, go = os.pipe()
    join = in_a_child(lambda: change_and_compare("x", "y", "z"), wait)
    for letter in "bcd":
        spec.add(large("Kite", letter))
    os.write(go, b"x")
    join()
    assert text_of(spec) == text_of(spec_of(large("Kite", "d")))
    os.close(wait)
    os.close(go)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_waits_for_a_change_in_another_thread():
    spec, holding = spec_of(crd()), threading.Event()

    def hold():
        with spec._lock:
            holding.set()
            time.sleep(0.1)

    threading.Thread(target=hold).start()
    holding.wait()
    in_a_child(lambda: spec.etag() == spec_of(crd()).etag())()


def test_v3_documents_of_group_versions_that_are_gone_are_removed(tmp_path):
    [old, drum] = spec_of(crd(), crd("Drum", "z.example.com")).write_v3(tmp_path)
    copy, foreign = old.with_name("backup.json"), old.with_name("v9.json")
    copy.write_bytes(old.read_bytes())
    foreign.write_text('{"openapi": "3.0.0", "paths": {"/apis/toys.example.com/v9/kites": {}}}')
    spec = spec_of(crd(versions=[version("v2")]))
    spec.write_v3(tmp_path)
    assert drum.exists() and not old.exists()
    [new] = spec.write_v3(tmp_path, prune=True)
    assert set(tmp_path.glob("apis/**/*")) == {new.parent, new, copy, foreign}


def test_a_v3_document_that_also_describes_another_crd_stays(tmp_path):
    [shared] = spec_of(crd(), crd("Yoyo")).write_v3(tmp_path)
    spec_of(crd(versions=[version("v2")])).write_v3(tmp_path)
    assert shared.exists()
