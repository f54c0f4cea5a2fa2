"""The column for a type that the user gave."""

import datetime as dt
import enum
import uuid
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import pyarrow as pa
from msgspec import inspect

from streamparse._support.type_parts import alternatives, class_of, describe, fields_of
from streamparse.arrow.columns import (
    DECIMAL_DIGITS,
    CheckedColumn,
    Column,
    JsonColumn,
    ListColumn,
    MapColumn,
    ObjectColumn,
    PreparedColumn,
    Split,
    Values,
    by_attribute,
    by_key,
    decimal_column,
)
from streamparse.arrow.errors import UnfitValue

_USUAL_PLACES = 18
_PLACES_KEY = "streamparse.arrow.places"

_PLAIN: dict[type, tuple[pa.DataType, tuple[type, ...]]] = {
    inspect.BoolType: (pa.bool_(), (bool,)),
    inspect.IntType: (pa.int64(), (int,)),
    inspect.FloatType: (pa.float64(), (float, int)),
    inspect.StrType: (pa.string(), (str,)),
    inspect.BytesType: (pa.binary(), (bytes,)),
    inspect.ByteArrayType: (pa.binary(), (bytearray,)),
    inspect.TimeDeltaType: (pa.duration("us"), (dt.timedelta,)),
    inspect.NoneType: (pa.null(), (type(None),)),
}
_OBJECTS = (
    inspect.StructType,
    inspect.DataclassType,
    inspect.NamedTupleType,
    inspect.TypedDictType,
)
# Classes that pydantic offers as annotations, and what their values really are.
_PYDANTIC_STAND_INS: dict[str, Any] = {
    "AwareDatetime": dt.datetime,
    "NaiveDatetime": Annotated[dt.datetime, msgspec.Meta(tz=False)],
    "PastDatetime": dt.datetime,
    "FutureDatetime": dt.datetime,
    "PastDate": dt.date,
    "FutureDate": dt.date,
    "EmailStr": str,
}


def Places(places: int) -> Any:
    """How many places a decimal column has, as in `Annotated[Decimal, arrow.Places(2)]`.

    The column has 38 digits in all. Without this it has 18 places.
    """
    if not 0 <= places <= DECIMAL_DIGITS:
        raise ValueError(f"a decimal column has 0 to {DECIMAL_DIGITS} places, not {places}")
    return msgspec.Meta(extra={_PLACES_KEY: places})


class Declared:
    """Values of the type `wanted`, which errors call `name`; with `only`, just those fields.

    Raises TypeError if no column would be exact.
    """

    is_fixed = True

    def __init__(self, wanted: Any, name: str, only: Sequence[str] | None = None) -> None:
        self.column = _Place((name,), (), only).annotated(wanted)
        self.are_rows = isinstance(self.column, ObjectColumn)

    def fit(self, batch: Any) -> tuple[Column, Values]:
        return self.column, batch


