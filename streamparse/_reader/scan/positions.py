"""Where in a buffer msgspec found each Raw, which it does not say.

A Raw is a view into the buffer. So if each byte of the buffer is overwritten with its own position,
the first byte of a Raw tells where it begins. A byte holds one digit in base 256, so that is done
once for each digit.
"""

import struct
from functools import cache
from operator import itemgetter
from typing import Any

_BLOCK = 256 * 256  # The two lowest digits repeat after this many bytes.


def locate(values: list[Any], buffer: bytearray) -> tuple[int, ...]:
    """Where each Raw in `values`, which were decoded from `buffer`, begins. It spoils `buffer`."""
    size, whole = len(buffer), memoryview(buffer)
    views = [memoryview(value) for value in values]
    positions = bytearray(8 * len(values))
    for digit in range((size.bit_length() + 7) // 8):
        for start in range(0, size, _BLOCK):
            digits = _low_digits(digit) if digit < 2 else bytes([start >> 8 * digit & 255]) * _BLOCK
            whole[start : start + _BLOCK] = memoryview(digits)[: size - start]
        positions[digit::8] = bytes(map(itemgetter(0), views))
    return struct.unpack(f"<{len(values)}Q", positions)


@cache
def _low_digits(digit: int) -> bytes:
    """That digit of each position in a block."""
    return (
        b"".join(bytes([value]) * 256 for value in range(256)) if digit else bytes(range(256)) * 256
    )
