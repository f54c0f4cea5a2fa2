import json
from decimal import Decimal

import pandas
import polars
import pytest

import streamparse as sp
from bench.inputs.offers import sample
from bench.peers.offers import load_with_json, rows_of_loaded
from streamparse import aws
from tests.aws.offers import SAMPLE, generated, instance, offer_of

ROW_COUNTS = {
    "elasticache": 410 + 2330,
    "redshift": 1342 + 1026,
    "rds": 2 + 18,
    "verifiedpermissions": 253,
    "ec2_2017-08": 100,
    "ec2_2018-05": 0,
    "ec2_2018-09": 10,
    "ec2_2023-03": 1,
    "ec2_2024-05": 2,
    "ec2_2026-11": 4,
}


@pytest.mark.filterwarnings("ignore:the offer file has no price for 7 of the 7")
@pytest.mark.parametrize("name", ROW_COUNTS)
def test_a_real_offer_gives_the_rows_of_a_plain_join(name, real):
    rows = list(aws.prices(real(name)))
    assert rows == list(rows_of_loaded(load_with_json(real(name))))
    assert len(rows) == ROW_COUNTS[name]


def test_a_generated_offer_gives_the_rows_of_a_plain_join():
    offer, data = generated(size=8_000_000)
    rows = list(aws.prices(data))
    assert rows == list(rows_of_loaded(json.loads(data)))
    assert len(rows) == offer.rows


def test_the_sample_is_what_the_generator_makes():
    assert SAMPLE.read_bytes() == b"".join(sample().chunks())


def test_a_real_price_in_yuan(real):
    (row,) = aws.prices(real("ec2_2023-03"), where={"volumeApiName": "gp3"})
    assert (row["price"], row["currency"], row["unit"]) == (Decimal("0.5312"), "CNY", "GB-Mo")


def test_a_real_savings_plan_is_refused_by_name(real):
    with pytest.raises(aws.OfferError, match="Savings Plans"):
        list(aws.prices(real("savingsplan")))


@pytest.mark.parametrize(
    ("selection", "keep"),
    [
        ({"term": "Reserved"}, lambda row: row["term"] == "Reserved"),
        ({"term": "OnDemand"}, lambda row: row["term"] == "OnDemand"),
        ({"where": {"vcpu": 4}}, lambda row: row["vcpu"] == "4"),
        ({"where": {"gpu": ""}}, lambda row: not row["gpu"]),
        ({"where": {"price": "0.0971"}}, lambda row: row["price"] == Decimal("0.0971")),
        ({"where": {"price": lambda price: price > 1}}, lambda row: row["price"] > 1),
        ({"where": {"product_family": "Storage"}}, lambda row: row["unit"] == "GB-Mo"),
        (
            {
                "where": {
                    "instanceType": ["m6i.large", "m6g.large"],
                    "purchase_option": "No Upfront",
                }
            },
            lambda row: row["purchase_option"] == "No Upfront",
        ),
    ],
)
def test_where_and_term(selection, keep):
    expected = [row["rate_code"] for row in aws.prices(SAMPLE) if keep(row)]
    assert [row["rate_code"] for row in aws.prices(SAMPLE, **selection)] == expected != []


@pytest.mark.parametrize(
    ("selection", "hint"),
    [
        ({"where": {"instance_type": "m6i.large"}}, "instanceType"),
        ({"columns": ["sku", "prize"]}, "price"),
        ({"term": "on-demand"}, "OnDemand"),
    ],
)
def test_a_mistyped_name_is_an_error(selection, hint):
    with pytest.raises(aws.SelectionError, match=f"did you mean {hint}"):
        list(aws.prices(SAMPLE, **selection))


