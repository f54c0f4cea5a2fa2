"""One value's bytes to the type that was asked for."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec
from msgspec import Raw

ParseFloat: TypeAlias = Callable[[str], Any] | None


class Codec:
    """Decodes with msgspec, and with the standard library what msgspec refuses."""

    def __init__(self, wanted: Any, parse_float: ParseFloat) -> None:
        self.is_plain = wanted is Any
        self.is_raw = wanted is Raw
        self._type = wanted
        self._parse_float = parse_float
        self._decode = msgspec.json.Decoder(wanted, float_hook=parse_float).decode
        self._decode_text = json.JSONDecoder(parse_float=parse_float).decode
        # A Raw is a view that would keep its whole run alive, so such items get their own bytes.
        self.finish: Callable[[Any], Any] | None = None
        if self.is_raw:
            self.finish = Raw.copy
        elif not self.is_plain:
            from streamparse._reader.decode import user_types

            user_types.check(wanted)
            user_types.prepare_names(wanted)
            if user_types.holds_raw(wanted):
                self.finish = lambda raw: self._decode(bytes(raw))
        self.type_in_runs = Raw if self.finish else wanted

    def decode(self, data: bytes | memoryview) -> Any:
        """Decode valid JSON. Raises msgspec.ValidationError, or ValueError for a vast integer."""
        if self.finish:
            data = bytes(data)
        if self.is_raw:
            return Raw(data)
        try:
            return self._decode(data)
        except msgspec.ValidationError as error:
            if not self.is_plain and "out of range" not in str(error):
                raise
        except (msgspec.DecodeError, UnicodeDecodeError):
            pass
        if self.is_plain:
            return self.load(data)
        from streamparse._reader.decode import user_types

        return user_types.convert(bytes(data), self._type, self.load)

    def load(self, data: bytes | memoryview) -> Any:
        """What `json.load` makes of these bytes."""
        return self._decode_text(str(data, "utf-8", "surrogatepass"))


@lru_cache(maxsize=256)
def codec_for(wanted: Any, parse_float: ParseFloat = None) -> Codec:
    # msgspec's own floats are the same, and several times as fast.
    return Codec(Any if wanted is object else wanted, None if parse_float is float else parse_float)
