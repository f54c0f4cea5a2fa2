"""Random changes under every kind of fault, against a real server."""

import random
import time

import pytest

from tests.kube.objects import Account, Collection, Journal, crd, through
from tests.servers.apiserver import ApiServer, wait_until
from tests.servers.proxy import proxy_to

# The longest that a cache may differ from the server with no error: it takes `timeout` to suspect
# a silent connection, and a probe to be sure.
MOMENT = 15


def keep(obj):
    if "misfit" in obj["data"]:
        raise ValueError("it does not fit")
    return obj


class Followed:
    """One kind, an informer on it, and what its handler has been told."""

    def __init__(self, cluster, objects):
        self.objects, self.journal = objects, Journal()
        self.cache = cluster.informer(
            objects.resource, namespace="default", keep=keep, on_change=self.journal
        )
        self.cache.wait_synced(30)

    def names(self):
        return [obj["metadata"]["name"] for obj in self.objects.current().values()]

    def change(self, rng):
        names = set(self.names())
        for _ in range(6):
            name = f"n{rng.randrange(25)}"
            if name not in names:
                self.objects.create(name, {"tier": rng.choice("ab")}, text=str(rng.random()))
                names.add(name)
            elif rng.random() < 0.4:
                self.objects.delete(name)
                names.remove(name)
            else:
                self.objects.update(
                    name, {"tier": rng.choice("ab")}, text="x" * rng.randrange(9999)
                )

    def check_rule(self, until_healthy):
        """It equals the server as of a moment ago, or its `error` says why not."""
        fresh, since = self.objects.current(), time.monotonic()

        def is_settled():
            nonlocal since
            if self.cache.error:
                since = time.monotonic()
                return not until_healthy
            assert time.monotonic() - since < MOMENT, "it is wrong, and says nothing"
            return self.cache == fresh

        wait_until(is_settled, timeout=90)


class Chaos:
    """Each fault is a method, which calls `change` while the fault lasts."""

    def __init__(self, server, proxy, cluster, account):
        self.server, self.proxy, self.account = server, proxy, account
        self.rng = random.Random(7)
        self.widgets = Collection(server, "default", "Widget", "example.org")
        self.followed = [
            Followed(cluster, c) for c in (Collection(server, "default"), self.widgets)
        ]
        self.group = cluster.informers("cm;*example.org/*", namespace="default")

    def change(self, until_healthy=False):
        for each in self.followed:
            each.change(self.rng)
        for each in self.followed:
            each.check_rule(until_healthy)

    def cut(self):
        self.proxy.cut()

    def stall(self):
        self.proxy.stall()

    def short_connections(self):
        self.proxy.cut_after = 150_000
        self.proxy.cut()
        self.change()
        self.proxy.cut_after = 1 << 60

    def compaction(self):
        with self.proxy.outage():
            self.change()
            self.server.compact()

    def restart(self):
        with self.proxy.outage():
            self.change()
            self.server.restart()

    def restore(self):
        self.server.back_up()
        self.change(until_healthy=True)
        self.server.restore()

    def new_version(self):
        self.widgets.move_to("v2")

    def revoked_access(self):
        self.account.revoke()
        self.proxy.cut()
        self.change()
        self.account.grant()

    def group_down(self):
        with self.server.group_down("down.example.org"):
            self.proxy.cut()
            self.change(until_healthy=True)
            wait_until(lambda: "down.example.org" in str(self.group.error))

    def misfits(self):
        for each in self.followed:
            spoilt = self.rng.sample(each.names(), 2)
            for name in spoilt:
                each.objects.update(name, misfit="yes")
            keys = {each.objects.key(name) for name in spoilt}
            wait_until(lambda: all(key in str(each.cache.error) for key in keys))  # noqa: B023
            assert keys.isdisjoint(each.cache.lookup())
            assert keys <= each.journal.state.keys()
            each.objects.update(spoilt[0], misfit=None)
            each.objects.delete(spoilt[1])


@pytest.mark.parametrize("watch_cache", ["true", "false"])
def test_a_cache_is_right_or_says_that_it_is_not(tmp_path, watch_cache):
    with ApiServer(tmp_path, f"--watch-cache={watch_cache}") as server:
        server.install_crds(crd("example.org", "Widget"))
        account = Account(server, "default")
        with proxy_to(server.port) as proxy, through(proxy, server, account.token) as cluster:
            chaos = Chaos(server, proxy, cluster, account)
            faults = [chaos.cut, chaos.short_connections, chaos.compaction, chaos.misfits] * 2
            faults += [chaos.stall, chaos.restart, chaos.restore, chaos.new_version]
            faults += [chaos.revoked_access, chaos.group_down]
            chaos.rng.shuffle(faults)
            chaos.change(until_healthy=True)
            for fault in faults:
                print(fault.__name__)
                fault()
                chaos.change(until_healthy=True)

            for each in chaos.followed:
                fresh = each.objects.current()
                each.cache.wait_handled(30)
                assert each.cache == each.journal.state == fresh
                assert each.journal.gaps == []
                in_a = {k for k, obj in fresh.items() if obj["metadata"]["labels"]["tier"] == "a"}
                assert each.cache.lookup(labels="tier=a").keys() == in_a
                assert each.cache.stats.relists > 0
                in_group = chaos.group[each.objects.resource]
                wait_until(lambda: in_group == fresh and chaos.group.error is None)  # noqa: B023
