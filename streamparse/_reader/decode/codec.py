"""One value's bytes to the type that was asked for."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec
from msgspec import Raw

ParseFloat: TypeAlias = Callable[[str], Any] | None


class Codec:
    """Gives plain values: by msgspec, and by the standard library where msgspec refuses.

    Subclasses give other types. A value is made in one of two ways. Alone, `decode` makes it. In
    a run, msgspec makes it a `type_in_runs`, and then `finish_all`, if there is one, turns a list
    of those into as many finished values. Either way a misfit is a msgspec.ValidationError.
    """

    is_plain = True
    is_raw = False
    makes_models = False  # each of which is several objects for the garbage collector to count
    type_in_runs: Any = Any
    finish_all: Callable[[list[Any]], list[Any]] | None = None

    def __init__(self, parse_float: ParseFloat) -> None:
        # The fast half of `decode`. It checks the grammar, but not the UTF-8 of what it skips.
        # It raises ValueError for all faults, and for some valid JSON, such as NaN.
        self.decode_usual: Callable[[Any], Any] = msgspec.json.Decoder(
            float_hook=parse_float
        ).decode
        self._decode_text = json.JSONDecoder(parse_float=parse_float).decode

    def decode(self, data: bytes | memoryview) -> Any:
        """Decode valid JSON. Raises msgspec.ValidationError, or ValueError for a vast integer."""
        try:
            return self.decode_usual(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            pass
        return self.load(data)

    def load(self, data: bytes | memoryview) -> Any:
        """What `json.load` makes of these bytes."""
        return self._decode_text(str(data, "utf-8", "surrogatepass"))


class RawCodec(Codec):
    """Gives each value a copy of its bytes: a view would keep its whole run alive."""

    is_plain = False
    is_raw = True
    type_in_runs = Raw

    def __init__(self, parse_float: ParseFloat) -> None:
        super().__init__(parse_float)
        self.decode_usual = msgspec.json.Decoder(Raw).decode
        self.finish_all = lambda raws: list(map(Raw.copy, raws))

    def decode(self, data: bytes | memoryview) -> Any:
        return Raw(bytes(data))


@lru_cache(maxsize=256)
def codec_for(wanted: Any, parse_float: ParseFloat = None) -> Codec:
    """Raises TypeError for a type that JSON cannot be decoded as."""
    if parse_float is float:  # msgspec's own floats are the same, and several times as fast.
        parse_float = None
    if wanted is Any or wanted is object:
        return Codec(parse_float)
    if wanted is Raw:
        return RawCodec(parse_float)
    from streamparse._reader.decode.choosing import typed_codec

    return typed_codec(wanted, parse_float)
