"""EC2 offer files in AWS's layout, of any size, with the right answers known.

The prices are made up. The records' shapes and sizes, and the mix of SKUs, follow the file for
us-east-1: about 4 KB a SKU, of which products take 43%, on-demand terms 19% and reserved 38%.
Only one SKU in about a hundred is the Linux price; the rest are there to be mistaken for it.

`python -m bench.inputs.offers` writes the sample in data/ again.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cache, cached_property
from itertools import count, product
from pathlib import Path
from typing import Any, NamedTuple

from bench.inputs.cache import FOLDER, cached

VERSION = "20260301120000"
PUBLISHED = "2026-03-01T12:00:00Z"

LOCATIONS = {
    "us-east-1": "US East (N. Virginia)",
    "us-east-2": "US East (Ohio)",
    "us-west-1": "US West (N. California)",
    "us-west-2": "US West (Oregon)",
    "us-west-2-lax-1": "US West (Los Angeles)",
    "ca-central-1": "Canada (Central)",
    "sa-east-1": "South America (Sao Paulo)",
    "eu-west-1": "EU (Ireland)",
    "eu-west-2": "EU (London)",
    "eu-central-1": "EU (Frankfurt)",
    "eu-south-2": "Europe (Spain)",
    "ap-south-1": "Asia Pacific (Mumbai)",
    "ap-northeast-1": "Asia Pacific (Tokyo)",
    "ap-southeast-1": "Asia Pacific (Singapore)",
    "ap-southeast-2": "Asia Pacific (Sydney)",
    "af-south-1": "Africa (Cape Town)",
}

_SKU_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_INCLUDED = "No License required"
_SQL = ("NA", "SQL Web", "SQL Std", "SQL Ent")
# Operating system, pre-installed software and licence. The first is the plain Linux price.
_ARM_PLATFORMS = [(system, "NA", _INCLUDED) for system in ("Linux", "RHEL", "SUSE", "Ubuntu Pro")]
_X86_PLATFORMS = [
    *_ARM_PLATFORMS,
    *((system, sql, _INCLUDED) for system in ("Linux", "RHEL") for sql in _SQL[1:]),
    *(("Windows", sql, _INCLUDED) for sql in _SQL),
    *(("Red Hat Enterprise Linux with HA", sql, _INCLUDED) for sql in _SQL if sql != "SQL Web"),
    ("Windows", "NA", "Bring your own license"),
    ("Windows", "NA", "License Included - Infrastructure"),
]
# By usage type: tenancy and capacity status. The first is the ordinary instance.
_USAGES = {
    "BoxUsage": ("Shared", "Used"),
    "UnusedBox": ("Shared", "UnusedCapacityReservation"),
    "Reservation": ("Shared", "AllocatedCapacityReservation"),
    "DedicatedUsage": ("Dedicated", "Used"),
    "UnusedDed": ("Dedicated", "UnusedCapacityReservation"),
    "DedicatedRes": ("Dedicated", "AllocatedCapacityReservation"),
    "HostBoxUsage": ("Host", "Used"),
}
_FREE_USAGES = ("Reservation", "DedicatedRes", "HostBoxUsage")
_RESERVATIONS = list(
    product(
        ("1yr", "3yr"),
        ("standard", "convertible"),
        ("No Upfront", "Partial Upfront", "All Upfront"),
    )
)
_RESERVED_RATES = 20  # an hourly rate for each of the 12, and a fee for 8
_PROCESSORS = {
    "i": "Intel Xeon Platinum 8375C",
    "g": "AWS Graviton3 Processor",
    "a": "AMD EPYC 7R13 Processor",
}
# By letter: the family's purpose, and GiB for each vCPU.
_CLASSES = {
    "m": ("General purpose", 4),
    "c": ("Compute optimized", 2),
    "r": ("Memory optimized", 8),
    "x": ("Memory optimized", 16),
    "g": ("GPU instance", 4),
}
_SIZES = {"large": 2, "xlarge": 4} | {f"{n}xlarge": 4 * n for n in (2, 4, 8, 12, 16, 24)}
_SIZES["metal"] = 128

# Average bytes, product and terms together, by which a file is brought to its size.
_INSTANCE_BYTES, _RESERVED_BYTES, _OTHER_BYTES = 2425, 13_400, 1300


class Type(NamedTuple):
    name: str
    vcpu: int
    memory_mib: int
    gpu: int
    architecture: str


class Sku(NamedTuple):
    code: str
    region: str
    cents: int  # the on-demand price, in hundredths of a cent
    type: Type | None = None  # None for storage and dedicated hosts
    platform: tuple[str, str, str] = _ARM_PLATFORMS[0]
    usage: str = "BoxUsage"
    market: str = "OnDemand"
    reserved: bool = False

    @property
    def is_linux_price(self) -> bool:
        plain = (_ARM_PLATFORMS[0], "BoxUsage", "OnDemand")
        return self.type is not None and (self.platform, self.usage, self.market) == plain


class Offer:
    """An offer of about `size` bytes. It has at least one instance type in each region."""

    def __init__(self, size: int, seed: int = 0, regions: Sequence[str] = ("us-east-1",)) -> None:
        self.seed = seed
        self.skus: list[Sku] = []
        rng = random.Random(seed)
        for instance_type in _types():
            batch = [sku for region in regions for sku in _skus(instance_type, region, rng)]
            needed = sum(_INSTANCE_BYTES + sku.reserved * _RESERVED_BYTES for sku in batch)
            others = len(batch) // 40
            if self.skus and needed > size:
                others, batch = size // _OTHER_BYTES, []
            self.skus += batch
            self.skus += (
                Sku(_code(rng), rng.choice(regions), rng.randrange(1, 2000)) for _ in range(others)
            )
            size -= needed + others * _OTHER_BYTES
            if not batch:
                break

    @cached_property
    def types(self) -> dict[str, Type]:
        return {sku.type.name: sku.type for sku in self.skus if sku.type}

    @cached_property
    def prices(self) -> dict[tuple[str, str], Decimal]:
        """The Linux on-demand price of each (region, instance type)."""
        return {
            (sku.region, sku.type.name): Decimal(_money(sku.cents))
            for sku in self.skus
            if sku.type and sku.is_linux_price
        }

    @property
    def products(self) -> int:
        return len(self.skus)

    @property
    def rows(self) -> int:
        """How many price dimensions the file has."""
        return sum(1 + sku.reserved * _RESERVED_RATES for sku in self.skus)

    def chunks(self) -> Iterator[bytes]:
        rng = random.Random(self.seed)

        def section(skus: list[Sku], record: Any, depth: int) -> Iterator[bytes]:
            rng.shuffle(skus)
            indent = "\n" + "  " * depth
            for number, sku in enumerate(skus):
                yield f'{"," if number else "{"}{indent}"{sku.code}" : {record(sku)}'.encode()
            yield (indent[:-2] + "}" if skus else "{ }").encode()

        header = {
            "formatVersion": "v1.0",
            "disclaimer": "Generated for tests. These are not AWS's prices.",
            "offerCode": "AmazonEC2",
            "version": VERSION,
            "publicationDate": PUBLISHED,
        }
        yield _layout(header, 0).removesuffix("\n}").encode() + b',\n  "products" : '
        yield from section(list(self.skus), _product, 2)
        yield b',\n  "terms" : {\n    "OnDemand" : '
        yield from section(list(self.skus), _on_demand, 3)
        yield b',\n    "Reserved" : '
        yield from section([sku for sku in self.skus if sku.reserved], _reserved, 3)
        yield b'\n  },\n  "attributesList" : { }\n}'

    def write(self, path: Path) -> None:
        with open(path, "wb") as file:
            file.writelines(self.chunks())


def write_offer(
    path: Path, size: int, seed: int = 0, regions: Sequence[str] = ("us-east-1",)
) -> Offer:
    offer = Offer(size, seed, regions)
    offer.write(path)
    return offer


def offer_file(size: int, regions: Sequence[str] = ("us-east-1",)) -> Path:
    """The file of `Offer(size, regions=regions)`, made on first use."""

    def chunks() -> Iterable[bytes]:
        return Offer(size, regions=regions).chunks()

    place = regions[0] if len(regions) == 1 else f"{len(regions)}-regions"
    return cached(f"offer-{place}-{size}.json", chunks)


def sample() -> Offer:
    """A few types, each with a Windows and a dedicated twin, and one reserved price list."""
    names = ("m6i.large", "m6g.large", "c6a.xlarge", "r6i.2xlarge", "g6i.xlarge")
    twins = (("Linux", "BoxUsage"), ("Windows", "BoxUsage"), ("Linux", "DedicatedUsage"))
    rng = random.Random(0)
    offer = Offer(0)
    offer.skus = [
        sku._replace(reserved=sku.is_linux_price and name == names[0])
        for name in names
        for sku in _skus(next(each for each in _types() if each.name == name), "us-east-1", rng)
        if sku.platform[1:] == ("NA", _INCLUDED) and (sku.platform[0], sku.usage) in twins
    ] + [Sku(_code(rng), "us-east-1", cents) for cents in (800, 901)]
    return offer


def _types() -> Iterator[Type]:
    """One in three is Arm, and one in nine is bare metal."""
    for generation in count(6):
        for (letter, (_, gib)), (size, vcpu), maker in product(
            _CLASSES.items(), _SIZES.items(), _PROCESSORS
        ):
            gpu = max(1, vcpu // 16) if letter == "g" else 0
            architecture = "arm64" if maker == "g" else "x86_64"
            name = f"{letter}{generation}{maker}.{size}"
            yield Type(name, vcpu, vcpu * gib * 1024, gpu, architecture)


def _skus(instance: Type, region: str, rng: random.Random) -> Iterator[Sku]:
    linux = (
        instance.vcpu * rng.randrange(300, 400) + instance.memory_mib // 30 + instance.gpu * 6000
    )
    platforms = _ARM_PLATFORMS if instance.architecture == "arm64" else _X86_PLATFORMS
    for number, (platform, usage) in enumerate(product(platforms, _USAGES)):
        cents = 0 if usage in _FREE_USAGES else linux + number * instance.vcpu * 7
        can_reserve = usage in ("BoxUsage", "DedicatedUsage") and platform[2] == _INCLUDED
        reserved = can_reserve and rng.random() < 0.46
        yield Sku(_code(rng), region, cents, instance, platform, usage, reserved=reserved)
    if instance.gpu > 1:
        yield Sku(_code(rng), region, 0, instance, market="CapacityBlock")


def _code(rng: random.Random, length: int = 16) -> str:
    return "".join(rng.choices(_SKU_LETTERS, k=length))


def _money(cents: int) -> str:
    return f"{cents // 10_000}.{cents % 10_000:04}000000"


def _layout(value: Any, depth: int) -> str:
    """AWS's white space. No text here needs an escape."""
    if isinstance(value, str):
        return f'"{value}"'
    if not value:
        return "{ }" if isinstance(value, dict) else "[ ]"
    indent = "\n" + "  " * (depth + 1)
    members = (f'{indent}"{name}" : {_layout(each, depth + 1)}' for name, each in value.items())
    return "{" + ",".join(members) + indent[:-2] + "}"


