"""Every match of one path of names and wildcards, where a repeated name matches each time.

Decoding keeps only the last value of a repeated name, but msgspec shows each of them to its hook
for custom types. So the matches are given such a type, and gathered from the hook.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from streamparse._reader.path.plan import Shape, State
from streamparse._reader.scan.grammar import SCALAR, Bytes


def gather(state: State, data: Bytes, method: str = "decode") -> tuple[Any, list[Any]]:
    """What the decoder's `method` gives for `data` in `state`, and the matches in it.

    Raises what msgspec does, also for a name that cannot be a field's.
    """
    found: list[Any] = []
    decoder = msgspec.json.Decoder(
        _type_for(state),
        dec_hook=lambda _, value: found.append(value),
        float_hook=state.plan.parse_float,
    )
    decode: Callable[[Bytes], Any] = getattr(decoder, method)
    outline = decode(data)
    if state.plan.shape is Shape.PAIRS:
        return outline, list(zip(found[::2], found[1::2], strict=True))
    return outline, found


@lru_cache(maxsize=256)
def _type_for(state: State) -> Any:
    if not state.goes_on:
        return object if state.selected else Raw
    members: Any = dict[object, object]
    if not state.wants_any_member:
        names = {f"f{number}": name for number, name in enumerate(state.named)}
        fields = [(field, _type_for(state.named[name]), None) for field, name in names.items()]
        members = msgspec.defstruct("Fields", fields, rename=names, gc=False)
    return members | list[_type_for(state.any_element)] | SCALAR  # type: ignore[misc]
