import json
from functools import partial

from bench.harness.scenario import MiB, Scenario, scratch
from bench.inputs.crds import spec_files
from bench.peers import openapi as peers
from streamparse import openapi

merge = Scenario(
    "openapi-merge",
    "Ten OpenAPI v2 documents as one. With conflicts, most references have to be rewritten.",
    {"plain": spec_files, "conflicts": partial(spec_files, conflicting=True)},
    answer=peers.digest_of,
)


@merge.contender("streamparse", budget={"rss": 64 * MiB})
def streamed(sources):
    openapi.merge(sources, target := scratch("streamed.json"))
    return target


@merge.contender("ijson", target=2)
def ijson_and_dump(sources):
    return peers.merge_with_ijson(sources, json.dump)


@merge.contender("ijson, json.dumps for each entry")
def ijson_and_dumps(sources):
    return peers.merge_with_ijson(sources, lambda value, file: file.write(json.dumps(value)))


merge.contender("json.load")(peers.merge_loaded)
