import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars
import pytest
import requests

import streamparse as sp
from streamparse import aws
from tests.aws.offers import by_place, generated, instance, offer_of
from tests.servers.loopback import Resource

REGION = "eu-west-1"
OFFER, DATA = generated(REGION)
NEW_OFFER, NEW_DATA = generated(REGION, seed=1)


def prices(region=REGION, **options):
    return by_place(aws.on_demand_prices(region=region, **options))


@pytest.fixture
def cached(tmp_path):
    return lambda: sorted(path for path in (tmp_path / "cache").rglob("*") if path.is_file())


def test_urls(monkeypatch, mirror):
    path = "/offers/v1.0/aws/AmazonEC2/current/eu-west-1/index.json"
    assert aws.offer_url(region=REGION) == mirror.url + path
    assert aws.offer_url(region=REGION, endpoint="http://m/p/") == "http://m/p" + path
    monkeypatch.delenv("STREAMPARSE_AWS_ENDPOINT")  # Nothing below makes a request.
    assert aws.offer_url(region=REGION) == "https://pricing.us-east-1.amazonaws.com" + path
    assert aws.offer_url("AmazonS3", region="all").endswith("/aws/AmazonS3/current/index.json")
    assert aws.offer_url(region="cn-north-1") == (
        "https://pricing.cn-north-1.amazonaws.com.cn"
        "/offers/v1.0/cn/AmazonEC2/current/cn-north-1/index.json"
    )
    with pytest.raises(aws.SelectionError, match="no region code"):
        aws.offer_url(region="../x?y")


@pytest.mark.parametrize("read", [aws.instance_types, aws.on_demand_prices, aws.prices])
def test_no_region_says_what_to_set_and_downloads_nothing(read, mirror):
    with pytest.raises(aws.SelectionError, match="set AWS_REGION or AWS_DEFAULT_REGION"):
        read()
    assert mirror.server.requests == []


def test_the_region_comes_from_the_environment(monkeypatch, mirror):
    for region in (REGION, "cn-north-1"):
        mirror.publish(region, generated(region)[1])
    monkeypatch.setenv("AWS_DEFAULT_REGION", REGION)
    assert prices(None) == OFFER.prices
    monkeypatch.setenv("AWS_REGION", "cn-north-1")
    assert prices(None) == prices("all") == generated("cn-north-1")[0].prices
    assert mirror.downloads == [
        "/offers/v1.0/aws/AmazonEC2/20260301120000/eu-west-1/index.json",
        "/offers/v1.0/cn/AmazonEC2/20260301120000/cn-north-1/index.json",
    ]


def test_the_real_indexes(mirror, real):
    mirror.server.routes = {
        "/offers/v1.0/aws/index.json": real("offers_index"),
        "/offers/v1.0/aws/AmazonEC2/current/region_index.json": real("ec2_region_index"),
        "/offers/v1.0/aws/AmazonEC2/20250523232744/us-east-1/index.json": real("ec2_2024-05"),
    }
    assert (len(aws.services()), len(aws.regions())) == (242, 101)
    assert list(aws.instance_types(region="us-east-1")) == ["p4d.24xlarge"]
    with pytest.raises(aws.SelectionError, match="did you mean us-east-1"):
        aws.instance_types(region="us-east1")
    with pytest.raises(aws.SelectionError, match="unknown service 's3': did you mean AmazonS3"):
        aws.regions("s3")


def test_unknown_names_list_near_matches(mirror):
    mirror.publish(REGION, DATA)
    with pytest.raises(aws.SelectionError, match="region 'eu-west-1a': did you mean eu-west-1"):
        prices("eu-west-1a")
    with pytest.raises(aws.SelectionError, match="service 'ec2': did you mean AmazonEC2"):
        list(aws.prices(service="ec2", region=REGION))
    with pytest.raises(aws.SelectionError, match="Savings Plans"):
        list(aws.prices(service="AWSComputeSavingsPlan", region=REGION))
    assert mirror.downloads == []


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(2)])
def test_several_regions_and_all(executor, mirror):
    regions = ["eu-west-1", "us-west-2", "us-west-2-lax-1"]
    offers = [generated(region, size=500_000 * n) for n, region in enumerate(regions, 1)]
    for region, (_, data) in zip(regions, offers, strict=True):
        mirror.publish(region, data)
    expected = [offer.prices for offer, _ in offers]
    assert prices(regions[:2], executor=executor) == expected[0] | expected[1]
    assert prices("all", executor=executor) == expected[0] | expected[1] | expected[2]
    assert len(mirror.downloads) == 3
    assert aws.instance_types(region="all", executor=executor).keys() == offers[2][0].types.keys()
    rows = [row for _, data in offers for row in aws.prices(data)]
    blank = {column: "" for row in rows for column in row}
    assert list(aws.prices(region="all", executor=executor)) == [blank | row for row in rows]


