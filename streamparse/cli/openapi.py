"""`streamparse openapi`: documents and schemas from CRDs."""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

import streamparse as sp
from streamparse import openapi
from streamparse._support.archives import ArchiveError
from streamparse.cli.failures import Failure
from streamparse.cli.output import json_output_option, open_output
from streamparse.cli.terminal import note

if TYPE_CHECKING:
    from streamparse.kube import Cluster

_M_ARENA_MAX = -8

_base_option = click.option(
    "--base", metavar="FILE", help="A v2 document to add to, such as a cluster's /openapi/v2."
)
_prune_option = click.option(
    "--prune", is_flag=True, help="Remove the files that earlier runs wrote for other CRDs."
)


def _crd_options(function: Callable[..., None]) -> Callable[..., None]:
    for decorate in (
        click.option("--context", metavar="NAME", help="The kubeconfig context to use."),
        click.option("--kubeconfig", metavar="FILE", help="The kubeconfig to use."),
        click.option("--from-cluster", is_flag=True, help="Read the CRDs that a cluster has."),
        click.option("--member", metavar="GLOB", help="Read these files of zip or tar archives."),
        click.argument("crds", nargs=-1),
    ):
        function = decorate(function)
    return function


@click.group()
def command() -> None:
    """Build, merge and serve OpenAPI documents.

    CRDS are files, folders, patterns, URLs, or - for stdin, in YAML or JSON.
    """


@command.command()
@_crd_options
@_base_option
@json_output_option("Where to write v2.  [default: stdout]")
@click.option("--v3", metavar="DIR", help="Write v3 as DIR/apis/GROUP/VERSION.json.")
@_prune_option
def build(base: str | None, output: str | None, v3: str | None, prune: bool, **inputs: Any) -> None:
    """Write the OpenAPI that a cluster with these CRDs would publish.

    With --v3 and no -o, only v3 is written.
    """
    spec = openapi.Spec(_source(base) if base else None)
    for crd in _crds(**inputs):
        spec.add(crd)
    if v3 is not None:
        spec.write_v3(v3, prune=prune)
    if v3 is None or output is not None:
        with open_output(output) as file:
            spec.write(file)


@command.command()
@click.argument("documents", nargs=-1, required=True)
@json_output_option("Where to write.  [default: stdout]")
@click.option("--keep-first", is_flag=True, help="Where documents disagree, keep the earlier.")
@click.option("--shallow", is_flag=True, help="Compare definitions without what they refer to.")
def merge(documents: tuple[str, ...], output: str | None, keep_first: bool, shallow: bool) -> None:
    """Merge JSON or YAML documents, all v2 or all v3, into one in JSON.

    Definitions that differ are renamed. Paths that differ are an error.
    """

    def name_each_loss(message: Any, *_: Any, **__: Any) -> None:
        if isinstance(message, openapi.MergeWarning):
            for name in message.names:
                note(f"warning: {message.summary}: {name}")
        else:
            note(f"warning: {message}")

    with warnings.catch_warnings(), open_output(output) as file:
        warnings.simplefilter("always", openapi.MergeWarning)
        warnings.showwarning = name_each_loss
        openapi.merge(map(_files, documents), file, keep_first=keep_first, shallow=shallow)


@command.command()
@_crd_options
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder to write to.")
@_prune_option
def schemas(output: str, prune: bool, **inputs: Any) -> None:
    """Write JSON Schemas for kubeconform and yaml-language-server.

    Each served version becomes DIR/GROUP/kind_version.json. Schemas that an earlier run wrote
    there, for versions that these CRDs no longer serve, are removed.
    """
    openapi.write_schemas(_crds(**inputs), output, prune=prune)


@command.command()
@_crd_options
@_base_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 picks one."
)
def serve(
    crds: tuple[str, ...], member: str | None, base: str | None, host: str, port: int, **access: Any
) -> None:
    """Serve /openapi/v2 and /openapi/v3, following changes to the CRDs."""
    if crds and access["from_cluster"]:
        raise click.UsageError("serve follows either files or --from-cluster, not both")
    _share_one_heap()
    spec = openapi.Spec(_source(base) if base else None)
    with ExitStack() as stack:
        stack.enter_context(_logging_to_stderr())
        if cluster := stack.enter_context(_cluster(**access)):
            stack.enter_context(openapi.follow_cluster(spec, cluster))
        else:
            with _advice_for_archives():
                stack.enter_context(openapi.follow_files(spec, *_crd_sources(crds, member)))
        url = stack.enter_context(openapi.serve(spec, host, port))
        note(f"serving {len(spec)} CRD{'s' * (len(spec) != 1)} at {url}")
        threading.Event().wait()


def _share_one_heap() -> None:
    """glibc gives each thread a heap, and what one has freed is of no use to the others."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # Another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _source(name: str) -> sp.Source:
    return sys.stdin.buffer if name == "-" else name


def _files(name: str) -> sp.Source:
    """What exists is taken as it is, so that `serve` can follow it. The rest may be a pattern."""
    return _source(name) if name == "-" or os.path.exists(name) else sp.files(name)


def _crd_sources(names: tuple[str, ...], member: str | None) -> list[sp.Source]:
    if not names and sys.stdin.isatty():
        raise click.UsageError("give files, folders or URLs with CRDs, or --from-cluster")
    if member is not None:
        return [sp.files(*map(_source, names or ["-"]), member=member)]
    return [_files(name) for name in names or ["-"]]


def _crds(crds: tuple[str, ...], member: str | None, **access: Any) -> Iterator[dict[str, Any]]:
    """The cluster's come first, so that a file replaces the installed version of its CRD."""
    with _cluster(**access) as cluster:
        if cluster:
            yield from openapi.cluster_crds(cluster)
    if crds or not cluster:
        with _advice_for_archives():
            yield from openapi.read_crds(*_crd_sources(crds, member))


@contextmanager
def _advice_for_archives() -> Iterator[None]:
    try:
        yield
    except ArchiveError as error:
        command = click.get_current_context().info_name
        raise Failure(
            f"{error.problem}: choose its files with --member, such as --member '*.yaml'; "
            "or for a Helm chart, run "
            f"helm template --include-crds CHART | streamparse openapi {command} -"
        ) from None


@contextmanager
def _cluster(
    from_cluster: bool, kubeconfig: str | None, context: str | None
) -> Iterator["Cluster | None"]:
    if not from_cluster:
        if kubeconfig or context:
            raise click.UsageError("--kubeconfig and --context need --from-cluster")
        yield None
        return
    from streamparse.kube import Cluster

    with Cluster.connect(kubeconfig, context) as cluster:
        yield cluster


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(("warning: " if record.levelno > logging.INFO else "") + record.getMessage())


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("streamparse"), _Notes()
    logger.addHandler(handler)
    logging.getLogger("streamparse.openapi").setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
