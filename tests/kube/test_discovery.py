import pytest

from streamparse import kube
from tests.kube.objects import Collection, Journal, crd
from tests.servers.apiserver import CRDS, wait_until
from tests.servers.scripted_api import status


@pytest.mark.parametrize(
    ("name", "api_version", "kind"),
    [
        ("pods", "v1", "Pod"),  # Also the short name of a CRD here.
        ("Pod", "v1", "Pod"),
        ("po", "v1", "Pod"),
        ("pods.v1.", "v1", "Pod"),
        ("events", "v1", "Event"),
        ("events.events.k8s.io", "events.k8s.io/v1", "Event"),
        ("deploy", "apps/v1", "Deployment"),
        ("Deployment.apps", "apps/v1", "Deployment"),
        ("hpa", "autoscaling/v2", "HorizontalPodAutoscaler"),
        ("hpa.v1.autoscaling", "autoscaling/v1", "HorizontalPodAutoscaler"),
        ("wg", "example.org/v1", "Widget"),
        ("widgets.v1beta1.example.org", "example.org/v1beta1", "Widget"),
        ("servers.sql", "sql.azure.com/v1", "Server"),
        ("sql.azure.com/Server", "sql.azure.com/v1", "Server"),
        ("servers.sql.azure.com", "sql.azure.com/v1", "Server"),
    ],
)
def test_names_as_kubectl_takes_them(cluster, name, api_version, kind):
    resource = cluster.resource(name)
    assert (resource.api_version, resource.kind) == (api_version, kind)


def test_a_misspelt_name_gets_a_suggestion(cluster):
    with pytest.raises(kube.UnknownResource) as raised:
        cluster.list("secerts")
    assert str(raised.value) == "the cluster has no resource 'secerts'; did you mean secrets?"


def test_a_resource_that_cannot_be_listed(cluster):
    with pytest.raises(kube.UnknownResource, match="cannot list bindings: it supports only create"):
        cluster.list("bindings")


def test_a_crd_installed_later_is_found(cluster, server):
    cluster.resource("pods")
    server.install_crds(crd("late.example.org", "Comer"))
    assert list(cluster.list("comers")) == []


@pytest.mark.parametrize("code", [403, 404, 500, 502, 503])
def test_an_old_server_with_an_extension_that_is_down(script, code):
    script.http.routes |= {
        "/apis": b'{"groups":[{"versions":[{"groupVersion":"down/v1"},{"groupVersion":"up/v1"}]}]}',
        "/apis/down/v1": status(code),
        "/apis/up/v1": b"""{"resources":[{"name":"cogs/status","kind":"Cog","namespaced":false},
            {"name":"cogs","kind":"Cog","namespaced":false,"verbs":["list"]}]}""",
    }
    assert script.cluster.resource("cog").plural == "cogs"
    assert script.cluster.resource("things").kind == "Thing"
    with pytest.raises(kube.ApiError, match=f"the API group down is down: .*HTTP {code}"):
        script.cluster.resource("gauges.down")


def test_only_the_group_that_is_down_fails(cluster, server):
    with server.group_down("down.example.org"):
        assert list(cluster.list("deploy", namespace="empty")) == []
        with pytest.raises(kube.ApiError, match=r"the API group down\.example\.org is down"):
            cluster.list("gauges.down.example.org")
        with pytest.raises(kube.UnknownResource, match=r"unless in .*down\.example\.org"):
            cluster.list("gauges")


def test_a_crd_moves_to_another_version(server, proxy, proxied, cluster, namespace):
    kites = Collection(server, namespace, "Kite", "moving.example.org")
    server.install_crds(crd("moving.example.org", "Kite"))
    kites.create("a")
    journal = Journal()
    cache = proxied.informer("kites", on_change=journal)
    events = proxied.watch("kites", existing=False)
    cache.wait_synced(10)
    for version in ("v2", "v3"):
        cluster.get("kites", kites.key("a"))
        kites.move_to(version)
        if version == "v2":
            assert cluster.get("kites", kites.key("a")) == kites.current()[kites.key("a")]
        assert list(cluster.list("kites")) == list(kites.current().values())
        wait_until(lambda: cache == journal.state == kites.current() and cache.error is None)
    assert journal.wait_for(3) == [("add", "a"), ("update", "a"), ("update", "a")]
    assert cache.resource.version == "v3"
    created = kites.create("b")
    assert next(events) == ("ADDED", created)


def test_a_version_that_was_asked_for_is_not_swapped_and_is_no_deletion(server, cluster, namespace):
    drones = Collection(server, namespace, "Drone", "moving.example.org")
    server.install_crds(crd("moving.example.org", "Drone"))
    drones.create("a")
    cluster.get("drones", drones.key("a"))
    drones.move_to("v2")
    with pytest.raises(kube.UnknownResource, match=r"no longer serves drones.* as v1, only as v2"):
        cluster.get("drones.v1.moving.example.org", drones.key("a"))
    server.delete(f"{CRDS}/{drones.resource}")
    wait_until(lambda: drones.resource not in server.request("GET", CRDS).text)
    with pytest.raises((kube.NotFound, kube.UnknownResource)):
        cluster.get("drones", drones.key("a"))
