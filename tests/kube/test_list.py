import json
import time
import tracemalloc
from dataclasses import dataclass
from typing import Literal

import msgspec
import pytest
import requests

import streamparse as sp
from streamparse import kube
from tests.kube.objects import Collection, encoded, noise
from tests.servers.apiserver import ApiServer
from tests.servers.scripted_api import TOO_LARGE, bulky, cut, page, status, thing


@dataclass
class Name:
    name: str


@dataclass
class Named:
    metadata: Name


@dataclass
class WithKind(Named):
    kind: str


def names(items):
    return [item["metadata"]["name"] for item in items]


@pytest.mark.parametrize("page_size", [1, 3, 500])
def test_a_list_gives_the_same_objects_as_get(cluster, objects, page_size):
    created = objects.fill(7)
    listed = cluster.list(objects.resource, namespace=objects.namespace, page_size=page_size)
    assert list(listed) == created
    assert int(listed.resource_version) >= int(created[-1]["metadata"]["resourceVersion"])
    assert cluster.get(objects.resource, "item-002", namespace=objects.namespace) == created[2]
    assert cluster.get(objects.resource, objects.key("item-002")) == created[2]


def test_types(cluster, objects):
    created = objects.create("a", text="<é\U0001f332>")

    def only(type):
        (item,) = cluster.list(objects.resource, namespace=objects.namespace, type=type)
        return item

    assert only(Named) == Named(Name("a"))
    assert only(WithKind) == WithKind(Name("a"), created["kind"])
    assert only(dict[str, object]) == created
    assert json.loads(bytes(only(sp.Raw))) == created
    assert cluster.get(objects.resource, objects.key("a"), type=Named) == Named(Name("a"))


def test_a_misfit_names_the_object(cluster, maps):
    maps.create("a", count="many")
    Counted = msgspec.defstruct("Counted", [("data", dict[str, int])])
    with pytest.raises(sp.ValidationError, match=f"ConfigMap {maps.key('a')} does not fit: .*int"):
        list(cluster.list("cm", namespace=maps.namespace, type=Counted))


def test_a_misfit_does_not_quote_a_secret(cluster, secrets):
    secrets.create("a", password=encoded("hunter2"))
    Narrow = msgspec.defstruct("Narrow", [("data", dict[str, Literal["x"]])])
    with pytest.raises(sp.ValidationError, match="one of its values is not allowed") as raised:
        list(cluster.list("secrets", namespace=secrets.namespace, type=Narrow))
    assert (raised.value.data, raised.value.__context__) == (b"", None)


def test_selectors(cluster, objects):
    objects.create("a", {"tier": "web"})
    objects.create("b", {"tier": "db"})
    objects.create("c")

    def select(**selectors):
        return names(cluster.list(objects.resource, namespace=objects.namespace, **selectors))

    assert select(labels={"tier": "db"}) == ["b"]
    assert select(labels="tier in (web,db)", page_size=1) == ["a", "b"]
    assert select(labels="!tier") == ["c"]
    assert select(fields="metadata.name!=a") == ["b", "c"]
    assert select(fields={"metadata.name": "a"}) == ["a"]
    assert select(fields={"metadata.name": "a,metadata.name=a"}) == []
    with pytest.raises(ValueError, match="cannot be a label"):
        select(labels={"tier": "db,!other"})
    with pytest.raises(kube.ApiError, match=r"size.* \(HTTP 400\)"):
        select(fields="size=1")


def test_metadata_only(cluster, objects):
    query = {"namespace": objects.namespace, "metadata_only": True}
    assert list(cluster.list(objects.resource, **query)) == []
    created = objects.create("a", text="x")
    (listed,) = cluster.list(objects.resource, **query)
    assert listed == cluster.get(objects.resource, "a", **query)
    assert "data" not in listed
    assert listed["metadata"] == created["metadata"]


def test_namespaces(cluster, maps):
    maps.create(maps.namespace)
    assert maps.namespace in names(cluster.list("cm"))
    assert maps.namespace in names(cluster.list("namespaces", namespace="ignored"))
    with pytest.raises(kube.NotFound) as raised:
        cluster.get("cm", maps.namespace)
    assert str(raised.value) == (
        f"cannot get {maps.namespace} of configmaps in namespace default: "
        f'configmaps "{maps.namespace}" not found (HTTP 404)'
    )