def _template(value: dict[str, Any], depth: int) -> Any:
    """Records are laid out once, with `%(name)s` for what varies, which is far faster."""
    return _layout(value, depth).__mod__


def _product(sku: Sku) -> str:
    place = {"sku": sku.code, "region": sku.region}
    place["location"] = LOCATIONS.get(sku.region, sku.region)
    place["locationType"] = "AWS Local Zone" if sku.region.count("-") > 2 else "AWS Region"
    if sku.type is None:
        return str(_other_product(sku.cents % 2 == 0)(place))
    system, software, licence = sku.platform
    tenancy, status = _USAGES[sku.usage]
    operation = f":{_X86_PLATFORMS.index(sku.platform):04}".removesuffix(":0000")
    varying = {
        "system": system,
        "software": software,
        "licence": licence,
        "tenancy": tenancy,
        "status": status,
        "usage": sku.usage,
        "market": sku.market,
        "operation": operation if sku.market == "OnDemand" else ":CB",
        "instancesku": sku.code[::-1],
    }
    return str(_instance_product(sku.type, status != "Used")(place | varying))


_PLACE = {
    "servicecode": "AmazonEC2",
    "location": "%(location)s",
    "locationType": "%(locationType)s",
}
_SERVICE = {"regionCode": "%(region)s", "servicename": "Amazon Elastic Compute Cloud"}


