"""The jobs on an offer file, as programs that use other JSON libraries would do them.

Each gives plain values, with the rules of docs/aws.md. Each streaming one stops as early as ours.
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

_INSTANCE_FAMILIES = ("Compute Instance", "Compute Instance (bare metal)")

Pairs = Iterable[tuple[str, Any]]
Price = tuple[str, str, Decimal]


def load_with_json(path: Path) -> Any:
    import json

    with open(path, "rb") as file:
        return json.load(file)


def load_with_orjson(path: Path) -> Any:
    import orjson

    return orjson.loads(path.read_bytes())


def sections_with_ijson(path: Path, *sections: str) -> Iterator[Pairs]:
    """The members of each section in turn, wholly in ijson's C back end, with no byte parsed twice.

    ijson takes one prefix to a pass, so each section is cut out for it, by searching for the
    indentation that ends it. That is the most that ijson can do, and needs AWS's exact white space.
    """
    import ijson

    with open(path, "rb") as file:
        rest = b""

        def read_past(mark: bytes) -> Iterator[bytes]:
            nonlocal rest
            while (at := rest.find(mark)) < 0:
                if not (more := file.read(1 << 16)):
                    raise EOFError(f"no {mark!r} in {path}")
                if len(rest) > len(mark):
                    yield rest[: -len(mark)]
                rest = rest[-len(mark) :] + more
            head, rest = rest[: at + len(mark)], rest[at + len(mark) :]
            yield head

        for section in sections:
            indent = b"\n" + b"  " * (section.count(".") + 1)
            for _ in read_past(b'%s"%s" : ' % (indent, section.rpartition(".")[2].encode())):
                pass
            members = ijson.from_iter(read_past(indent + b"}"))
            yield ijson.get_backend("yajl2_c").kvitems(members, "", use_float=True)


def instance_types(products: Iterable[Any]) -> list[tuple[Any, ...]]:
    types = {}
    for product in products:
        if product.get("productFamily") in _INSTANCE_FAMILIES:
            each = product["attributes"]
            if (name := each["instanceType"]) not in types:
                types[name] = _hardware(
                    name, each["vcpu"], each["memory"], each.get("gpu"), each["physicalProcessor"]
                )
    return sorted(types.values())


def _hardware(name: str, vcpu: str, memory: str, gpu: str | None, processor: str) -> Any:
    mebibytes = int(float(memory.removesuffix(" GiB").replace(",", "")) * 1024)
    architecture = "arm64" if "Graviton" in processor else "x86_64"
    return name, int(vcpu), mebibytes, int(gpu or 0), architecture


def linux_skus(products: Pairs) -> dict[str, tuple[str, str]]:
    return {
        sku: (each["regionCode"], each["instanceType"])
        for sku, product in products
        if product.get("productFamily") in _INSTANCE_FAMILIES
        and (each := product["attributes"]).get("operatingSystem") == "Linux"
        and each.get("tenancy") == "Shared"
        and each.get("preInstalledSw", "NA") == "NA"
        and each.get("capacitystatus", "Used") == "Used"
        and each.get("licenseModel", "No License required") == "No License required"
        and each.get("marketoption", "OnDemand") == "OnDemand"
        and each.get("locationType") != "AWS Outposts"
    }


def linux_prices(skus: dict[str, tuple[str, str]], on_demand: Pairs) -> list[Price]:
    wanted = islice((pair for pair in on_demand if pair[0] in skus), len(skus))
    return sorted(
        (*skus[sku], Decimal(rate["pricePerUnit"]["USD"]))
        for sku, terms in wanted
        for term in terms.values()
        for rate in term["priceDimensions"].values()
        if rate["unit"] == "Hrs"
    )


def prices_of_loaded(offer: Any) -> list[Price]:
    skus = linux_skus(offer["products"].items())
    return linux_prices(skus, ((sku, offer["terms"]["OnDemand"][sku]) for sku in skus))


def prices_with_json(path: Path) -> list[Price]:
    return prices_of_loaded(load_with_json(path))


def types_with_ijson(path: Path) -> list[tuple[Any, ...]]:
    sections = sections_with_ijson(path, "products")
    return instance_types(product for _, product in next(sections))


def prices_with_ijson(path: Path) -> list[Price]:
    sections = sections_with_ijson(path, "products", "terms.OnDemand")
    return linux_prices(linux_skus(next(sections)), next(sections))


@cache
def _typed_decoder(with_terms: bool) -> Any:
    """Only the fields that the job uses, so that msgspec skips the rest."""
    import msgspec

    def struct(name: str, **fields: Any) -> Any:
        return msgspec.defstruct(
            name, [(key, kind, None) for key, kind in fields.items()], gc=False
        )

    platform = "operatingSystem tenancy preInstalledSw capacitystatus licenseModel marketoption"
    names = (
        f"regionCode locationType {platform}" if with_terms else "vcpu memory gpu physicalProcessor"
    )
    attributes = struct("Attributes", instanceType=str, **dict.fromkeys(names.split(), str))
    products = dict[str, struct("Product", productFamily=str, attributes=attributes)]
    terms = {"terms": struct("Terms", OnDemand=dict[str, msgspec.Raw])} if with_terms else {}
    return msgspec.json.Decoder(struct("Offer", products=products, **terms))


def types_with_msgspec(path: Path) -> list[tuple[Any, ...]]:
    by_name = {
        product.attributes.instanceType: product.attributes
        for product in _typed_decoder(False).decode(path.read_bytes()).products.values()
        if product.productFamily in _INSTANCE_FAMILIES
    }
    return sorted(
        _hardware(name, each.vcpu, each.memory, each.gpu, each.physicalProcessor)
        for name, each in by_name.items()
    )


def prices_with_msgspec(path: Path) -> list[Price]:
    import msgspec

    offer = _typed_decoder(True).decode(path.read_bytes())
    skus = {
        sku: (each.regionCode, each.instanceType)
        for sku, product in offer.products.items()
        if product.productFamily in _INSTANCE_FAMILIES
        and (each := product.attributes).operatingSystem == "Linux"
        and each.tenancy == "Shared"
        and each.preInstalledSw in ("NA", None)
        and each.capacitystatus in ("Used", None)
        and each.licenseModel in ("No License required", None)
        and each.marketoption in ("OnDemand", None)
        and each.locationType != "AWS Outposts"
    }
    on_demand = offer.terms.OnDemand
    return linux_prices(skus, ((sku, msgspec.json.decode(on_demand[sku])) for sku in skus))


def types_with_json_stream(path: Path) -> list[tuple[Any, ...]]:
    import json_stream

    with open(path, "rb") as file:
        products = json_stream.load(file)["products"].values()
        return instance_types(map(json_stream.to_standard_types, products))


def prices_with_json_stream(path: Path) -> list[Price]:
    import json_stream

    plain = json_stream.to_standard_types
    with open(path, "rb") as file:
        offer = json_stream.load(file)
        skus = linux_skus((sku, plain(product)) for sku, product in offer["products"].items())
        on_demand = offer["terms"]["OnDemand"].items()
        return linux_prices(skus, ((sku, plain(terms)) for sku, terms in on_demand if sku in skus))


_OWN_COLUMNS = """
    sku product_family term price currency unit begin_range end_range lease_contract_length
    offering_class purchase_option other_term_attributes price_description effective_date
    offer_term_code rate_code
    applies_to
