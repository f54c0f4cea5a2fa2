"""Figures as people read and write them."""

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


def memory_text(size: float) -> str:
    if abs(size) < 2**20:
        return f"{size / 2**10:.0f} KiB"
    return f"{size / 2**20:,.1f} MiB"


def input_text(size: float) -> str:
    """Inputs are in decimal units, as MB/s is."""
    unit, factor = next(
        (pair for pair in (("GB", 1e9), ("MB", 1e6)) if size >= pair[1] * 0.9995), ("KB", 1e3)
    )
    return f"{size / factor:.3g} {unit}"


def time_text(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.0f} us"


def ratio_text(ratio: float) -> str:
    return (
        f"{ratio:.2f}x"
        if ratio < 9.995
        else f"{ratio:,.1f}x"
        if ratio < 99.95
        else f"{ratio:,.0f}x"
    )
