"""The last step for a schema: its patterns and formats, which each validator reads its own way."""

from collections.abc import Callable
from typing import TypeAlias

import streamparse as sp
from streamparse.openapi.crd.structural import Schema
from streamparse.openapi.schemas.formats import format_pattern
from streamparse.openapi.schemas.go_syntax import Untranslatable
from streamparse.openapi.schemas.patterns import translate

_Path: TypeAlias = tuple[str, ...]


def portable(schema: Schema, warn: Callable[[str], None]) -> Schema:
    """A copy that refuses nothing that the server takes. `warn` hears of each pattern left out."""
    return _convert(schema, (), warn)[0]


def _convert(source: Schema, path: _Path, warn: Callable[[str], None]) -> tuple[Schema, bool]:
    """The new schema, and whether it takes exactly what the old one does on the server."""
    schema = dict(source)
    is_exact = True
    extra: list[Schema] = []

    def below(child: Schema, *steps: str) -> Schema:
        nonlocal is_exact
        converted, child_is_exact = _convert(child, (*path, *steps), warn)
        is_exact &= child_is_exact
        return converted

    # In these two, a branch that takes more would make the whole take less.
    if "not" in schema:
        schema["not"] = below(schema["not"])
        if not is_exact:
            del schema["not"]
    if "oneOf" in schema:
        branches = [_convert(branch, path, warn) for branch in schema.pop("oneOf")]
        if all(exact for _, exact in branches):
            schema["oneOf"] = [branch for branch, _ in branches]
        else:
            extra.append({"anyOf": [branch for branch, _ in branches]})
            is_exact = False
    for keyword in schema.keys() & {"allOf", "anyOf"}:
        schema[keyword] = [below(branch) for branch in schema[keyword]]
    for keyword in schema.keys() & {"items", "additionalProperties"}:
        if isinstance(schema[keyword], dict):
            schema[keyword] = below(schema[keyword], "*")
    if "properties" in schema:
        schema["properties"] = {n: below(child, n) for n, child in schema["properties"].items()}
    if "patternProperties" in schema:
        members = schema["patternProperties"].items()
        schema["patternProperties"] = {key: below(child, "*") for key, child in members}

    if "pattern" in schema:
        try:
            schema["pattern"], guard = translate(schema["pattern"])
            extra += [guard] if guard else []
        except Untranslatable as reason:
            place = sp.format_path(path).replace('["*"]', "[*]")
            warn(f"the pattern {schema.pop('pattern')} of {place} is left out: {reason}")
            is_exact = False
    if "format" in schema:
        is_exact = False
        if pattern := format_pattern(schema.pop("format")):
            text, guard = translate(pattern)
            extra += [{"pattern": text}, *([guard] if guard else [])]
    if extra:
        schema["allOf"] = [*schema.get("allOf", ()), *extra]
    return schema, is_exact
