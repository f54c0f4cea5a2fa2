"""A controller lists every Secret. A loopback server replays them."""

from bench.harness.scenario import Incident, MiB, Scenario
from bench.kube.plain import get
from bench.kube.sizes import SECRET_JSON
from streamparse import kube


def secret_server(size):
    from bench.kube import objects, replay

    with replay.replaying({"Secret": replay.encoded(objects.secrets(), size)}) as url:
        yield url


secrets = Scenario(
    "kubernetes-secrets",
    "A hash of each of 1,000 Secrets of 500 KB, to know later which have changed.",
    secret_server,
    size=1000 * SECRET_JSON,
    scale=5,
    incident=Incident(
        2,
        "1,000 Secrets",
        "A controller ran out of memory listing a thousand Secrets of 500 KB, when it needed only "
        "to know which had changed.",
        before="requests, load all",
    ),
)


@secrets.contender("streamparse", flat=True, slack=2 * MiB, budget={"extra_rss": 16 * MiB})
def digests_by_informer(url):
    with kube.Cluster.from_url(url) as cluster:
        return list(cluster.informer("secrets", keep=kube.digest).values())


@secrets.contender("requests, load all", rss_target=10)
def digests_by_loading(url):
    return [kube.digest(secret) for secret in get(f"{url}/api/v1/secrets").json()["items"]]


@secrets.contender("requests + ijson", target=1)
def digests_by_ijson(url):
    import ijson

    return [kube.digest(s) for s in ijson.items(get(f"{url}/api/v1/secrets").raw, "items.item")]
