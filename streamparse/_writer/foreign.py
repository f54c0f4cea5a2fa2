"""The values of pydantic, numpy and pandas. Whoever has one has imported its library."""

import dataclasses
import math
import sys
from collections.abc import Callable, Iterator
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec

from streamparse._writer.gauge import find_non_finite
from streamparse.errors import EncodeError

_ARRAY_SLICE = 1024  # Elements at a time. orjson reserves some hundreds of bytes for each.


def _is(kind: type, module: str, *names: str) -> bool:
    library = sys.modules.get(module)
    return any(issubclass(kind, getattr(library, name, ())) for name in names)


def is_pydantic_dataclass(kind: type) -> bool:
    return "__pydantic_serializer__" in vars(kind) and dataclasses.is_dataclass(kind)


def is_table(kind: type) -> bool:
    """A data frame of pandas, polars or dask. Looping over one gives its columns."""
    return hasattr(kind, "columns") and hasattr(kind, "dtypes")


def is_model(kind: type) -> bool:
    return _is(kind, "pydantic.main", "BaseModel")


def is_any_model(kind: type) -> bool:
    """Also one of pydantic 1. Looping over a model gives its names and values."""
    return is_model(kind) or _is(kind, "pydantic.v1.main", "BaseModel")


def table_error(kind: type) -> str:
    rows = (
        'frame.to_dict("records")' if hasattr(kind, "itertuples") else "frame.iter_rows(named=True)"
    )
    return f"a {kind.__qualname__} can be laid out in several ways: pass its rows, as {rows}"


def _find_converter(kind: type) -> Callable[[Any], Any] | None:
    if is_model(kind) or is_pydantic_dataclass(kind):
        return _from_model
    if _is(kind, "numpy", "ndarray"):
        return _from_array
    if _is(kind, "numpy", "generic"):
        return _from_numpy_scalar
    if _is(kind, "pandas.api.typing", "NaTType", "NAType"):
        return lambda missing: None
    if _is(kind, "pandas", "Timestamp"):
        return lambda time: time.isoformat().replace("+00:00", "Z")  # As a datetime is written.
    if _is(kind, "pandas", "Timedelta"):
        return lambda duration: _from_numpy_scalar(duration.to_timedelta64())
    return None


foreign_converter: Callable[[type], Callable[[Any], Any] | None] = lru_cache(512)(_find_converter)


def _from_model(model: Any) -> Any:
    """As pydantic writes it, under its aliases, so that the same type reads it back."""
    try:
        if not find_non_finite(_field_packer.encode(model)):
            return _dump(model, "json")
    except (OverflowError, RecursionError, TypeError, ValueError):
        pass  # Such as a big integer, after which there may be a NaN.
    return _restore_nans(_dump(model, "json"), _dump(model, "python"))


def _dump(model: Any, mode: str) -> Any:
    try:
        if hasattr(model, "model_dump"):  # A model may have one of its own.
            return model.model_dump(mode=mode, by_alias=True)
        return model.__pydantic_serializer__.to_python(model, mode=mode, by_alias=True)
    except (TypeError, ValueError) as error:
        raise EncodeError(
            f"pydantic cannot write a {type(model).__qualname__} ({error})"
        ) from error


def _restore_nans(written: Any, original: Any) -> Any:
    """Where a field's type is not `float`, pydantic turns NaN and infinity into None."""
    if isinstance(written, dict) and isinstance(original, dict) and len(written) == len(original):
        return dict(
            zip(written, map(_restore_nans, written.values(), original.values()), strict=True)
        )
    is_array = isinstance(written, list) and isinstance(original, list | tuple | set | frozenset)
    if is_array and len(written) == len(original):
        return list(map(_restore_nans, written, original))
    is_lost = written is None and isinstance(original, float) and not math.isfinite(original)
    return original if is_lost else written


def _fields(value: Any) -> Any:
    if hasattr(value, "__pydantic_extra__"):
        return value.__dict__, value.__pydantic_extra__
    return float(value) if isinstance(value, float) else None


# As in the gauge, a look through all the fields at the speed of C.
_field_packer = msgspec.msgpack.Encoder(enc_hook=_fields)


def _from_array(array: Any) -> Any:
    if _is(type(array), "numpy", "matrix"):  # Each of its rows is a matrix again.
        array = array.A
    # `tolist` would turn nanoseconds into bare integers, and records into tuples with no names.
    if array.dtype.kind in "mMV":
        return iter(array) if array.ndim else _from_numpy_scalar(array[()])
    if array.size <= _ARRAY_SLICE:
        return array.tolist()
    rows = _ARRAY_SLICE * len(array) // array.size
    if not rows:
        return iter(array)
    return _Slices(array, rows)


class _Slices:
    """A large array, which the walk takes a few rows at a time."""

    def __init__(self, array: Any, rows: int) -> None:
        self._array = array
        self._rows = rows

    def _streamparse_runs(self) -> Iterator[list[Any]]:
        for at in range(0, len(self._array), self._rows):
            yield self._array[at : at + self._rows].tolist()


def _from_numpy_scalar(value: Any) -> Any:
    kind = value.dtype.kind
    if kind in "mM" and str(value) == "NaT":
        return None
    if kind == "M":
        return str(value)
    if kind == "m":
        return _duration(value)
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if kind == "c":
        raise EncodeError(f"cannot write a value of type {type(value).__name__} without default=")
    is_long_double = kind == "f" and value.itemsize > 8
    return Decimal(str(value)) if is_long_double else value.item()


def _duration(value: Any) -> Any:
    """In ISO 8601, as a `timedelta` is written. That holds no months, and no nanoseconds."""
    if isinstance(whole := value.item(), timedelta):
        return msgspec.to_builtins(whole)
    unit, multiple = sys.modules["numpy"].datetime_data(value.dtype)
    sign, count = "-" * (whole < 0), abs(whole) * multiple
    if unit in ("Y", "M"):
        return f"{sign}P{count}{unit}"
    if unit != "ns":
        raise EncodeError(f"cannot write a {value.dtype} without default=")
    if count % 1000 == 0:
        return msgspec.to_builtins(timedelta(microseconds=whole * multiple // 1000))
    return f"{sign}PT{count // 10**9}.{count % 10**9:09}S"
