import json
import re

import pytest
from jsonschema import Draft4Validator, validators

from streamparse import openapi
from streamparse.openapi.generate.patterns import portable_pattern
from tests.openapi import probes
from tests.openapi.manifests import crd, version


@pytest.fixture(scope="module")
def validator(tmp_path_factory):
    [path] = openapi.write_schemas([probes.JUDGED], tmp_path_factory.mktemp("schemas"))
    schema = json.loads(path.read_bytes())
    return validators.validator_for(schema, default=None)(schema)


def test_resources_that_the_server_takes_are_valid(validator):
    assert [each for each in probes.VALID if not validator.is_valid(each)] == []


def test_resources_that_the_server_refuses_are_invalid(validator):
    assert [each for each in probes.INVALID if validator.is_valid(each)] == []


def test_every_file_is_a_valid_draft_4_schema(tmp_path):
    for path in openapi.write_schemas([*probes.ACCEPTED, probes.JUDGED], tmp_path):
        Draft4Validator.check_schema(json.loads(path.read_bytes()))


def test_files_are_where_kubeconform_looks(tmp_path):
    versions = [version("v1"), version("v2beta1"), version("v3", served=False)]
    written = openapi.write_schemas([crd("BoxKite", versions=versions)], tmp_path)
    folder = tmp_path / "toys.example.com"
    assert written == [folder / "boxkite_v1.json", folder / "boxkite_v2beta1.json"]
    assert sorted(tmp_path.rglob("*.*")) == [folder, *written]


def test_a_replaced_crd_leaves_no_file_of_a_dropped_version(tmp_path):
    written = openapi.write_schemas([crd(versions=[version("v0"), version()]), crd()], tmp_path)
    assert written == list(tmp_path.rglob("*.json")) == [tmp_path / "toys.example.com/kite_v1.json"]


@pytest.mark.parametrize("kind", ["Kite", "KITE"])
def test_one_crd_cannot_overwrite_anothers_file(tmp_path, kind):
    rival = crd(kind, names={"plural": "rivals", "singular": "rival"})
    with pytest.raises(openapi.NameConflict, match=r"already belongs to kites\.toys"):
        openapi.write_schemas([crd(), rival], tmp_path)


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("^(?i)(ab|c)?$", ["Ab", "C", ""], ["d"]),
        ("^((?i)a|b)c$", ["Ac", "Bc"], ["aC"]),
        ("^(?i:a(b))c(?i)d(?-i)e$", ["ABcDe"], ["abCde", "abcdE"]),
        (r"(?i)^[^a-c/]\d\.[x-]$", ["d1.X", "D1.-"], ["B1.x", "dD.x", "d1.Y"]),
        (r"^(?P<word>[[:upper:][:digit:]]+)\z", ["A1"], ["a", ":"]),
        (r"\A[[:punct:]]\\z", [r"[\z", r"~\z"], [r"a\z", "!"]),
        (r"^[(?i)]a$", ["ia"], ["iA"]),
    ],
)
def test_go_patterns_keep_their_meaning(pattern, matched, unmatched):
    search = re.compile(portable_pattern(pattern)).search
    assert [text for text in matched + unmatched if search(text)] == matched