@cache
def _instance_product(instance: Type, is_reservation: bool) -> Any:
    family, size = instance.name.split(".")
    purpose = _CLASSES[family[0]][0]
    intel = "Yes" if family[-1] == "i" else "No"
    attributes = {
        **_PLACE,
        "instanceType": instance.name,
        "currentGeneration": "Yes",
        "instanceFamily": purpose,
        "vcpu": str(instance.vcpu),
        "physicalProcessor": _PROCESSORS[family[-1]],
        "clockSpeed": "3.5 GHz",
        "memory": f"{instance.memory_mib // 1024:,} GiB",
        "storage": "EBS only",
        "networkPerformance": "Up to 12500 Megabit",
        "processorArchitecture": "64-bit",
        "tenancy": "%(tenancy)s",
        "operatingSystem": "%(system)s",
        "licenseModel": "%(licence)s",
        "usagetype": f"%(usage)s:{instance.name}",
        "operation": "RunInstances%(operation)s",
        "availabilityzone": "NA",
        "capacitystatus": "%(status)s",
        "classicnetworkingsupport": "false",
        "dedicatedEbsThroughput": "Up to 10000 Mbps",
        "dedicatedEbsThroughputDescription": f"{instance.vcpu * 312} Mbps",
        "ecu": "NA",
        "enhancedNetworkingSupported": "Yes",
        **({"gpu": str(instance.gpu)} if instance.gpu else {}),
        "gpuMemory": "NA",
        "instanceFamilyCategory": purpose.title(),
        **({"instancesku": "%(instancesku)s"} if is_reservation else {}),
        "intelAvxAvailable": intel,
        "intelAvx2Available": intel,
        "intelTurboAvailable": intel,
        "marketoption": "%(market)s",
        "normalizationSizeFactor": str(instance.vcpu * 2),
        "preInstalledSw": "%(software)s",
        "processorFeatures": "AVX; AVX2; AVX512; Turbo" if family[-1] != "g" else "NEON; SVE",
        **_SERVICE,
        "vpcnetworkingsupport": "true",
    }
    kind = "Compute Instance (bare metal)" if size == "metal" else "Compute Instance"
    return _template({"sku": "%(sku)s", "productFamily": kind, "attributes": attributes}, 2)


