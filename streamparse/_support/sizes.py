"""Sizes as people write them."""

import re


def to_bytes(size: float | str) -> float:
    """A number as it is, or text such as "4 MB", "512 MiB" or Kubernetes' "300Mi"."""
    if not isinstance(size, str):
        return size
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([KMG])(I?))?B?", size.strip().upper())
    if not match:
        raise ValueError(f'expected a size such as "4 MB" or "512 MiB", not {size!r}')
    power = "KMG".index(match[2]) + 1 if match[2] else 0
    return round(float(match[1]) * float(1024 if match[3] else 1000) ** power)
