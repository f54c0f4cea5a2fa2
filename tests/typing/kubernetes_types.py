from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, assert_type

import streamparse as sp
from streamparse import kube


@dataclass
class Pod:
    kind: str


def kind_of(obj: dict[str, Any]) -> str | None:
    return obj.get("kind")


def blocking(cluster: kube.Cluster) -> None:
    assert_type(cluster.get("pods", "a"), Any)
    assert_type(cluster.get("pods", "a", type=Pod), Pod)
    assert_type(next(cluster.list("pods", type=Pod)), Pod)
    assert_type(cluster.list("pods"), kube.Listing[Any])
    assert_type(next(cluster.watch("pods", type=Pod, duration=1)).object, Pod)
    assert_type(cluster.informer("pods"), kube.Informer[Any])
    assert_type(cluster.informer("pods", type=Pod)["a"], Pod)
    assert_type(cluster.informer("pods", keep=Pod).lookup(), Mapping[str, Pod])
    assert_type(cluster.informer("pods", keep=kube.digest).get("a"), kube.Digest | None)
    assert_type(cluster.informer("pods", keep=kind_of).get("a", 0), str | int)
    assert_type(cluster.informers("*", keep=kube.metadata)["Pod"]["a"], dict[str, Any])
    assert_type(cluster.informers("*", type=Pod), kube.Informers[Pod])
    assert_type(sp.first(cluster.raw("/version"), "$.major", type=str), str)


async def asynchronous(cluster: kube.Cluster) -> None:
    assert_type(await cluster.aget("pods", "a", type=Pod), Pod)
    async for pod in cluster.list("pods", type=Pod):
        assert_type(pod, Pod)
    async for event in cluster.watch("pods", type=Pod):
        assert_type(event, kube.Event[Pod])
    async with cluster.informer("pods", type=Pod) as pods:
        async for change in pods.changes():
            assert_type(change, tuple[str, Pod | None, Pod | None])
    assert_type(await sp.afirst(cluster.raw("/version"), "$.major", type=str), str)