@cache
def _other_product(is_storage: bool) -> Any:
    storage = {
        "storageMedia": "SSD-backed",
        "volumeType": "General Purpose",
        "maxVolumeSize": "16 TiB",
        "usagetype": "EBS:VolumeUsage.gp3",
        "operation": "",
        "volumeApiName": "gp3",
    }
    # A host names a family where an instance names a type.
    host = {
        "instanceType": "m6i",
        "vcpu": "128",
        "memory": "NA",
        "tenancy": "Host",
        "usagetype": "HostUsage:m6i",
        "operation": "RunInstances",
    }
    kind, attributes = ("Storage", storage) if is_storage else ("Dedicated Host", host)
    attributes = _PLACE | attributes | _SERVICE
    return _template({"sku": "%(sku)s", "productFamily": kind, "attributes": attributes}, 2)


def _term(code: str, attributes: dict[str, str], *rates: tuple[str, str, str, str]) -> Any:
    key = f"%(sku)s.{code}"
    dimensions = {
        f"{key}.{rate}": {
            "rateCode": f"{key}.{rate}",
            "description": description,
            **({} if unit == "Quantity" else {"beginRange": "0", "endRange": "Inf"}),
            "unit": unit,
            "pricePerUnit": {"USD": price},
            "appliesTo": [],
        }
        for rate, description, unit, price in rates
    }
    term = {"offerTermCode": code, "sku": "%(sku)s", "effectiveDate": "2026-03-01T00:00:00Z"}
    return {key: term | {"priceDimensions": dimensions, "termAttributes": attributes}}


_ON_DEMAND = _template(
    _term("JRTCKXETXF", {}, ("6YS6EN2CT7", "%(text)s", "%(unit)s", "%(usd)s")), 3
)


def _on_demand(sku: Sku) -> str:
    usd = _money(sku.cents)
    if sku.type:
        unit, what = "Hrs", f"On Demand {sku.platform[0]} {sku.type.name} Instance Hour"
    else:
        unit, what = ("Hrs", "Dedicated Host Hour") if sku.cents % 2 else ("GB-Mo", "GB-month")
    text = f"${usd[:-6]} per {what}"
    return str(_ON_DEMAND({"sku": sku.code, "text": text, "unit": unit, "usd": usd}))


@cache
def _reserved_terms() -> Any:
    rng = random.Random(0)
    terms = {}
    for number, (length, kind, option) in enumerate(_RESERVATIONS):
        rates = [("6YS6EN2CT7", "%(text)s", "Hrs", f"%(hourly{number})s")]
        if option != "No Upfront":
            rates.insert(0, ("2TG2D8R56U", "Upfront Fee", "Quantity", f"%(fee{number})s"))
        names = {"LeaseContractLength": length, "OfferingClass": kind, "PurchaseOption": option}
        terms |= _term(_code(rng, 10), names, *rates)
    return _template(terms, 3)


def _reserved(sku: Sku) -> str:
    assert sku.type
    text = f"{sku.platform[0]} (Amazon VPC), {sku.type.name} reserved instance applied"
    values = {"sku": sku.code, "text": text}
    for number, (length, kind, _) in enumerate(_RESERVATIONS):
        years = int(length[0])
        rate = sku.cents * (75 - 10 * years + 8 * (kind == "convertible")) // 100
        upfront = rate * (number % 3) // 2  # none, half or all of it
        values[f"hourly{number}"] = _money(rate - upfront)
        values[f"fee{number}"] = str(upfront * 8760 * years // 10_000)
    return str(_reserved_terms()(values))


if __name__ == "__main__":
    sample().write(FOLDER.parent / "ec2-offer.json")
