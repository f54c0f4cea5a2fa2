import gzip
import inspect
import json
import tracemalloc
import zipfile
from dataclasses import astuple
from decimal import Decimal
from itertools import permutations

import pytest

import streamparse as sp
from streamparse import aws
from tests.aws.offers import SAMPLE, by_place, generated, instance, offer_of

pytestmark = pytest.mark.filterwarnings("error")

TRUTHS = {
    "ec2_2017-08": (
        {"t2.small": (1, 2048, 0), "c5.xlarge": (4, 8192, 0), "c5.9xlarge": (36, 73728, 0)},
        {"t2.small": ("0.023", "VA8Q43DVPX4YV6NG"), "c5.xlarge": ("0.17", "35AEEWH98DECPC35")},
    ),
    "ec2_2018-05": (
        {
            "c3.large": (2, 3840, 0),
            "c4.8xlarge": (36, 61440, 0),
            "c5.xlarge": (4, 8192, 0),
            "d2.8xlarge": (36, 249856, 0),
            "h1.2xlarge": (8, 32768, 0),
            "i3.metal": (72, 524288, 0),
        },
        {},
    ),
    "ec2_2018-09": ({}, {}),
    "ec2_2023-03": ({}, {}),
    "ec2_2024-05": (
        {"p4d.24xlarge": (96, 1179648, 8)},
        {"p4d.24xlarge": ("32.7726", "H7NGEAC6UEHNTKSJ")},
    ),
    "ec2_2026-11": ({"m5.large": (2, 8192, 0)}, {"m5.large": ("0.096", "6C86BEPQVG73ZGGR")}),
}


@pytest.mark.parametrize("name", TRUTHS)
def test_real_files(name, real):
    types, prices = TRUTHS[name]
    assert aws.instance_types(real(name)) == {
        each: aws.InstanceType(each, *hardware, "x86_64") for each, hardware in types.items()
    }
    assert [
        (row.instance_type, row.price, row.sku, row.currency, row.location)
        for row in aws.on_demand_prices(real(name))
    ] == [
        (each, Decimal(price), sku, "USD", "US East (N. Virginia)")
        for each, (price, sku) in sorted(prices.items())
    ]


def test_real_windows_and_dedicated_prices(real):
    (windows,) = aws.on_demand_prices(real("ec2_2026-11"), os="Windows")
    assert windows.price == Decimal("0.188")
    (dedicated,) = aws.on_demand_prices(real("ec2_2017-08"), tenancy="Dedicated")
    assert dedicated.price == Decimal("0.18")


@pytest.mark.parametrize("read", [aws.instance_types, aws.on_demand_prices])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("redshift", "this is the offer file of AmazonRedshift, not of AmazonEC2"),
        ("elasticache", "of AmazonElastiCache"),
        ("rds", "of AmazonRDS"),
        ("verifiedpermissions", "of AmazonVerifiedPermissions"),
        ("offers_index", "this is the index of all services"),
        ("ec2_region_index", "this is a region index"),
        ("savingsplan", "this is a Savings Plans file"),
    ],
)
def test_another_real_file_is_named(name, message, read, real):
    with pytest.raises(aws.OfferError, match=message):
        read(real(name))


@pytest.mark.parametrize("read", [aws.instance_types, aws.on_demand_prices, aws.prices])
@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([1, 2], "not an AWS offer file"),
        ("text", "not an AWS offer file"),
        ({}, "not an AWS offer file"),
        ({"products": [{"sku": "a", "name": "pen"}]}, "not an AWS offer file"),
        ({"products": {"1": {"name": "pen"}}}, "not an AWS offer file"),
        ({"products": {"1": {"sku": "1", "name": "pen"}}}, "not an AWS offer file"),
        ({"terms": {"of": {"use": {}}}}, "not an AWS offer file"),
        ({"instanceTypes": ["m5.large"]}, "not an (AWS )?offer file"),
        ({"offerCode": "AmazonEC2", "versions": {"1": {"offerVersionUrl": "/"}}}, "version index"),
        ({"terms": {"savingsPlan": [{"sku": "a"}]}, "products": []}, "Savings Plans"),
    ],
)
def test_other_json_is_named(document, message, read):
    with pytest.raises(aws.OfferError, match=message):
        list(read(json.dumps(document).encode()))


