"""Building, changing and writing the OpenAPI of real CRDs."""

import json
import os
import shutil
import sys
from functools import partial

from bench.harness.scenario import FIXED, MiB, Scenario, scratch
from bench.inputs.real_crds import THOUSAND, copies, folder_size, largest, real_crds
from bench.peers import openapi as peers
from streamparse import openapi

of_copies = partial(Scenario, size=THOUSAND, size_of=folder_size)


def spec_of(folder):
    spec = openapi.Spec()
    for crd in openapi.read_crds(folder):
        spec.add(crd)
    return spec


def build(folder):
    spec_of(folder).write(target := scratch("streamed.json"))
    return target


from_yaml = Scenario(
    "openapi-yaml",
    "The v2 document of 26 real CRDs, from their YAML files.",
    real_crds,
    size=FIXED,
    size_of=folder_size,
    answer=peers.digest_of,
    memory="rss",
)
from_yaml.contender("streamparse")(build)


@from_yaml.contender("PyYAML's C loader", target=2, gc_off=True)
def load_yaml(folder):
    return peers.build_with_dicts(peers.load_yaml_files(folder))


thousand = of_copies(
    "openapi-thousand",
    "The v2 document of 1,000 copies of those CRDs, from JSON files.",
    copies,
    answer=peers.digest_of,
    memory="rss",
    rounds=1,
)
thousand.contender("streamparse", budget={"rss": 64 * MiB})(build)


@thousand.contender("json.load", rss_target=10, gc_off=True)
def load_json(folder):
    return peers.build_with_dicts(json.loads(f.read_bytes()) for f in sorted(folder.iterdir()))


by_command = of_copies(
    "openapi-command",
    "The same from YAML files, by `streamparse openapi build`.",
    partial(copies, suffix="yaml"),
    answer=peers.digest_of,
    memory="rss",
    rounds=1,
)


@by_command.contender("streamparse", budget={"rss": 64 * MiB})
def run_command(folder):
    from streamparse.benchkit import Command

    arguments = [sys.executable, "-m", "streamparse", "openapi", "build", str(folder)]
    return Command(arguments, stdout=scratch("command.json"))


replacing = of_copies(
    "openapi-replace",
    "The v2 document of those 1,000 after the largest CRD has changed.",
    copies,
    answer=lambda document: document.etag,
    memory="none",
)


@replacing.contender("replace that CRD", prepare=lambda folder: (spec_of(folder), largest(folder)))
def replace_one(prepared):
    spec, file = prepared
    spec.add(*openapi.read_crds(file))
    return spec.document()


@replacing.contender("build it all again", target=50)
def rebuild(folder):
    return spec_of(folder).document()


writing = of_copies(
    "openapi-write",
    "Writing the v2 document of those 1,000, beside copying the finished file. Both sync it.",
    copies,
    answer=peers.digest_of,
    clock="wall",
    memory="none",
)


@writing.contender("streamparse", prepare=spec_of)
def write(spec):
    spec.write(target := scratch("written.json"))
    return target


@writing.contender("copyfile", prepare=build)
def copy(finished):
    with shutil.copyfile(finished, scratch("copied.json")).open("rb") as file:
        os.fsync(file.fileno())
    return scratch("copied.json")
