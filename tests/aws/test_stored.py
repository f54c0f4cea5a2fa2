"""Snapshots and cache entries that version 0.1.0 wrote."""

import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from streamparse import aws
from tests.aws.offers import instance, offer_of
from tests.aws.released import ENDPOINT, HEADER, WHOLE, Redirected

STORED = Path(__file__).with_name("stored-0.1.0")


@pytest.fixture
def options(tmp_path, mirror):
    cache = shutil.copytree(STORED, tmp_path / "stored")
    return {"endpoint": ENDPOINT, "session": Redirected(mirror.url), "cache": cache}


@pytest.mark.parametrize("offline", [True, False])
def test_cache_entries_open(offline, options, mirror):
    mirror.publish("eu-west-1", b"not to be asked for")
    options |= {"region": "eu-west-1", "offline": offline}
    assert aws.prices_snapshot(**options) == aws.prices_snapshot(WHOLE)
    assert aws.types_snapshot(**options) == aws.types_snapshot(WHOLE)
    assert mirror.downloads == []


def test_indexes_open(options):
    assert aws.services(offline=True, **options) == ["AmazonEC2"]
    assert aws.regions(offline=True, **options) == ["eu-west-1", "eu-west-2", "eu-west-3"]


def test_snapshots_open_and_no_longer_count_inferentia_as_a_gpu():
    assert aws.prices_snapshot(STORED / "prices.json") == aws.prices_snapshot(WHOLE)
    assert b'"gpu": 1' in (STORED / "types.json").read_bytes()
    assert aws.types_snapshot(STORED / "types.json") == aws.types_snapshot(WHOLE)


@pytest.mark.parametrize("region", ["eu-west-2", "eu-west-3"], ids=["empty", "relabelled"])
def test_a_wrong_entry_is_downloaded_again(region, options, mirror):
    mirror.publish(region, offer_of(instance(regionCode=region), **HEADER))
    (row,) = aws.on_demand_prices(region=region, **options)
    assert (row.region, row.price) == (region, Decimal("0.5"))
