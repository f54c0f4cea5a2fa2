"""The options that the `ec2` and `aws` commands share."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from streamparse._support.extras import needs_extra
from streamparse.cli.inputs import open_source
from streamparse.cli.terminal import Progress

_Command = Callable[..., Any]


def _options(*decorators: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


endpoint_option = click.option(
    "--endpoint", metavar="URL", help="A mirror of the Price List.  [env: STREAMPARSE_AWS_ENDPOINT]"
)
offer_options = _options(
    click.argument("source", required=False),
    click.option(
        "--region",
        multiple=True,
        metavar="CODE",
        help="The region to download, or to keep of SOURCE. Repeat it, or say all.  "
        "[default with no SOURCE: AWS_REGION, then AWS_DEFAULT_REGION]",
    ),
    endpoint_option,
    click.option(
        "--workers", type=click.IntRange(1), metavar="N", help="Read regions on N Dask workers."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Read regions on this Dask cluster."),
)
cache_options = _options(
    click.option("--offline", is_flag=True, help="Use the cache and no network."),
    click.option("--stale-ok", is_flag=True, help="Use the cache if the endpoint fails."),
    click.option("--cache/--no-cache", default=True, help="Whether to keep and reuse results."),
)


@contextmanager
def offer_arguments(
    source: str | None,
    region: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
    **others: Any,
) -> Iterator[dict[str, Any]]:
    """Turn the values of `offer_options` into arguments for a function of `streamparse.aws`."""
    if workers and scheduler:
        raise click.UsageError("give --workers or --scheduler, not both")
    if source is not None and (workers or scheduler):
        raise click.UsageError("Dask shares out the regions to download, so it takes no SOURCE")
    arguments = {"source": source, "region": region or None, **others}
    if workers or scheduler:
        with _dask_executor(workers, scheduler) as executor:
            yield arguments | {"executor": executor}
    elif source is None:
        with _download_progress() as report:
            yield arguments | {"on_progress": report}
    else:
        yield arguments | {"opener": open_source}


@contextmanager
def _download_progress() -> Iterator[Callable[[int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    progress, total, last = Progress(None), 0, 0

    def report(done: int) -> None:
        nonlocal total, last
        total += done - last if done > last else done  # Each region's count starts again.
        last = done
        progress.update(total)

    try:
        yield report
    finally:
        Progress.erase()


@contextmanager
def _dask_executor(workers: int | None, scheduler: str | None) -> Iterator[Any]:
    with needs_extra("dask"):
        from distributed import Client, LocalCluster

    # A task's failure is reported once, by us.
    quiet = logging.CRITICAL
    logging.getLogger("distributed").setLevel(quiet)
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=quiet,
            )
        )
        client = stack.enter_context(Client(cluster, set_as_default=False))  # type: ignore[no-untyped-call]
        # The file behind a URL can change, so a result is never another call's.
        yield client.get_executor(pure=False)
