import csv
import json
import os
import signal
import subprocess
import sys
from decimal import Decimal

import psutil
import pytest
from click.testing import CliRunner

from streamparse import aws
from streamparse.cli import main
from tests.aws.offers import SAMPLE, by_place, generated, instance, offer_of

REGIONS = ("eu-west-1", "us-east-1", "us-west-2")
PRICES = {key: price for each in REGIONS for key, price in generated(each)[0].prices.items()}


def run(*arguments, stdin=None, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin)
    assert result.exit_code == status, result.stderr
    return result


def run_program(*arguments):
    command = [sys.executable, "-m", "streamparse", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def lines(result):
    return [json.loads(line, parse_float=Decimal) for line in result.stdout.splitlines()]


def prices_in(result):
    return {(row["region"], row["instance_type"]): row["price"] for row in lines(result)}


@pytest.fixture
def offers(mirror):
    return {region: mirror.publish(region, generated(region)[1]) for region in REGIONS}


def test_a_table():
    table = run("ec2", "types", SAMPLE, "--format", "table").stdout.splitlines()
    assert table[0].split() == ["name", "vcpu", "memory_mib", "gpu", "architecture"]
    assert table[3].split() == ["m6g.large", "2", "8192", "0", "arm64"]


def test_stdin_and_the_platform():
    result = run("ec2", "prices", "-", "--os", "Windows", stdin=SAMPLE.read_bytes())
    assert prices_in(result) == by_place(aws.on_demand_prices(SAMPLE, os="Windows"))


@pytest.mark.parametrize("format", ["table", "csv", "json", "jsonl"])
@pytest.mark.parametrize(("group", "price"), [("ec2", "0.0000001000"), ("aws", "0.0000000000")])
def test_a_tiny_price_has_no_exponent(group, price, format):
    source = offer_of(instance(price=price))
    assert price in run(group, "prices", "-", "--format", format, stdin=source).stdout


def test_csv_with_no_rows_has_its_header():
    result = run("ec2", "prices", SAMPLE, "--os", "SUSE", "--format", "csv")
    assert result.stdout.split() == ["instance_type,region,location,price,currency,sku"]


@pytest.mark.parametrize("kind", ["types", "prices"])
def test_json_output_is_a_source(kind, tmp_path, offers):
    path = tmp_path / "snapshot"
    run("ec2", kind, "--region", "us-east-1", "--format", "json", "-o", path)
    assert run("ec2", kind, path, "--format", "json").stdout == path.read_text()
    assert lines(run("ec2", kind, path)) == lines(run("ec2", kind, "--region", "us-east-1"))


def test_rows_with_conditions_as_csv():
    conditions = ["vcpu=2", "vcpu=8", "operatingSystem=Linux", "tenancy=Shared"]
    result = run(
        *("aws", "prices", SAMPLE, "--term", "OnDemand", "--format", "csv"),
        *(f"--where={condition}" for condition in conditions),
    )
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert {row["instanceType"] for row in rows} == {"m6i.large", "m6g.large", "r6i.2xlarge"}


def test_services_regions_and_the_cache(offers, mirror):
    assert lines(run("aws", "services")) == [{"service": "AmazonEC2"}]
    assert lines(run("aws", "regions")) == [{"region": region} for region in REGIONS]
    assert prices_in(run("ec2", "prices", *(f"--region={each}" for each in REGIONS))) == PRICES
    mirror.fail(503)
    assert prices_in(run("ec2", "prices", "--region", "all", "--offline")) == PRICES
    stale = run("ec2", "prices", "--region", "all", "--stale-ok")
    assert prices_in(stale) == PRICES
    assert "warning: using the regions of AmazonEC2 from the cache" in stale.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["ec2", "types"], 1, "set AWS_REGION"),
        (["ec2", "types", "missing.json"], 1, "missing.json: No such file"),
        (["ec2", "types", "--region", "eu-west"], 1, "did you mean eu-west-1"),
        (["ec2", "types", "--region", "eu-west-1", "--offline"], 1, "offline, and the cache"),
        (["ec2", "types", SAMPLE, "--workers", 2], 2, "takes no SOURCE"),
        (["aws", "prices", SAMPLE, "--where", "vcpu"], 2, "is not COLUMN=VALUE"),
    ],
)
def test_a_failure_is_one_line(arguments, status, message, offers):
    result = run(*arguments, status=status)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert message in line


