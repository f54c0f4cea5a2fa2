"""`streamparse aws`: the prices of any service, and the lists of services and regions."""

from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from typing import Any

import click

from streamparse import aws
from streamparse.cli.output import Output, missing_ok_option, table_options
from streamparse.cli.price_list import (
    cache_options,
    endpoint_option,
    offer_arguments,
    offer_options,
)

# A row has up to a hundred columns, which no terminal can show.
_TABLE_COLUMNS = ("sku", "term", "price", "currency", "unit", "price_description")

_partition_option = click.option(
    "--region", metavar="CODE", help="A cn- region chooses China's list.  [default: AWS_REGION]"
)


@click.group("aws")
def command() -> None:
    """Prices, services and regions from the AWS Price List."""


def _conditions(context: object, option: object, pairs: tuple[str, ...]) -> dict[str, list[str]]:
    conditions = defaultdict(list)
    for pair in pairs:
        column, equals, value = pair.partition("=")
        if not (column and equals):
            raise click.BadParameter(f"{pair!r} is not COLUMN=VALUE")
        conditions[column].append(value)
    return dict(conditions)


@command.command()
@offer_options
@click.option("--service", metavar="CODE", help="The offer to download.  [default: AmazonEC2]")
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    callback=_conditions,
    help="Keep the rows with this value. Repeat a column for any of several values.",
)
@click.option("--term", metavar="KIND", help="OnDemand or Reserved.  [default: both]")
@click.option(
    "--columns",
    metavar="A,B,...",
    help="The columns to print.  [default: all, or the main ones in a table]",
)
@missing_ok_option
@table_options
def prices(output: Output, columns: str | None, **options: Any) -> None:
    """One row for each price of a service, with its product's attributes.

    SOURCE is an offer file: a path, a URL, or - for stdin. With no SOURCE, the offer of --service
    is downloaded for --region.
    """
    names = columns.split(",") if columns else None
    if names is None and output.format == "table":
        names = list(_TABLE_COLUMNS)
    if output.format == "parquet":  # So that a table with no rows has its columns.
        output = replace(output, columns=names)
    with (
        output.refusing(aws.NoMatchWarning),
        offer_arguments(**options) as arguments,
        closing(aws.prices(**arguments, columns=names)) as rows,
    ):
        output.write(rows, names)


@command.command()
@_partition_option
@endpoint_option
@cache_options
@table_options
def services(output: Output, **options: Any) -> None:
    """The code of each service."""
    output.write({"service": code} for code in aws.services(**options))


@command.command()
@click.option("--service", default="AmazonEC2", show_default=True, metavar="CODE")
@_partition_option
@endpoint_option
@cache_options
@table_options
def regions(output: Output, **options: Any) -> None:
    """Each region and zone that has an offer file for a service."""
    output.write({"region": code} for code in aws.regions(**options))
