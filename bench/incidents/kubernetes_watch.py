"""An autoscaler watches Pods for days. A loopback server replays the events without a pause."""

import json
from itertools import cycle, islice

from bench.harness.scenario import MB, Incident, Scenario
from bench.kube.plain import get
from streamparse import kube


def watch_server(size):
    from bench.kube import objects, replay

    events = ({"type": "MODIFIED", "object": pod} for pod in objects.pods())
    lines = [line + b"\n" for line in replay.encoded(events, min(size, 5 * MB))]
    count = len(lines) * size // sum(map(len, lines))
    with replay.replaying({"Pod": []}, lambda since: islice(cycle(lines), count)) as url:
        yield url, count


long_watch = Scenario(
    "kubernetes-watch",
    "Every event of a long watch on Pods.",
    watch_server,
    size=50 * MB,
    scale=5,
    incident=Incident(
        4,
        "The long watch",
        "An autoscaler held on to a little more of what it watched, day after day, until it was "
        "killed.",
        before="requests, load all",
    ),
)


@long_watch.contender("streamparse", flat=True)
def watched(server):
    url, count = server
    with kube.Cluster.from_url(url) as cluster:
        for event in islice(cluster.watch("pods", resource_version="1"), count):
            yield event.object


@long_watch.contender("requests, load all")
def after_the_end(server):
    response = get(f"{server[0]}/api/v1/pods", watch=1, resourceVersion=1)
    return [json.loads(line)["object"] for line in response.content.splitlines()]


@long_watch.contender("requests, iter_lines", target=1)
def line_by_line(server):
    response = get(f"{server[0]}/api/v1/pods", watch=1, resourceVersion=1)
    return (json.loads(line)["object"] for line in response.iter_lines(chunk_size=65536))