def test_a_name_cannot_reach_another_path(cluster, maps):
    maps.create("a")
    for name in ("", "..", "../secrets/a"):
        with pytest.raises(ValueError, match="cannot be the name"):
            cluster.get("cm", name, namespace=maps.namespace)
    with pytest.raises(ValueError, match="cannot be the name"):
        cluster.list("cm", namespace="a/secrets")
    with pytest.raises(kube.NotFound):
        cluster.get("cm", "a?pretty=1", namespace=maps.namespace)


def test_forbidden_says_who_and_what(server, account_token):
    with kube.Cluster.from_url(server.url, token=account_token, ca_file=server.ca) as cluster:
        message = r'cannot list secrets in namespace web: .*nobody" cannot list resource'
        with pytest.raises(kube.Forbidden, match=message):
            list(cluster.list("secrets", namespace="web"))


@pytest.mark.parametrize("page_size", [7, 500])
def test_a_list_that_is_cut_again_and_again_is_still_one_snapshot(
    cluster, proxy, proxied, objects, page_size
):
    created = objects.fill(24, size=100_000)
    listed = []
    for item in proxied.list(objects.resource, namespace=objects.namespace, page_size=page_size):
        listed.append(item)
        if len(listed) == 1:
            objects.create("a-newcomer")
            objects.delete("item-000")
            objects.update("item-020", text="changed")
        if len(listed) % 5 == 2:
            proxy.cut()
    assert listed == created


def test_a_list_that_never_gets_further_is_an_error(proxy, proxied, objects):
    created = objects.fill(12, size=100_000)
    proxy.cut_after = 500_000
    listed = []
    with pytest.raises(requests.ConnectionError):
        listed.extend(proxied.list(objects.resource, namespace=objects.namespace))
    assert proxy.cuts > 3
    assert 0 < len(listed) < 12
    assert listed == created[: len(listed)]


def test_a_consumer_so_slow_that_the_server_cuts_it_off(tmp_path):
    with ApiServer(tmp_path, "--request-timeout=3s") as server:
        secrets = Collection(server, "default", "Secret")
        created = secrets.fill(40, size=1_000_000)
        with kube.Cluster.from_kubeconfig(server.kubeconfig) as cluster:
            listing = cluster.list("secrets")
            first = next(listing)
            secrets.delete("item-000")
            time.sleep(4)
            assert [first, *listing] == created
        metrics = server.request("GET", "/metrics").text.splitlines()
    lists = [m for m in metrics if m.startswith("apiserver_request_total") and '"secrets"' in m]
    assert sum(int(m.split()[-1]) for m in lists if 'verb="LIST"' in m) >= 2


def test_an_expired_token_is_an_error_and_not_a_short_list(cluster, server, objects):
    objects.fill(6)
    listing = cluster.list(objects.resource, namespace=objects.namespace, page_size=2)
    next(listing)
    server.compact()
    with pytest.raises(kube.Expired, match="start again with a new list"):
        list(listing)


def test_one_object_is_held_at_a_time(cluster, secrets):
    for i in range(40):
        secrets.create(f"s{i}", text=noise(500_000))
    listing = cluster.list("secrets", namespace=secrets.namespace)
    tracemalloc.start()
    try:
        assert sum(len(item["data"]["text"]) for item in listing) == 20_000_000
        assert tracemalloc.get_traced_memory()[1] < 6_000_000
    finally:
        tracemalloc.stop()


def test_a_repeated_page_may_be_shorter_than_before(script):
    a, b, c, d = (bulky(name, 1) for name in "abcd")
    script.answers = [
        cut(page(a, b, c, d, version=7).rpartition(b'{"kind"')[0]),
        page(a, version=7, **{"continue": "more"}),
        page(b, c, d, version=7),
    ]
    assert list(script.cluster.list("things")) == [a, b, c, d]
    assert script.asked[1]["resourceVersion"] == "7"
    assert script.asked[2] == {"limit": "500", "continue": "more"}


def test_a_cut_before_the_snapshot_is_named_is_an_error(script):
    script.answers = [cut(json.dumps({"items": [bulky(n, 1) for n in "abc"]}).encode()[:-9])]
    with pytest.raises(requests.ConnectionError):
        list(script.cluster.list("things"))
    assert len(script.asked) == 1


def test_throttling_is_waited_out(script, waits):
    script.answers = [status(429, {"Retry-After": 40})] * 5 + [page(thing("a", 1))]
    assert names(script.cluster.list("things")) == ["a"]
    assert len(waits) == 5
    assert all(40 <= seconds <= 48 for seconds in waits)


