"""Instance types: reading AWS's spellings, and one answer where SKUs disagree."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any

from streamparse.aws.ec2.products import Attributes, Product

_MEMORY = re.compile(r"((?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?) GiB")
_COUNT = re.compile(r"[0-9]{1,9}")
_FRACTION = re.compile(r"0\.[0-9]+")
# processorArchitecture says "64-bit" of both.
_ARM = re.compile(r"Graviton|Apple M|Grace")
_X86 = re.compile(r"Intel|AMD")
# Inferentia, Trainium, Qualcomm's AI 100, FPGAs and video cards. AWS may count them under `gpu`.
_OTHER_ACCELERATOR = re.compile(r"(?:inf|trn|f|vt)[0-9]|dl2q")


@dataclass(frozen=True, slots=True)
class InstanceType:
    """None is a value that the offer file does not give. `gpu` is below 1 for part of a GPU."""

    name: str
    vcpu: int | None
    memory_mib: int | None
    gpu: float | None  # Given `int | float`, polars would go by the first rows and drop fractions.
    architecture: str | None

    def __post_init__(self) -> None:
        # A snapshot or the cache is decoded by the declared type, which would make 8 into 8.0.
        if isinstance(self.gpu, float) and self.gpu.is_integer():
            object.__setattr__(self, "gpu", int(self.gpu))


class _Hardware(Attributes, frozen=True):
    vcpu: str | int | float | None = None
    memory: str | int | float | None = None
    gpu: str | int | float | None = None
    physical_processor: str | None = None


class HardwareProduct(Product):
    attributes: _Hardware = _Hardware()


def read_types(lists: Iterable[list[HardwareProduct]], notes: list[str]) -> list[InstanceType]:
    # A type has over a hundred SKUs, so each spelling is parsed once.
    counts: Counter[tuple[Any, ...]] = Counter()
    spelling: tuple[Any, ...]
    examples: dict[tuple[Any, ...], str] = {}
    for product in filter(Product.is_instance, chain.from_iterable(lists)):
        sku, each = product.sku, product.attributes
        spelling = (each.instance_type, each.vcpu, each.memory, each.gpu, each.physical_processor)
        counts[spelling] += 1
        if sku < examples.get(spelling, "\U0010ffff"):
            examples[spelling] = sku
    votes: Counter[InstanceType] = Counter()
    for spelling, count in counts.items():
        votes[_parse(examples[spelling], notes, *spelling)] += count
    return settle(votes, notes)


def settle(votes: Counter[InstanceType], notes: list[str]) -> list[InstanceType]:
    """One entry for each name. In each field the commonest known value wins, then the least."""
    by_name = defaultdict(list)
    for instance in votes:
        by_name[instance.name].append(instance)
    return [
        variants[0] if len(variants) == 1 else _settle_one(variants, votes, notes)
        for _, variants in sorted(by_name.items())
    ]


def _settle_one(
    variants: list[InstanceType], votes: Counter[InstanceType], notes: list[str]
) -> InstanceType:
    name = variants[0].name
    fields: dict[str, Any] = {}
    for field in ("vcpu", "memory_mib", "gpu", "architecture"):
        tally: Counter[Any] = Counter()
        for variant in variants:
            tally[getattr(variant, field)] += votes[variant]
        # No GPU is also what a SKU that is silent about them says, so it yields to any count.
        known = sorted(filter(None, tally))
        fields[field] = max(known, key=tally.__getitem__, default=None if None in tally else 0)
        if len(known) > 1:
            notes.append(f"the SKUs of {name} give {field} as {known}: using {fields[field]}")
    return InstanceType(name, **fields)


def _parse(
    sku: str, notes: list[str], name: str, vcpu: Any, memory: Any, gpu: Any, processor: str | None
) -> InstanceType:
    def read(attribute: str, value: Any, parse: Any, absent: int | None) -> Any:
        if value in (None, "NA"):
            return absent
        if (result := parse(str(value))) is None:
            notes.append(f"SKU {sku} ({name}) has {attribute} {value!r}, which is not understood")
        return result

    return InstanceType(
        name,
        read("vcpu", vcpu, _count, None),
        read("memory", memory, _mebibytes, None),
        0 if has_other_accelerator(name) else read("gpu", gpu, _gpus, 0),
        _architecture(processor or ""),
    )


def has_other_accelerator(name: str) -> bool:
    return _OTHER_ACCELERATOR.match(name) is not None


def _count(text: str) -> int | None:
    return int(text) if _COUNT.fullmatch(text) else None


def _gpus(text: str) -> float | None:
    return float(text) if _FRACTION.fullmatch(text) else _count(text)


def _mebibytes(text: str) -> int | None:
    amount = _MEMORY.fullmatch(text)
    if not amount:
        return None
    # Whole numbers, so that the program's decimal precision has no say. Rounds down.
    numerator, denominator = Decimal(amount[1].replace(",", "")).as_integer_ratio()
    return numerator * 1024 // denominator


def _architecture(processor: str) -> str | None:
    if _ARM.search(processor):
        return "arm64"
    return "x86_64" if _X86.search(processor) else None
