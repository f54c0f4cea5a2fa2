"""A Price List on loopback, in AWS's URL layout."""

import json
from contextlib import contextmanager

from tests.servers.loopback import Resource, serve


class Mirror:
    def __init__(self, server):
        self.server = server
        self.url = server.url()
        self._paths = {}  # by partition, service and region

    def publish(self, region, body, service="AmazonEC2", version="20260301120000", **faults):
        """Make `body` a region's current offer, and return its `Resource`."""
        root = f"/offers/v1.0/{'cn' if region.startswith('cn-') else 'aws'}"
        services = self._paths.setdefault(root, {})
        regions = services.setdefault(service, {})
        regions[region] = f"{root}/{service}/{version}/{region}/index.json"
        resource = Resource(body, **faults)
        self.server.routes |= {
            regions[region]: resource,
            f"{root}/{service}/current/{region}/index.json": resource,
            f"{root}/{service}/current/region_index.json": _index(
                "regions",
                {
                    code: {"regionCode": code, "currentVersionUrl": path}
                    for code, path in regions.items()
                },
            ),
            f"{root}/index.json": _index(
                "offers", {code: {"offerCode": code} for code in services}
            ),
        }
        return resource

    def drop_indexes(self):
        routes = self.server.routes
        self.server.routes = {path: routes[path] for path in routes if _is_offer(path)}

    def fail(self, status):
        for path in self.server.routes:
            self.server.routes[path] = lambda handler: handler.reply(status)

    @property
    def downloads(self):
        """The path of each request for an offer's bytes."""
        requests = self.server.requests
        return [each.path for each in requests if each.method == "GET" and _is_offer(each.path)]


def _is_offer(path):
    return path.count("/") == 7


def _index(name, entries):
    return json.dumps({"formatVersion": "v1.0", name: entries}).encode()


@contextmanager
def price_list():
    with serve() as server:
        yield Mirror(server)
