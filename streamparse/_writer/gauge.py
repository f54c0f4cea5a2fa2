"""Two things that orjson will not say of a value: whether it is small, and whether it has a NaN.

Walking a value in Python to find out would take several times as long as encoding it. Its
MessagePack form answers both at the speed of C.
"""

import re
from typing import Any

import msgspec

ROOM = 256 * 1024
"""The most that is encoded in one call. Escapes can make the JSON six times as large."""

# How a 64-bit float starts when every bit of its exponent is set.
find_non_finite = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]").search
_packer = msgspec.msgpack.Encoder(enc_hook=lambda unknown: None)
_UNPACKABLE = (BufferError, OverflowError, RecursionError, TypeError, ValueError)


class Gauge:
    """Packs values into a buffer that cannot grow, so a huge one costs no more than `ROOM`."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self.suspect = False

    def fits(self, value: Any) -> bool:
        """Whether `value` is known to be small. If so, `suspect` says if it may hold a NaN."""
        buffer = self._buffer
        # Packing cuts the buffer down to its contents; packing at an offset extends it again.
        _packer.encode_into(None, buffer, ROOM)
        try:
            with memoryview(buffer):  # A bytearray that has a view refuses to be resized.
                _packer.encode_into(value, buffer)
        except _UNPACKABLE:
            return False
        self.suspect = find_non_finite(buffer) is not None
        return True

    def may_hold_nan(self, value: Any) -> bool:
        """False if `value`, of whatever size, surely has no NaN or infinity in it."""
        buffer = self._buffer
        try:
            _packer.encode_into(value, buffer)
        except _UNPACKABLE:
            return True
        if len(buffer) > ROOM:
            self._buffer = bytearray()
        # Looking for one byte is several times as fast, and rules out most small records.
        return (0x7F in buffer or 0xFF in buffer) and find_non_finite(buffer) is not None
