"""Which library makes the values of a type."""

from typing import Any

from msgspec import Struct, inspect

from streamparse._reader.decode.codec import Codec, ParseFloat
from streamparse._reader.decode.user_types import TypedCodec
from streamparse._support.models import (
    has_pydantic_markers,
    is_kubernetes_model,
    is_pydantic_class,
)
from streamparse._support.type_parts import class_of, classes_in, parts_of


def typed_codec(wanted: Any, parse_float: ParseFloat) -> Codec:
    """Raises TypeError now for what a decoder would refuse only once it met a value."""
    if is_kubernetes_model(wanted):
        from streamparse._reader.decode.kubernetes_models import KubernetesCodec

        return KubernetesCodec(wanted, parse_float)
    if _is_for_pydantic(wanted):
        from streamparse._reader.decode.pydantic_models import PydanticCodec

        return PydanticCodec(wanted, parse_float)
    holds_models = False
    for part in parts_of(wanted):
        cls = class_of(part)
        if cls and _is_from_pydantic_1(cls):
            raise TypeError(
                f"{cls.__qualname__} is built on pydantic 1, and type= needs pydantic 2"
            )
        if not isinstance(part, inspect.CustomType):
            if cls and is_pydantic_class(cls):  # msgspec would make it, and not validate it.
                raise TypeError(
                    f"the pydantic dataclass {cls.__qualname__} cannot be validated inside a "
                    "msgspec.Struct, or beside Raw: make it a pydantic model"
                )
        elif cls and (is_kubernetes_model(cls) or is_pydantic_class(cls)):
            holds_models = True
        elif cls is not object:
            TypedCodec(wanted, parse_float)  # If msgspec has an objection, that says more.
            raise TypeError(
                f"JSON cannot be decoded as {getattr(cls, '__qualname__', part.cls)}; "
                "use a dataclass, a TypedDict, a msgspec.Struct, "
                "a pydantic model or a built-in type"
            )
    return TypedCodec(wanted, parse_float, _build_model if holds_models else None)


def _is_for_pydantic(wanted: Any) -> bool:
    """Whether it holds something of pydantic's, and nothing that pydantic cannot make."""
    if has_pydantic_markers(wanted):
        return True
    classes = classes_in(wanted)
    return (
        any(map(is_pydantic_class, classes))
        and not any(issubclass(cls, Struct) or is_kubernetes_model(cls) for cls in classes)
        and not any(isinstance(part, inspect.RawType) for part in parts_of(wanted))
    )


def _is_from_pydantic_1(cls: type) -> bool:
    return hasattr(cls, "__pydantic_model__") or hasattr(cls, "__post_root_validators__")


def _build_model(cls: Any, value: Any) -> Any:
    if cls is object:
        return value
    if is_kubernetes_model(cls):
        from streamparse._reader.decode.kubernetes_models import build_model
    else:
        from streamparse._reader.decode.pydantic_models import build_model
    return build_model(cls, value)
