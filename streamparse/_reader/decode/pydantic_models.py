"""Types that pydantic validates. This is imported only once the caller has imported pydantic."""

import json
from functools import lru_cache
from typing import Any

import msgspec
import pydantic
from msgspec import Raw

from streamparse._reader.decode.codec import Codec, ParseFloat
from streamparse._reader.scan.grammar import Bytes
from streamparse.errors import format_path


class PydanticCodec(Codec):
    """Gives pydantic the JSON itself, so that its rules for JSON hold, as in strict mode."""

    is_plain = False
    makes_models = True
    type_in_runs = Raw

    def __init__(self, wanted: Any, parse_float: ParseFloat) -> None:
        super().__init__(parse_float)
        self._adapter = wanted if isinstance(wanted, pydantic.TypeAdapter) else _adapter(wanted)
        self.finish_all = lambda raws: list(map(self.decode, raws))
        if parse_float:  # pydantic's parser has no such hook.
            decode_plain = self.decode_usual
            self.decode_usual = lambda data: self._adapter.validate_python(decode_plain(data))
        else:
            self.decode_usual = self._adapter.validate_json
            if self._adapter is not wanted:  # An adapter's configuration is not ours to read.
                self._list_adapter = _adapter(list[wanted])
                self.finish_all = self._validate_run

    def decode(self, data: Bytes) -> Any:
        try:
            try:
                return self.decode_usual(bytes(data))
            except pydantic.ValidationError as error:
                if not _is_from_the_parser(error):
                    raise
            except (msgspec.DecodeError, UnicodeDecodeError):
                pass
            return self._adapter.validate_python(self.load(data))
        except pydantic.ValidationError as error:
            raise _misfit(error) from None

    def _validate_run(self, raws: list[Any]) -> list[Any]:
        try:
            values: list[Any] = self._list_adapter.validate_json(b"[%b]" % b",".join(raws))
            if len(values) == len(raws):  # A validator can ask a list to leave its item out.
                return values
        except pydantic.ValidationError:
            pass
        raise msgspec.ValidationError("a value in this run does not fit")


def build_model(cls: type, value: Any) -> Any:
    """For a model that is a field of something that only msgspec can make."""
    try:
        return _adapter(cls).validate_json(json.dumps(value, default=str))
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        inside = f" in {format_path(first['loc'])[1:].lstrip('.')}" if first["loc"] else ""
        raise ValueError(f"{first['msg']}{inside}") from None  # msgspec adds where the model is.


@lru_cache(maxsize=256)
def _adapter(wanted: Any) -> pydantic.TypeAdapter[Any]:
    try:
        return pydantic.TypeAdapter(wanted)
    except pydantic.PydanticUserError as error:
        raise TypeError(f"pydantic cannot validate {wanted!r}: {error.message}") from None


def _is_from_the_parser(error: pydantic.ValidationError) -> bool:
    """pydantic's parser refuses some valid JSON: a lone surrogate, or 200 levels of nesting."""
    first = error.errors()[0]
    return first["type"] == "json_invalid" and not first["loc"]


def _misfit(error: pydantic.ValidationError) -> msgspec.ValidationError:
    """Its first complaint. pydantic's own message quotes the input, which could be a secret."""
    first, others = error.errors()[0], error.error_count() - 1
    more = f" (and {others} more)" if others else ""
    where = f" - at `{format_path(first['loc'])}`" if first["loc"] else ""
    return msgspec.ValidationError(f"{first['msg']}{more}{where}")
