import io
import itertools
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamparse import openapi
from tests.openapi.manifests import INTEGER, STRING, array, record, strict_loads

KINDS = "x-kubernetes-group-version-kind"


def ref(name, section="definitions"):
    return {"$ref": f"#/{section}/{name}"}


def answering(schema):
    return {"get": {"responses": {"200": {"description": "OK", "schema": schema}}}}


def v2(paths, definitions=(), **more):
    """`paths` maps each path to the definition that it answers with."""
    paths = {path: answering(ref(name)) for path, name in paths.items()}
    return {"swagger": "2.0", "paths": paths, "definitions": dict(definitions), **more}


def merged(*documents, **options):
    sources = (each if isinstance(each, bytes) else json.dumps(each).encode() for each in documents)
    openapi.merge(sources, file := io.BytesIO(), **options)
    return strict_loads(file.getvalue())


def test_the_first_document_gives_the_header():
    first = v2({"/a": "A"}, {"A": STRING}, info={"title": "First"}, tags=[], **{"x-n": 1})
    second = v2({"/b": "B"}, {"B": INTEGER}, info={"title": "Second"})
    both = v2({"/a": "A", "/b": "B"}, {"A": STRING, "B": INTEGER})
    assert merged(first, second) == first | both


def test_equal_definitions_are_kept_once_however_they_are_written():
    first = v2({"/a": "A"}, {"A": {"type": "number", "minimum": 1, "title": "é"}})
    second = v2({"/b": "A"}, {"A": {"title": "é", "minimum": 1.0, "type": "number"}})
    saved = json.dumps(second, indent=2, ensure_ascii=False).encode("utf-16")
    assert merged(first, saved) == v2({"/a": "A", "/b": "A"}, first["definitions"])


@pytest.mark.parametrize("other", [{"default": True}, {"default": 1, "description": "More."}])
def test_any_difference_is_a_conflict(other):
    result = merged(v2({"/a": "A"}, {"A": {"default": 1}}), v2({"/b": "A"}, {"A": other}))
    assert json.dumps(result) == json.dumps(
        v2({"/a": "A", "/b": "A_v2"}, {"A": {"default": 1}, "A_v2": other})
    )


def test_a_suffix_is_reused_for_equal_content_and_is_otherwise_free_in_both():
    one, two, three, four = ({"maximum": number} for number in range(4))
    assert merged(
        v2({"/a": "A"}, {"A": one}),
        v2({"/b": "A", "/c": "A_v2"}, {"A": two, "A_v2": three}),
        v2({"/d": "A"}, {"A": two}),
        v2({"/e": "A", "/f": "A_v3"}, {"A": three, "A_v3": four}),
    ) == v2(
        {"/a": "A", "/b": "A_v3", "/c": "A_v2", "/d": "A_v3", "/e": "A_v2", "/f": "A_v3_v2"},
        {"A": one, "A_v2": three, "A_v3": two, "A_v3_v2": four},
    )


def test_lists_of_kinds_are_united():
    def options(*groups):
        return {"A": {KINDS: [{"group": g, "version": "v1", "kind": "A"} for g in groups]}}

    first = v2({"/a": "A"}, options("z", "m"))
    assert merged(first, v2({"/b": "A"}, options("m")))["definitions"] == options("z", "m")
    assert merged(first, v2({"/b": "A"}, options("b")))["definitions"] == options("b", "m", "z")


def test_only_references_are_rewritten():
    def user(name):
        return record(
            default=ref(name),
            part=ref(f"{name}/properties/x"),
            longer=ref("a~1b%20c2"),
            remote={"$ref": "other.json#/definitions/a~1b%20c"},
            **{"$ref": array(ref(name))},
        ) | {
            "allOf": [ref(name)],
            "description": 'See {"$ref": "#/definitions/a~1b%20c"}.',
            "default": ref("a~1b%20c"),
            "enum": [ref("a~1b%20c"), float("inf")],
        }

    second = json.dumps(v2({"/b": "B"}, {"a/b c": INTEGER, "B": user("a~1b%20c")}), indent=1)
    result = merged(v2({"/a": "A"}, {"a/b c": STRING}), second.replace("/", r"\/").encode())
    assert result["definitions"] == {
        "a/b c": STRING,
        "a/b c_v2": INTEGER,
        "B": user("a~1b%20c_v2"),
    }


def test_shared_parameters_are_renamed_too():
    def document(path, parameter):
        paths = {path: {"parameters": [ref("limit", "parameters")]}}
        return {"swagger": "2.0", "paths": paths, "parameters": {"limit": parameter}}

    result = merged(document("/a", STRING), document("/b", INTEGER))
    assert result["parameters"] == {"limit": STRING, "limit_v2": INTEGER}
    assert result["paths"]["/b"] == {"parameters": [ref("limit_v2", "parameters")]}


