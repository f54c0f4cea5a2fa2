"""Recognising the types of pydantic and of the Kubernetes client, without importing them."""

import sys
from typing import Annotated, Any, get_args, get_origin

from streamparse._support.type_parts import classes_in

_KUBERNETES_PACKAGES = ("kubernetes.", "kubernetes_asyncio.")
_CONSTRAINT_PACKAGES = ("pydantic", "annotated_types")


def is_model_type(wanted: Any) -> bool:
    """Whether `wanted` is or holds a type of one of these libraries, which msgspec cannot make."""
    return has_pydantic_markers(wanted) or any(
        is_kubernetes_model(cls) or is_pydantic_class(cls) for cls in classes_in(wanted)
    )


def is_kubernetes_model(cls: Any) -> bool:
    return (
        isinstance(cls, type)
        and cls.__module__.startswith(_KUBERNETES_PACKAGES)
        and hasattr(cls, "openapi_types")
    )


def is_pydantic_class(cls: type) -> bool:
    """A model, a pydantic dataclass, or a class such as `AnyUrl` that tells pydantic what to do.

    The Kubernetes client's newer models are built on pydantic, but the client has its own rules.
    """
    return (
        "pydantic" in sys.modules
        and (hasattr(cls, "__pydantic_validator__") or hasattr(cls, "__get_pydantic_core_schema__"))
        and not is_kubernetes_model(cls)
    )


def is_type_adapter(wanted: Any) -> bool:
    module = sys.modules.get("pydantic.type_adapter")
    return module is not None and isinstance(wanted, module.TypeAdapter)


def has_pydantic_markers(wanted: Any) -> bool:
    """Whether it is a `TypeAdapter`, or written with a constraint such as `PositiveInt`."""
    if "pydantic" not in sys.modules:
        return False
    if get_origin(wanted) is Annotated and any(
        type(marker).__module__.partition(".")[0] in _CONSTRAINT_PACKAGES
        for marker in wanted.__metadata__
    ):
        return True
    return is_type_adapter(wanted) or any(map(has_pydantic_markers, get_args(wanted)))
