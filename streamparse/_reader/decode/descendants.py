"""`..name` without a walk in Python, which takes twice as long as decoding did.

The decoded values are encoded again. In that text a name has one spelling and never repeats in its
object, so a plain search finds every match, in order.
"""

import json
from typing import Any

import msgspec

from streamparse._reader.path.plan import Shape, State

_value_at = json.JSONDecoder().raw_decode


def suits(state: State, member: State) -> bool:
    """Whether all that is wanted of a container is the plain values of one name at any depth."""
    name, plan = member.sought, state.plan
    # The quote before one of these characters could be the end of a string.
    if name is None or name[:1] in ",:]}" or plan.shape is not Shape.VALUES or plan.parse_float:
        return False
    found = member.named[name]
    is_only_step = len(found.threads) == 2 and len(found.selected) == len(member.threads) == 1
    is_choosy = state.filters or state.ranges or state.named.keys() - {name}
    return is_only_step and member.is_plain and not is_choosy


def values_named(name: str, values: list[Any]) -> list[Any]:
    """`values` must have no NaN or infinity, which would be encoded as null."""
    text, label = msgspec.json.encode(values).decode(), msgspec.json.encode(name).decode() + ":"
    found = []
    at = 0
    while (at := text.find(label, at + 1)) >= 0:
        if text[at - 1] != "\\":  # Or this is the end of a longer name with a quote in it.
            found.append(_value_at(text, at + len(label))[0])
    return found
