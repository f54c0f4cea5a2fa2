"""What a type that was given as `type=` is made of, as `msgspec.inspect` describes it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from msgspec import inspect

_ONE_INNER_TYPE = ("type", "item_type", "key_type", "value_type")


@lru_cache(maxsize=256)
def describe(wanted: Any) -> inspect.Type:
    """`inspect.type_info`, which is slow, remembered. Raises TypeError if msgspec refuses it."""
    return inspect.type_info(wanted)


def parts_of(wanted: Any) -> list[inspect.Type]:
    """Every type inside `wanted`, at any depth, each once.

    A model of another library is a `CustomType`, and is not entered.
    """
    parts = list(_describe_piecemeal(wanted, []))
    seen = set(map(id, parts))
    for part in parts:
        inner: list[Any] = [field.type for field in fields_of(part)]
        inner += [*getattr(part, "types", ()), *getattr(part, "item_types", ())]
        inner += [getattr(part, name, None) for name in _ONE_INNER_TYPE]
        for each in inner:
            if each is not None and id(each) not in seen:
                seen.add(id(each))
                parts.append(each)
    return parts


def classes_in(wanted: Any) -> list[type]:
    """The classes among `parts_of(wanted)`, such as Structs, dataclasses, enums and models."""
    classes = dict.fromkeys(map(class_of, parts_of(wanted)))
    return [each for each in classes if each is not None]


def class_of(part: inspect.Type) -> type | None:
    named = getattr(part, "cls", None)
    cls = get_origin(named) or named
    return cls if isinstance(cls, type) else None


def fields_of(part: inspect.Type) -> tuple[inspect.Field, ...]:
    return getattr(part, "fields", ())


def alternatives(parts: Iterable[inspect.Type]) -> Iterator[inspect.Type]:
    """These types, with unions taken apart and `Annotated` taken off."""
    for part in parts:
        if isinstance(part, inspect.UnionType):
            yield from alternatives(part.types)
        elif isinstance(part, inspect.Metadata):
            yield from alternatives([part.type])
        else:
            yield part


def member_types(parts: Iterable[inspect.Type], key: str | int) -> list[inspect.Type]:
    """The types that the member at `key` may have, in a container that has one of these types."""
    found = []
    for part in alternatives(parts):
        fields, tag_field = fields_of(part), getattr(part, "tag_field", None)
        if isinstance(key, str):
            found += [field.type for field in fields if field.encode_name == key]
            found += [inspect.AnyType()] if tag_field == key else []
            found += [part.value_type] if isinstance(part, inspect.DictType) else []
        else:
            tag = [inspect.AnyType()] if tag_field is not None else []
            in_order = [*tag, *getattr(part, "item_types", [field.type for field in fields])]
            found += in_order[key : key + 1]
            found += [part.item_type] if isinstance(part, inspect.CollectionType) else []
    return found


def _describe_piecemeal(wanted: Any, seen: list[Any]) -> Iterator[inspect.Type]:
    """msgspec refuses some types that pydantic takes, such as a union of two models."""
    if wanted in seen:
        return
    seen.append(wanted)
    try:
        yield describe(wanted)
        return
    except (TypeError, NameError):
        pass
    origin = get_origin(wanted)
    pieces = [] if origin is Literal else list(get_args(wanted))
    if origin is Annotated:
        del pieces[1:]
    elif hasattr(wanted, "__value__"):  # an alias that a `type` statement made
        pieces.append(wanted.__value__)
    elif isinstance(cls := origin or wanted, type):
        yield inspect.CustomType(cls)
        if not hasattr(cls, "__pydantic_validator__"):
            pieces += get_type_hints(cls).values()
    for piece in pieces:
        yield from _describe_piecemeal(piece, seen)
