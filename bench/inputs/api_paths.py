"""An OpenAPI v2 document that is all `paths`, laid out as a Kubernetes API server's is."""

import random
from collections.abc import Iterator
from itertools import count
from typing import Any

from bench.inputs.documents import Document
from bench.inputs.text import WORDS, digits, sentence

MEDIA = ["application/json", "application/yaml"]
ROUTES = {
    "{plural}": ("get",),
    "namespaces/{{namespace}}/{plural}": ("get", "post", "delete"),
    "namespaces/{{namespace}}/{plural}/{{name}}": ("get", "put", "delete", "patch"),
    "namespaces/{{namespace}}/{plural}/{{name}}/status": ("get", "put", "patch"),
}


def paths(rng: random.Random) -> Iterator[tuple[str, dict[str, Any]]]:
    references = [{"$ref": f"#/parameters/{word}-{digits(rng, 8)}"} for word in WORDS[:12]]
    options = [
        {"uniqueItems": True, "type": "string", "description": text, "name": name, "in": "query"}
        for name, text in (("dryRun", sentence(rng, 36)), ("fieldValidation", sentence(rng, 120)))
    ]

    def operation(method: str, group: str, version: str, kind: str) -> dict[str, Any]:
        schema = {"$ref": f"#/definitions/org.example.{group}.{version}.{kind}"}
        body = {"name": "body", "in": "body", "required": True, "schema": schema}
        reads = method == "get"
        return {
            "description": f"{method} a {kind}",
            "consumes": MEDIA,
            "produces": MEDIA,
            "schemes": ["https"],
            "tags": [f"{group}ExampleOrg_{version}"],
            "operationId": f"{method}{group.title()}ExampleOrg{version.title()}{kind}",
            "parameters": references[: rng.choice((1, 11))] if reads else [body, *options],
            "responses": {
                status: {"description": "Done", "schema": schema}
                for status in (("200",) if reads else ("200", "201"))
            }
            | {"401": {"description": "Unauthorized"}},
            "x-kubernetes-action": method,
            "x-kubernetes-group-version-kind": {
                "group": f"{group}.example.org",
                "kind": kind,
                "version": version,
            },
        }

    for number in count():
        group, version = f"{rng.choice(WORDS)}{number}", rng.choice(("v1", "v1beta1", "v2"))
        kind = "".join(map(str.title, rng.sample(WORDS, 2)))
        for route, methods in ROUTES.items():
            path = f"/apis/{group}.example.org/{version}/{route.format(plural=kind.lower() + 's')}"
            item = {method: operation(method, group, version, kind) for method in methods}
            yield path, item | {"parameters": references[: 11 if len(methods) == 1 else 3]}


API_PATHS = Document(
    "openapi-paths",
    "paths",
    paths,
    keyed=True,
    before={"swagger": "2.0", "info": {"title": "Example", "version": "v1"}},
    after={"security": [{"BearerToken": []}]},
)
