"""Where the Price List's files are."""

import os
import re

from streamparse._support.urls import is_http_url
from streamparse.aws.errors import SelectionError
from streamparse.aws.places import ALL, default_region, to_download

# Every region outside China is published on one host, GovCloud too.
_ENDPOINTS = {
    "aws": "https://pricing.us-east-1.amazonaws.com",
    "cn": "https://pricing.cn-north-1.amazonaws.com.cn",
}


class Site:
    """The host and folder that publish a region: China's, or those of the rest of the world."""

    def __init__(self, region: str | None, endpoint: str | None) -> None:
        if region in (None, ALL):
            region = default_region()
        partition = "cn" if region and region.startswith("cn-") else "aws"
        endpoint = endpoint or os.environ.get("STREAMPARSE_AWS_ENDPOINT") or _ENDPOINTS[partition]
        if not is_http_url(endpoint):
            raise SelectionError("the endpoint must be a URL that starts with http:// or https://")
        self.endpoint = endpoint.rstrip("/")
        self.root = f"{self.endpoint}/offers/v1.0/{partition}"

    def service_index(self) -> str:
        return f"{self.root}/index.json"

    def region_index(self, service: str) -> str:
        return f"{self.root}/{_step('service', service)}/current/region_index.json"

    def offer(self, service: str, region: str) -> str:
        folder = "current" if region == ALL else f"current/{_step('region', region)}"
        return f"{self.root}/{_step('service', service)}/{folder}/index.json"

    def resolve(self, path: str) -> str:
        """The URL of a path that an index gives. Whatever the path, the host stays ours."""
        return f"{self.endpoint}/{path.lstrip('/')}"


def offer_url(
    service: str = "AmazonEC2", *, region: str | None = None, endpoint: str | None = None
) -> str:
    """The URL of a service's current offer file for a region. Nothing is requested.

    `region` defaults to AWS_REGION, then AWS_DEFAULT_REGION; "all" gives the one file that has
    every region. Raises `SelectionError` if there is no region.
    """
    (region,) = to_download(region)
    return Site(region, endpoint).offer(service, region)


def _step(what: str, name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise SelectionError(f"{name!r} is no {what} code: it has only letters, digits and hyphens")
    return name
