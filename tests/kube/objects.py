"""Objects for the tests to create."""

import base64
import random

from streamparse import kube
from tests.servers.apiserver import wait_until


def crd(group, kind, *short_names, scope="Namespaced", versions=("v1",)):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural, "shortNames": list(short_names)},
            "versions": [
                {"name": name, "served": True, "storage": name == versions[0], "schema": schema}
                for name in versions
            ],
        },
    }


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def noise(size):
    """Text that hardly compresses."""
    return base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()


class Collection:
    """The objects of one kind in one namespace of a real server."""

    def __init__(self, server, namespace, kind="ConfigMap", group=None):
        self.server, self.namespace = server, namespace
        self.resource = f"{kind.lower()}s.{group}" if group else f"{kind.lower()}s"
        self.header = {"kind": kind, "apiVersion": f"{group}/v1" if group else "v1"}
        root = f"/apis/{group}" if group else "/api"
        self.path = f"{root}/v1/namespaces/{namespace}/{kind.lower()}s"

    def move_to(self, version):
        """Make this the only version in which the CRD is served."""
        self.server.serve_only(self.resource, version)
        old = self.header["apiVersion"]
        self.header["apiVersion"] = f"{old.partition('/')[0]}/{version}"
        self.path = self.path.replace(old, self.header["apiVersion"])

    def create(self, name, labels=None, annotations=None, **data):
        metadata = {"name": name, "labels": labels, "annotations": annotations}
        return self.server.create(self.path, self.header | {"metadata": metadata, "data": data})

    def fill(self, count, size=10):
        return [self.create(f"item-{i:03}", text=noise(size)) for i in range(count)]

    def update(self, name, labels=None, **data):
        change = {"data": data, "metadata": {"labels": labels or {}}}
        return self.server.patch(f"{self.path}/{name}", change)

    def delete(self, name):
        self.server.delete(f"{self.path}/{name}")

    def key(self, name):
        return f"{self.namespace}/{name}"

    def current(self):
        """What a cache should hold, found without our own client."""
        items = self.server.get(self.path)["items"]
        return {self.key(item["metadata"]["name"]): self.header | item for item in items}


class Account:
    """A service account whose right to read can be given and taken away."""

    _BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"

    def __init__(self, server, namespace, verbs=("get", "list", "watch")):
        self.server, self.name, self.namespace = server, f"reader-{namespace}", namespace
        accounts = f"/api/v1/namespaces/{namespace}/serviceaccounts"
        metadata = {"metadata": {"name": self.name}}
        server.create(accounts, metadata)
        self.token = server.create(f"{accounts}/{self.name}/token", {"spec": {}})["status"]["token"]
        rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": verbs}]
        server.create(self._BINDINGS.replace("binding", ""), metadata | {"rules": rules})
        self.grant()

    def grant(self):
        subject = {"kind": "ServiceAccount", "name": self.name, "namespace": self.namespace}
        role = {"kind": "ClusterRole", "name": self.name}
        binding = {"metadata": {"name": self.name}, "subjects": [subject], "roleRef": role}
        self.server.create(self._BINDINGS, binding)
        wait_until(self._may_watch)

    def revoke(self):
        self.server.delete(f"{self._BINDINGS}/{self.name}")
        wait_until(lambda: not self._may_watch())

    def _may_watch(self):
        user = f"system:serviceaccount:{self.namespace}:{self.name}"
        spec = {"user": user, "resourceAttributes": {"verb": "watch", "resource": "pods"}}
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self.server.create(reviews, {"spec": spec})["status"]["allowed"]


def create_pod(server, namespace, name, **metadata):
    spec = {"nodeName": "node-a", "containers": [{"name": "web", "image": "web"}]}
    pod = {"metadata": {"name": name, **metadata}, "spec": spec}
    return server.create(f"/api/v1/namespaces/{namespace}/pods", pod)


def through(proxy, server, token=None, timeout=2):
    """A cluster whose connections pass through `proxy`."""
    url, token = f"https://{proxy.address}", token or server.token
    return kube.Cluster.from_url(url, token=token, ca_file=server.ca, timeout=timeout)


class Journal:
    """A handler that replays what it is told, and checks that each change follows from the last."""

    def __init__(self):
        self.changes, self.state, self.gaps = [], {}, []

    def __call__(self, key, old, new):
        if self.state.get(key) != old:
            self.gaps.append(key)
        if new is None:
            self.state.pop(key, None)
        else:
            self.state[key] = new
        verb = "add" if old is None else "delete" if new is None else "update"
        self.changes.append((verb, key.rpartition("/")[2]))

    def wait_for(self, count):
        wait_until(lambda: len(self.changes) >= count)
        assert not self.gaps
        return self.changes
