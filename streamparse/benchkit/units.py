"""Figures as people read them."""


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
