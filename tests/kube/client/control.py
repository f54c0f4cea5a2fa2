"""One question, asked by us and by kubectl with the same kubeconfig."""

import base64
import os
import re
import subprocess

from streamparse import kube

PATH = "/api/v1/namespaces/default"


def inline(path):
    return base64.b64encode(path.read_bytes()).decode()


def works(cluster):
    with cluster:
        return cluster.get("ns", "default")["metadata"]["name"] == "default"


def kubectl(server, kubeconfig, *arguments, stdin=subprocess.DEVNULL):
    command = [server.binaries / "kubectl", "--kubeconfig", kubeconfig, *arguments]
    environment = {**os.environ, "HOME": str(kubeconfig.parent)}
    return subprocess.run(
        command, env=environment, stdin=stdin, capture_output=True, text=True, timeout=60
    )


def kubectl_outcome(server, kubeconfig):
    """`allowed`, `unauthorized`, the name of a user who is forbidden, or `no login`."""
    done = kubectl(server, kubeconfig, "get", "--raw", PATH)
    if done.returncode == 0:
        return "allowed"
    if "You must be logged in" in done.stderr:
        return "unauthorized"
    return _forbidden_user(done.stderr) or "no login"


def our_outcome(kubeconfig):
    try:
        assert works(kube.Cluster.from_kubeconfig(kubeconfig, retries=0))
    except kube.ConfigError:
        return "no login"
    except kube.Unauthorized:
        return "unauthorized"
    except kube.Forbidden as error:
        return _forbidden_user(str(error))
    return "allowed"


def _forbidden_user(message):
    found = re.search(r'User "(.*?)" cannot', message)
    return found and found[1].rpartition(":")[2]
