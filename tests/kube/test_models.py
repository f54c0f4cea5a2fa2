"""The official client's models, pydantic's, and types whose fields are misspelt."""

import msgspec
import pydantic
import pytest
from kubernetes import client, config, watch

import streamparse as sp
from streamparse import kube
from tests.kube.objects import create_pod, encoded


@pytest.fixture
def api(server):
    with config.new_client_from_config(str(server.kubeconfig)) as api_client:
        yield client.CoreV1Api(api_client)


def test_models_equal_the_official_clients_own(server, api, namespace):
    create_pod(server, namespace, "a", labels={"app": "a"})
    query = {"namespace": namespace, "type": client.V1Pod}
    with kube.Cluster.from_client(api.api_client) as cluster:
        listed, read = api.list_namespaced_pod(namespace), api.read_namespaced_pod("a", namespace)
        assert list(cluster.list("pods", **query)) == listed.items
        assert cluster.get("pods", "a", **query) == read
        cache = cluster.informer("pods", indexes={"node": lambda p: p.spec.node_name}, **query)
        assert cache.lookup(node="node-a") == {f"{namespace}/a": read}
        cache[f"{namespace}/a"].metadata.labels.clear()
        assert cache[f"{namespace}/a"] == read

        ours, theirs = cluster.watch("pods", **query), watch.Watch()
        events = theirs.stream(api.list_namespaced_pod, namespace, timeout_seconds=30)
        assert next(ours).object == next(events)["object"]
        create_pod(server, namespace, "b")
        assert next(ours).object == next(events)["object"]
        events.close()


class Metadata(pydantic.BaseModel):
    name: str


class Model(pydantic.BaseModel):
    kind: str
    metadata: Metadata
    data: dict[str, int]


def test_pydantic_models(cluster, maps):
    maps.create("a", n="1")
    query = {"namespace": maps.namespace, "type": Model}
    expected = Model(kind="ConfigMap", metadata=Metadata(name="a"), data={"n": 1})
    assert [cluster.get("cm", "a", **query), *cluster.list("cm", **query)] == [expected] * 2
    assert list(cluster.informer("cm", **query).values()) == [expected]
    events = cluster.watch("cm", **query)
    assert next(events).object == expected
    maps.update("a", n="2")
    assert next(events).object.data == {"n": 2}


def test_a_model_that_refuses_a_secret_does_not_quote_it(cluster, secrets):
    secrets.create("a", password=encoded("hunter2"))
    with pytest.raises(sp.ValidationError, match=secrets.key("a")) as raised:
        list(cluster.list("secrets", namespace=secrets.namespace, type=Model))
    assert encoded("hunter2") not in str(raised.value)
    assert (raised.value.data, raised.value.__context__) == (b"", None)


class Spec(msgspec.Struct):
    node_name: str | None = None


class Pod(msgspec.Struct):
    spec: Spec


@pytest.mark.parametrize("verb", ["get", "list", "watch", "informer"])
def test_a_field_that_is_never_filled_is_pointed_out(server, cluster, namespace, verb):
    query = {"namespace": namespace, "type": Pod}
    events = cluster.watch("pods", existing=False, **query)
    create_pod(server, namespace, "a")
    with pytest.warns(UserWarning, match='Spec.node_name is never filled.*rename="camel"'):
        {
            "get": lambda: cluster.get("pods", "a", **query),
            "list": lambda: list(cluster.list("pods", **query)),
            "watch": lambda: next(events),
            "informer": lambda: cluster.informer("pods", **query).wait_synced(10),
        }[verb]()
