"""Types that make msgspec build only some members of a value, and decoders for runs of them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from operator import call
from types import GenericAlias
from typing import Any, TypeAlias, TypedDict

import msgspec
from msgspec import Raw

from streamparse._reader.path.steps import NOTHING
from streamparse._reader.scan.grammar import DOCUMENTS, OPEN_ARRAY, OPEN_OBJECT

SKIPPED_ARRAY = list[Raw]
_SCALAR = str | int | float | bool | None


def can_be_field(name: str) -> bool:
    """msgspec matches field names byte by byte, and refuses those that JSON must escape."""
    return name.isprintable() and not {'"', "\\"} & set(name)


def struct_of(types: Mapping[str, Any]) -> Any:
    """A Struct whose fields `f0`, `f1`... are these members, or NOTHING where they are missing."""
    names = {f"f{number}": name for number, name in enumerate(types)}
    fields = [(field, types[name], NOTHING) for field, name in names.items()]
    return msgspec.defstruct("Fields", fields, rename=names, gc=False)


def dict_of(types: Mapping[str, Any]) -> Any:
    """A dict of these members. It is slower than a Struct, but keeps the document's order."""
    # msgspec drops a TypedDict's non-ASCII names unless their UTF-8 form was made before.
    msgspec.json.encode(list(types))
    return TypedDict("Fields", dict(types), total=False)  # type: ignore[operator]


def list_of(element: Any) -> Any:
    return GenericAlias(list, element)


def any_value(objects: Any, arrays: Any = SKIPPED_ARRAY) -> Any:
    """With every other kind allowed too, null and the like stay on the fast route."""
    return objects | arrays | _SCALAR


SKIPPED_OBJECT = struct_of({})

# As the type of a dict's keys, `repeat` keeps repeated names apart, as it hashes by identity. It is
# also made and unwrapped in C: 40 ns a name, against 225 for a class of our own.
_Name: Any = repeat

RunDecoder: TypeAlias = Callable[[Any, int], tuple[Sequence[Any], list[Any]]]
"""From a run's bytes, and the index of its first member, to its keys and its values."""


def run_decoder(
    kind: int | None, member: Any, float_hook: Any = None, hook: Any = call
) -> RunDecoder:
    """For a run in these brackets, or with no `kind` for one value. `hook` makes each `object`."""

    def make(wanted: Any, value: Any) -> Any:
        return _Name(value) if wanted is _Name else hook(wanted, value)

    wanted = member if kind in (None, DOCUMENTS) else list_of(member)
    if kind == OPEN_OBJECT:
        wanted = GenericAlias(dict, (_Name, member))
    dec_hook = make if kind == OPEN_OBJECT and hook is not call else hook
    decoder = msgspec.json.Decoder(wanted, float_hook=float_hook, dec_hook=dec_hook)
    decode = decoder.decode_lines if kind == DOCUMENTS else decoder.decode

    def decode_run(data: Any, first_index: int) -> tuple[Sequence[Any], list[Any]]:
        values: Any = decode(data)
        if kind == OPEN_OBJECT:
            return list(map(next, values)), list(values.values())
        values = [values] if kind is None else values
        return range(first_index, first_index + len(values)), values

    return decode_run


SKIM = {kind: run_decoder(kind, Raw) for kind in (OPEN_ARRAY, OPEN_OBJECT, DOCUMENTS)}
"""For each kind of run, the decoder that gives its members as they are."""
