"""An OpenAPI document read as a stream of its paths, definitions and other named entries."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias

import streamparse as sp
from streamparse._support.urls import source_name
from streamparse.openapi.errors import DocumentError, YAMLError
from streamparse.openapi.inputs import is_json, joined, peek, utf8_chunks

Section: TypeAlias = tuple[str, ...]
# What a reference points at: a section, and a name in it.
Target: TypeAlias = tuple[Section, str]

PATHS: Section = ("paths",)
DEFINITIONS: Section = ("definitions",)
PARAMETERS: Section = ("parameters",)
_COMPONENTS = (
    "schemas parameters responses requestBodies headers examples links callbacks pathItems "
    "securitySchemes"
)
SECTIONS: tuple[Section, ...] = (
    PATHS,
    ("webhooks",),
    DEFINITIONS,
    PARAMETERS,
    ("responses",),
    ("securityDefinitions",),
    *(("components", name) for name in _COMPONENTS.split()),
)
_QUERIES = {str(number): sp.format_path(section) + ".*" for number, section in enumerate(SECTIONS)}
# The header is held whole. Without a bound, any huge file given by mistake would be.
_HEADER_LIMIT = 16 << 20


class Entry(NamedTuple):
    section: Section
    name: str
    text: bytes


class Entries:
    """Iterate once for the entries, one held at a time. `header` is then all the rest."""

    def __init__(self, source: sp.Source) -> None:
        self.label = source_name(source)
        self.header: dict[str, Any] = {}
        self._source = source
        # The bytes after the last entry, and their offset in the document.
        self._unclaimed = bytearray()
        self._offset = 0

    def __iter__(self) -> Iterator[Entry]:
        # The document, with one placeholder for all the entries of each section.
        outline = bytearray()
        section: Section = ()
        for match in self._matches():
            found, name, text = match.path[:-1], match.path[-1], bytes(match.value)
            if not isinstance(name, str):
                raise self._wrong_kind(found, "an object")
            start = match.offset - self._offset
            if found != section:
                section = SECTIONS[int(match.name)]
                outline += self._unclaimed[:start] + b"0"
            del self._unclaimed[: start + len(text)]
            self._offset += start + len(text)
            yield Entry(section, name, text)
        self._finish(sp.loads(outline + self._unclaimed))

    @property
    def version(self) -> int:
        return 2 if "swagger" in self.header else 3

    def _matches(self) -> Iterator[Any]:
        parser = sp.Parser({key: (path, sp.Raw) for key, path in _QUERIES.items()}, missing_ok=True)
        try:
            with closing(utf8_chunks(self._source)) as chunks:
                for chunk in _as_json(chunks):
                    self._unclaimed += chunk
                    yield from parser.feed(chunk)
                    if parser.settled - self._offset > _HEADER_LIMIT:
                        raise DocumentError(
                            f"{self.label}: not OpenAPI: over {_HEADER_LIMIT >> 20} MiB of it is "
                            "outside paths, definitions and components"
                        )
            yield from parser.close()
        except sp.ParseError as error:
            raise DocumentError(f"{self.label}: not JSON: {error}") from error
        except (YAMLError, sp.LimitError, UnicodeError) as error:
            raise DocumentError(f"{self.label}: {error}") from error

    def _finish(self, outline: Any) -> None:
        if not isinstance(outline, dict) or not {"swagger", "openapi"} & outline.keys():
            raise DocumentError(f'{self.label}: not OpenAPI: it has no "swagger" or "openapi"')
        if not isinstance(outline.get("tags") or [], list):
            raise self._wrong_kind(("tags",), "a list")
        for *parents, name in SECTIONS:
            holder = self._object(outline, *parents) if parents else outline
            if name in holder:
                self._object(outline, *parents, name)
                holder[name] = {}
        self.header = outline

    def _object(self, value: Any, *path: str) -> dict[str, Any]:
        for step in path:
            value = value.get(step)
        if not isinstance(value, dict | None):
            raise self._wrong_kind(path, "an object")
        return value or {}

    def _wrong_kind(self, path: Section, wanted: str) -> DocumentError:
        return DocumentError(f"{self.label}: {sp.format_path(path)} must be {wanted}")


def _as_json(chunks: Iterator[bytes]) -> Iterator[bytes]:
    head, whole = peek(chunks)
    if is_json(head):
        return whole
    from streamparse.openapi.yaml.documents import json_chunks

    return joined(json_chunks(whole, SECTIONS))
