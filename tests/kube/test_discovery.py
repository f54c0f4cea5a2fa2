import pytest

from streamparse import kube
from tests.kube.objects import crd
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


def test_an_old_server_with_an_extension_that_is_down(script):
    script.http.routes |= {
        "/apis": b'{"groups":[{"versions":[{"groupVersion":"down/v1"},{"groupVersion":"up/v1"}]}]}',
        "/apis/down/v1": status(503),
        "/apis/up/v1": b"""{"resources":[{"name":"cogs/status","kind":"Cog","namespaced":false},
            {"name":"cogs","kind":"Cog","namespaced":false,"verbs":["list"]}]}""",
    }
    assert script.cluster.resource("cog").plural == "cogs"
