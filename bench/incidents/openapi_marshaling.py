import json

from bench.harness.scenario import MB, Incident, MiB, Scenario, scratch
from bench.inputs.crds import crd_list_file
from bench.peers import openapi as peers
from streamparse import openapi

marshaling = Scenario(
    "openapi-marshaling",
    "The OpenAPI v2 document of over a thousand CRDs, built from their List and written to a file.",
    crd_list_file,
    size=55 * MB,
    answer=peers.digest_of,
    incident=Incident(
        5,
        "OpenAPI marshaling",
        "An API server with many CRDs built its whole OpenAPI document as objects, and then "
        "again as one string, which took many times the document's size in memory.",
        before="json.dumps",
    ),
)


@marshaling.contender("streamparse", budget={"rss": 64 * MiB})
def streamed(source):
    spec = openapi.Spec()
    for crd in openapi.read_crds(source):
        spec.add(crd)
    spec.write(target := scratch("streamed.json"))
    return target


@marshaling.contender("json.dumps", rss_target=10)
def loaded(path):
    return peers.build_with_dicts(json.loads(path.read_bytes())["items"])
