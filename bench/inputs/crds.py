"""Made-up CustomResourceDefinitions, and OpenAPI v2 documents of them."""

import json
import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from bench.inputs import text
from bench.inputs.cache import cached
from bench.inputs.text import WORDS, sentence

_SOURCES = 10


def _schema(rng: random.Random, nodes: int) -> dict[str, Any]:
    described = {"description": sentence(rng, rng.randint(4, 36))}
    if nodes == 1:
        return described | rng.choice(
            [
                {"type": "string"},
                {"type": "string"},
                {"type": "string", "enum": rng.sample(WORDS, 3)},
                {"type": "string", "default": "", "pattern": "^[a-z0-9]*$"},
                {"type": "integer", "format": "int32", "minimum": 0},
                {"type": "boolean"},
                {"x-kubernetes-int-or-string": True},
            ]
        )
    if nodes == 2 or rng.random() < 0.2:
        return described | {"type": "array", "items": _schema(rng, nodes - 1)}
    names = rng.sample(WORDS, min(nodes - 1, rng.randint(3, 12)))
    shares = [1] * len(names)
    for index in rng.choices(range(len(names) // 2 + 1), k=nodes - 1 - len(names)):
        shares[index] += 1
    properties = {name: _schema(rng, share) for name, share in zip(names, shares, strict=True)}
    return described | {"type": "object", "required": names[:1], "properties": properties}


def crds(seed: int = 0) -> Iterator[dict[str, Any]]:
    """Endless CRDs of 5 to 300 kB. As in real clusters, most are small and a few are not."""
    rng = random.Random(seed)
    for number in count():
        kind = f"{rng.choice(WORDS).title()}{number}"
        group = f"{rng.choice(WORDS)}.team{seed}.example.com"
        nodes = int(20 * 50 ** (rng.random() ** 1.5))
        parts = {"spec": _schema(rng, nodes), "status": _schema(rng, nodes // 5)}
        version = {
            "name": "v1",
            "served": True,
            "storage": True,
            "subresources": {"status": {}},
            "schema": {"openAPIV3Schema": {"type": "object", "properties": parts}},
        }
        yield {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{kind.lower()}s.{group}"},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": f"{kind.lower()}s"},
                "versions": [version],
            },
        }


def _up_to(size: int, seed: int) -> Iterator[bytes]:
    for crd in crds(seed):
        if size <= 0:
            return
        yield (encoded := json.dumps(crd, separators=(",", ":")).encode())
        size -= len(encoded)


def crd_list_file(size: int) -> Path:
    """A List of CRDs, as `kubectl get crds -o json` gives."""

    def chunks() -> Iterator[bytes]:
        yield b'{"apiVersion":"v1","kind":"List","items":['
        for number, encoded in enumerate(_up_to(size, 0)):
            yield b"," * (number > 0) + encoded
        yield b"]}"

    return cached(f"crds-{size}.json", chunks, text)


def spec_files(size: int, conflicting: bool = False) -> tuple[Path, ...]:
    """Ten v2 documents of about `size` in all, which share their standard types and parameters.

    If `conflicting`, ObjectMeta and Status differ in each, so that most entries need rewriting.
    """

    def spec_file(seed: int) -> Path:
        def chunks() -> Iterator[bytes]:
            from streamparse import openapi

            definitions = {
                f"io.k8s.apimachinery.pkg.apis.meta.v1.{name}": {"description": f"Edition {seed}."}
                for name in (("ObjectMeta", "Status") if conflicting else ())
            }
            base = {"swagger": "2.0", "info": {"title": "Made up"}, "definitions": definitions}
            spec = openapi.Spec(json.dumps(base).encode())
            # A CRD's paths add about a quarter to its size.
            for encoded in _up_to(int(size / _SOURCES / 1.22), seed):
                spec.add(json.loads(encoded))
            return iter(spec.document())

        return cached(f"openapi-{size}-{seed}{'-conflicting' * conflicting}.json", chunks, text)

    return tuple(map(spec_file, range(_SOURCES)))