def test_a_definition_that_uses_a_renamed_one_differs_unless_shallow():
    first = v2({"/a": "List"}, {"List": array(ref("Item")), "Item": STRING})
    second, third = (
        v2({p: "List"}, first["definitions"] | {"Item": INTEGER}) for p in ("/b", "/c")
    )
    added = {"List_v2": array(ref("Item_v2")), "Item_v2": INTEGER}
    assert merged(first, second, third) == v2(
        {"/a": "List", "/b": "List_v2", "/c": "List_v2"}, first["definitions"] | added
    )
    assert merged(first, second, shallow=True) == v2(
        {"/a": "List", "/b": "List"}, first["definitions"] | {"Item_v2": INTEGER}
    )


def test_a_losing_path_is_named_and_takes_only_its_own_definitions_with_it():
    first = v2({"/a": "A"}, {"A": STRING})
    kept = {"B": array(ref("Both")), "Both": {}, "Unused": array(ref("Needed")), "Needed": {}}
    lost = {"A": record(a=ref("Only"), b=ref("Both"), c=ref("Needed")), "Only": ref("A")}
    with pytest.warns(openapi.MergeWarning, match="which are left out: /a$") as caught:
        result = merged(first, v2({"/a": "A", "/b": "B"}, lost | kept), keep_first=True)
    assert caught[0].message.names == ["/a"]
    assert result == v2({"/a": "A", "/b": "B"}, {"A": STRING} | kept)


def test_a_document_that_loses_every_path_adds_nothing():
    first = v2({"/a": "A"}, {"A": STRING})
    with pytest.warns(openapi.MergeWarning):
        assert merged(first, v2({"/a": "B"}, {"B": {}, "Unused": {}}), keep_first=True) == first


def test_a_document_of_definitions_alone_keeps_them():
    assert merged(v2({}), v2({}, {"A": STRING})) == v2({}, {"A": STRING})


def test_v3():
    def document(path, pet, name="Pet", limit="limit"):
        either = {
            "oneOf": [ref(name, "components/schemas")],
            "discriminator": {"mapping": {"a": name, "b": f"#/components/schemas/{name}"}},
        }
        sample = {"examples": {"one": {"value": ref("Pet", "components/schemas")}}}
        return {
            "openapi": "3.0.0",
            "paths": {
                path: answering(either) | {"parameters": [ref(limit, "components/parameters")]}
            },
            "components": {
                "schemas": {name: pet},
                "parameters": {limit: {"schema": ref(name, "components/schemas"), **sample}},
                "securitySchemes": {"token": {"type": "http"}},
                "x-owner": path,
            },
        }

    first, renamed = document("/a", STRING), document("/b", INTEGER, "Pet_v2", "limit_v2")
    result = merged(first, document("/b", INTEGER))
    assert result["paths"] == first["paths"] | renamed["paths"]
    assert result["components"] == first["components"] | {
        section: first["components"][section] | renamed["components"][section]
        for section in ("schemas", "parameters")
    }


def test_a_first_document_without_sections():
    second = {"openapi": "3.0.0", "paths": {"/a": {}}, "components": {"schemas": {"A": STRING}}}
    assert merged({"openapi": "3.0.0", "paths": None, "components": None}, second) == second


def test_an_equal_path_is_kept_once_even_if_its_definitions_were_renamed():
    first, second = v2({"/a": "A"}, {"A": STRING}), v2({"/b": "A"}, {"A": INTEGER})
    assert merged(first, second, first, second) == merged(first, second)


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (v2({"/a": "A"}), v2({"/a": "B"}), "paths .*: /a"),
        (
            v2({"/a": "A"}, {"A": ref("B"), "B": STRING}),
            v2({"/a": "A"}, {"A": ref("B"), "B": INTEGER}),
            "paths .*: /a",
        ),
        (
            v2({}, securityDefinitions={"key": {"in": "header"}}),
            v2({}, securityDefinitions={"key": {"in": "query"}}),
            "security schemes .*: key",
        ),
        (v2({"/a": "A"}, basePath="/v1"), v2({"/a": "A"}), "settings .*: basePath"),
        (v2({"/a": "A"}), v2({"/a": "A"}, security=[{"key": []}]), "settings .*: security"),
        (
            {"openapi": "3.0.3", "paths": {"/a": {}}},
            {"openapi": "3.1.0", "paths": {"/a": {}}, "servers": [{"url": "/b"}]},
            "settings .*: servers, openapi",
        ),
    ],
)
def test_a_disagreement_is_an_error_unless_the_first_is_to_be_kept(ours, theirs, message):
    with pytest.raises(openapi.DocumentError, match=message + "; to leave them out, use"):
        merged(ours, theirs)
    with pytest.warns(openapi.MergeWarning, match=message + "$"):
        assert merged(ours, theirs, keep_first=True) == ours


