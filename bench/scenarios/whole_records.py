"""Every record of a long list, built in full."""

from functools import partial

from bench.harness.scenario import MiB, Scenario
from bench.peers import records

whole = Scenario(
    "whole-records", "Every record of a long list, as dicts.", records.CASES, memory="first"
)
whole.contender("streamparse", flat=True, budget={"extra_rss": 4 * MiB})(records.with_streamparse)
whole.contender("ijson", target=2, mean_target=3)(records.with_ijson)
whole.contender("json-stream")(records.with_json_stream)
whole.contender("json.load", gc_off=True)(records.with_json)
whole.contender("orjson.loads", gc_off=True)(records.with_orjson)
whole.contender("msgspec", gc_off=True)(records.with_msgspec)
# Small runs are fastest here: their records stay in the cache, and die before the collector looks.
whole.contender(
    "ceiling", prepare=partial(records.Runs.cut, 8192), mean_target=0.8, time_only=True
)(records.Runs.decode)
