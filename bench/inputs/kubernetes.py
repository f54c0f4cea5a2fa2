"""Lists of Pods and Secrets, with the members that an API server gives them, in its order."""

import base64
import random
from collections.abc import Iterator
from typing import Any

import orjson

from bench.inputs.documents import Document
from bench.inputs.text import WORDS, digits, timestamp, uuid

CONDITIONS = (
    "PodReadyToStartContainers",
    "Initialized",
    "Ready",
    "ContainersReady",
    "PodScheduled",
)
MERGE_KEYS = ("uid", "containerPort", "mountPath", "name", "type", "ip")


def field_set(value: Any) -> dict[str, Any]:
    """The outline of `value` that a server keeps in managedFields: about half of a Pod's bytes."""
    if isinstance(value, dict):
        return {".": {}} | {f"f:{name}": field_set(inner) for name, inner in sorted(value.items())}
    if isinstance(value, list) and isinstance(value[0], dict):
        for key in MERGE_KEYS:
            if key in value[0]:
                return {f"k:{orjson.dumps({key: v[key]}).decode()}": field_set(v) for v in value}
    return {}


def managed_by(manager: str, when: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {
        "manager": manager,
        "operation": "Update",
        "apiVersion": "v1",
        "time": when,
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    }


def container(rng: random.Random, name: str) -> dict[str, Any]:
    port = rng.randrange(3000, 10000)
    settings = [
        {"name": f"{word.upper()}_URL", "value": f"http://{word}.svc:{rng.randrange(80, 9000)}"}
        for word in rng.sample(WORDS, rng.randint(1, 6))
    ]
    token = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": name, "key": "token"}}}
    return {
        "name": name,
        "image": f"images.example.org/{name}:{rng.randrange(9)}.{rng.randrange(40)}.0",
        "args": [f"--listen=:{port}", f"--workers={rng.randint(1, 16)}"],
        "ports": [{"name": "http", "containerPort": port, "protocol": "TCP"}],
        "env": [*settings, token],
        "resources": {
            "limits": {"memory": f"{rng.choice((256, 512, 2048))}Mi"},
            "requests": {"cpu": f"{rng.choice((50, 250, 500))}m", "memory": "128Mi"},
        },
        "volumeMounts": [
            {"name": "settings", "readOnly": True, "mountPath": f"/etc/{name}"},
            {"name": "scratch", "mountPath": "/var/cache"},
        ],
        "livenessProbe": {
            "httpGet": {"path": "/healthz", "port": port, "scheme": "HTTP"},
            "timeoutSeconds": 2,
            "periodSeconds": 15,
            "successThreshold": 1,
            "failureThreshold": 4,
        },
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "imagePullPolicy": "IfNotPresent",
    }


def pod_spec(rng: random.Random, app: str) -> dict[str, Any]:
    names = [app, *rng.sample(("envoy", "log-shipper", "exporter"), rng.choice((0, 1, 1, 2)))]
    return {
        "volumes": [
            {"name": "settings", "configMap": {"name": app, "defaultMode": 420}},
            {"name": "scratch", "emptyDir": {}},
        ],
        "containers": [container(rng, name) for name in names],
        "restartPolicy": "Always",
        "terminationGracePeriodSeconds": 45,
        "dnsPolicy": "ClusterFirst",
        "serviceAccountName": app,
        "nodeName": "",
        "securityContext": {"runAsNonRoot": True},
        "schedulerName": "default-scheduler",
        "tolerations": [
            {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
            for key in ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
        ],
        "priority": 0,
        "enableServiceLinks": True,
    }


def pod_status(rng: random.Random, containers: list[dict[str, Any]], when: str) -> dict[str, Any]:
    address = f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}"
    return {
        "phase": rng.choices(("Running", "Pending", "Succeeded"), (90, 4, 6))[0],
        "conditions": [
            {"type": kind, "status": "True", "lastProbeTime": None, "lastTransitionTime": when}
            for kind in CONDITIONS
        ],
        "hostIP": f"172.20.{rng.randrange(8)}.{rng.randrange(256)}",
        "podIP": address,
        "podIPs": [{"ip": address}],
        "startTime": when,
        "containerStatuses": [
            {
                "name": each["name"],
                "state": {"running": {"startedAt": when}},
                "lastState": {},
                "ready": True,
                "restartCount": rng.choice((0, 0, 0, 1, 7)),
                "image": each["image"],
                "imageID": f"images.example.org/{each['name']}@sha256:{digits(rng, 64)}",
                "containerID": f"containerd://{digits(rng, 64)}",
                "started": True,
            }
            for each in containers
        ],
        "qosClass": "Burstable",
    }


def identity(rng: random.Random, name: str, namespace: str, when: str) -> dict[str, Any]:
    return {
        "name": name,
        "namespace": namespace,
        "uid": uuid(rng),
        "resourceVersion": str(rng.randrange(10**8)),
        "creationTimestamp": when,
    }


def pods(rng: random.Random) -> Iterator[dict[str, Any]]:
    """Pods of 5 to 12 KB, in runs of replicas."""
    while True:
        app, namespace, revision = (
            "-".join(rng.sample(WORDS, 2)),
            rng.choice(WORDS),
            digits(rng, 10),
        )
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{app}-{revision}"}
        shared = {
            "generateName": f"{app}-{revision}-",
            "labels": {"app.kubernetes.io/name": app, "pod-template-hash": revision},
            "annotations": {"example.org/settings-digest": digits(rng, 64)},
            "ownerReferences": [owner | {"uid": uuid(rng), "controller": True}],
        }
        spec = pod_spec(rng, app)
        spec_fields = field_set({"metadata": shared, "spec": spec | {"tolerations": None}})
        status_fields = field_set({"status": pod_status(rng, [], "") | {"containerStatuses": None}})
        for _ in range(rng.randint(1, 12)):
            when = timestamp(rng)
            managers = [
                managed_by("kube-controller-manager", when, spec_fields),
                managed_by("kubelet", when, status_fields) | {"subresource": "status"},
            ]
            metadata = identity(rng, f"{app}-{revision}-{digits(rng, 6)}", namespace, when)
            yield {
                "metadata": metadata | shared | {"managedFields": managers},
                "spec": spec | {"nodeName": f"worker-{rng.randrange(400)}"},
                "status": pod_status(rng, spec["containers"], when),
            }


def secrets(rng: random.Random) -> Iterator[dict[str, Any]]:
    """A cluster's usual mix: many passwords, some certificates and a few large Helm releases."""
    while True:
        kind = rng.choices(("Opaque", "kubernetes.io/tls", "helm.sh/release.v1"), (65, 25, 10))[0]
        if kind == "Opaque":
            sizes = {word: rng.randint(12, 64) for word in rng.sample(WORDS, rng.randint(1, 5))}
        elif kind == "kubernetes.io/tls":
            sizes = {"ca.crt": 1100, "tls.crt": rng.randint(1200, 3600), "tls.key": 1700}
        else:
            sizes = {"release": rng.randint(4_000, 40_000)}
        data = {key: base64.b64encode(rng.randbytes(size)).decode() for key, size in sizes.items()}
        name, when = f"{rng.choice(WORDS)}-{digits(rng, 8)}", timestamp(rng)
        metadata = identity(rng, name, rng.choice(WORDS), when)
        metadata["labels"] = {"app.kubernetes.io/part-of": rng.choice(WORDS)}
        if kind == "Opaque":
            applied = {
                "apiVersion": "v1",
                "data": data,
                "kind": "Secret",
                "metadata": {"name": name},
            }
            text = orjson.dumps(applied).decode() + "\n"
            metadata["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": text}
        fields = field_set({"data": data, "metadata": {"labels": metadata["labels"]}, "type": kind})
        metadata["managedFields"] = [managed_by("kubectl-client-side-apply", when, fields)]
        yield {"metadata": metadata, "data": data, "type": kind}


def _listing(name: str, kind: str, generate: Any) -> Document:
    """As in kubectl's output, `metadata` comes last, which gives a reader something to skip to."""
    before, after = {"kind": kind, "apiVersion": "v1"}, {"metadata": {"resourceVersion": "1000000"}}
    return Document(name, "items", generate, before=before, after=after)


PODS = _listing("pods", "PodList", pods)
SECRETS = _listing("secrets", "SecretList", secrets)
