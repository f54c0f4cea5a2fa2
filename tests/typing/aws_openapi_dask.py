"""What a type checker makes of `aws`, `openapi` and `dask`."""

from decimal import Decimal
from pathlib import Path
from typing import Any, assert_type

import streamparse as sp
import streamparse.dask
from streamparse import aws, openapi

assert_type(aws.instance_types(region="eu-west-1", stale_ok=True), dict[str, aws.InstanceType])
assert_type(aws.on_demand_prices("offer.json")[0].price, Decimal)
assert_type(aws.prices_snapshot(offline=True), aws.Snapshot[aws.InstancePrice])
assert_type(next(aws.prices(where={"vcpu": 2})), dict[str, Any])
assert_type(openapi.write_schemas(openapi.read_crds(sp.files("*.yaml")), "out"), list[Path])

# Each comment is itself an error unless the mistake is found.
aws.instance_types(ofline=True)  # type: ignore[call-arg]
streamparse.dask.read(sp.files("*.json"), "$", mutliple=True)  # type: ignore[call-arg]
