"""A throw-away etcd and kube-apiserver on loopback, with no kubelet and no controllers.

    @pytest.fixture(scope="module")
    def server(tmp_path_factory):
        with ApiServer(tmp_path_factory.mktemp("apiserver")) as server:
            yield server

Clients get `server.kubeconfig` explicitly, so that they can never reach a developer's own cluster.
"""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
import requests

INSTALL = "micromamba create -y -p .tools/k8s -c conda-forge kubernetes-server=1.34 etcd"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_GROUPS = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,*/*"}


def binaries():
    """The folder that holds etcd and kube-apiserver. Skips the test if there is none."""
    folder = Path(os.environ.get("K8S_BIN") or Path(__file__).parents[2] / ".tools/k8s/bin")
    if not all((folder / name).exists() for name in ("etcd", "etcdctl", "kube-apiserver")):
        pytest.skip(f"needs etcd and kube-apiserver: set K8S_BIN, or run `{INSTALL}`")
    return folder.resolve()


@cache
def minor_version():
    """Such as 34, for Kubernetes 1.34."""
    said = subprocess.check_output([binaries() / "kube-apiserver", "--version"], text=True)
    return int(re.search(r"v1\.(\d+)", said)[1])


def wait_until(condition, timeout=30):
    """Poll `condition` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not come true in {timeout} s")
        time.sleep(0.02)
    return result


class ApiServer:
    """Runs inside a `with` block. A folder that was used before keeps its data and its token."""

    def __init__(self, folder, *flags):
        self.binaries = binaries()
        self.folder = Path(folder).resolve()
        # The etcd on conda-forge lacks a feature that WatchList needs. A later flag overrides this.
        gates = ["--feature-gates=WatchList=false"] if minor_version() >= 27 else []
        self.flags = (*gates, *flags)
        self.ca = self.folder / "ca.crt"
        self.kubeconfig = self.folder / "kubeconfig"
        self.processes = {}
        self._local = threading.local()
        self._sessions = []

        if not (self.folder / "token").exists():
            self._make_credentials()
        self.token = (self.folder / "token").read_text()
        listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
        self.etcd_port, self.peer_port, self.port = (s.getsockname()[1] for s in listeners)
        for listener in listeners:
            listener.close()
        self.url = f"https://127.0.0.1:{self.port}"
        self.write_kubeconfig(self.kubeconfig)

    def __enter__(self):
        try:
            self._start_etcd()
            self._start_apiserver()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in reversed(list(self.processes)):
            self._kill(name)
        for session in self._sessions:
            session.close()

    def restart(self):
        """Crash kube-apiserver and start it again on the same port. etcd keeps running."""
        self._kill("kube-apiserver")
        self._start_apiserver()

    def back_up(self):
        self._etcdctl("snapshot", "save", "backup.db")

    def restore(self):
        """Put etcd back to the last backup, as Kubernetes' manual says to."""
        self._kill("kube-apiserver")
        self._kill("etcd")
        shutil.rmtree(self.folder / "etcd-data")
        peer = f"http://127.0.0.1:{self.peer_port}"
        cluster = [f"--initial-cluster=test={peer}", f"--initial-advertise-peer-urls={peer}"]
        self._etcdctl(
            "snapshot", "restore", "backup.db", "--name=test", "--data-dir=etcd-data", *cluster
        )
        self._start_etcd()
        self._start_apiserver()

    def version(self):
        """etcd's latest revision."""
        return int(self.get("/api/v1/namespaces", limit=1)["metadata"]["resourceVersion"])

    def request(self, method, path, body=None, **options):
        """Make a request as the administrator, from any thread. Raises unless it succeeds."""
        if not hasattr(self._local, "session"):
            session = self._local.session = requests.Session()
            session.trust_env, session.verify = False, str(self.ca)
            session.headers["Authorization"] = f"Bearer {self.token}"
            self._sessions.append(session)
        options.setdefault("timeout", 60)
        response = self._local.session.request(method, self.url + path, json=body, **options)
        if not response.ok:
            raise requests.HTTPError(f"{method} {path}: {response.text}", response=response)
        return response

    def get(self, path, **params):
        return self.request("GET", path, params=params).json()

    def create(self, path, body):
        return self.request("POST", path, body).json()

    def patch(self, path, body):
        headers = {"Content-Type": "application/merge-patch+json"}
        return self.request("PATCH", path, body, headers=headers).json()

    def delete(self, path):
        return self.request("DELETE", path).json()

    def install_crds(self, *crds):
        """Create CustomResourceDefinitions, and wait until discovery lists them all."""
        for crd in crds:
            self.create(CRDS, crd)
        for crd in crds:
            self._wait_served(crd["spec"])

    def serve_only(self, name, version):
        """Move a CRD to `version`, and stop serving its others."""
        versions = self.get(f"{CRDS}/{name}")["spec"]["versions"]
        new = versions[0] | {"name": version, "served": True, "storage": True}
        old = [v | {"served": False, "storage": False} for v in versions if v["name"] != version]
        self._wait_served(self.patch(f"{CRDS}/{name}", {"spec": {"versions": [new, *old]}})["spec"])

    @contextmanager
    def group_down(self, group):
        """An aggregated API whose server is missing."""
        path = "/apis/apiregistration.k8s.io/v1/apiservices"
        spec = {"group": group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1}
        spec |= {"service": {"namespace": "default", "name": "no-such-service"}}
        self.create(path, {"metadata": {"name": f"v1.{group}"}, "spec": spec})
        try:
            wait_until(lambda: self.get(f"{path}/v1.{group}")["status"].get("conditions"))
            wait_until(lambda: f'"{group}"' in self.request("GET", "/apis", headers=_GROUPS).text)
            yield
        finally:
            self.delete(f"{path}/v1.{group}")
            wait_until(
                lambda: f'"{group}"' not in self.request("GET", "/apis", headers=_GROUPS).text
            )

    def _wait_served(self, spec):
        wanted = {version["name"] for version in spec["versions"] if version["served"]}
        wait_until(lambda: self._versions(spec["group"], spec["names"]["plural"]) == wanted, 60)

    def _versions(self, group, plural):
        """The versions in which discovery lists a resource."""
        index = self.request("GET", "/apis", headers=_GROUPS).json()
        if "items" in index:
            mine = [g["versions"] for g in index["items"] if g["metadata"]["name"] == group]
            listed = {v["version"]: v.get("resources", ()) for each in mine for v in each}
            return {v for v in listed if any(r["resource"] == plural for r in listed[v])}
        versions = [v for g in index["groups"] if g["name"] == group for v in g["versions"]]
        try:
            listed = {v["version"]: self.get(f"/apis/{v['groupVersion']}") for v in versions}
        except requests.HTTPError:
            return set()
        return {v for v in listed if any(r["name"] == plural for r in listed[v]["resources"])}

    def compact(self):
        """Forget all history. With `--watch-cache=false`, older watches and tokens then get 410."""
        marker = {"metadata": {"generateName": "compaction-"}}
        for _ in range(2):
            latest = self.create("/api/v1/namespaces/kube-public/configmaps", marker)
        self._etcdctl("compact", latest["metadata"]["resourceVersion"])

    def write_kubeconfig(self, path, *, user=None, namespace="default", **cluster):
        """Write a kubeconfig for this server, as the administrator unless `user` is given.

        Other keywords are cluster fields, with `_` for `-`. None removes a field.
        """
        cluster = {"server": self.url, "certificate_authority": str(self.ca), **cluster}
        cluster = {k.replace("_", "-"): v for k, v in cluster.items() if v is not None}
        context = {"cluster": "test", "user": "test", "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token} if user is None else user}],
            "contexts": [{"name": "test", "context": context}],
        }
        Path(path).write_text(json.dumps(config))
        return path

    def _make_credentials(self):
        """Leaves ca.crt, admin.crt and admin.key for clients, and a token."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650"
        leaf = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE"
        for name, details in {
            "ca": "-subj /CN=test-ca -addext keyUsage=critical,keyCertSign,cRLSign",
            "server": f"-subj /CN=server {leaf} -addext subjectAltName=IP:127.0.0.1,DNS:kubernetes",
            "admin": f"-subj /O=system:masters/CN=cert-admin {leaf}",
            "signer": "-subj /CN=service-accounts",
        }.items():
            self._run(*f"{new} -keyout {name}.key -out {name}.crt {details}".split())
        token = secrets.token_hex(24)
        (self.folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        (self.folder / "token").write_text(token)

    def _start_etcd(self):
        client, peer = (f"http://127.0.0.1:{port}" for port in (self.etcd_port, self.peer_port))
        self._spawn(
            "etcd",
            "--name=test",
            "--data-dir=etcd-data",
            "--quota-backend-bytes=8000000000",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=test={peer}",
            "--experimental-watch-progress-notify-interval=5s",
        )

    def _start_apiserver(self):
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self.etcd_port}",
            "--bind-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--external-hostname=127.0.0.1",
            # A loopback address is accepted only with the endpoint reconciler off.
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--client-ca-file=ca.crt",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://127.0.0.1",
            "--service-account-key-file=signer.crt",
            "--service-account-signing-key-file=signer.key",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--disable-admission-plugins=ServiceAccount",
            "--profiling=false",
            *self.flags,
        )
        wait_until(self._ready, timeout=180)

    def _ready(self):
        for name, process in self.processes.items():
            if process.poll() is not None:
                log = (self.folder / f"{name}.log").read_text()
                raise RuntimeError(f"{name} exited:\n{log[-2000:]}")
        try:
            for path in ("/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-public"):
                self.request("GET", path, timeout=5)
        except requests.RequestException:
            time.sleep(0.2)
            return False
        return True

    def _spawn(self, name, *arguments):
        with open(self.folder / f"{name}.log", "ab") as log:
            self.processes[name] = subprocess.Popen(
                [self.binaries / name, *arguments],
                cwd=self.folder,
                env={},  # No proxy, and no address of a cluster that the tests may be running in.
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def _etcdctl(self, *arguments):
        self._run(self.binaries / "etcdctl", f"--endpoints=127.0.0.1:{self.etcd_port}", *arguments)

    def _run(self, *command):
        environment = {"PATH": os.environ["PATH"]}
        subprocess.run(command, cwd=self.folder, env=environment, check=True, capture_output=True)
