import dataclasses
from typing import TypedDict

import msgspec
import pydantic
import pytest
from pydantic.alias_generators import to_camel

from streamparse._support.misspelt_fields import misspelt_field


class AsStruct(msgspec.Struct):
    node_name: str = ""


@dataclasses.dataclass
class AsDataclass:
    node_name: str | None = None


class AsDict(TypedDict, total=False):
    node_name: str


class AsModel(pydantic.BaseModel):
    node_name: str = ""


@pydantic.dataclasses.dataclass
class AsPydanticDataclass:
    node_name: str = ""


RENAME = "Name the field nodeName, or use a msgspec.Struct, which can rename its fields"


@pytest.mark.parametrize(
    ("spec", "name", "fix"),
    [
        (AsStruct, "nodeName", 'Write class AsStruct(msgspec.Struct, rename="camel")'),
        (AsStruct, "Node-Name", 'Give the field msgspec.field(name="Node-Name")'),
        (AsDataclass, "nodeName", RENAME),
        (AsDict, "nodeName", RENAME),
        (AsModel, "nodeName", 'Give the field Field(alias="nodeName")'),
        (AsPydanticDataclass, "nodeName", 'Give the field Field(alias="nodeName")'),
    ],
)
def test_the_message_has_the_fix_at_any_depth(spec, name, fix):
    message = (
        f"{spec.__name__}.node_name is never filled: the JSON has {name!r}, not 'node_name'. {fix}"
    )
    assert misspelt_field(spec, msgspec.json.encode({name: "a"})) == message
    nested = msgspec.json.encode({"specs": {"a": [None, {}, {name: "a"}]}})
    outer = dataclasses.make_dataclass("Outer", [("specs", dict[str, list[spec | None]])])
    assert misspelt_field(outer, nested) == message


def test_a_model_inside_a_model():
    class Pod(pydantic.BaseModel):
        spec: AsModel

    assert misspelt_field(Pod, b'{"spec": {"nodeName": "a"}}').startswith("AsModel.node_name")


class Renamed(msgspec.Struct, rename="camel"):
    node_name: str = ""


class Both(msgspec.Struct):
    node_name: str = ""
    nodeName: str = ""


class Aliased(pydantic.BaseModel, alias_generator=to_camel, populate_by_name=True):
    node_name: str = ""


class Choices(pydantic.BaseModel):
    node_name: str = pydantic.Field("", validation_alias=pydantic.AliasChoices("a", "nodeName"))


class Preprocessed(AsModel):
    @pydantic.model_validator(mode="before")
    @classmethod
    def rename(cls, value):
        return {"node_name": value["nodeName"]}


@pytest.mark.parametrize(
    ("wanted", "data"),
    [
        *[(each, b'{"nodeName": "a"}') for each in (Renamed, Both, Aliased, Choices, Preprocessed)],
        (Aliased, b'{"node_name": "a"}'),
        (AsModel | Aliased, b'{"nodeName": "a"}'),
        (pydantic.TypeAdapter(int), b"1"),
        (AsStruct, b'{"other": {"nodeName": "a"}}'),
        (list[AsStruct], b'[{"nodeName": "a"}, {"node_name": "a"}]'),
    ],
)
def test_no_mistake_is_no_message(wanted, data):
    assert misspelt_field(wanted, data) is None