def test_no_attribute_is_lost_to_a_column_of_the_same_name():
    product, terms = instance(unit="each")
    terms["A.T"]["termAttributes"] = {"Restriction": "Limited"}
    (row,) = aws.prices(offer_of((product, terms)), where={"product_unit": "each"})
    assert (row["unit"], row["product_unit"]) == ("Hrs", "each")
    assert row["other_term_attributes"] == "Restriction=Limited"
    assert list(row) == list(next(aws.prices(offer_of(instance(unit="each")))))


def test_columns():
    rows = aws.prices(offer_of(instance()), columns=["vcpu", "price"])
    assert list(rows) == [{"vcpu": "2", "price": Decimal("0.5")}]


def test_service_checks_a_source():
    with pytest.raises(aws.OfferError, match="of AmazonEC2, not of AmazonS3"):
        list(aws.prices(SAMPLE, service="AmazonS3"))


def test_rows_load_straight_into_data_frames():
    _, data = generated()
    rows = list(aws.prices(data))
    assert polars.DataFrame(aws.prices(data)).to_dicts() == rows
    assert pandas.DataFrame(aws.prices(data)).to_dict("records") == rows


@pytest.mark.parametrize("read", [aws.prices, aws.on_demand_prices])
def test_polars_keeps_the_digits_of_prices_that_follow_whole_ones(read):
    whole = [instance(f"A{n}", "12", instanceType=f"a{n}.large") for n in range(150)]
    data = offer_of(*whole, instance("Z", "0.0000000123"))
    assert polars.DataFrame(read(data))["price"].to_list() == [12] * 150 + [Decimal("1.23e-8")]
    assert len(pandas.DataFrame(read(data))) == 151


def test_polars_keeps_a_share_of_a_gpu_that_follows_whole_ones():
    whole = [instance(f"A{n}", instanceType=f"a{n}.large", gpu="8") for n in range(150)]
    snapshot = aws.types_snapshot(offer_of(*whole, instance("Z", gpu="0.125")))
    assert polars.DataFrame(snapshot.rows)["gpu"].to_list() == [8] * 150 + [0.125]
    saved = b"".join(sp.iterencode(snapshot.document()))
    assert repr(aws.types_snapshot(saved).rows) == repr(snapshot.rows)


def test_one_column_may_be_named_without_a_list():
    assert list(aws.prices(offer_of(instance()), columns="sku")) == [{"sku": "A"}]


def test_a_mistyped_term_in_where_is_not_an_empty_result():
    with pytest.raises(aws.SelectionError, match="term 'reserved': did you mean Reserved"):
        list(aws.prices(SAMPLE, where={"term": "reserved"}))


@pytest.mark.parametrize("price", ["cheap", "sNaN"])
def test_a_price_condition_must_be_a_number(price):
    with pytest.raises(aws.SelectionError, match=f"a price is a number.*'{price}'"):
        list(aws.prices(SAMPLE, where={"price": price}))


@pytest.mark.parametrize(
    ("where", "warning", "has_rows"),
    [
        ({"operatingSystem": "linux"}, "operatingSystem=linux: did you mean Linux", False),
        ({"vcpu": 2, "tenancy": "shared"}, "tenancy=shared: did you mean Shared", False),
        ({"instanceType": ["m6i.large", "m6g.larg"]}, "=m6g.larg: did you mean m6g.large", True),
        ({"purchase_option": "NoUpfront"}, "=NoUpfront: did you mean No Upfront", False),
        ({"product_family": "Disk", "unit": "Hrs"}, "product_family=Disk: there are ", False),
    ],
)
def test_a_value_that_nothing_has_gives_a_warning(where, warning, has_rows):
    with pytest.warns(aws.OfferWarning, match=warning) as caught:
        assert bool(list(aws.prices(SAMPLE, where=where))) == has_rows
    assert len(caught) == 1


@pytest.mark.filterwarnings("error")
def test_values_that_exist_but_not_together_give_no_warning():
    assert list(aws.prices(SAMPLE, where={"instanceType": "m6i.large", "vcpu": 8})) == []