def test_another_service_is_known_without_a_header_or_by_a_late_one():
    redshift = offer_of(instance(servicecode="AmazonRedshift"))
    for source in (redshift, redshift[:-1] + b', "offerCode": "AmazonRedshift"}'):
        with pytest.raises(aws.OfferError, match="offer file of AmazonRedshift"):
            aws.instance_types(source)


def test_a_generated_file_gives_its_known_answers():
    offer, data = generated("us-east-1", "us-west-2", "us-west-2-lax-1", size=8_000_000)
    assert {name: astuple(row) for name, row in aws.instance_types(data).items()} == offer.types
    assert by_place(aws.on_demand_prices(data)) == offer.prices


@pytest.mark.parametrize("order", list(permutations(["products", "terms", "publicationDate"])))
@pytest.mark.parametrize("reserved_first", [False, True])
def test_the_order_of_sections_and_skus_does_not_matter(order, reserved_first):
    offer = json.loads(SAMPLE.read_bytes())
    offer["products"] = dict(reversed(offer["products"].items()))
    offer["terms"] = dict(sorted(offer["terms"].items(), reverse=reserved_first))
    source = json.dumps({name: offer[name] for name in (*order, "offerCode")}).encode()
    assert aws.prices_snapshot(source) == aws.prices_snapshot(SAMPLE)
    assert aws.types_snapshot(source) == aws.types_snapshot(SAMPLE)
    assert sorted(map(repr, aws.prices(source))) == sorted(map(repr, aws.prices(SAMPLE)))


def test_terms_that_come_first_wait_on_disk():
    offer, data = generated(size=40_000_000)
    products, terms = data.index(b'"products"'), data.index(b'"terms"')
    end = data.index(b'"attributesList"')
    swapped = data[:products] + data[terms:end] + data[products:terms] + data[end:]
    tracemalloc.start()
    try:
        assert by_place(aws.on_demand_prices(swapped)) == offer.prices
        assert tracemalloc.get_traced_memory()[1] < data.index(b'"Reserved" :') - terms
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: json.dumps(json.loads(text), sort_keys=True, separators=(",", ":")).encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_file_as_people_save_it(save):
    assert aws.prices_snapshot(save(SAMPLE.read_text())) == aws.prices_snapshot(SAMPLE)


@pytest.mark.parametrize(
    ("read", "last_needed"),
    [(aws.instance_types, b'"terms"'), (aws.on_demand_prices, b'"Reserved" :')],
)
def test_reading_stops_once_the_answer_is_complete(read, last_needed):
    _, data = generated(size=40_000_000)
    chunks = sp.chunks(data)
    read(chunks)
    assert len(data) - sum(map(len, chunks)) < data.index(last_needed) + 250_000


def test_a_file_cut_before_the_answer_is_complete_is_an_error():
    data = SAMPLE.read_bytes()
    for size in range(500, data.index(b'"OnDemand" :') + 1000, 997):
        with pytest.raises(sp.TruncatedError):
            aws.on_demand_prices(data[:size])


