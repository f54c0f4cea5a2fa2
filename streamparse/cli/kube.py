"""`streamparse kube list` and `streamparse kube watch`."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import click

import streamparse as sp
from streamparse import kube
from streamparse.cli.output import JSONLines, Output, stream_options
from streamparse.cli.output.fields import field_at
from streamparse.kube.objects import only_metadata

_Command = Callable[..., Any]

_COLUMNS = ("namespace", "name", "creationTimestamp")


def _choosing_objects(command: _Command) -> _Command:
    """Add kubectl's options. The command gets a cluster, and keywords for `list` or `watch`."""

    @click.argument("resource")
    @click.option("-n", "--namespace", metavar="NAME", help="[default: that of the context]")
    @click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace.")
    @click.option("-l", "--selector", "labels", metavar="LABELS", help="Such as tier=web,!canary.")
    @click.option("--field-selector", "fields", metavar="FIELDS", help="Such as spec.nodeName=a.")
    @click.option("--metadata-only", is_flag=True, help="Fetch only each object's metadata.")
    @click.option("--context", metavar="NAME", help="[default: the current context]")
    @click.option("--kubeconfig", metavar="FILE", help="[default: $KUBECONFIG, or ~/.kube/config]")
    @functools.wraps(command)
    def run(
        namespace: str | None,
        all_namespaces: bool,
        context: str | None,
        kubeconfig: str | None,
        **options: Any,
    ) -> None:
        with kube.Cluster.connect(kubeconfig, context) as cluster:
            namespace = None if all_namespaces else namespace or cluster.namespace
            if cluster.resource(options["resource"]).is_secret:
                options["output"] = replace(options["output"], private=True)
            # JSON is passed on as the server wrote it, without being decoded.
            command(cluster, namespace=namespace, type=sp.Raw, **options)

    return run


@click.group()
def command() -> None:
    """List and watch Kubernetes resources, one object at a time.

    A table or CSV shows each object's namespace, name and time of creation. For others, give
    --columns the names of metadata fields, or dotted paths such as status.phase.
    """


@command.command("list")
@stream_options
@_choosing_objects
def list_objects(cluster: kube.Cluster, output: Output, **query: Any) -> None:
    """Print the objects of RESOURCE, such as pods, deploy or certificates.cert-manager.io."""
    columns = output.columns or _COLUMNS

    def batch(obj: Any) -> Sequence[Any]:
        line = _line(obj, query["metadata_only"])
        return [_row(sp.loads(line), columns)] if output.needs_fields else JSONLines([line])

    with cluster.list(**query) as objects:
        output.write_batches(map(batch, objects), columns)


@command.command("watch")
@stream_options
@_choosing_objects
@click.option("--watch-only", is_flag=True, help="Leave out the objects that exist already.")
def watch_objects(cluster: kube.Cluster, output: Output, watch_only: bool, **query: Any) -> None:
    """Print the objects of RESOURCE as ADDED, then each change to them, until interrupted."""
    columns = output.columns or ("event", *_COLUMNS)

    def batch(event: kube.Event[Any]) -> Sequence[Any]:
        line = _line(event.object, query["metadata_only"])
        if output.needs_fields:
            return [_row(sp.loads(line) | {"event": event.type}, columns)]
        return JSONLines([b'{"type":"%s","object":%s}' % (event.type.encode(), line)])

    with cluster.watch(existing=not watch_only, **query) as events:
        output.write_batches(map(batch, events), columns, live=True, endless=True)


def _line(obj: sp.Raw, metadata_only: bool) -> bytes:
    return only_metadata(bytes(obj)) if metadata_only else bytes(obj).replace(b"\n", b"")


def _row(obj: dict[str, Any], columns: Sequence[str]) -> dict[str, Any]:
    """Only the cells that are shown: rows can wait in a temporary file, and a Secret must not."""
    fields = {"namespace": ""} | obj["metadata"] | obj
    return {column: cell for column in columns if (cell := field_at(fields, column)) is not None}
