import gzip
import json
from decimal import Decimal
from pathlib import Path

import pytest

import streamparse as sp
from bench.inputs.offers import PUBLISHED
from streamparse import aws
from tests.aws.offers import SAMPLE, generated, instance, offer_of

# As users have stored them. Never edit these: add files when the format changes.
KEPT = Path(__file__).with_name("snapshots")
TYPES, PRICES = KEPT / "types-v1.json", KEPT / "prices-v1.json"


def saved(snapshot):
    return b"".join(sp.iterencode(snapshot.document(), indent=2))


def test_version_1_of_types_still_opens():
    assert aws.types_snapshot(TYPES) == aws.Snapshot(
        [
            aws.InstanceType("g6f.large", 2, 8192, 0.125, "x86_64"),
            aws.InstanceType("m6g.large", 2, 8192, 0, "arm64"),
            aws.InstanceType("t1.micro", None, None, 0, None),
        ],
        PUBLISHED,
        ["eu-west-1"],
    )


def test_version_1_of_prices_still_opens():
    place = ("eu-west-1", "EU (Ireland)")
    assert aws.prices_snapshot(PRICES) == aws.Snapshot(
        [
            aws.InstancePrice("t1.micro", None, place[1], Decimal("0.0000001000"), "USD", "C"),
            aws.InstancePrice("g6f.large", *place, Decimal("0.2020000000"), "USD", "A"),
            aws.InstancePrice("m6g.large", *place, Decimal("0.0860000000"), "USD", "B"),
        ],
        PUBLISHED,
        ["eu-west-1"],
        "Linux",
        "Shared",
    )


@pytest.mark.parametrize("make", [aws.types_snapshot, aws.prices_snapshot])
@pytest.mark.parametrize(
    "source", [SAMPLE, offer_of(instance(instanceType=None))], ids=["some", "none"]
)
def test_a_snapshot_reads_back_equal(make, source):
    snapshot = make(source)
    data = saved(snapshot)
    resorted = json.dumps(json.loads(data), sort_keys=True).encode()
    assert make(data) == make(resorted) == make(gzip.compress(data)) == snapshot


def test_every_digit_of_a_price_is_kept():
    digits = "12345678901234567.0000000001"
    (row,) = aws.on_demand_prices(saved(aws.prices_snapshot(offer_of(instance(price=digits)))))
    assert str(row.price) == digits


def test_the_largest_region_fits_a_config_map():
    for snapshot in (aws.types_snapshot(SAMPLE), aws.prices_snapshot(SAMPLE)):
        snapshot.rows[:] = snapshot.rows * (1200 // len(snapshot.rows))
        assert len(saved(snapshot)) < 2**20 / 3


def test_a_snapshot_answers_only_its_own_question():
    with pytest.raises(aws.OfferError, match="has no instance prices: make one with"):
        aws.on_demand_prices(TYPES)
    with pytest.raises(aws.OfferError, match="has no instance types"):
        aws.instance_types(PRICES)
    with pytest.raises(aws.OfferError, match=r"for os 'Linux' .* not for 'Windows'"):
        aws.on_demand_prices(PRICES, os="Windows")
    with pytest.raises(aws.SelectionError, match="unknown region in this source 'us-east-1'"):
        aws.instance_types(TYPES, region="us-east-1")
    with pytest.raises(aws.OfferError, match="a snapshot has only"):
        list(aws.prices(PRICES))


def test_one_region_of_several():
    _, data = generated("us-east-1", "eu-west-1")
    prices, types = saved(aws.prices_snapshot(data)), saved(aws.types_snapshot(data))
    only = {"region": "eu-west-1"}
    assert aws.prices_snapshot(prices, **only) == aws.prices_snapshot(data, **only)
    with pytest.raises(aws.SelectionError, match="does not say which has what"):
        aws.instance_types(types, **only)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b'"version": 1', b'"version": 2', "upgrade streamparse"), (b'"vcpu"', b'"cpu"', "damaged")],
)
def test_a_newer_or_damaged_snapshot(old, new, message):
    with pytest.raises(aws.OfferError, match=message):
        aws.instance_types(TYPES.read_bytes().replace(old, new))


def test_a_cut_snapshot_never_looks_complete():
    data = PRICES.read_bytes().rstrip()
    for size in range(1, len(data)):
        with pytest.raises(sp.TruncatedError):
            aws.on_demand_prices(data[:size])
