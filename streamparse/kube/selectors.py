"""Label and field selectors: written for the server, and parsed for lookups in a cache."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

Selector: TypeAlias = str | Mapping[str, str] | None
"""kubectl's syntax, such as `tier=web,env in (a,b)`, or names with the values they must have."""

_NAME = r"[\w./-]+"
_VALUE = r"[\w.-]*"
_REQUIREMENT = re.compile(
    rf"""\s*(?: !\s*(?P<absent>{_NAME})
             | (?P<name>{_NAME})
               (?: \s*(?P<sign>==?|!=)\s*(?P<value>{_VALUE})
                 | \s+(?P<word>in|notin)\s*\((?P<values>[\w.\s,-]*)\) )?
         )\s*(?:,(?!\s*\Z)|\Z)""",
    re.VERBOSE | re.ASCII,
)


class Requirement(NamedTuple):
    """The label `name` has one of `values`, or any value if that is None. Or, `negated`, not so."""

    name: str
    values: list[str] | None
    negated: bool


def label_selector(labels: Selector) -> str:
    if labels is None or isinstance(labels, str):
        return labels or ""
    for name, value in labels.items():
        # The syntax has no escapes: a comma in a value would start another requirement.
        if not (re.fullmatch(_NAME, name, re.ASCII) and re.fullmatch(_VALUE, value, re.ASCII)):
            raise ValueError(f"{name!r}: {value!r} cannot be a label")
    return ",".join(f"{name}={value}" for name, value in labels.items())


def field_selector(fields: Selector) -> str:
    if fields is None or isinstance(fields, str):
        return fields or ""
    escaped = {name: re.sub(r"[\\,=]", r"\\\g<0>", value) for name, value in fields.items()}
    return ",".join(f"{name}={value}" for name, value in escaped.items())


def requirements(labels: Selector) -> Iterator[Requirement]:
    text = label_selector(labels).strip()
    position = 0
    while position < len(text):
        if not (match := _REQUIREMENT.match(text, position)):
            raise ValueError(
                f"cannot read the label selector {text!r} from {text[position:]!r} on; expected "
                "a=b, a!=b, a in (b,c), a notin (b,c), a or !a"
            )
        position = match.end()
        if match["sign"]:
            yield Requirement(match["name"], [match["value"]], match["sign"] == "!=")
        elif match["word"]:
            values = [value.strip() for value in match["values"].split(",")]
            yield Requirement(match["name"], values, match["word"] == "notin")
        else:
            yield Requirement(match["name"] or match["absent"], None, bool(match["absent"]))
