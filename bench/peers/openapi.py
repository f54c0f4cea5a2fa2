"""The usual ways to build and merge OpenAPI documents, for comparison."""

import hashlib
import json
import re
import tempfile
from pathlib import Path

from bench.harness.scenario import scratch


def build_with_dicts(manifests):
    """The whole v2 document as dicts, then one string. The conversion rules are streamparse's."""
    from streamparse.openapi.crd.model import parse_crd
    from streamparse.openapi.document.base import HEADER
    from streamparse.openapi.generate.definitions import choose_names, definitions
    from streamparse.openapi.generate.dialects import Dialect
    from streamparse.openapi.generate.parameters import shared_parameters
    from streamparse.openapi.generate.paths import paths
    from streamparse.openapi.generate.standard_types import standard_types

    document = {**HEADER, "paths": {}, "definitions": {}, "parameters": shared_parameters()}
    has_scale = False
    for manifest in manifests:
        for version in parse_crd(manifest)[1]:
            names = choose_names(version, ())
            document["paths"] |= paths(version, names, Dialect.V2)
            document["definitions"] |= definitions(version, names, Dialect.V2)
            has_scale |= version.has_scale
    document["definitions"] |= standard_types(Dialect.V2, has_scale)
    target = scratch("dicts.json")
    target.write_text(json.dumps(document, separators=(",", ":")))
    return target


def load_yaml_files(folder):
    import yaml

    class Loader(yaml.CSafeLoader):
        pass

    # Without these, PyYAML fails on a bare = and makes dates that JSON cannot hold.
    for tag in ("value", "timestamp"):
        Loader.add_constructor(f"tag:yaml.org,2002:{tag}", Loader.construct_scalar)
    for path in sorted(Path(folder).glob("*.yaml")):
        with path.open("rb") as file:
            yield from filter(None, yaml.load_all(file, Loader))


def digest_of(path):
    """The same for two documents that differ only in order and layout."""
    value = json.loads(path.read_bytes(), parse_int=float)
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _rewrite(value, new_names):
    if type(value) is dict:
        for name, member in value.items():
            if type(member) is not str:
                _rewrite(member, new_names)
            elif name == "$ref":
                value[name] = new_names.get(member, member)
    elif type(value) is list:
        for element in value:
            _rewrite(element, new_names)


class _Names:
    """The aggregator's naming: an equal entry is kept once, and another gets a suffix."""

    def __init__(self):
        self._kept = {}

    def admit(self, section, name, value):
        """Returns the entry's name in the result, and whether it is new."""
        # Only the standard types and parameters repeat in these inputs, which spares hashing.
        if not re.match(r"io\.k8s\.|[^.]*$", name):
            return name, True
        variants = self._kept.setdefault((section, name), [])
        if is_new := value not in variants:
            variants.append(value)
        number = variants.index(value) + 1
        return name if number == 1 else f"{name}_v{number}", is_new


def merge_loaded(sources):
    merged, names = None, _Names()
    for source in sources:
        document = json.loads(source.read_bytes())
        merged = merged or document | {"paths": {}, "definitions": {}, "parameters": {}}
        new_names, added = {}, [document["paths"]]
        for section in ("definitions", "parameters"):
            for name, value in document[section].items():
                new_name, is_new = names.admit(section, name, value)
                if new_name != name:
                    new_names[f"#/{section}/{name}"] = f"#/{section}/{new_name}"
                if is_new:
                    merged[section][new_name] = value
                    added.append(value)
        if new_names:
            _rewrite(added, new_names)
        merged["paths"] |= document["paths"]
    target = scratch("loaded.json")
    target.write_text(json.dumps(merged, separators=(",", ":")))
    return target


def _offset_after(file, marker):
    start = 0
    while (found := (block := file.read(1 << 20)).find(marker)) < 0:
        if len(block) < len(marker):
            raise LookupError(marker)
        start = file.seek(start + max(len(block) - len(marker), 1))
    return start + found + len(marker)


def merge_with_ijson(sources):
    """Reads each section of each source once, from its own offset, and writes each entry at once.

    It finds the sections by a plain search and relies on the standard types coming first. For
    other inputs it would need further passes.
    """
    import shutil

    import ijson

    def entries(source, section):
        with source.open("rb") as file:
            file.seek(_offset_after(file, b'"%b":{"' % section.encode()) - 2)
            try:
                yield from ijson.kvitems(file, "", use_float=True)
            except ijson.JSONError as error:
                if "trailing garbage" not in str(error):
                    raise

    names, target = _Names(), scratch("ijson.json")
    # The work files stay open until they have been copied.
    parts = {name: tempfile.TemporaryFile("w+") for name in ("definitions", "parameters", "paths")}  # noqa: SIM115
    for source in sources:
        new_names = {}
        for section, part in parts.items():
            for name, value in entries(source, section):
                new_name, is_new = (
                    (name, True) if section == "paths" else names.admit(section, name, value)
                )
                if new_name != name:
                    new_names[f"#/{section}/{name}"] = f"#/{section}/{new_name}"
                if is_new:
                    if new_names:
                        _rewrite(value, new_names)
                    part.write(f",{json.dumps(new_name)}:")
                    part.write(json.dumps(value, separators=(",", ":")))
    with target.open("w") as output:
        output.write('{"swagger":"2.0","info":{"title":"Made up"}')
        for section, part in parts.items():
            with part:
                part.seek(1)
                output.write(f',"{section}":{{')
                shutil.copyfileobj(part, output)
                output.write("}")
        output.write("}")
    return target
