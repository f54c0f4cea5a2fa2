"""Where in a buffer msgspec found each Raw, which it does not say.

A Raw is a view into the buffer. So if each byte of the buffer is overwritten with its own position,
the first byte of a Raw tells where it begins. A byte holds one digit in base 256, so that is done
once for each digit.
"""

import struct
from functools import cache
from itertools import accumulate

from msgspec import Raw


def locate(values: list[Raw], buffer: bytearray) -> tuple[int, ...]:
    """Where each of `values`, which were decoded from `buffer`, begins. It spoils the buffer."""
    size = len(buffer)
    *firsts, _ = accumulate(map(len, values), initial=0)
    positions = bytearray(8 * len(values))
    for digit in range((size.bit_length() + 7) // 8):
        period = _whole_period(digit) if digit < 2 else _period(256**digit, size)
        buffer[:] = memoryview(period * (size // len(period) + 1))[:size]
        positions[digit::8] = bytes(map(b"".join(values).__getitem__, firsts))
    return struct.unpack(f"<{len(values)}Q", positions)


def _period(unit: int, size: int) -> bytes:
    """The digit of each position below `size`, until it repeats, where a digit counts `unit`s."""
    return b"".join([bytes([value]) * min(unit, size) for value in range(256)[: size // unit + 1]])


@cache
def _whole_period(digit: int) -> bytes:
    return _period(256**digit, 256 ** (digit + 1))