def test_workers(offers):
    result = run_program("ec2", "prices", "--region", "all", "--workers", 2)
    assert (result.stderr, prices_in(result)) == ("", PRICES)
    assert by_place(aws.on_demand_prices(region="all", offline=True)) == PRICES


def test_a_failure_on_a_worker_is_one_line(offers):
    offers["us-east-1"].statuses = [404]
    result = run_program("ec2", "prices", "--region", "all", "--workers", 1)
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert line.endswith("us-east-1/index.json: HTTP 404 Not Found")


def test_a_scheduler_whose_worker_is_killed_in_mid_download(offers, mirror, tmp_path):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        workers = list(client.run(os.getpid).values())
        killed = []

        def kill_the_reader(handler):
            if killed:
                return offers["us-east-1"](handler)
            data = offers["us-east-1"].body
            handler.reply(200, data[:200_000], {"Content-Length": len(data)})
            killed.extend(
                pid
                for pid in workers
                for connection in psutil.Process(pid).net_connections()
                if tuple(connection.laddr) == handler.client_address
            )
            return os.kill(killed[0], signal.SIGKILL)

        path = "/offers/v1.0/aws/AmazonEC2/20260301120000/us-east-1/index.json"
        mirror.server.routes[path] = kill_the_reader
        on_dask = ("--region", "all", "--scheduler", cluster.scheduler_address)
        result = run_program("ec2", "prices", *on_dask)
        assert (result.stderr, prices_in(result)) == ("", PRICES)
        assert (len(killed), mirror.downloads.count(path)) == (1, 2)

        rows = ("aws", "prices", "--columns", "rate_code,price,regionCode")
        assert run_program(*rows, *on_dask).stdout == run(*rows, "--region", "all").stdout


def test_a_mistyped_value_warns_and_replaces_no_file(tmp_path):
    mistyped = ("aws", "prices", SAMPLE, "--where", "operatingSystem=linux")
    assert "warning: no row has operatingSystem=linux: did you mean Linux" in run(*mistyped).stderr
    (target := tmp_path / "prices.csv").write_text("old")
    assert "did you mean Linux" in run(*mistyped, "-o", target, status=1).stderr
    assert target.read_text() == "old"
    run(*mistyped, "-o", target, "--missing-ok")
    assert target.read_text() == ""


@pytest.mark.parametrize("group", ["aws", "ec2"])
def test_prices_in_parquet_are_exact(group, tmp_path):
    from pyarrow import parquet

    digits = ["12345678901234567.0000000001", "0.0000000123", "12", "0.123456789012"]
    source = offer_of(*(instance(f"A{n}", d, instanceType=f"a{n}.x") for n, d in enumerate(digits)))
    run(group, "prices", "-", "-o", tmp_path / "prices.parquet", stdin=source)
    table = parquet.read_table(tmp_path / "prices.parquet")
    assert table["price"].to_pylist() == [*map(Decimal, digits)]
    assert table["sku"].to_pylist() == ["A0", "A1", "A2", "A3"]


def test_types_in_parquet(tmp_path):
    from pyarrow import parquet

    source = offer_of(instance(gpu="8"), instance("B", instanceType="g6f.large", gpu="0.125"))
    run("ec2", "types", "-", "-o", tmp_path / "types.parquet", stdin=source)
    assert parquet.read_table(tmp_path / "types.parquet")["gpu"].to_pylist() == [0.125, 8]


@pytest.mark.parametrize(
    "arguments",
    [
        ("ec2", "prices", SAMPLE, "--os", "SUSE"),
        ("aws", "prices", SAMPLE, "--where=vcpu=8", "--where=gpu=1", "--columns=sku,price"),
    ],
)
def test_parquet_with_no_rows_has_its_columns(arguments, tmp_path):
    from pyarrow import parquet

    run(*arguments, "-o", tmp_path / "none.parquet")
    table = parquet.read_table(tmp_path / "none.parquet")
    assert len(table) == 0 and {"sku", "price"} <= set(table.column_names)