"""


def joined_rows(products: Pairs, terms: Iterable[tuple[str, Pairs]]) -> Iterator[dict[str, Any]]:
    """The plain join of every price dimension to its product."""
    by_sku = dict(products)
    names = sorted({name for product in by_sku.values() for name in product["attributes"]})
    blank = dict.fromkeys((*_OWN_COLUMNS.split(), *names), "")
    for kind, section in terms:
        for sku, sku_terms in section:
            if sku not in by_sku:
                continue
            product = blank | by_sku[sku]["attributes"]
            product.update(sku=sku, product_family=by_sku[sku].get("productFamily", ""), term=kind)
            for _, term in sorted(sku_terms.items()):
                reservation = term["termAttributes"]
                for rate in sorted(term["priceDimensions"].values(), key=_tier):
                    for currency, amount in rate["pricePerUnit"].items():
                        row = product.copy()
                        row["price"] = Decimal(amount)
                        row["currency"] = currency
                        row["unit"] = rate["unit"]
                        row["begin_range"] = rate.get("beginRange", "")
                        row["end_range"] = rate.get("endRange", "")
                        row["lease_contract_length"] = reservation.get("LeaseContractLength", "")
                        row["offering_class"] = reservation.get("OfferingClass", "")
                        row["purchase_option"] = reservation.get("PurchaseOption", "")
                        row["price_description"] = rate["description"]
                        row["effective_date"] = term["effectiveDate"]
                        row["offer_term_code"] = term["offerTermCode"]
                        row["rate_code"] = rate["rateCode"]
                        row["applies_to"] = ",".join(rate["appliesTo"])
                        yield row


def _tier(rate: dict[str, Any]) -> tuple[float, str]:
    return float(rate.get("beginRange", 0)), rate["rateCode"]


def rows_of_loaded(offer: Any) -> Iterator[dict[str, Any]]:
    terms = ((kind, section.items()) for kind, section in offer["terms"].items())
    return joined_rows(offer["products"].items(), terms)


def rows_with_ijson(path: Path) -> Iterator[dict[str, Any]]:
    sections = sections_with_ijson(path, "products", "terms.OnDemand", "terms.Reserved")
    return joined_rows(next(sections), zip(("OnDemand", "Reserved"), sections, strict=True))
