"""`..name` without a walk in Python, which takes twice as long as decoding did.

The decoded values are encoded again. In that text a name has one spelling and never repeats in its
object, so a plain search finds every match, in order.
"""

import json
from typing import Any

import msgspec

from streamparse._reader.path.plan import Shape, State

_value_at = json.JSONDecoder().scan_once  # type: ignore[attr-defined]


def suits(state: State) -> bool:
    """Whether all that is wanted of a value is the plain values of one name at any depth."""
    name, plan = state.sought, state.plan
    # The quote before one of these characters could be the end of a string.
    if name is None or name[:1] in ",:]}" or plan.shape is not Shape.VALUES or plan.parse_float:
        return False
    found = state.named[name]
    return len(found.cursors) == 2 and len(found.selected) == len(state.cursors) == 1


def values_named(name: str, value: Any) -> list[Any]:
    """`value` is one that msgspec decoded, so it has no NaN, which would be encoded as null."""
    text = msgspec.json.encode(value).decode()
    label = msgspec.json.encode(name).decode() + ":"
    found = []
    at = 0
    while (at := text.find(label, at + 1)) >= 0:
        if text[at - 1] != "\\":  # Or this is the end of a longer name with a quote in it.
            found.append(_value_at(text, at + len(label))[0])
    return found