def test_a_failing_server_is_given_up_on(script, waits):
    script.answers = [lambda handler: handler.reply(502, b"<html>")] * 4
    with pytest.raises(kube.ApiError, match=r"^cannot list things: Bad Gateway \(HTTP 502\)$"):
        list(script.cluster.list("things"))
    assert len(waits) == 3


def test_a_page_from_a_server_that_lags_is_asked_for_again(script):
    a, b = thing("a", 1), thing("b", 1)
    script.answers = [page(a, **{"continue": "more"}), status(504, **TOO_LARGE), page(b)]
    assert list(script.cluster.list("things")) == [a, b]


def test_on_error_goes_on_past_a_misfit(cluster, maps):
    maps.create("a")
    maps.create("b", text="x")
    Texts, errors = msgspec.defstruct("Texts", [("data", dict[str, str])]), []
    listed = cluster.list("cm", namespace=maps.namespace, type=Texts, on_error=errors.append)
    assert list(listed) == [Texts({"text": "x"})]
    assert [json.loads(error.data)["metadata"]["name"] for error in errors] == ["a"]


def test_the_selector_of_a_deployment(cluster, maps):
    from kubernetes.client import V1LabelSelector, V1LabelSelectorRequirement

    maps.create("a", {"app": "web", "env": "prod"})
    maps.create("b", {"app": "web", "env": "test"})
    maps.create("c", {"app": "web", "env": "prod", "canary": ""})
    terms = [
        {"key": "env", "operator": "In", "values": ["prod", "staging"]},
        {"key": "canary", "operator": "DoesNotExist"},
    ]
    models = [V1LabelSelectorRequirement(**term) for term in terms]
    cache = cluster.informer("cm", namespace=maps.namespace)
    for selector in (
        {"matchLabels": {"app": "web"}, "matchExpressions": terms},
        V1LabelSelector(match_labels={"app": "web"}, match_expressions=models),
    ):
        assert names(cluster.list("cm", namespace=maps.namespace, labels=selector)) == ["a"]
        assert names(cache.lookup(labels=selector).values()) == ["a"]


@pytest.mark.parametrize(
    ("options", "error", "advice"),
    [
        ({"namespace": "*"}, ValueError, "leave namespace out for all"),
        ({"namespace": "a,b"}, ValueError, "give one name"),
        ({"namespace": ["a", "b"]}, TypeError, "make one call for each"),
        ({"labels": ["a=b"]}, TypeError, "such as 'tier=web"),
        ({"labels": {"tier": ["a", "b"]}}, TypeError, r"write labels='tier in \(a,b\)'"),
        ({"labels": {"matchExpressions": [{"key": "a", "operator": "In"}]}}, ValueError, "values"),
    ],
)
def test_a_choice_that_cannot_work_says_what_to_write(cluster, options, error, advice):
    with pytest.raises(error, match=advice):
        cluster.list("cm", **options)
    with pytest.raises(error, match=advice):
        cluster.informer("cm").lookup(**options)


def test_the_metadata_of_a_secret_holds_no_copy_of_it(cluster, secrets):
    copies = ("kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original")
    annotations = dict.fromkeys(copies, "hunter2") | {"note": "n"}
    query = {"namespace": secrets.namespace, "metadata_only": True}
    events = cluster.watch("secrets", existing=False, **query)
    secrets.create("a", None, annotations, password=encoded("hunter2"))
    (listed,) = cluster.list("secrets", **query)
    for obj in (listed, next(events).object, cluster.get("secrets", "a", **query)):
        assert obj["metadata"]["annotations"] == {"note": "n"}


def test_raw_is_a_source(cluster, server):
    assert sp.first(cluster.raw("/version"), "$") == server.get("/version")
    paths = sp.items(cluster.raw("/openapi/v2"), "$.paths['/api/v1/pods'].get.operationId")
    assert list(paths) == ["listCoreV1PodForAllNamespaces"]
    assert len(list(sp.items(cluster.raw("/api/v1/namespaces?limit=2"), "$.items[*]"))) == 2
    with pytest.raises(kube.NotFound, match="cannot get /nowhere"):
        sp.first(cluster.raw("/nowhere"), "$")
    with pytest.raises(ValueError, match="begins with /"):
        cluster.raw("version")
