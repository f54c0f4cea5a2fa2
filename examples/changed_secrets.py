"""Notice which Secrets change, and fetch only those.

    python examples/changed_secrets.py [NAMESPACE]

The cache holds a hash of each Secret and none of its data, however large the Secrets are.
"""

import signal
import sys

from streamparse import kube


def main(namespace: str | None = None) -> None:
    with kube.Cluster.connect() as cluster:

        def on_change(key: str, old: kube.Digest | None, new: kube.Digest | None) -> None:
            if new is None:
                print(f"{key} was deleted", flush=True)
            elif old is None:
                print(f"{key} exists", flush=True)
            elif old.hash != new.hash:  # Otherwise only its metadata changed.
                try:
                    secret = cluster.get("secrets", key)
                except kube.NotFound:
                    return  # Its deletion is the next thing that we will hear of.
                names = ", ".join(secret.get("data", {}))
                print(f"{key} changed, and now holds: {names}", flush=True)

        with cluster.informer(
            "secrets", namespace=namespace, keep=kube.digest, on_change=on_change
        ) as secrets:
            secrets.wait_handled()
            print(f"watching {len(secrets)} Secrets", flush=True)
            signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
