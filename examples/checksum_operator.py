"""A small asyncio operator: it keeps a checksum of each ConfigMap's data in an annotation.

    pip install ".[kube]" kubernetes aiohttp prometheus-client
    python examples/checksum_operator.py NAMESPACE [[HOST:]PORT]

streamparse reads, and the official client writes. /healthz and /metrics are served on PORT.
"""

import asyncio
import hashlib
import json
import logging
import sys
from collections import Counter

import prometheus_client as prometheus
from aiohttp import web
from kubernetes import client, config

from streamparse import kube

ANNOTATION = "example.org/checksum"
RECONCILES = prometheus.Counter("reconciles", "Attempts to reconcile", ["outcome"])


class Operator:
    def __init__(self, api: client.CoreV1Api, maps: kube.Informer[client.V1ConfigMap]) -> None:
        self.api, self.maps = api, maps
        self.failures: Counter[str] = Counter()
        self.queue: asyncio.Queue[str] = asyncio.Queue()
        self.waiting: set[str] = set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.work())
            async for key, _, _ in self.maps.changes():
                self.enqueue(key)

    def enqueue(self, key: str, delay: float = 0) -> None:
        """A key waits only once, so the queue is never longer than the cache."""
        if key not in self.waiting:
            self.waiting.add(key)
            asyncio.get_running_loop().call_later(delay, self.queue.put_nowait, key)

    async def work(self) -> None:
        while True:
            key = await self.queue.get()
            self.waiting.remove(key)
            try:
                await self.reconcile(key)
            except Exception as error:
                RECONCILES.labels("failure").inc()
                self.failures[key] += 1
                delay = min(0.1 * 2 ** min(self.failures[key], 10), 60)
                logging.warning("trying %s again in %.1f s after: %s", key, delay, error)
                self.enqueue(key, delay)
            else:
                RECONCILES.labels("success").inc()
                del self.failures[key]

    async def reconcile(self, key: str) -> None:
        if (config_map := self.maps.get(key)) is None:
            return
        meta = config_map.metadata
        checksum = hashlib.sha256(json.dumps(config_map.data, sort_keys=True).encode()).hexdigest()
        if (meta.annotations or {}).get(ANNOTATION) != checksum:
            # With the version, the server refuses the patch if the cache was a moment behind.
            patch = {
                "resourceVersion": meta.resource_version,
                "annotations": {ANNOTATION: checksum},
            }
            await asyncio.to_thread(
                self.api.patch_namespaced_config_map, meta.name, meta.namespace, {"metadata": patch}
            )


async def serve_status(maps: kube.Informer[client.V1ConfigMap], address: str) -> None:
    async def health(request: web.Request) -> web.Response:
        problem = maps.error or (None if maps.synced else "listing")
        return web.Response(text=str(problem or "ok"), status=503 if problem else 200)

    async def metrics(request: web.Request) -> web.Response:
        return web.Response(text=prometheus.generate_latest().decode())

    for name in kube.Stats._fields:
        gauge = prometheus.Gauge(f"informer_{name}", f"The informer's stats.{name}")
        gauge.set_function(lambda name=name: getattr(maps.stats, name) or 0)

    app = web.Application()
    app.add_routes([web.get("/healthz", health), web.get("/metrics", metrics)])
    runner = web.AppRunner(app)
    await runner.setup()
    host, _, port = address.rpartition(":")
    await web.TCPSite(runner, host or "127.0.0.1", int(port)).start()
    print(f"serving on port {runner.addresses[0][1]}", flush=True)


async def main(api: client.CoreV1Api, cluster: kube.Cluster, namespace: str, address: str) -> None:
    async with cluster.informer("configmaps", namespace=namespace, type=client.V1ConfigMap) as maps:
        await serve_status(maps, address)
        await Operator(api, maps).run()


if __name__ == "__main__":
    config.load_config()
    api = client.CoreV1Api()
    with kube.Cluster.from_client(api.api_client) as cluster:
        asyncio.run(main(api, cluster, sys.argv[1], sys.argv[2] if sys.argv[2:] else "8080"))
