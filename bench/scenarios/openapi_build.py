import json

from bench.harness.scenario import MiB, Scenario, scratch
from bench.inputs.crds import crd_list_file
from bench.peers import openapi as peers
from streamparse import openapi

build = Scenario(
    "openapi-build",
    "An OpenAPI v2 document from a List of CRDs. streamparse also prepares every v3 document.",
    crd_list_file,
    answer=peers.digest_of,
)


@build.contender("streamparse", budget={"rss": 64 * MiB})
def streamed(source):
    spec = openapi.Spec()
    for crd in openapi.read_crds(source):
        spec.add(crd)
    spec.write(target := scratch("streamed.json"))
    return target


@build.contender("json.load", gc_off=True)
def loaded(path):
    return peers.build_with_dicts(json.loads(path.read_bytes())["items"])