def test_tags_are_united():
    a, b, other_a = {"name": "a"}, {"name": "b"}, {"name": "a", "description": "Later."}
    assert merged(v2({}), v2({}, tags=[a]), v2({}, tags=[other_a, b])) == v2({}, tags=[a, b])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_is_read_as_openapi_asks(encoding):
    text = """# Größe
---
openapi: 3.0.0
paths:
  /a: {get: {responses: {200: &ok {description: é}, 0x1: *ok}}}
components:
  schemas:
    Point:
      title: Mine
      <<: {title: Merged, type: object}
      properties: {y: {enum: [no, on, true, ~, 010, 0o10, 1.50, 1_000, 2024-01-02, "1"]}}
---
"""
    values = ["no", "on", True, None, 10, 8, 1.5, "1_000", "2024-01-02", "1"]
    responses = {"200": {"description": "é"}, "0x1": {"description": "é"}}
    assert merged(text.replace("\n", "\r\n").encode(encoding)) == {
        "openapi": "3.0.0",
        "paths": {"/a": {"get": {"responses": responses}}},
        "components": {"schemas": {"Point": record(y={"enum": values}) | {"title": "Mine"}}},
    }


def test_yaml_is_not_held(tmp_path):
    def source(count):
        yield b"openapi: 3.0.0\ncomponents:\n  schemas:\n"
        for number in range(count):
            yield b"    A%d: {title: '%d%b'}\n" % (number, number, b"x" * 2000)

    merged(b"".join(source(1)))
    tracemalloc.start()
    try:
        openapi.merge([source(4000)], tmp_path / "out.json")
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()
    assert len(json.loads((tmp_path / "out.json").read_bytes())["components"]["schemas"]) == 4000


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (json.dumps(v2({"/a": "B"})), "b.json has paths that differ from an earlier .*: /a"),
        ('{"openapi": "3.1.0"}', r"b.json is OpenAPI v3, but .*a.json is v2"),
        ('{"swagger": "2.0", "paths": {', "b.json: not JSON"),
    ],
)
def test_a_failed_merge_leaves_the_target_alone(tmp_path, second, message):
    a, b = tmp_path / "a.json", tmp_path / "b.json"
    a.write_text(before := json.dumps(v2({"/a": "A"})))
    b.write_text(second)
    with pytest.raises(openapi.DocumentError, match=message):
        openapi.merge([a, b], a)
    assert a.read_text() == before


def test_an_endless_file_of_something_else_is_refused():
    rows = itertools.chain([b'{"rows":['], itertools.repeat(b"[1,2,3]," * 10_000))
    with pytest.raises(openapi.DocumentError, match="over 16 MiB of it is outside paths"):
        openapi.merge([rows], io.BytesIO())


def test_one_huge_entry_is_no_header():
    document = v2({}, {"A": {"description": "x" * 17_000_000}})
    assert merged(document) == document


def test_misuse_is_explained(tmp_path):
    with pytest.raises(TypeError, match="a list of sources"):
        openapi.merge("a.json", tmp_path / "out.json")
    with pytest.raises(openapi.DocumentError, match="nothing to merge"):
        openapi.merge([], tmp_path / "out.json")


NAMES = ["A", "B", "C", "A_v2"]
SCHEMAS = st.builds(
    lambda title, used: {"title": title, "allOf": [ref(name) for name in used]},
    st.sampled_from("xy"),
    st.lists(st.sampled_from(NAMES), max_size=2),
)


def unfolded(document, path, depth=6):
    def unfold(reference, depth):
        schema = document["definitions"][reference["$ref"].removeprefix("#/definitions/")]
        return schema["title"], depth and [unfold(each, depth - 1) for each in schema["allOf"]]

    return unfold(document["paths"][path]["get"]["responses"]["200"]["schema"], depth)


@given(st.lists(st.fixed_dictionaries(dict.fromkeys(NAMES, SCHEMAS)), min_size=2, max_size=5))
def test_every_path_keeps_its_meaning_even_through_cycles(definition_sets):
    documents = [
        v2({f"/{number}/{name}": name for name in NAMES}, definitions)
        for number, definitions in enumerate(definition_sets)
    ]
    result = merged(*documents)
    for document in documents:
        for path in document["paths"]:
            assert unfolded(result, path) == unfolded(document, path)


def test_neither_texts_nor_names_are_held(tmp_path):
    def source(prefix):
        yield b'{"swagger":"2.0","paths":{"/%b":{}' % prefix
        for number in range(15_000):
            yield b',"/%b/%0200d":{"summary":"%b"}' % (prefix, number, b"x" * 200)
        yield b"}}"

    merged(v2({"/a": "A"}))
    tracemalloc.start()
    try:
        openapi.merge([source(b"a"), source(b"b")], tmp_path / "out.json")
        assert tracemalloc.get_traced_memory()[1] < 3 << 20
    finally:
        tracemalloc.stop()
    assert len(json.loads((tmp_path / "out.json").read_bytes())["paths"]) == 30_002
