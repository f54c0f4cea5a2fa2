import json
import re

import pytest
from jsonschema import Draft4Validator, validators

from streamparse import openapi
from streamparse.openapi.schemas.patterns import translate
from tests.openapi import probes
from tests.openapi.manifests import STRING, crd, record, version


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
    search = re.compile(translate(pattern)[0]).search
    assert [text for text in matched + unmatched if search(text)] == matched


def schema_of(field, folder):
    [path] = openapi.write_schemas([crd(root=record(a=field) | {"required": ["a"]})], folder)
    return json.loads(path.read_bytes())["properties"]["a"]


@pytest.mark.parametrize(
    "pattern", [r"^\p{Greek}$", r"\ba\b", "(?m)^a$", "(?=a)", r"(a)\1", "a**", "[a", "(" * 999]
)
def test_a_pattern_that_validators_would_misread_is_left_out(pattern, tmp_path):
    warning = r"kites\.toys\.example\.com v1: the pattern .* of \$\.a is left out: "
    with pytest.warns(openapi.SchemaWarning, match=warning):
        assert schema_of(STRING | {"pattern": pattern}, tmp_path) == STRING


@pytest.mark.filterwarnings("ignore::streamparse.openapi.SchemaWarning")
@pytest.mark.parametrize("loose", [{"pattern": r"\p{Greek}"}, {"format": "email"}])
def test_what_is_left_out_never_makes_a_schema_stricter(loose, tmp_path):
    for junctor in ({"not": loose}, {"oneOf": [loose, {"pattern": "@"}]}):
        assert Draft4Validator(schema_of(STRING | junctor, tmp_path)).is_valid("a@@")


def test_no_format_is_left_to_a_validators_own_idea_of_it(tmp_path):
    [path] = openapi.write_schemas([probes.JUDGED], tmp_path)
    assert b'"format"' not in path.read_bytes()


@pytest.mark.parametrize("prune", [False, True])
def test_files_that_we_would_no_longer_write_are_removed(prune, tmp_path):
    old, drum = openapi.write_schemas([crd(), crd("Drum", "music.example.com")], tmp_path)
    theirs = {old.with_name(name) for name in ("kite_v1.mine.json", "top_v1.json", "x_y.json")}
    old.with_name("kite_v1.mine.json").write_bytes(old.read_bytes())
    properties = {"apiVersion": {"enum": ["toys.example.com/v1"]}, "kind": {"enum": ["Top"]}}
    old.with_name("top_v1.json").write_text(json.dumps({"properties": properties}))
    old.with_name("x_y.json").write_text("not JSON")
    later = [crd(versions=[version("v2")])]
    [new] = openapi.write_schemas(later, tmp_path, prune=prune)
    assert set(tmp_path.glob("*/*")) == {new, *theirs, *[drum] * (not prune)}
    assert drum.parent.exists() != prune


def test_one_run_for_each_crd_fills_a_folder(tmp_path):
    each = [crd(), crd("Yoyo"), crd("Drum", "music.example.com")]
    written = {path for one in each for path in openapi.write_schemas([one], tmp_path)}
    assert set(tmp_path.glob("*/*")) == written and len(written) == 3


def test_a_schema_that_another_tool_has_rewritten_stays(tmp_path):
    [old] = openapi.write_schemas([crd()], tmp_path)
    old.write_text(json.dumps(json.loads(old.read_bytes()) | {"title": "mine"}))
    openapi.write_schemas([crd(versions=[version("v2")])], tmp_path, prune=True)
    assert old.exists()


def test_a_run_that_fails_removes_nothing(tmp_path):
    [old] = openapi.write_schemas([crd()], tmp_path)
    with pytest.raises(openapi.CRDError):
        openapi.write_schemas([crd("Yoyo"), crd(scope="Global")], tmp_path)
    assert old.exists()
