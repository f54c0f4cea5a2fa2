"""Items as the models of other libraries."""

from functools import cache

import streamparse as sp
from bench.harness.scenario import MB, Scenario
from bench.inputs.flat import ROWS
from bench.inputs.kubernetes import PODS


@cache
def row_model():
    from datetime import datetime

    from pydantic import BaseModel

    class Address(BaseModel):
        city: str
        zip: str

    class Row(BaseModel):
        id: int
        uuid: str
        name: str
        email: str
        active: bool
        score: float
        created: datetime
        tags: list[str]
        address: Address
        note: str | None

    return Row


def with_model(path):
    return path, row_model()


def total_score(rows):
    return sum(row.score for row in rows if row.active and row.address.city)


rows = Scenario(
    "pydantic-models",
    "Each of 400,000 rows as a pydantic model.",
    ROWS.file,
    size=120 * MB,
    needs=["pydantic"],
)


@rows.contender("streamparse", flat=True, prepare=with_model)
def streamed(given):
    return total_score(sp.items(given[0], "$.rows[*]", type=given[1]))


@rows.contender("ijson", target=2, prepare=with_model)
def with_ijson(given):
    import ijson

    with open(given[0], "rb") as file:
        found = ijson.get_backend("yajl2_c").items(file, "rows.item", use_float=True)
        return total_score(map(given[1].model_validate, found))


def with_client(path):
    from kubernetes import client

    return path, client, client.V1Pod


def images(pods):
    return [container.image for pod in pods for container in pod.spec.containers]


pods = Scenario(
    "kubernetes-models",
    "Each Pod of a list as the official client's V1Pod.",
    PODS.file,
    size=20 * MB,
    memory="rss",
    needs=["kubernetes"],
)


@pods.contender("streamparse", prepare=with_client)
def streamed_pods(given):
    return images(sp.items(given[0], "$.items[*]", type=given[2]))


@pods.contender("the client", target=2.5, prepare=with_client, gc_off=True)
def with_the_clients_deserializer(given):
    path, client, _ = given
    api = client.ApiClient(client.Configuration())
    return images(api.deserialize(path.read_text(), "V1PodList", "application/json").items)
