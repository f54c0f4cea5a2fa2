"""Uses each extra for a small job, with whatever streamparse this Python has.

With no argument, no extra is installed, and each job must say what to install. Given an extra's
name, its job must work. `--list` prints the names.
"""

import json
import os
import sys
import tempfile
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import streamparse as sp

ROWS = b'[{"id": 1}, {"id": 2}]'
CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kites.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Kite, plural: kites}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
"""
KUBECONFIG = """
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "http://127.0.0.1:%d"}}]
users: [{name: test, user: {token: dummy}}]
"""
PODS = {"name": "pods", "kind": "Pod", "namespaced": True, "verbs": ["get", "list", "watch"]}
POD = {"metadata": {"name": "web", "namespace": "shop", "uid": "1", "resourceVersion": "1"}}
API = {
    "/api": {"versions": ["v1"]},
    "/apis": {"groups": []},
    "/api/v1": {"resources": [PODS]},
    "/api/v1/pods": {"metadata": {"resourceVersion": "1"}, "items": [POD]},
}


class ApiServer(BaseHTTPRequestHandler):
    def do_GET(self):
        if "watch=" in self.path:
            self.rfile.read(1)  # Quiet until the client hangs up.
            return
        body = API.get(self.path.partition("?")[0])
        self.send_response_only(200 if body else 404)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def arrow():
    from streamparse import arrow

    assert arrow.read(ROWS, "$[*]").read_all().to_pylist() == json.loads(ROWS)
    arrow.to_parquet(ROWS, "$[*]", "rows.parquet")
    assert Path("rows.parquet").read_bytes().startswith(b"PAR1")


def bench():
    from streamparse.benchkit import measure

    assert measure(bytes, 10**7, rounds=1).peak_heap >= 10**7


def dask():
    import streamparse.dask

    assert streamparse.dask.read(ROWS, "$[*].id").sum().compute(scheduler="sync") == 3


def fsspec():
    sp.dump([1, 2], "memory://rows.json.gz")
    assert list(sp.items("memory://rows.json.gz", "$[*]")) == [1, 2]


def ijson():
    from streamparse import ijson

    assert list(ijson.items(ROWS, "item.id")) == [1, 2]


def kube():
    from streamparse import kube

    server = ThreadingHTTPServer(("127.0.0.1", 0), ApiServer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    Path("kubeconfig").write_text(KUBECONFIG % server.server_port)
    with kube.Cluster.from_kubeconfig("kubeconfig") as cluster:
        assert list(cluster.informer("pods")) == ["shop/web"]


def openapi():
    import requests

    from streamparse import openapi

    Path("crd.yaml").write_text(CRD)
    spec = openapi.Spec()
    for crd in openapi.read_crds("crd.yaml"):
        spec.add(crd)
    spec.write("spec.json")
    assert "/apis/example.com/v1/kites" in json.loads(Path("spec.json").read_bytes())["paths"]
    with openapi.serve(spec, port=0) as url:
        assert "example.com" in requests.get(f"{url}/openapi/v3", timeout=30).text


def main(argument=None):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"].keys() - {"test", "dev"}
    jobs = {extra: globals()[extra] for extra in sorted(extras)}
    if argument == "--list":
        print(*jobs)
    elif argument:
        jobs[argument]()
    else:
        for extra, job in jobs.items():
            try:
                job()
            except sp.MissingExtra as error:
                assert f'pip install ".[{extra}]"' in str(error), error
            else:
                raise AssertionError(f"the job of {extra} does not need that extra")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(*sys.argv[1:])
