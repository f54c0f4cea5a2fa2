"""Our documents against kube-apiserver 1.34.3's, for 26 real CRDs and six odd ones."""

import gzip
import io
import json

import pytest
from jsonschema import Draft4Validator

from streamparse import openapi
from tests.openapi.comparing import assert_same, comparable
from tests.openapi.manifests import document_of, spec_of, strict_loads, text_of


def load(path):
    return json.loads(gzip.decompress(path.read_bytes()))


@pytest.fixture(scope="module")
def answers(corpus):
    return corpus / "openapi"


@pytest.fixture(scope="module")
def crds(corpus):
    found = list(openapi.read_crds(corpus / "crds"))
    assert len(found) == 26
    return found


@pytest.fixture(scope="module")
def edge_crds(answers):
    *accepted, clashing = openapi.read_crds(answers / "edge/input-crds.json.gz")
    with pytest.raises(openapi.NameConflict):
        spec_of(*accepted, clashing)
    return accepted


def assert_v3_equal(spec, folder):
    files = {"/".join(f.name[:-8].split("__")[1:]): f for f in folder.glob("apis__*.json.gz")}
    assert sorted(files) == spec.group_versions()
    for group_version, file in files.items():
        ours, theirs = document_of(spec, group_version), load(file)
        assert_same(comparable(ours), comparable(theirs))
        assert (ours["openapi"], ours["info"]) == (theirs["openapi"], theirs["info"])


def test_v2_on_the_servers_base(crds, answers):
    ours = document_of(spec_of(*crds, base=answers / "base-v2.json.gz"))
    theirs = load(answers / "after-v2.json.gz")
    assert (len(ours["definitions"]), len(ours["paths"])) == (687, 629)
    assert_same(comparable(ours), comparable(theirs))
    for name, value in load(answers / "base-v2.json.gz").items():
        assert ours[name] == value or value.items() <= ours[name].items()


def test_v2_alone_with_our_own_standard_types(crds, answers):
    ours = comparable(document_of(spec_of(*crds)))
    theirs = comparable(load(answers / "after-v2.json.gz"))
    assert len(ours) == 118 + 15 + 229
    assert_same(ours, {key: theirs[key] for key in ours})


def test_v3(crds, answers):
    assert_v3_equal(spec_of(*crds), answers / "v3")


def test_edge_cases_in_v2(crds, edge_crds, answers):
    ours = document_of(spec_of(*crds, *edge_crds, base=answers / "base-v2.json.gz"))
    assert_same(comparable(ours), comparable(load(answers / "edge/after-v2.json.gz")))


def test_edge_cases_in_v3(edge_crds, answers):
    assert_v3_equal(spec_of(*edge_crds), answers / "edge/v3")


def test_stored_crds_give_the_bytes_that_their_files_do(crds, edge_crds, answers):
    assert text_of(spec_of(*openapi.read_crds(answers / "crds.json.gz"))) == text_of(spec_of(*crds))
    stored = spec_of(*openapi.read_crds(answers / "edge/crds.json.gz"))
    assert text_of(stored) == text_of(spec_of(*edge_crds))


def test_a_base_that_has_the_crds_already(crds, edge_crds, answers):
    base = answers / "edge/after-v2.json.gz"
    ours = document_of(spec_of(*crds, *edge_crds, base=base))
    assert_same(comparable(ours), comparable(load(base)))


def test_merging_renames_what_the_aggregator_renamed(edge_crds, answers):
    theirs = load(answers / "edge/after-v2.json.gz")
    ours = document_of(spec_of(*edge_crds))
    # With the server's texts in the standard types, this is what its aggregator was given.
    ours["definitions"] |= {
        name: theirs["definitions"][name] for name in ours["definitions"] if ".meta.v1." in name
    } | {name: schema for name, schema in theirs["definitions"].items() if ".v1.Scale" in name}
    openapi.merge([answers / "after-v2.json.gz", json.dumps(ours).encode()], file := io.BytesIO())
    assert_same(comparable(strict_loads(file.getvalue())), comparable(theirs))


def test_merging_the_servers_v3_documents(answers):
    files = sorted((answers / "v3").iterdir())
    openapi.merge(files, file := io.BytesIO())
    merged, parts = strict_loads(file.getvalue()), [load(each) for each in files]
    assert merged["paths"] == {k: v for part in parts for k, v in part["paths"].items()}
    assert merged["components"]["schemas"] == {
        name: schema for part in parts for name, schema in part["components"]["schemas"].items()
    }


def test_every_json_schema_is_valid(crds, tmp_path):
    written = openapi.write_schemas(crds, tmp_path)
    assert len(written) == 59
    for path in written:
        Draft4Validator.check_schema(json.loads(path.read_bytes()))
