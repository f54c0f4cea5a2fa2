"""Finding and changing the references in an entry of an OpenAPI document, without decoding it."""

import json
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeAlias
from urllib.parse import quote, unquote

import streamparse as sp
from streamparse.openapi.document.entries import Target
from streamparse.openapi.document.stored import named

# From a reference as a JSON string, quotes included, to what should stand in its place.
_Change: TypeAlias = Callable[[bytes], bytes]

_REFERENCE = re.compile(rb'("\$ref"(?<!\\"\$ref")\s*:\s*)("[^"\\]*(?:\\.[^"\\]*)*")')
_POINTER = re.compile(r"(#/(components/[^/]+|[^/]+)/)([^/]+)(.*)", re.DOTALL)
# A discriminator's mapping may give a schema's name in place of a pointer.
_SCHEMA_NAME = re.compile(r"[\w.-]+")
# Under these is the API's own data, in which "$ref" is only a name.
_SAMPLES = frozenset(("const", "default", "enum", "example", "value"))
# Under these are names of the author's choosing, so "default" there is no sample.
_NAMED = frozenset(
    ("properties", "patternProperties", "dependentSchemas", "definitions", "$defs")
) | {"responses", "headers", "examples", "links", "callbacks", "encoding"}
# Until this is met, the references are exactly where the text says "$ref".
_SAMPLE = re.compile(rb'"(?:const|default|enum|examples?|value)"\s*:\s*[\[{]')
_DISCRIMINATOR = b'"discriminator"'


def targets(text: bytes) -> set[Target]:
    """The entries of the same document that `text` refers to."""
    literals: set[bytes] = set()

    def note(literal: bytes) -> bytes:
        literals.add(literal)
        return literal

    _map(text, note)
    return {target for literal in literals if (target := _target(literal))}


def renamer(new_names: dict[Target, str]) -> Callable[[bytes], bytes]:
    """A function that points an entry's references at new names, and leaves all else alone."""

    @lru_cache(maxsize=1024)
    def rename(literal: bytes) -> bytes:
        target = _target(literal)
        if target is None or target not in new_names:
            return literal
        name = new_names[target]
        if pointer := _POINTER.match(json.loads(literal)):
            token = quote(name.replace("~", "~0").replace("/", "~1"), safe="!$&'()*+,;=:@")
            name = pointer[1] + token + pointer[4]
        return json.dumps(name).encode()

    return lambda text: _map(text, rename)


@lru_cache(maxsize=1024)
def _target(literal: bytes) -> Target | None:
    reference = json.loads(literal)
    if pointer := _POINTER.match(reference):
        name = unquote(pointer[3]).replace("~1", "/").replace("~0", "~")
        return tuple(pointer[2].split("/")), name
    return (("components", "schemas"), reference) if _SCHEMA_NAME.fullmatch(reference) else None


def _map(text: bytes, change: _Change, parent: str = "") -> bytes:
    """Apply `change` to each reference, entering only the parts that a search cannot settle."""
    if _DISCRIMINATOR not in text:
        # What follows the last reference cannot hold one, and in a CRD that is nearly all of it.
        if (last := _last_reference(text)) < 0:
            return text
        if not _SAMPLE.search(text, 0, last):
            found = _REFERENCE.match(text, last)
            end = found.end() if found else last
            parts = _REFERENCE.split(text[:end])
            parts[2::3] = map(change, parts[2::3])
            return b"".join([*parts, memoryview(text)[end:]])
    if text.startswith(b"["):
        return b"[%b]" % b",".join(_map(element, change) for element in _elements(text))
    return _map_members(text, partial(_map_member, change, parent))


def _last_reference(text: bytes) -> int:
    """As `text.rfind(b'"$ref"')`, which is several times slower than looking for one byte."""
    at = len(text)
    while (at := text.rfind(b"$", 0, at)) > 0:
        if text.startswith(b'"$ref"', at - 1):
            return at - 1
    return -1


def _map_member(change: _Change, parent: str, name: str, value: bytes) -> bytes:
    if parent in _NAMED:
        return _map(value, change)
    if (name == "$ref" or parent == "mapping") and value.startswith(b'"'):
        return change(value)
    if name == "discriminator" or (parent, name) == ("discriminator", "mapping"):
        return _map_members(value, partial(_map_member, change, name))
    if name in _SAMPLES or (name == "examples" and value.startswith(b"[")):
        return value
    return _map(value, change, name if name in _NAMED else "")


def _map_members(text: bytes, convert: Callable[[str, bytes], bytes]) -> bytes:
    if not text.startswith(b"{"):
        return text
    old = _members(text)
    new = {name: convert(name, value) for name, value in old.items()}
    if new == old:
        return text
    return b"{%b}" % b",".join(map(named, new, new.values()))


def _members(text: bytes) -> dict[str, bytes]:
    return {name: bytes(value) for name, value in sp.loads(text, type=dict[str, sp.Raw]).items()}


def _elements(text: bytes) -> list[bytes]:
    return [*map(bytes, sp.loads(text, type=list[sp.Raw]))]