@pytest.mark.parametrize(
    ("attributes", "field", "value"),
    [
        ({"memory": "1,952 GiB"}, "memory_mib", 1998848),
        ({"memory": "0.5 GiB"}, "memory_mib", 512),
        ({"memory": "2.78 GiB"}, "memory_mib", 2846),
        ({"memory": "NA"}, "memory_mib", None),
        ({"vcpu": None}, "vcpu", None),
        ({"vcpu": 4}, "vcpu", 4),
        ({"gpu": "NA"}, "gpu", 0),
        ({"gpu": "0.125"}, "gpu", 0.125),
        ({"physicalProcessor": "AWS Graviton2 Processor"}, "architecture", "arm64"),
        ({"physicalProcessor": "Apple M2 Pro"}, "architecture", "arm64"),
        ({"physicalProcessor": "NVIDIA Grace"}, "architecture", "arm64"),
        ({"physicalProcessor": "AMD EPYC 7571"}, "architecture", "x86_64"),
        ({"physicalProcessor": "Variable"}, "architecture", None),
    ],
)
def test_spellings(attributes, field, value):
    (found,) = aws.instance_types(offer_of(instance(**attributes))).values()
    assert getattr(found, field) == value


@pytest.mark.parametrize(
    ("attribute", "text", "field"),
    [
        ("memory", "2 TiB", "memory_mib"),
        ("memory", "1,5 GiB", "memory_mib"),
        ("vcpu", "two", "vcpu"),
        ("gpu", "1/8", "gpu"),
    ],
)
def test_an_odd_value_is_none_with_a_warning(attribute, text, field):
    with pytest.warns(aws.OfferWarning, match=rf"SKU A \(m5.large\) has {attribute} '{text}'"):
        (found,) = aws.instance_types(offer_of(instance(**{attribute: text}))).values()
    assert getattr(found, field) is None


def test_skus_that_disagree_give_one_answer_in_any_order():
    skus = [
        instance("A", memory="NA", gpu="1"),
        instance("B", memory="NA", vcpu="36"),
        instance("C"),
    ]
    for order in permutations(skus):
        with pytest.warns(aws.OfferWarning, match=r"give vcpu as \[2, 36\]: using 2"):
            types = aws.instance_types(offer_of(*order))
        assert types == {"m5.large": aws.InstanceType("m5.large", 2, 8192, 1, "x86_64")}


@pytest.mark.parametrize(
    "decoy",
    [
        {"operatingSystem": None},
        {"tenancy": None},
        {"preInstalledSw": "SQL Web"},
        {"capacitystatus": "UnusedCapacityReservation"},
        {"licenseModel": "Bring your own license"},
        {"marketoption": "CapacityBlock"},
        {"locationType": "AWS Outposts"},
        {"price": "0.0000000000"},
    ],
)
def test_decoys_are_kept_out(decoy):
    prices = aws.on_demand_prices(offer_of(instance("A"), instance("B", **decoy)))
    assert [row.sku for row in prices] == ["A"]


def test_two_skus_for_one_price_are_both_returned():
    with pytest.warns(aws.OfferWarning, match="has a price in each of SKUs A, B"):
        prices = aws.on_demand_prices(offer_of(instance("B", "2"), instance("A", "1")))
    assert [row.price for row in prices] == [1, 2]


def test_tiers_and_currencies_are_rows():
    product, terms = instance()
    terms["A.T"]["priceDimensions"] = {
        "1": {"unit": "Hrs", "beginRange": "100", "pricePerUnit": {"CNY": "1"}},
        "2": {"unit": "Hrs", "beginRange": "20", "pricePerUnit": {"CNY": "2"}},
        "3": {"unit": "Quantity", "pricePerUnit": {"CNY": "3"}},
    }
    prices = aws.on_demand_prices(offer_of((product, terms)))
    assert [(row.price, row.currency) for row in prices] == [(2, "CNY"), (1, "CNY")]


@pytest.mark.parametrize(
    ("price", "message"), [("NaN", "has 'NaN' where"), (None, "has None where")]
)
def test_a_price_that_is_no_number_is_an_error(price, message):
    with pytest.raises(aws.OfferError, match=message):
        aws.on_demand_prices(offer_of(instance(price=price)))
    assert aws.on_demand_prices(offer_of(instance("A", price, tenancy="Host"), instance("B")))


