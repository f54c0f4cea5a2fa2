"""`python -m bench.kube [ROW...]`: streamparse and its peers against a real kube-apiserver."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click
import pytest

from bench.kube.clients import EVENTS
from bench.kube.fill import filled
from tests.servers.apiserver import ApiServer, binaries
from tests.servers.proxy import proxy_to


class Figures(NamedTuple):
    answer: str
    cpu: float
    peak: float
    rss: float


class Client(NamedTuple):
    """A function of `clients`. In a Pod, ours does not import the official client's loader."""

    function: str
    in_pod: bool = True


def run(server: ApiServer, client: Client) -> Figures:
    with proxy_to(server.port) as proxy:
        # Only the client that is to lose its history goes through the proxy.
        port = proxy.server_address[1] if client.function == "informer_digests" else server.port
        server.write_kubeconfig(server.kubeconfig, server=f"https://127.0.0.1:{port}")
        (server.folder / "namespace").write_text("default")
        pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(port)}
        with subprocess.Popen(
            [sys.executable, "-m", "bench.kube.clients", client.function, server.folder],
            cwd=Path(__file__).parents[2],
            env={"PATH": os.environ["PATH"]} | (pod if client.in_pod else {}),
            stdout=subprocess.PIPE,
            text=True,
        ) as child:
            while (line := child.stdout.readline()) == "synced\n":
                with proxy.outage():
                    server.compact()
    if child.returncode:
        raise click.ClickException(f"{client.function} failed")
    return Figures(**json.loads(line))


def race(server: ApiServer, rounds: int, clients: dict[str, Client]) -> list[Figures]:
    """Run the clients in turn. Each gets its least CPU time and its greatest RSS."""
    runs: dict[str, list[Figures]] = {name: [] for name in clients}
    for turn in range(rounds):
        for name, client in clients.items():
            if turn == 0 or "official" not in name:  # That one is too slow to repeat.
                runs[name].append(run(server, client))
    answers = {figures.answer for each in runs.values() for figures in each}
    if len(answers) != 1:
        raise click.ClickException(f"the answers differ: {runs}")
    best = []
    for name, each in runs.items():
        times = [figures.cpu for figures in each]
        best.append(max(each, key=lambda figures: figures.peak)._replace(cpu=min(times)))
        print(f"  {name:34} {min(times):6.2f} to {max(times):5.2f} s {best[-1].peak:7.1f} MiB")
    print(f"  each saw {answers.pop()}")
    return best


def at_least(what: str, ratio: float, target: float) -> str:
    return f"{what}: {ratio:.1f}x (target {target}x, {'met' if ratio >= target else 'MISSED'})"


def at_most(what: str, size: float, target: float) -> str:
    return f"{what}: {size:.1f} MiB (target {target} MiB, {'met' if size <= target else 'MISSED'})"


def list_pods(server: ApiServer, rounds: int) -> Iterator[str]:
    clients = {
        "streamparse, type=": Client("list_typed"),
        "streamparse, whole": Client("list_whole"),
        "requests with ijson": Client("list_ijson"),
        "official client": Client("list_official"),
    }
    typed, whole, ijson, official = race(server, rounds, clients)
    yield at_least("type= against ijson", ijson.cpu / typed.cpu, 5)
    yield at_least("type= against the official client", official.cpu / typed.cpu, 25)
    yield at_least("whole against ijson", ijson.cpu / whole.cpu, 2)
    yield at_most("whole, peak RSS in a Pod", whole.peak, 48)


def inform_on_pods(server: ApiServer, rounds: int) -> Iterator[str]:
    clients = {
        "streamparse, in a Pod": Client("informer_pods"),
        "streamparse, kubeconfig": Client("informer_pods", in_pod=False),
        "official informer": Client("informer_pods_official"),
    }
    in_pod, outside, official = race(server, rounds, clients)
    yield at_most("peak RSS", max(in_pod.peak, outside.peak), 100)
    yield at_least("CPU time to sync, against the official", official.cpu / in_pod.cpu, 10)


def inform_on_secrets(server: ApiServer, rounds: int) -> Iterator[str]:
    clients = {
        "streamparse, in a Pod, 2 lists": Client("informer_digests"),
        "streamparse, kubeconfig, 2 lists": Client("informer_digests", in_pod=False),
        "official informer, 1 list": Client("informer_secrets_official"),
    }
    in_pod, outside, _ = race(server, 1, clients)
    yield at_most("peak RSS through a relist", max(in_pod.peak, outside.peak), 64)


def inform_on_kinds(server: ApiServer, rounds: int) -> Iterator[str]:
    (ours,) = race(server, rounds, {"streamparse": Client("informers_kinds")})
    yield at_most(f"peak RSS above the settled {ours.rss:.1f} MiB", ours.peak - ours.rss, 16)


def watch_pods(server: ApiServer, rounds: int) -> Iterator[str]:
    clients = {
        "streamparse, type=": Client("watch_typed"),
        "streamparse, whole": Client("watch_whole"),
        "iter_lines with json.loads": Client("watch_lines"),
        "official client": Client("watch_official"),
    }
    typed, whole, lines, official = figures = race(server, rounds, clients)
    yield "events per CPU second: " + ", ".join(f"{EVENTS / each.cpu:,.0f}" for each in figures)
    yield at_least("whole against iter_lines", lines.cpu / whole.cpu, 1)
    yield at_least("type= against iter_lines", lines.cpu / typed.cpu, 2)
    yield at_least("whole against the official client", official.cpu / whole.cpu, 10)
    yield at_least("type= against the official client", official.cpu / typed.cpu, 10)


ROWS: dict[str, tuple[str, str, Callable[[ApiServer, int], Iterator[str]]]] = {
    "list": ("List 10,000 Pods", "pods", list_pods),
    "informer": ("An informer on 10,000 whole Pods", "pods", inform_on_pods),
    "watch": ("Watch 10,000 events of Pods", "pods", watch_pods),
    "secrets": ("An informer on 1,000 Secrets of 500 KB, by digest", "secrets", inform_on_secrets),
    "kinds": ("Informers on 42 kinds of 200 objects", "kinds", inform_on_kinds),
}


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--rounds", default=3, show_default=True, help="Runs of each quick client.")
@click.option("--fill-only", is_flag=True, help="Create the objects, and measure nothing.")
def main(rows: tuple[str, ...], rounds: int, fill_only: bool) -> None:
    """Print each client's CPU time and peak RSS, for the ROWS named or for all."""
    try:
        binaries()
    except pytest.skip.Exception as missing:
        raise click.ClickException(f"this {missing}") from None
    for row in rows or ROWS:
        title, data, measure = ROWS[row]
        with filled(data) as server:
            if not fill_only:
                print(title)
                for verdict in measure(server, rounds):
                    print(f"  {verdict}", flush=True)


if __name__ == "__main__":
    main()
