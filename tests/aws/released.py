"""What version 0.1.0 stored for a few small offers. Never edit those files.

`python -m tests.aws.released FOLDER` wrote them, with that version installed.
"""

import sys
from pathlib import Path

import requests

import streamparse as sp
from streamparse import aws
from tests.aws.offers import instance, offer_of
from tests.servers.price_list import price_list

# The endpoint is part of an entry's name, so it must not have a port that changes.
ENDPOINT = "http://127.0.0.1:1"
HEADER = {"offerCode": "AmazonEC2", "publicationDate": "2026-03-01T12:00:00Z"}
WHOLE = offer_of(
    instance("A", "0.096"), instance("B", "0.228", instanceType="inf1.xlarge", gpu="1"), **HEADER
)
OFFERS = {
    "eu-west-1": WHOLE,
    "eu-west-2": offer_of((instance(regionCode="eu-west-2")[0], None), **HEADER),
    "eu-west-3": WHOLE,  # another region's
}


class Redirected(requests.Session):
    def __init__(self, url):
        super().__init__()
        self.url = url

    def request(self, method, url, **options):
        return super().request(method, url.replace(ENDPOINT, self.url), **options)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with price_list() as mirror:
        options = {"endpoint": ENDPOINT, "session": Redirected(mirror.url), "cache": folder}
        for region, data in OFFERS.items():
            mirror.publish(region, data)
        aws.on_demand_prices(region="all", **options)
        aws.instance_types(region="eu-west-1", **options)
        aws.services(**options)
    sp.dump(aws.types_snapshot(WHOLE).document(), folder / "types.json", indent=2)
    sp.dump(aws.prices_snapshot(WHOLE).document(), folder / "prices.json", indent=2)
