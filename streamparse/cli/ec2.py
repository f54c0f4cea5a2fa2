"""`streamparse ec2`: instance types and on-demand prices."""

from dataclasses import fields
from typing import Any

import click

from streamparse import aws
from streamparse.cli.output import Output, table_options
from streamparse.cli.price_list import cache_options, offer_arguments, offer_options


@click.group("ec2")
def command() -> None:
    """EC2 instance types and their prices.

    SOURCE is an offer file or a snapshot: a path, a URL, or - for stdin. With no SOURCE, the
    offer of --region is downloaded. --format json writes a snapshot.
    """


@command.command()
@offer_options
@cache_options
@table_options
def types(output: Output, **options: Any) -> None:
    """Each instance type's vCPUs, memory, GPUs and architecture.

    SOURCE is an offer file or a snapshot: a path, a URL, or - for stdin.
    """
    with offer_arguments(**options) as arguments:
        snapshot = aws.types_snapshot(**arguments)
    _write(snapshot, aws.InstanceType, output)


@command.command()
@offer_options
@click.option("--os", default="Linux", show_default=True, help="Or Windows, RHEL, SUSE, ...")
@click.option("--tenancy", default="Shared", show_default=True, help="Or Dedicated.")
@cache_options
@table_options
def prices(output: Output, **options: Any) -> None:
    """Each instance type's on-demand price for an hour.

    SOURCE is an offer file or a snapshot: a path, a URL, or - for stdin.
    """
    with offer_arguments(**options) as arguments:
        snapshot = aws.prices_snapshot(**arguments)
    _write(snapshot, aws.InstancePrice, output)


def _write(snapshot: aws.Snapshot[Any], row_type: Any, output: Output) -> None:
    if output.format == "json":
        output.write_document(snapshot.document())
    else:
        output.write(snapshot.rows, [field.name for field in fields(row_type)], type=row_type)
