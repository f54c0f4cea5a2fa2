"""The models of the official Kubernetes client, such as `V1Pod`, made without its deserializer.

Each model class lists its fields in `openapi_types` and `attribute_map`. From those comes a Struct
that msgspec decodes and checks, and whose values then become the attributes of a new model. The
model's own constructor, which is where the client spends its time, is not called.
"""

import re
import sys
from collections.abc import Callable
from datetime import date, datetime
from functools import cache, partial
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from streamparse._reader.decode.codec import Codec, ParseFloat
from streamparse._reader.decode.user_types import TypedCodec

_SIMPLE_TYPES = {
    "bool": bool,
    "bytearray": str,
    "bytes": str,  # The client leaves base64 as it is.
    "date": date,
    "datetime": datetime,
    "float": float,
    "int": int,
    "object": Any,
    "str": str,
}
# Versions differ in spelling: `list[X]` or `List[X]`, and `dict(str, X)` or `Dict[str, X]`.
_LIST = re.compile(r"[Ll]ist\[(.*)]")
_DICT = re.compile(r"[Dd]ict[(\[]str, (.*)[)\]]")


class _Layout(NamedTuple):
    """How one version of the client stores a model."""

    stored_as: dict[str, str]  # the attribute for each JSON name
    statements: list[str]  # Python that puts the dict `attributes` into an empty `model`
    constants: dict[str, Any]  # the names that those statements use


class _Recipe(NamedTuple):
    """How to get a value: the type to decode, and what is left to do to the result."""

    type: Any
    build: Callable[[Any], Any] | None = None


class KubernetesCodec(Codec):
    is_plain = False
    makes_models = True

    def __init__(self, cls: type, parse_float: ParseFloat) -> None:
        struct, build = _model_recipe(cls)
        assert build
        super().__init__(parse_float)
        self.type_in_runs = struct
        self._build = build
        self._structs = TypedCodec(struct, parse_float)
        self.decode_usual = lambda data: build(self._structs.decode_usual(data))
        self.finish_all = lambda structs: list(map(build, structs))

    def decode(self, data: bytes | memoryview) -> Any:
        return self._build(self._structs.decode(data))


def build_model(cls: type, value: Any) -> Any:
    """A model from plain dicts and lists."""
    struct, build = _model_recipe(cls)
    assert build
    return build(msgspec.convert(value, struct))


@cache
def _model_recipe(cls: Any, outer: frozenset[type] = frozenset()) -> _Recipe:
    if not cls.openapi_types and not hasattr(cls, "model_fields"):
        return _Recipe(Any, lambda value: value)  # The client gives these as they came.
    models = sys.modules[cls.__module__.rpartition(".")[0]]
    layout = _pydantic_layout(cls) if hasattr(cls, "model_fields") else _classic_layout(cls)
    stored_as = layout.stored_as
    recipes = {
        stored_as[cls.attribute_map[attribute]]: _recipe(spelling, models, outer | {cls})
        for attribute, spelling in cls.openapi_types.items()
    }
    struct = msgspec.defstruct(
        cls.__name__,
        [(name, recipes[name].type | None, None) for name in stored_as.values()],
        rename={name: json_name for json_name, name in stored_as.items()},
        gc=False,
    )
    builders = {name: recipes[name].build for name in stored_as.values()}
    return _Recipe(struct, _compile_build(cls, builders, layout))


def _compile_build(cls: type, builders: dict[str, Any], layout: _Layout) -> Any:
    """A function from the Struct to the model. It is written out, as a Pod is dozens of models.

    The names in its text are the model's own attributes, and never come from the input.
    """
    scope = {"new": object.__new__, "cls": cls, "asdict": asdict, **layout.constants}
    lines = ["def build(struct):", "attributes = asdict(struct)"]
    for name, build in builders.items():
        if build:
            scope[f"build_{name}"] = build
            lines.append(
                f"if struct.{name} is not None: attributes[{name!r}] = build_{name}(struct.{name})"
            )
    exec("\n ".join([*lines, "model = new(cls)", *layout.statements, "return model"]), scope)
    return scope["build"]


def _recipe(spelling: str, models: Any, outer: frozenset[type]) -> _Recipe:
    """For a field whose type is spelt so, inside the models `outer`."""
    if spelling in _SIMPLE_TYPES:
        return _Recipe(_SIMPLE_TYPES[spelling])
    if found := _LIST.fullmatch(spelling):
        inner, build = _recipe(found[1], models, outer)
        return _Recipe(list[inner | None], build and partial(_build_list, build))  # type: ignore[valid-type]
    if found := _DICT.fullmatch(spelling):
        inner, build = _recipe(found[1], models, outer)
        return _Recipe(dict[str, inner | None], build and partial(_build_dict, build))  # type: ignore[valid-type]
    cls = getattr(models, spelling, None)
    if cls is None:  # Version 36.0 names a model that it lacks.
        return _Recipe(Any)
    if cls in outer:  # A Struct cannot name itself before it exists, and a schema holds schemas.
        return _Recipe(Any, partial(build_model, cls))
    return _model_recipe(cls, outer)


def _build_list(build: Callable[[Any], Any], members: list[Any]) -> list[Any]:
    return [None if member is None else build(member) for member in members]


def _build_dict(build: Callable[[Any], Any], members: dict[str, Any]) -> dict[str, Any]:
    return {name: None if member is None else build(member) for name, member in members.items()}


def _classic_layout(cls: Any) -> _Layout:
    """Up to version 36, each field is a property over `_name`."""
    stored_as = {
        # Python mangles `__exec` to `_V1Probe__exec`.
        json_name: f"_{cls.__name__}_{name}" if name.startswith("_") else f"_{name}"
        for name, json_name in cls.attribute_map.items()
    }
    statements = [
        "attributes['local_vars_configuration'] = configuration",
        "attributes['discriminator'] = None",
        "model.__dict__ = attributes",
    ]
    configuration = _configuration(sys.modules[cls.__module__].Configuration)
    return _Layout(stored_as, statements, {"configuration": configuration})


@cache
def _configuration(cls: type) -> Any:
    """A model's setters ask it whether to validate. One serves all, as in version 36."""
    return cls()


def _pydantic_layout(cls: Any) -> _Layout:
    """From version 37 on. It does what `model_construct` does, less the search for aliases."""
    stored_as = {
        field.serialization_alias or name: name for name, field in cls.model_fields.items()
    }
    statements = [
        "set_attributes(model, attributes)",
        "set_fields_set(model, names.copy())",  # The client gives every field, if only as None.
        "set_extra(model, None)",
        "set_private(model, None)",
    ]
    constants = {
        "names": set(cls.model_fields),
        "set_attributes": vars(sys.modules["pydantic"].BaseModel)["__dict__"].__set__,
        "set_fields_set": cls.__pydantic_fields_set__.__set__,
        "set_extra": cls.__pydantic_extra__.__set__,
        "set_private": cls.__pydantic_private__.__set__,
    }
    return _Layout(stored_as, statements, constants)