@pytest.mark.parametrize(
    ("option", "hint"), [({"os": "windows"}, "Windows"), ({"tenancy": "dedicatd"}, "Dedicated")]
)
def test_a_mistyped_platform_is_an_error(option, hint):
    with pytest.raises(aws.SelectionError, match=f"did you mean {hint}"):
        aws.on_demand_prices(SAMPLE, **option)


def test_region_filters_a_source_and_the_environment_does_not(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-west-2")
    offer, data = generated("us-west-2", "us-west-2-lax-1")
    assert by_place(aws.on_demand_prices(data)) == offer.prices
    assert {row.region for row in aws.on_demand_prices(data, region="us-west-2")} == {"us-west-2"}
    assert {row["regionCode"] for row in aws.prices(data, region="us-west-2")} == {"us-west-2"}


@pytest.mark.parametrize("read", [aws.instance_types, aws.on_demand_prices, aws.prices])
def test_a_region_filter_that_cannot_apply_says_so(read):
    with pytest.raises(aws.SelectionError, match="did you mean us-east-1"):
        list(read(SAMPLE, region="us-east1"))
    with pytest.raises(aws.SelectionError, match="has no region codes"):
        list(read(offer_of(instance(regionCode=None)), region="eu-west-1"))


def test_a_mistyped_option_is_an_error():
    with pytest.raises(TypeError, match="'ofline'"):
        aws.instance_types(SAMPLE, ofline=True)


def test_odd_terms_matter_only_under_a_wanted_sku():
    windows, _ = instance("B", operatingSystem="Windows")
    offer = offer_of(instance("A"), (windows, {"B.T": 7}))
    assert [row.sku for row in aws.on_demand_prices(offer)] == ["A"]
    with pytest.raises(aws.OfferError, match="the terms of SKU B"):
        aws.on_demand_prices(offer, os="Windows")


@pytest.mark.parametrize("odd", ["cut \ud83c", float("nan")])
@pytest.mark.parametrize("sections", [("products", "terms"), ("terms", "products")])
def test_terms_may_hold_whatever_json_load_reads(odd, sections):
    product, terms = instance()
    terms["A.T"]["note"] = odd
    offer = json.loads(offer_of((product, terms)))
    data = json.dumps({name: offer[name] for name in sections}).encode()
    assert [row.price for row in aws.on_demand_prices(data)] == [Decimal("0.5")]


@pytest.mark.parametrize(
    ("name", "gpu"),
    [
        *((name, 0) for name in ("inf1.xlarge", "inf2.8xlarge", "trn1n.32xlarge", "trn2.48xlarge")),
        *((name, 0) for name in ("dl2q.24xlarge", "f1.2xlarge", "vt1.3xlarge")),
        *((name, 4) for name in ("g5.12xlarge", "p3.8xlarge")),
    ],
)
def test_other_accelerators_are_not_gpus(name, gpu):
    assert aws.instance_types(offer_of(instance(instanceType=name, gpu="4")))[name].gpu == gpu


def test_an_offer_in_an_archive_or_a_store(tmp_path):
    import fsspec

    with zipfile.ZipFile(tmp_path / "offers.zip", "w") as archive:
        archive.write(SAMPLE, "a.json")
        archive.write(SAMPLE, "b.json")
    fsspec.filesystem("memory").pipe("/offers/ec2.json", SAMPLE.read_bytes())
    member = sp.files(tmp_path / "offers.zip", member="b.*")
    for source in (member, sp.files(SAMPLE), "memory://offers/ec2.json"):
        assert aws.prices_snapshot(source) == aws.prices_snapshot(SAMPLE)
    for several in (sp.files(SAMPLE, SAMPLE), sp.files(tmp_path / "offers.zip", member="*")):
        with pytest.raises(aws.OfferError, match="one offer file is read at a time"):
            aws.instance_types(several)


@pytest.mark.parametrize("name", [n for n in aws.__all__ if n.islower() and n != "offer_url"])
def test_help_shows_the_options(name):
    assert inspect.signature(getattr(aws, name)).parameters["cache"].default is True
