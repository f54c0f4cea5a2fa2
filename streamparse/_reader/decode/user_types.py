"""What the reader must know about a type given as `type=`."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import inspect

from streamparse._reader.scan import grammar
from streamparse._reader.scan.grammar import OPEN_ARRAY, OPEN_OBJECT, QUOTE

_type_info = lru_cache(maxsize=256)(inspect.type_info)


def check(wanted: Any) -> None:
    """Raise TypeError now for what msgspec would refuse only once it met a value."""
    for part in _all_parts(wanted):
        if isinstance(part, inspect.CustomType) and part.cls is not object:
            raise TypeError(
                f"JSON cannot be decoded as {part.cls.__qualname__}; "
                "use a dataclass, a TypedDict, a msgspec.Struct or a built-in type"
            )


def prepare_names(wanted: Any) -> None:
    """Have Python cache the UTF-8 of each field's name.

    msgspec 0.23 reads that cache for a dataclass or a TypedDict without filling it, and so would
    silently skip every field whose name is not ASCII.
    """
    for part in _all_parts(wanted):
        msgspec.json.encode([field.encode_name for field in getattr(part, "fields", ())])


def holds_raw(wanted: Any) -> bool:
    return any(isinstance(part, inspect.RawType) for part in _all_parts(wanted))


def _all_parts(wanted: Any) -> list[inspect.Type]:
    parts = [_type_info(wanted)]
    seen = {id(parts[0])}
    for part in parts:
        inner = [field.type for field in getattr(part, "fields", ())]
        inner += [*getattr(part, "types", ()), *getattr(part, "item_types", ())]
        inner += [getattr(part, n, None) for n in ("type", "item_type", "key_type", "value_type")]
        for each in inner:
            if each is not None and id(each) not in seen:
                seen.add(id(each))
                parts.append(each)
    return parts


def convert(data: bytes, wanted: Any, load: Callable[[bytes], Any]) -> Any:
    """Decode valid JSON that msgspec's parser refuses: NaN, Infinity or a lone surrogate."""
    try:
        return msgspec.convert(_load(data, [_type_info(wanted)], load), wanted, str_keys=True)
    except UnicodeEncodeError as error:
        raise msgspec.ValidationError(f"{error.object!r} has a lone surrogate") from None
    except InvalidOperation:
        raise msgspec.ValidationError("Number out of range") from None


def _load(data: bytes, types: list[inspect.Type], load: Callable[[bytes], Any]) -> Any:
    """As `load`, but a Raw keeps its bytes and a Decimal its digits."""
    types = list(_alternatives(types))
    kinds = set(map(type, types))
    if not kinds:  # An unknown field is skipped, so even a vast integer in it is no fault.
        return None
    if inspect.RawType in kinds:
        return msgspec.Raw(data)
    if kinds & {inspect.AnyType, inspect.CustomType}:
        return load(data)
    if data[0] in (OPEN_ARRAY, OPEN_OBJECT):
        parts = [data[start : start + size] for start, size in grammar.split_container(data)]
        if data[0] == OPEN_ARRAY:
            return [_load(part, _inner(types, index), load) for index, part in enumerate(parts)]
        members: Iterable[tuple[str, bytes]] = zip(map(load, parts[::2]), parts[1::2], strict=True)
        if inspect.DictType not in kinds:
            # msgspec cannot compare a lone surrogate with the names of fields.
            members = ((name.encode(errors="replace").decode(), part) for name, part in members)
        return {name: _load(part, _inner(types, name), load) for name, part in members}
    if data[0] != QUOTE and data[0] not in b"tfn" and not data.lstrip(b"-").isdigit():
        is_exact = inspect.DecimalType in kinds and inspect.FloatType not in kinds
        return Decimal(data.decode()) if is_exact else float(data)
    return load(data)


def _alternatives(types: list[inspect.Type]) -> Iterator[inspect.Type]:
    for each in types:
        if isinstance(each, inspect.UnionType):
            yield from _alternatives(list(each.types))
        elif isinstance(each, inspect.Metadata):
            yield from _alternatives([each.type])
        else:
            yield each


def _inner(types: list[inspect.Type], key: str | int) -> list[inspect.Type]:
    """The types that the member at `key` may have."""
    found = []
    for each in types:
        fields = getattr(each, "fields", ())
        if isinstance(key, str):
            found += [field.type for field in fields if field.encode_name == key]
            found += [inspect.AnyType()] if getattr(each, "tag_field", None) == key else []
            found += [each.value_type] if isinstance(each, inspect.DictType) else []
        else:
            tag = [inspect.AnyType()] if getattr(each, "tag_field", None) is not None else []
            in_order = [*tag, *getattr(each, "item_types", [field.type for field in fields])]
            found += in_order[key : key + 1]
            found += [each.item_type] if isinstance(each, inspect.CollectionType) else []
    return found
