"""The products of an EC2 offer file that are instances, with the attributes that we use."""

from collections.abc import Iterator
from typing import Generic, TypeVar

import msgspec

from streamparse.aws.offer import OfferReader, wrong_service
from streamparse.aws.places import check_found

EC2 = "AmazonEC2"

# Dedicated hosts and other services' nodes have an instanceType too.
_INSTANCE_FAMILIES = ("Compute Instance", "Compute Instance (bare metal)")


class Attributes(msgspec.Struct, rename="camel", gc=False):
    """No attribute is certain to be there."""

    servicecode: str | None = None
    instance_type: str | None = None
    region_code: str | None = None


Wanted = TypeVar("Wanted", bound=Attributes)


class Product(msgspec.Struct, Generic[Wanted], rename="camel", gc=False):
    sku: str
    product_family: str | None = None
    attributes: Wanted | None = None


def instances(
    offer: OfferReader[Product[Wanted]], regions: frozenset[str], found: set[str]
) -> Iterator[list[tuple[str, Wanted]]]:
    """Yield lists of each instance's SKU and attributes, and add every region to `found`."""
    services: set[str | None] = set()
    for products in offer.products():
        described = [product.attributes for product in products if product.attributes]
        found |= {each.region_code for each in described if each.region_code}
        if EC2 not in services:
            services |= {each.servicecode for each in described}
        yield [
            (product.sku, each)
            for product in products
            if product.product_family in _INSTANCE_FAMILIES
            and (each := product.attributes)
            and each.servicecode == EC2
            and each.instance_type
            and (not regions or each.region_code in regions)
        ]
    if services and EC2 not in services:
        offer.finish()
        if "offerCode" not in offer.header:
            raise wrong_service(", ".join(sorted(filter(None, services))) or "no service", EC2)
    if not offer.snapshot:
        check_found(regions, found)