def test_the_rows_of_several_regions_load_into_one_frame(mirror):
    mirror.publish("eu-west-1", DATA)
    mirror.publish("us-east-1", generated()[1])
    assert len(polars.DataFrame(aws.prices(region="all"))) == OFFER.rows + generated()[0].rows


@pytest.mark.parametrize("has_indexes", [True, False])
def test_a_warm_cache_downloads_nothing_until_the_offer_changes(has_indexes, mirror, cached):
    def publish(data, version):
        mirror.publish(REGION, data, version=version)
        if not has_indexes:
            mirror.drop_indexes()

    publish(DATA, "1")
    assert aws.prices_snapshot(region=REGION) == aws.prices_snapshot(region=REGION)
    assert len(mirror.downloads) == 1
    assert sum(path.stat().st_size for path in cached()) < 2000
    publish(NEW_DATA, "2")
    assert prices() == prices() == NEW_OFFER.prices != OFFER.prices
    assert len(mirror.downloads) == 2


def test_with_no_version_and_no_etag_the_cache_is_not_trusted(mirror):
    offer = mirror.publish(REGION, DATA, headers={"ETag": None})
    mirror.drop_indexes()
    prices()
    offer.body = NEW_DATA
    assert prices() == NEW_OFFER.prices


def test_each_question_has_its_own_entry(mirror):
    mirror.publish(REGION, DATA)
    for _ in range(2):
        assert prices() == OFFER.prices
        assert prices(os="Windows") == by_place(aws.on_demand_prices(DATA, os="Windows"))
        assert aws.instance_types(region=REGION) == aws.instance_types(DATA)
    assert len(mirror.downloads) == 3


def test_a_warning_is_repeated_from_the_cache(mirror):
    mirror.publish(REGION, DATA.replace(b"8 GiB", b"8 GB"))
    for _ in range(2):
        with pytest.warns(aws.OfferWarning, match="'8 GB'"):
            aws.instance_types(region=REGION)


def test_offline(mirror):
    mirror.publish(REGION, DATA)
    with pytest.raises(aws.NotCached, match="the instance prices of eu-west-1"):
        prices(offline=True)
    assert mirror.server.requests == []
    prices()
    mirror.publish(REGION, NEW_DATA, version="2")
    mirror.server.requests.clear()
    assert prices(offline=True) == prices("all", offline=True) == OFFER.prices
    assert mirror.server.requests == []


@pytest.mark.parametrize("region", [REGION, "all"])
@pytest.mark.parametrize("fault", [503, 403, "login page", "new offer fails"])
def test_a_stale_result_is_used_only_when_asked_for(fault, region, mirror):
    mirror.publish(REGION, DATA)
    prices()
    if fault == "login page":
        mirror.server.routes = dict.fromkeys(mirror.server.routes, b"<html>")
    elif fault == "new offer fails":
        mirror.publish(REGION, NEW_DATA[:9999], version="2")
    else:
        mirror.fail(fault)
    with pytest.raises((requests.HTTPError, sp.Error)):
        prices(region)
    with pytest.warns(aws.OfferWarning, match="from the cache"):
        assert prices(region, stale_ok=True) == OFFER.prices


def test_stale_ok_prefers_a_fresh_result_and_invents_none(mirror):
    mirror.publish(REGION, DATA, statuses=[503] * 5)
    with pytest.raises(requests.HTTPError):
        prices(stale_ok=True)
    prices()
    mirror.publish(REGION, NEW_DATA, version="2")
    assert prices(stale_ok=True) == NEW_OFFER.prices


