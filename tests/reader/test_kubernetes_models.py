"""The official client is the oracle, in whichever version is installed."""

import copy
import dataclasses
import inspect
import json
import pickle
import re
from types import SimpleNamespace

import pytest
from kubernetes import client
from kubernetes.client import V1Pod, V1PodList, models

import streamparse as sp
from tests.reader.support import until_fault

SAMPLES = {
    "bool": True,
    "bytearray": "aGk=",
    "bytes": "aGk=",
    "datetime": "2020-02-29T12:00:00.123456Z",
    "float": 0.5,
    "int": 7,
    "str": "aGk=",
}
POD = {
    "kind": "Pod",
    "metadata": {"name": "web", "creationTimestamp": "2020-02-29T12:00:00Z", "labels": {"a": "b"}},
    "spec": {
        "nodeName": "n1",
        "newerThanTheClient": {"a": [1]},
        "containers": [
            {
                "name": "app",
                "ports": [{"containerPort": 80, "hostIP": "10.0.0.1"}],
                "livenessProbe": {"exec": {"command": ["true"]}},
                "readinessProbe": {"httpGet": {"port": "http"}},
                "resources": {"limits": {"cpu": "1"}},
            }
        ],
    },
    "status": None,
}


def by_the_client(data, cls, api=client.ApiClient(client.Configuration())):  # noqa: B008
    if "content_type" in inspect.signature(api.deserialize).parameters:
        return api.deserialize(data, cls.__name__, "application/json")
    return api.deserialize(SimpleNamespace(data=data), cls.__name__)


def state(value):
    """All that a model holds, with the class of each part: `==` compares only the fields."""
    if isinstance(value, list):
        return list(map(state, value))
    if isinstance(value, dict):
        return {name: state(member) for name, member in value.items()}
    if not hasattr(value, "openapi_types"):
        return type(value), value
    attributes = {**vars(value), "local_vars_configuration": None}
    return type(value), state(attributes), getattr(value, "model_fields_set", None)


def sample(spelling, outer, annotation=""):
    """JSON with every field filled. A model that holds its own kind does so once."""
    if found := re.fullmatch(r"[Ll]ist\[(.*)]", spelling):
        return list(filter(None, [sample(found[1], outer, annotation)]))
    if found := re.fullmatch(r"[Dd]ict.str, (.*).", spelling):
        return {"key": sample(found[1], outer, annotation)}
    if spelling == "object":
        return 7 if re.search(r"\b(int|StrictInt)\b", annotation) else {"any": [1]}
    if spelling in SAMPLES:
        return SAMPLES[spelling]
    if not (cls := getattr(models, spelling, None)):
        return None
    fields = getattr(cls, "model_fields", {})
    annotations = {f.serialization_alias or n: str(f.annotation) for n, f in fields.items()}
    return {
        name: sample(cls.openapi_types[attribute], (*outer, spelling), annotations.get(name, ""))
        for attribute, name in cls.attribute_map.items()
        if spelling not in outer or spelling not in cls.openapi_types[attribute]
    }


def test_every_model_equals_the_clients_own():
    # A list's model holds nearly every other, and checking all by name would take ten seconds.
    names = [name for name in dir(models) if re.fullmatch(r"[A-Z]\w+(List|Review|Options)", name)]
    assert len(names) > 60
    for name in [*names, "V1Status", "V1WatchEvent", "V1Scale", "VersionInfo"]:
        cls, data = getattr(models, name), json.dumps(sample(name, ()))
        assert state(sp.loads(data, cls)) == state(by_the_client(data, cls)), name


def test_pods_from_a_list(feed):
    data = json.dumps({"metadata": {"continue": "next"}, "items": [POD] * 12})
    expected = by_the_client(data, V1PodList)
    found = list(sp.items(feed(data.encode()), "$.items[*]", type=V1Pod))
    assert found == expected.items
    assert state(found) == state(expected.items)
    assert found[0].spec.containers[0].liveness_probe._exec.command == ["true"]
    assert sp.loads(data, V1PodList).metadata._continue == "next"


def test_a_model_can_be_changed_copied_and_sent_back():
    data = json.dumps(POD)
    ours, other, theirs = sp.loads(data, V1Pod), sp.loads(data, V1Pod), by_the_client(data, V1Pod)
    ours.spec.node_name = theirs.spec.node_name = "n2"
    assert other.spec.node_name == "n1"
    assert copy.deepcopy(ours) == pickle.loads(pickle.dumps(ours)) == theirs
    serialize = client.ApiClient(client.Configuration()).sanitize_for_serialization
    assert serialize(ours) == serialize(theirs)


def test_models_inside_other_types():
    @dataclasses.dataclass
    class Event:
        object: V1Pod | None

    pod = by_the_client(json.dumps(POD), V1Pod)
    assert sp.loads(json.dumps([POD]), list[V1Pod]) == [pod]
    data = json.dumps([{"object": POD}, {"object": None}, {"object": POD, "x": float("nan")}])
    assert list(sp.items(data.encode(), "$[*]", type=Event)) == [
        Event(pod),
        Event(None),
        Event(pod),
    ]


def test_a_field_that_the_client_requires_may_be_missing():
    assert sp.loads('{"spec": {}}', V1Pod).spec.containers is None


def test_a_misfit_names_its_field(feed):
    data = b'[{}, {"spec": {"containers": [{"name": 7}]}}]'
    found, message = until_fault(sp.items(feed(data), "$[*]", type=V1Pod), sp.ValidationError)
    assert found == [V1Pod()]
    assert message == (
        "Expected `str | null`, got `int` for its field spec.containers[0].name: "
        "the item does not fit at byte 5, in $[1]"
    )


@pytest.mark.parametrize("odd", ["NaN", r'"\ud83d"'])
def test_json_that_msgspec_refuses(odd):
    data = '{"metadata": {"name": "a", "managedFields": [{"fieldsV1": {"f": %s}}]}}' % odd  # noqa: UP031
    (entry,) = sp.loads(data, V1Pod).metadata.managed_fields
    assert repr(entry.fields_v1) == repr({"f": json.loads(odd)})
