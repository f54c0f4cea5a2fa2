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


merge.contender("ijson", target=2)(peers.merge_with_ijson)
merge.contender("json.load", gc_off=True)(peers.merge_loaded)
