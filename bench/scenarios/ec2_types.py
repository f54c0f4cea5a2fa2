from bench.harness.scenario import MiB, Scenario
from bench.inputs.offers import offer_file
from bench.peers import offers as peers
from streamparse import aws

types = Scenario("ec2-types", "Every EC2 instance type in one region's offer file.", offer_file)


@types.contender("streamparse", flat=True, budget={"extra_rss": 8 * MiB})
def streamed(path):
    rows = aws.instance_types(path).values()
    return [(row.name, row.vcpu, row.memory_mib, row.gpu, row.architecture) for row in rows]


types.contender("ijson")(peers.types_with_ijson)


@types.contender("json.load", gc_off=True)
def with_json(path):
    return peers.instance_types(peers.load_with_json(path)["products"].values())


@types.contender("orjson", gc_off=True)
def with_orjson(path):
    return peers.instance_types(peers.load_with_orjson(path)["products"].values())


types.contender("msgspec")(peers.types_with_msgspec)
types.contender("json-stream", needs=["json_stream"])(peers.types_with_json_stream)