def test_three_cuts_and_a_503(mirror):
    mirror.publish(REGION, DATA, statuses=[503], cuts=[100_000, 7, 300_000])
    assert prices() == prices(offline=True) == OFFER.prices
    assert len(mirror.downloads) == 5


def test_an_etag_that_changes_halfway_leaves_nothing_in_the_cache(mirror):
    mirror.publish(REGION, DATA)
    answers = [Resource(DATA, cuts=[300_000]), Resource(NEW_DATA)]
    path = f"/offers/v1.0/aws/AmazonEC2/20260301120000/{REGION}/index.json"
    mirror.server.routes[path] = lambda handler: answers.pop(0)(handler)
    with pytest.raises(sp.SourceError, match="the resource has changed"):
        prices()
    with pytest.raises(aws.NotCached):
        prices(offline=True)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b'"0.', b'"9.')]
)
def test_a_corrupt_cache_is_harmless(damage, mirror, cached):
    mirror.publish(REGION, DATA)
    prices()
    for path in cached():
        path.write_bytes(damage(path.read_bytes()))
    assert prices() == prices() == OFFER.prices
    assert len(mirror.downloads) == 2


def test_a_cache_that_cannot_be_written_is_harmless(mirror, tmp_path, cached):
    mirror.publish(REGION, DATA)
    (tmp_path / "file").touch()  # Unlike permissions, this stops root too.
    assert prices(cache=tmp_path / "file") == prices(cache=False) == OFFER.prices
    assert cached() == []


def test_a_user_with_no_home_has_no_cache(mirror, monkeypatch, tmp_path):
    mirror.publish(REGION, DATA)
    for name in ("STREAMPARSE_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    monkeypatch.chdir(tmp_path)
    assert prices() == OFFER.prices
    with pytest.raises(aws.NotCached):
        prices(offline=True)


def test_processes_that_start_at_once(mirror, cached):
    mirror.publish(REGION, DATA)
    command = [sys.executable, "-m", "streamparse", "ec2", "prices", "--region", REGION]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    (output,) = {process.communicate()[0] for process in processes}
    assert len([json.loads(line) for line in output.splitlines()]) == len(OFFER.prices)
    assert prices(offline=True) == OFFER.prices
    assert len(cached()) == 2  # the index and the result


def test_the_session_is_used_and_a_password_is_not_stored(mirror, cached):
    mirror.publish(REGION, DATA)
    with requests.Session() as session:
        session.headers["X-Team"] = "cost"
        prices(session=session, endpoint=mirror.url.replace("//", "//me:hunter2@"))
    assert [each.headers["X-Team"] for each in mirror.server.requests] == ["cost", "cost"]
    assert [b"hunter2" in path.read_bytes() for path in cached()] == [False, False]


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(2)])
def test_an_attribute_that_only_a_later_region_has(executor, mirror):
    mirror.publish(
        "af-south-1", offer_of(*(instance(f"A{n}", regionCode="af-south-1") for n in range(150)))
    )
    mirror.publish("us-east-1", offer_of(instance("Z", regionCode="us-east-1", gpuMemory="24 GB")))

    def frame(**options):
        return polars.DataFrame(aws.prices(region="all", executor=executor, **options))

    assert frame()["gpuMemory"].to_list() == [""] * 150 + ["24 GB"]
    assert frame(columns=["gpuMemory"])["gpuMemory"].to_list() == [""] * 150 + ["24 GB"]
    assert frame(where={"gpuMemory": "24 GB"})["sku"].to_list() == ["Z"]
    for mistyped in {"columns": ["gpuMem"]}, {"where": {"gpuMem": "24 GB"}}:
        with pytest.raises(aws.SelectionError, match="column 'gpuMem': did you mean gpuMemory"):
            frame(**mistyped)


def test_offline_does_not_download_a_url(mirror):
    mirror.publish(REGION, DATA)
    with pytest.raises(aws.NotCached, match="name a region in place of the URL"):
        aws.instance_types(aws.offer_url(region=REGION), offline=True)
    assert mirror.server.requests == []
