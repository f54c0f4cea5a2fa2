"""The AWS Price List: EC2 instance types and prices, and the prices of any service."""

from streamparse.aws.catalog import regions, services
from streamparse.aws.ec2 import instance_types, on_demand_prices, prices_snapshot, types_snapshot
from streamparse.aws.ec2.prices import InstancePrice
from streamparse.aws.ec2.snapshot import Snapshot
from streamparse.aws.ec2.types import InstanceType
from streamparse.aws.errors import (
    NoMatchWarning,
    NotCached,
    OfferError,
    OfferWarning,
    SelectionError,
)
from streamparse.aws.rows.table import prices
from streamparse.aws.urls import offer_url

__all__ = [
    "InstancePrice",
    "InstanceType",
    "NoMatchWarning",
    "NotCached",
    "OfferError",
    "OfferWarning",
    "SelectionError",
    "Snapshot",
    "instance_types",
    "offer_url",
    "on_demand_prices",
    "prices",
    "prices_snapshot",
    "regions",
    "services",
    "types_snapshot",
]
