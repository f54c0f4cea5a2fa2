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
) -> Iterator[tuple[str, Wanted]]:
    """Yield the SKU and attributes of each instance in `regions`, and add regions to `found`."""
    services = set()
    for product in offer.products():
        attributes = product.attributes
        if attributes is None:
            continue
        services.add(attributes.servicecode)
        if region := attributes.region_code:
            found.add(region)
        if (
            product.product_family in _INSTANCE_FAMILIES
            and attributes.servicecode == EC2
            and attributes.instance_type
            and (not regions or region in regions)
        ):
            yield product.sku, attributes
    if services and EC2 not in services:
        offer.finish()
        if "offerCode" not in offer.header:
            raise wrong_service(", ".join(sorted(filter(None, services))) or "no service", EC2)
    if not offer.snapshot:
        check_found(regions, found)
