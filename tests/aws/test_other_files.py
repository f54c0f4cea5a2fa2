"""Whatever else AWS hands out is named, from any kind of source."""

import gzip
import io
import json

import pytest

import streamparse as sp
from streamparse import aws
from tests.aws.offers import instance, offer_of

_product, _terms = instance()
ENTRY = json.dumps({"product": _product, "serviceCode": "AmazonEC2", "terms": {"OnDemand": _terms}})
PRODUCTS = "the output of `aws pricing get-products`"
CASES = [
    (json.dumps({"FormatVersion": "aws_v1", "PriceList": [ENTRY]}), PRODUCTS),
    (json.dumps({"PriceList": [ENTRY], "NextToken": "x"}) * 2, PRODUCTS),
    (json.dumps([ENTRY, ENTRY]), PRODUCTS),
    (ENTRY, PRODUCTS),
    (f"{ENTRY}\n{ENTRY}\n", PRODUCTS),
    (f"{json.dumps(ENTRY)}\n" * 2, PRODUCTS),
    (f"aws_v1\nPRICELIST\t{ENTRY}\n", PRODUCTS),
    (f"FormatVersion: aws_v1\nPriceList:\n- '{ENTRY}'\n", PRODUCTS),
    ('"FormatVersion","v1.0"\n"Disclaimer","For information."\n', "an offer in CSV"),
    ('<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>', "an error message from S3"),
    ("<!DOCTYPE html><html>", "an HTML or XML page"),
    ('{"Services": [{"ServiceCode": "AmazonEC2", "AttributeNames": []}]}', "describe-services"),
    ('{"AttributeValues": [{"Value": "m5.large"}]}', "get-attribute-values"),
    ('{"PriceLists": [{"PriceListArn": "arn"}]}', "get-price-list-file-url"),
    ('{"InstanceTypes": [{"InstanceType": "m5.large"}]}', "describe-instance-types"),
    ('{"SpotPriceHistory": []}', "spot prices"),
    ('{"regions": [{"regionCode": "eu-west-1", "versionUrl": "/"}]}', "Savings Plans"),
    ('{"a": 1}\n{"a": 2}\n', "not an AWS offer file: more follows its JSON, at byte"),
    ("// prices\n{}", "not an AWS offer file: expected a value"),
]


@pytest.mark.parametrize("read", [aws.instance_types, aws.on_demand_prices, aws.prices])
@pytest.mark.parametrize(("text", "kind"), CASES, ids=range(len(CASES)))
def test_it_is_named(text, kind, read, tmp_path, mirror):
    data = text.encode()
    (tmp_path / "saved").write_bytes(gzip.compress(text.encode("utf-16")))
    mirror.server.routes["/saved"] = data
    for source in (data, io.BytesIO(data), iter([data]), tmp_path / "saved", f"{mirror.url}/saved"):
        with pytest.raises(aws.OfferError, match=kind) as caught:
            list(read(source))
        assert "multiple" not in str(caught.value)


def test_a_damaged_offer_keeps_the_readers_error():
    with pytest.raises(sp.ParseError, match=r"in \$\.products\.A"):
        aws.instance_types(offer_of(instance()).replace(b'"2"', b"2x"))
    with pytest.raises(sp.ParseError, match=r"in \$$"):
        aws.instance_types(offer_of(instance())[:-1] + b",}")