class _Place:
    """One place in a type: the names that lead to it, and the classes that it is inside."""

    def __init__(
        self, names: tuple[str, ...], within: tuple[Any, ...], only: Sequence[str] | None = None
    ) -> None:
        self._names = names
        self._within = within
        self._only = only

    def _refuse(self, why: str) -> TypeError:
        return TypeError(
            f"{'.'.join(self._names)} has no exact column, as {why}; "
            "type it as Any to get JSON text"
        )

    def annotated(self, wanted: Any, places: int = _USUAL_PLACES) -> Column:
        try:
            part = describe(wanted)
        except TypeError as error:
            raise self._refuse(f"it is not a type of one kind ({error})") from None
        return self.column(part, places)

    def column(self, part: inspect.Type, places: int = _USUAL_PLACES) -> Column:
        if type(part) in _PLAIN:
            return CheckedColumn(*_PLAIN[type(part)])
        match part:
            case inspect.Metadata():
                return self.column(part.type, (part.extra or {}).get(_PLACES_KEY, places))
            case inspect.UnionType():
                return self._union(part.types, places)
            case inspect.AnyType() | inspect.RawType():
                return PreparedColumn(JsonColumn(may_hold_surrogates=True), _unless_empty_raw)
            case inspect.DecimalType():
                return decimal_column(places)
            case inspect.UUIDType():
                return CheckedColumn(pa.string(), (uuid.UUID,), str)
            case inspect.DateType():
                return CheckedColumn(pa.date32(), (dt.date,), _date_alone)
            case inspect.DateTimeType(tz=False):
                return CheckedColumn(pa.timestamp("us"), (dt.datetime,), _without_zone)
            case inspect.DateTimeType():
                return CheckedColumn(pa.timestamp("us", "UTC"), (dt.datetime,), _with_zone)
            case inspect.TimeType(tz=None | False):
                return CheckedColumn(pa.time64("us"), (dt.time,), _without_zone)
            case inspect.EnumType():
                return PreparedColumn(self._choice(each.value for each in part.cls), _enum_value)
            case inspect.LiteralType():
                return PreparedColumn(self._choice(map(_enum_value, part.values)), _enum_value)
            case inspect.CollectionType():
                return ListColumn(self.column(part.item_type, places))
            case inspect.TupleType():
                return ListColumn(self._union(part.item_types, places))
            case inspect.DictType():
                is_any = isinstance(part.key_type, inspect.AnyType)
                key = self.column(inspect.StrType() if is_any else part.key_type)
                return MapColumn(key, self.column(part.value_type, places))
            case inspect.CustomType():
                return self._custom(class_of(part) or object)
        if isinstance(part, _OBJECTS):
            return self._record(part)
        raise self._refuse("Arrow has no such type")

    def _union(self, parts: Iterable[inspect.Type], places: int) -> Column:
        kinds: list[inspect.Type] = []
        for part in parts:
            if not isinstance(part, inspect.NoneType) and part not in kinds:
                kinds.append(part)
        if len(kinds) == 1:
            return self.column(kinds[0], places)
        classes = {type(part) for part in alternatives(kinds)}
        if classes == {inspect.IntType, inspect.FloatType}:
            return self.column(inspect.FloatType())
        raise self._refuse("its values are not of one kind")

    def _choice(self, values: Iterable[Any]) -> Column:
        classes: set[Any] = set(map(type, values))
        return self._union(map(describe, classes), _USUAL_PLACES)

    def _record(self, part: Any) -> Column:
        fields = {field.encode_name: field for field in fields_of(part)}
        inside = self._enter(part.cls)
        members = {name: inside(name).column(fields[name].type) for name in self._chosen(fields)}
        by = by_key if isinstance(part, inspect.TypedDictType) else by_attribute
        split = by([fields[name].name for name in members])
        # msgspec leaves a field that is missing at its default, which may be UNSET.
        if any(not each.required and each.default is msgspec.NODEFAULT for each in fields.values()):
            split = _unset_as_none(split)
        return ObjectColumn(members, split)

    def _custom(self, cls: Any) -> Column:
        if cls is object:
            return self.column(inspect.AnyType())
        if hasattr(cls, "__pydantic_fields__"):
            return self._model(cls)
        if cls.__module__.startswith("pydantic"):
            if cls.__name__ in _PYDANTIC_STAND_INS:
                return self.annotated(_PYDANTIC_STAND_INS[cls.__name__])
            if hasattr(cls, "unicode_string"):  # any of its URLs
                return CheckedColumn(pa.string(), (object,), str)
        raise self._refuse(f"Arrow has no type for {cls.__qualname__}")

    def _model(self, cls: Any) -> Column:
        if cls.model_config.get("extra") == "allow":
            raise self._refuse(f"{cls.__qualname__} allows fields that it does not name")
        cls.model_rebuild()  # Resolves names that were defined after the model.
        inside = self._enter(cls)
        if cls.__pydantic_root_model__:
            root = inside("root")._model_field(cls.model_fields["root"])
            return PreparedColumn(root, attrgetter("root"))
        attributes = {_json_name(name, field): name for name, field in cls.model_fields.items()}
        members = {
            name: inside(name)._model_field(cls.model_fields[attributes[name]])
            for name in self._chosen(attributes)
        }
        return ObjectColumn(members, by_attribute([attributes[name] for name in members]))

    def _model_field(self, field: Any) -> Column:
        wanted, places = field.annotation, _USUAL_PLACES
        for note in field.metadata:
            if isinstance(note, msgspec.Meta):
                wanted = Annotated[wanted, note]
            elif getattr(note, "decimal_places", None) is not None:
                places = note.decimal_places
        return self.annotated(wanted, places)

    def _enter(self, cls: Any) -> Callable[[str], "_Place"]:
        if cls in self._within:
            raise self._refuse("it holds its own type, to any depth")
        return lambda name: _Place((*self._names, name), (*self._within, cls))

    def _chosen(self, fields: dict[str, Any]) -> Sequence[str]:
        if not fields:
            raise self._refuse("it has no fields")
        for name in self._only or ():
            if name not in fields:
                raise TypeError(f"{self._names[0]} has no {name!r}; it has {', '.join(fields)}")
        return self._only or list(fields)


def _json_name(attribute: str, field: Any) -> str:
    return field.validation_alias if isinstance(field.validation_alias, str) else attribute


def _unset_as_none(split: Split) -> Split:
    def without_unset(objects: Values) -> Iterable[Values]:
        unset = msgspec.UNSET
        return ([None if cell is unset else cell for cell in cells] for cells in split(objects))

    return without_unset


def _unless_empty_raw(value: Any) -> Any:
    return None if isinstance(value, msgspec.Raw) and not value else value


def _enum_value(member: Any) -> Any:
    return member.value if isinstance(member, enum.Enum) else member


def _date_alone(value: dt.date) -> dt.date:
    if isinstance(value, dt.datetime):
        raise UnfitValue("expected date, found datetime")
    return value


def _with_zone(value: dt.datetime) -> dt.datetime:
    if value.tzinfo is None:
        raise UnfitValue(
            f"{value.isoformat()} has no time zone; for a column of such times, use "
            "Annotated[datetime, msgspec.Meta(tz=False)] or pydantic's NaiveDatetime"
        )
    return value


def _without_zone(value: dt.datetime | dt.time) -> dt.datetime | dt.time:
    if value.tzinfo is not None:
        raise UnfitValue(f"{value.isoformat()} has a time zone, and this column has none")
    return value
