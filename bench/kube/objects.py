"""The seeded objects that fill a real server, or that a replaying one serves."""

import base64
import random
from collections.abc import Iterator
from itertools import count
from typing import Any

from bench.inputs.kubernetes import PODS
from bench.kube.sizes import GROUP

NAMESPACE = "default"
SECRET_BYTES = 512_000


def pods() -> Iterator[dict[str, Any]]:
    for number, pod in enumerate(PODS.records()):
        place = {"name": f"{pod['metadata']['name']}-{number}", "namespace": NAMESPACE}
        yield {"kind": "Pod", "apiVersion": "v1"} | pod | {"metadata": pod["metadata"] | place}


def secrets() -> Iterator[dict[str, Any]]:
    rng = random.Random(0)
    for number in count():
        yield {
            "kind": "Secret",
            "apiVersion": "v1",
            "metadata": {"name": f"secret-{number:05}", "namespace": NAMESPACE},
            "data": {"blob": base64.b64encode(rng.randbytes(SECRET_BYTES)).decode()},
            "type": "Opaque",
        }


def custom_objects(kind: str) -> Iterator[dict[str, Any]]:
    """Objects as large and as varied as Pods."""
    for pod in pods():
        yield pod | {"kind": kind, "apiVersion": f"{GROUP}/v1"}
