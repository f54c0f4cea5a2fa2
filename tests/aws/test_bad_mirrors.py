"""A mirror that serves the wrong thing must never give a wrong answer in silence."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import requests

import streamparse as sp
from streamparse import aws
from streamparse.aws import opening
from tests.aws.offers import instance, offer_of
from tests.servers.loopback import Resource

pytestmark = pytest.mark.filterwarnings("error::streamparse.aws.OfferWarning")

REGION = "eu-west-1"
INDEX = "/offers/v1.0/aws/AmazonEC2/current/region_index.json"
CURRENT = f"/offers/v1.0/aws/AmazonEC2/current/{REGION}/index.json"
SMALL, LARGE = instance("A", "1"), instance("B", "2", instanceType="m5.xlarge")


def offer(price, month=3, region=REGION):
    published = f"2026-{month:02}-01T00:00:00Z"
    return offer_of(instance(price=price, regionCode=region), publicationDate=published)


def prices(region=REGION, **options):
    return [row.price for row in aws.on_demand_prices(region=region, **options)]


def rows(region=REGION, **options):
    return [row["price"] for row in aws.prices(region=region, **options)]


def types(region=REGION, **options):
    return aws.instance_types(region=region, **options)


def assert_not_cached(read=prices):
    with pytest.raises(aws.NotCached):
        read(offline=True)


@pytest.mark.parametrize("read", [prices, types, rows])
@pytest.mark.parametrize("products", [{}, {"products": {}}, {"products": None}])
def test_no_products(read, products, mirror):
    mirror.publish(REGION, json.dumps({"offerCode": "AmazonEC2", **products}).encode())
    with pytest.raises(aws.OfferError, match="this offer file has no products"):
        read()
    assert_not_cached(types if read is types else prices)


@pytest.mark.parametrize("read", [prices, rows])
@pytest.mark.parametrize(
    "terms", [None, {}, {"OnDemand": {}}, {"OnDemand": {"Z": LARGE[1]}}, {"OnDemand": {"A": {}}}]
)
def test_no_terms(read, terms, mirror):
    document = {"products": {"A": SMALL[0]}} | ({} if terms is None else {"terms": terms})
    mirror.publish(REGION, json.dumps(document).encode())
    with pytest.raises(aws.OfferError, match=r"no terms|no price for 1 of the 1 products"):
        read()
    assert_not_cached()


@pytest.mark.parametrize("terms", [None, {}])
def test_terms_for_only_some(terms, mirror):
    resource = mirror.publish(REGION, offer_of(SMALL, (LARGE[0], terms)))
    warning = "no price for 1 of the 2 products that were asked for, such as SKU B"
    for read in (prices, rows):
        with pytest.warns(aws.OfferWarning, match=warning):
            assert read() == [1]
    assert_not_cached()
    with pytest.warns(aws.OfferWarning):
        saved = b"".join(sp.iterencode(aws.prices_snapshot(region=REGION).document()))
    with pytest.warns(aws.OfferWarning, match=warning):
        aws.on_demand_prices(saved)
    resource.body = offer_of(SMALL, LARGE)
    assert prices() == [1, 2]


def test_a_workers_warning_reaches_the_caller(mirror):
    mirror.publish(REGION, offer_of(SMALL, (LARGE[0], None)))
    mirror.publish("us-east-1", offer("3", region="us-east-1"))
    with ThreadPoolExecutor(2) as executor, pytest.warns(aws.OfferWarning, match="SKU B"):
        assert rows("all", executor=executor) == [1, 3]


@pytest.mark.parametrize("read", [prices, types, rows])
@pytest.mark.parametrize(
    ("path", "codes"),
    [
        (REGION, ["us-east-1"]),
        (REGION, [REGION, "us-east-1"]),
        (REGION, ["eu-west-1-dub-1"]),
        ("eu-west-1-dub-1", [REGION]),
    ],
)
def test_another_regions_file(read, path, codes, mirror):
    mirror.publish(path, offer_of(*(instance(code, regionCode=code) for code in codes)))
    with pytest.raises(aws.OfferError, match=f"file for {path} has the products of {codes[-1]}$"):
        read(path)
    assert_not_cached(lambda **options: prices(path, **options))


def test_a_regions_file_may_have_its_zones_or_no_codes(mirror):
    zone = instance("Z", "2", regionCode="eu-west-1-dub-1", location="Dublin")
    mirror.publish(REGION, offer_of(SMALL, zone))
    mirror.publish("us-east-1", offer("3", region=None))
    assert (prices(), prices("us-east-1")) == ([1, 2], [3])


def test_another_services_file(mirror):
    mirror.publish(REGION, offer_of(SMALL, offerCode="AmazonEC2"), service="AmazonRDS")
    with pytest.raises(aws.OfferError, match="of AmazonEC2, not of AmazonRDS"):
        rows(service="AmazonRDS")


def test_an_index_with_no_regions(mirror):
    mirror.server.routes[INDEX] = b'{"regions": {}}'
    with pytest.raises(aws.OfferError, match="index has no entries"):
        prices("all")


def hooked_session():
    session = requests.Session()
    session.hooks = {"response": lambda response, **_: None}
    return session


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"session": hooked_session()},
        {"executor": ThreadPoolExecutor(1)},
        {"on_progress": lambda done: None},
        {"opener": lambda url: nullcontext(requests.get(url))},
    ],
    ids=lambda options: "".join(options),
)
def test_the_version_is_that_of_the_bytes_that_were_read(options, mirror):
    old, new = Resource(offer("1")), Resource(offer("2", month=4))
    mirror.server.routes[CURRENT] = lambda asked: (new if asked.command == "HEAD" else old)(asked)
    assert prices(**options) == [1]
    mirror.server.routes[CURRENT] = new
    assert prices(**options) == prices(**options) == [2]
    assert len(mirror.downloads) == (3 if "opener" in options else 2)


@pytest.mark.parametrize("how", ["403 on the index", "an older index"])
def test_an_older_publication_does_not_replace_a_newer_one(how, mirror):
    mirror.publish(REGION, offer("2", month=4), version="4")
    prices()
    mirror.publish(REGION, offer("1"), version="3")
    if how == "403 on the index":
        mirror.server.routes[INDEX] = lambda handler: handler.reply(403)
    with pytest.warns(aws.OfferWarning, match=r"is of 2026-03-01.*cached one, of 2026-04-01"):
        assert prices() == [2]
    assert prices(offline=True) == [2]
    assert prices(cache=False) == [1]


@pytest.fixture
def hang(monkeypatch):
    monkeypatch.setitem(opening.IMPATIENT, "timeout", 0.3)
    over = threading.Event()
    yield lambda handler: over.wait(30)
    over.set()


@pytest.mark.parametrize("has_index", [True, False])
@pytest.mark.parametrize("what", ["all", "offers", "GET", "body", "Retry-After"])
def test_stale_ok_waits_once_for_a_mirror_that_hangs(what, has_index, hang, mirror):
    regions = [f"eu-west-{number}" for number in (1, 2, 3)]
    for version in ("1", "2"):
        for region in regions:
            mirror.publish(region, offer(version, region=region), version=version)
        if not has_index:
            mirror.drop_indexes()
        if version == "1":
            prices(regions)
    waits = []

    def stuck(handler):
        if what == "Retry-After":
            return handler.reply(503, headers={"Retry-After": "200"})
        if what in ("GET", "body") and handler.command == "HEAD":
            return handler.reply(200, headers={"ETag": '"new"'})
        if what == "body":
            handler.reply(200, b"{", {"Content-Length": 999, "ETag": '"new"'})
        waits.append(handler.path)
        return hang(handler)

    routes = mirror.server.routes
    routes |= {path: stuck for path in (*routes, INDEX) if what == "all" or "eu-west" in path}
    started = time.monotonic()
    with pytest.warns(aws.OfferWarning, match="from the cache"):
        assert prices(regions, stale_ok=True) == [1, 1, 1]
    assert len(waits) == (what != "Retry-After")
    assert time.monotonic() - started < 15


def test_stale_ok_and_an_index_that_has_lost_the_region(mirror):
    mirror.publish(REGION, offer("1"))
    prices()
    mirror.server.routes[INDEX] = b'{"regions": {"us-east-1": {"currentVersionUrl": "/x"}}}'
    with pytest.warns(aws.OfferWarning, match="from the cache: unknown AmazonEC2 region"):
        assert prices(stale_ok=True) == [1]
    for mistake in ({}, {"region": "eu-west-9", "stale_ok": True}):
        with pytest.raises(aws.SelectionError):
            prices(**mistake)


def test_progress(mirror):
    mirror.publish(REGION, offer("1"))
    seen = []
    prices(on_progress=seen.append)
    assert seen[-1] == len(offer("1"))
