"""Decoding to a type that the caller gave as `type=`."""

from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from typing import Any, TypeAlias

import msgspec
from msgspec import Raw, inspect

from streamparse._reader.decode.codec import Codec, ParseFloat
from streamparse._reader.scan import grammar, messages
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, QUOTE, Bytes
from streamparse._support.type_parts import (
    alternatives,
    describe,
    fields_of,
    member_types,
    parts_of,
)

BuildModel: TypeAlias = Callable[[Any, Any], Any]
"""Makes an instance of a class from plain dicts and lists: msgspec's `dec_hook`."""


class TypedCodec(Codec):
    """For a type that msgspec decodes. `build_model` makes the classes in it that msgspec lacks."""

    def __init__(
        self, wanted: Any, parse_float: ParseFloat, build_model: BuildModel | None = None
    ) -> None:
        super().__init__(parse_float)
        self.is_plain = False
        self._type, self._build_model = wanted, build_model
        decoder = msgspec.json.Decoder(wanted, float_hook=parse_float, dec_hook=build_model)
        self.decode_usual = decoder.decode
        parts = parts_of(wanted)
        _prepare_names(parts)
        kinds = set(map(type, parts))
        # A Raw is a view that would keep its whole run alive, so such items get their own bytes.
        # And the decoders of runs know nothing of `build_model`.
        self._needs_own_bytes = bool(build_model) or inspect.RawType in kinds
        # Whether `json` would lose something that the type needs, or give a float field no float.
        self._needs_text = bool(parse_float or kinds & {inspect.RawType, inspect.DecimalType})
        self.type_in_runs = Raw if self._needs_own_bytes else wanted
        if self._needs_own_bytes:
            self.finish_all = lambda raws: list(map(self.decode, raws))

    def decode(self, data: Bytes) -> Any:
        try:
            return self.decode_usual(bytes(data) if self._needs_own_bytes else data)
        except msgspec.ValidationError as error:
            if not messages.is_out_of_range(error):
                raise
        except (msgspec.DecodeError, UnicodeDecodeError):
            pass
        return self._decode_unusual(bytes(data))

    def _decode_unusual(self, data: bytes) -> Any:
        """Decode valid JSON that msgspec's parser refuses: NaN, Infinity or a lone surrogate."""
        if not self._needs_text:
            try:
                return self._convert(self.load(data))
            except msgspec.ValidationError:
                raise
            except ValueError:  # A vast integer or an odd name, perhaps in a field that is skipped.
                pass
        try:
            return self._convert(_load(data, [describe(self._type)], self.load))
        except UnicodeEncodeError as error:
            raise msgspec.ValidationError(f"{error.object!r} has a lone surrogate") from None
        except InvalidOperation:
            raise msgspec.ValidationError("Number out of range") from None

    def _convert(self, value: Any) -> Any:
        return msgspec.convert(value, self._type, str_keys=True, dec_hook=self._build_model)


def _prepare_names(parts: list[inspect.Type]) -> None:
    """Have Python cache the UTF-8 of each field's name.

    msgspec 0.23 reads that cache for a dataclass or a TypedDict without filling it, and so would
    silently skip every field whose name is not ASCII.
    """
    msgspec.json.encode([field.encode_name for part in parts for field in fields_of(part)])


def _load(data: bytes, types: list[inspect.Type], load: Callable[[bytes], Any]) -> Any:
    """As `load`, but a Raw keeps its bytes and a Decimal its digits."""
    kinds = set(map(type, alternatives(types)))
    if not kinds:  # An unknown field is skipped, so even a vast integer in it is no fault.
        return None
    if inspect.RawType in kinds:
        return msgspec.Raw(data)
    if kinds & {inspect.AnyType, inspect.CustomType}:
        return load(data)
    if data[0] in (OPEN_ARRAY, OPEN_OBJECT):
        parts = [data[start : start + size] for start, size in grammar.split_container(data)]
        if data[0] == OPEN_ARRAY:
            return [_load(part, member_types(types, at), load) for at, part in enumerate(parts)]
        members: Iterable[tuple[str, bytes]] = zip(map(load, parts[::2]), parts[1::2], strict=True)
        if inspect.DictType not in kinds:
            # msgspec cannot compare a lone surrogate with the names of fields.
            members = ((name.encode(errors="replace").decode(), part) for name, part in members)
        return {name: _load(part, member_types(types, name), load) for name, part in members}
    if data[0] != QUOTE and data[0] not in b"tfn" and not data.lstrip(b"-").isdigit():
        is_exact = inspect.DecimalType in kinds and inspect.FloatType not in kinds
        return Decimal(data.decode()) if is_exact else float(data)
    return load(data)
