"""The products of an EC2 offer file that are instances, with the attributes that we use."""

from collections.abc import Iterator
from typing import Generic, TypeVar

import msgspec

from streamparse.aws.offer import BaseProduct, OfferReader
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


class Product(BaseProduct, Generic[Wanted]):
    attributes: Wanted | None = None

    def service(self) -> str | None:
        return self.attributes and self.attributes.servicecode


def instances(
    offer: OfferReader[Product[Wanted]], regions: frozenset[str], found: set[str]
) -> Iterator[list[tuple[str, Wanted]]]:
    """Yield lists of each instance's SKU and attributes, and add every region to `found`."""
    for products in offer.products():
        codes = {product.attributes.region_code for product in products if product.attributes}
        found.update(filter(None, codes))
        yield [
            (product.sku, each)
            for product in products
            if product.product_family in _INSTANCE_FAMILIES
            and (each := product.attributes)
            and each.servicecode == EC2
            and each.instance_type
            and (not regions or each.region_code in regions)
        ]
    if not offer.snapshot:
        check_found(regions, found)
