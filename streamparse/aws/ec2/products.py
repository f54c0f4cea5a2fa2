"""The products of an EC2 offer file that are instances, with the attributes that we use."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from streamparse.aws.offer import OfferReader
from streamparse.aws.places import check_found
from streamparse.aws.records import BaseProduct

EC2 = "AmazonEC2"

# Dedicated hosts and other services' nodes have an instanceType too.
_INSTANCE_FAMILIES = ("Compute Instance", "Compute Instance (bare metal)")


class Attributes(msgspec.Struct, rename="camel", frozen=True, gc=False):
    """No attribute is certain to be there."""

    servicecode: str | None = None
    instance_type: str | None = None
    region_code: str | None = None


class Product(BaseProduct):
    """Subclasses give `attributes` more fields."""

    attributes: Attributes = Attributes()

    def service(self) -> str | None:
        return self.attributes.servicecode

    def is_instance(self) -> bool:
        return (
            self.product_family in _INSTANCE_FAMILIES
            and self.attributes.servicecode == EC2
            and bool(self.attributes.instance_type)
        )


AnyProduct = TypeVar("AnyProduct", bound=Product)


def product_lists(
    offer: OfferReader[AnyProduct, Any], regions: frozenset[str], found: Counter[str | None]
) -> Iterator[list[AnyProduct]]:
    """Yield lists of the products in `regions`, or in all for none. Counts them in `found`."""
    for products in offer.products():
        codes = [product.attributes.region_code for product in products]
        if codes.count(codes[0]) == len(codes):  # Nearly always, and this needs no hashing.
            found[codes[0]] += len(codes)
        else:
            found.update(codes)
        if regions:
            products = [each for each in products if each.attributes.region_code in regions]
        yield products
    if not offer.snapshot:
        check_found(regions, set(filter(None, found)))
